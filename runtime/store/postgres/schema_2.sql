-- The identity whose responses have the keys that version 1 gave to all.
ALTER TABLE sites ADD cache_owner text;
