-- Workers' commits share no row. Each adds to a tally that no other is using, and leaves its items to be numbered by
-- whoever reads them next. Entries and failures take their ids from the sequence, and a fact's "changed" is a transaction's id.
-- The advisory locks' first keys follow those in migrate.go: 1935897090 is a run's, which commits share, and 1935897091 a fence's.
LOCK runs;
SELECT setval('numbers', greatest(nextval('numbers'), (SELECT max(sequence) FROM runs)));
UPDATE facts SET changed = 1;

-- A run's totals are the sums of its tallies, of which it has about as many as commits have ever been under way at once.
CREATE TABLE tallies WITH (fillfactor = 10) AS SELECT area, pages, cached, oldest, retries, misses, skipped, items, failed, queued, repeats FROM runs;
CREATE INDEX ON tallies (area);
ALTER TABLE runs DROP sequence, DROP pages, DROP cached, DROP oldest, DROP retries, DROP misses, DROP skipped, DROP failed, DROP queued, DROP repeats;
ALTER TABLE runs RENAME items TO numbered;

CREATE FUNCTION add_counts(a jsonb, b jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE WHEN b = '{}' THEN a ELSE a || (SELECT jsonb_object_agg(key, value::bigint + coalesce((a->key)::bigint, 0)) FROM jsonb_each(b)) END;
END $$;
CREATE AGGREGATE sum_counts(jsonb) (sfunc = add_counts, stype = jsonb, initcond = '{}');

CREATE VIEW totals AS
SELECT area, sum(pages)::bigint AS pages, sum(cached)::bigint AS cached, min(oldest) AS oldest, sum(retries)::bigint AS retries,
    sum(misses)::bigint AS misses, sum_counts(skipped) AS skipped, sum(items)::bigint AS items, sum(failed)::bigint AS failed,
    sum(queued)::bigint AS queued, sum(repeats)::bigint AS repeats
FROM tallies GROUP BY area;

CREATE FUNCTION no_tally(area bigint) RETURNS tallies LANGUAGE sql AS $$ SELECT (area, 0, 0, NULL, 0, 0, '{}', 0, 0, 0, 0)::tallies $$;

CREATE FUNCTION add_tally(t tallies) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    free tid;
BEGIN
    SELECT ctid INTO free FROM tallies WHERE area = t.area LIMIT 1 FOR UPDATE SKIP LOCKED;
    UPDATE tallies SET pages = pages + t.pages, cached = cached + t.cached, oldest = least(oldest, t.oldest), retries = retries + t.retries,
        misses = misses + t.misses, skipped = add_counts(skipped, t.skipped), items = items + t.items, failed = failed + t.failed,
        queued = queued + t.queued, repeats = repeats + t.repeats
    WHERE ctid = free;
    IF NOT FOUND THEN
        INSERT INTO tallies SELECT t.*;
    END IF;
END $$;

-- arrivals are committed items that have no position yet. Those of one batch stay together.
CREATE TABLE arrivals (area bigint, batch bigint, id bigint, item bytea NOT NULL, PRIMARY KEY (area, batch, id));

-- number_items moves a run's arrivals behind its items, and returns the count of those, or NULL if the run has been dropped.
-- Positions so have no gaps, and none is given below one that has been read. Without arrivals it writes nothing.
CREATE FUNCTION number_items(run_area bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    first bigint; n bigint;
BEGIN
    IF EXISTS (SELECT FROM arrivals WHERE area = run_area) THEN
        SELECT numbered INTO first FROM runs WHERE area = run_area FOR UPDATE;
        WITH moved AS (DELETE FROM arrivals WHERE area = run_area AND first IS NOT NULL RETURNING *)
        INSERT INTO items SELECT area, first + row_number() OVER (ORDER BY batch, id) - 1, item FROM moved;
        GET DIAGNOSTICS n = ROW_COUNT;
        UPDATE runs SET numbered = first + n WHERE area = run_area;
    END IF;
    RETURN (SELECT numbered FROM runs WHERE area = run_area);
END $$;

-- lock_run waits for a run's commits that are under way, holds up the next until the transaction ends, and returns its argument.
CREATE FUNCTION lock_run(run_area bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(1935897090, (run_area & 2147483647)::integer);
    SET LOCAL scrape.alone = 'on';
    RETURN run_area;
END $$;

CREATE FUNCTION base64(raw bytea) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT translate(encode(raw, 'base64'), E'\n', '') $$;

-- apply_commits applies a group of commits in one statement, so that a client that is paused holds no lock. For each
-- it returns 'applied', 'void' (applied before, or its page was claimed) or 'fenced', and it returns the new tickets.
-- It fails with lock_not_available rather than wait long for another commit, and is then to be repeated after lock_run.
CREATE OR REPLACE FUNCTION apply_commits(run_area bigint, journal_area bigint, keyed_area bigint, layer bigint, commits jsonb,
    OUT verdicts text[], OUT hosts text[], OUT tickets bigint[]) LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
    r runs; t tallies := no_tally(run_area); c jsonb; n bigint; lane text; fresh_hosts text[]; skips text[];
    own_batch bigint := nextval('numbers');
    stirred_hosts text[] := '{}';
    turns jsonb := '{}'; -- for each fence, its last serial and how many entries are done
BEGIN
    verdicts := '{}';
    PERFORM pg_advisory_xact_lock_shared(1935897090, (run_area & 2147483647)::integer);
    -- A group that is sent again waits here for its first sending, which may still be under way.
    PERFORM pg_advisory_xact_lock(1935897091, ((commits->0->>'fence')::bigint & 2147483647)::integer);
    IF commits @? '$[*] ? (!exists(@.fence))' THEN
        PERFORM FROM runs WHERE area = run_area FOR UPDATE;
    END IF;
    SELECT * INTO r FROM runs WHERE area = run_area;
    IF current_setting('scrape.alone', true) IS DISTINCT FROM 'on' THEN
        SET LOCAL lock_timeout = '100ms';
    END IF;
    FOR c IN SELECT jsonb_array_elements(commits) LOOP
        IF c ? 'fence' THEN
            SELECT serial INTO n FROM lanes WHERE area = r.area AND host = c->>'host' AND fence = (c->'fence')::bigint AND is_alive(member);
        ELSE
            SELECT r.serial INTO n FROM sites WHERE id = r.site AND epoch = (c->'epoch')::bigint;
        END IF;
        IF n IS NULL OR n >= (c->'serial')::bigint THEN
            verdicts := verdicts || CASE WHEN n IS NULL THEN 'fenced' ELSE 'void' END;
            CONTINUE;
        END IF;
        IF c ? 'done' THEN
            DELETE FROM entries WHERE area = r.area AND id = (c->'done')::bigint;
            IF NOT FOUND THEN
                verdicts := verdicts || 'fenced'::text;
                CONTINUE;
            END IF;
            t.queued := t.queued - 1;
        END IF;
        IF c ? 'fence' THEN
            turns := turns || jsonb_build_object(c->>'fence', jsonb_build_object('host', c->'host', 'serial', c->'serial',
                'done', coalesce((turns->(c->>'fence')->'done')::integer, 0) + (c ? 'done')::integer));
        ELSE
            r.serial := (c->'serial')::bigint;
            UPDATE runs SET serial = r.serial WHERE area = r.area;
        END IF;

        IF c ? 'facts' THEN
            INSERT INTO facts SELECT r.area, bytes(kind), sha256(bytes(name)), bytes(name), bytes(value), txid_current()
            FROM jsonb_to_recordset(c->'facts') AS f(kind text, name text, value text, weak boolean)
            WHERE ( -- most repeat what is there, and must not lock it; as NOT EXISTS, this would read all of the run's facts
                SELECT weak OR k.value = bytes(f.value) FROM facts k WHERE k.area = r.area AND k.kind = bytes(f.kind) AND k.hash = sha256(bytes(f.name))
            ) IS NOT TRUE
            ON CONFLICT (area, kind, hash) DO UPDATE SET value = excluded.value, changed = excluded.changed
            WHERE NOT c->'facts' @> jsonb_build_array(jsonb_build_object('kind', base64(facts.kind), 'name', base64(facts.name), 'weak', true));
        END IF;
        IF c ? 'claim' THEN
            INSERT INTO marks VALUES (r.area, 'c', bytes(c->>'claim')) ON CONFLICT DO NOTHING;
            IF NOT FOUND THEN
                t.skipped := add_counts(t.skipped, jsonb_build_object(c->>'if_claimed', 1));
                verdicts := verdicts || 'void'::text;
                CONTINUE;
            END IF;
        END IF;
        verdicts := verdicts || 'applied'::text;

        IF c ? 'entries' THEN
            WITH given AS MATERIALIZED (
                SELECT * FROM ROWS FROM (jsonb_to_recordset(c->'entries')
                    AS (mark text, skip text, host text, cached boolean, priority float8, rank integer, wait float8, payload text))
                WITH ORDINALITY AS e(mark, reason, host, cached, priority, rank, wait, payload, place)
            ), marked AS (
                INSERT INTO marks SELECT r.area, 's', bytes(mark) FROM given WHERE mark IS NOT NULL ORDER BY 3 ON CONFLICT DO NOTHING RETURNING id
            ), fresh AS MATERIALIZED (
                SELECT * FROM given WHERE mark IS NULL OR bytes(mark) IN (SELECT id FROM marked)
            ), queued AS (
                INSERT INTO entries SELECT r.area, nextval('numbers'), host, cached, priority, rank,
                    clock_timestamp() + make_interval(secs => wait), bytes(payload) FROM fresh WHERE reason IS NULL ORDER BY place
            )
            SELECT count(*) FILTER (WHERE reason IS NULL), array_agg(DISTINCT host) FILTER (WHERE reason IS NULL),
                array_agg(reason) FILTER (WHERE reason IS NOT NULL) INTO n, fresh_hosts, skips FROM fresh;
            t.queued := t.queued + n;
            stirred_hosts := stirred_hosts || array_remove(fresh_hosts, c->>'host');
            IF skips IS NOT NULL THEN
                SELECT add_counts(t.skipped, jsonb_object_agg(reason, times)) INTO t.skipped
                FROM (SELECT reason, count(*) FROM unnest(skips) AS reason GROUP BY reason) AS counted(reason, times);
            END IF;
        END IF;
        IF c ? 'fate' THEN
            INSERT INTO marks VALUES (r.area, 'p', bytes(c->>'page'), (c->'fate')::smallint) ON CONFLICT (area, kind, id) DO UPDATE SET fate = excluded.fate;
        END IF;
        IF c ? 'items' THEN
            WITH given AS MATERIALIZED (
                SELECT bytes(item) AS item, bytes(key) AS key, place
                FROM ROWS FROM (jsonb_to_recordset(c->'items') AS (item text, key text)) WITH ORDINALITY AS i(item, key, place)
            ), firsts AS (
                INSERT INTO keyed SELECT keyed_area, key, false, bytes(c->>'page'), item FROM given WHERE key IS NOT NULL
                ON CONFLICT DO NOTHING RETURNING key
            )
            INSERT INTO arrivals SELECT r.area, own_batch, nextval('numbers'), item FROM given
            WHERE key IS NULL OR key IN (SELECT key FROM firsts) ORDER BY place;
            GET DIAGNOSTICS n = ROW_COUNT;
            t.items := t.items + n;
            t.repeats := t.repeats + (c->'emitted')::bigint - n;
        END IF;
        IF c ? 'state' THEN
            INSERT INTO state SELECT layer, bytes(key), bytes(value) FROM jsonb_to_recordset(c->'state') AS s(key text, value text)
            ON CONFLICT (area, hash) DO UPDATE SET value = excluded.value;
        END IF;
        IF c ? 'journal' THEN
            INSERT INTO journal SELECT journal_area, bytes(key), bytes(value) FROM jsonb_to_recordset(c->'journal') AS j(key text, value text)
            ON CONFLICT (area, key) DO UPDATE SET value = excluded.value;
        END IF;
        IF c ? 'failure' THEN
            t.failed := t.failed + 1;
            INSERT INTO failures SELECT r.area, nextval('numbers'), bytes(url), bytes(cause), host, cached, priority, rank, bytes(payload)
            FROM jsonb_to_record(c->'failure') AS f(url text, cause text, host text, cached boolean, priority float8, rank integer, payload text);
        END IF;
        c := c->'counts';
        t.pages := t.pages + (c->'pages')::bigint;
        t.cached := t.cached + (c->'cached')::bigint;
        t.retries := t.retries + (c->'retries')::bigint;
        t.misses := t.misses + coalesce((c->'misses')::bigint, 0);
        t.oldest := least(t.oldest, (c->>'oldest_cached')::timestamptz);
        IF c ? 'skipped' THEN
            t.skipped := add_counts(t.skipped, c->'skipped');
        END IF;
    END LOOP;

    -- Lanes come last and in one order, since hosts link to each other.
    FOR lane IN SELECT unnest(stirred_hosts) UNION SELECT value->>'host' FROM jsonb_each(turns) ORDER BY 1 LOOP
        PERFORM FROM lanes WHERE area = r.area AND host = lane FOR UPDATE;
    END LOOP;
    FOR n, c IN SELECT * FROM jsonb_each(turns) LOOP
        UPDATE lanes SET serial = (c->'serial')::bigint, reserved = greatest(0, reserved - (c->'done')::integer)
        WHERE area = r.area AND host = c->>'host' AND fence = n;
    END LOOP;
    IF r.area IS NOT NULL THEN
        PERFORM add_tally(t);
    END IF;
    IF cardinality(stirred_hosts) > 0 THEN
        WITH woken AS (
            INSERT INTO lanes (area, host) SELECT DISTINCT r.area, unnest(stirred_hosts) ORDER BY 2
            ON CONFLICT (area, host) DO UPDATE
            SET stirred = true, ticket = CASE WHEN lanes.fence IS NULL THEN excluded.ticket ELSE lanes.ticket END, issued = now(), wake_at = now()
            WHERE CASE WHEN lanes.fence IS NULL THEN lanes.wake_at > clock_timestamp() + interval '1 second' ELSE NOT lanes.stirred END
            RETURNING host, ticket, fence
        ) SELECT array_agg(host), array_agg(ticket) INTO hosts, tickets FROM woken WHERE fence IS NULL;
    END IF;
END $$;

-- end_slice gives a lane up, and returns the seconds until its next slice, or NULL if its job is over. A commit
-- that adds entries locks their lane, so none is missed.
CREATE OR REPLACE FUNCTION end_slice(run_area bigint, own_host text, own_fence bigint, wait float8, is_too_long boolean, is_full boolean, new_requests bigint)
RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    is_stirred boolean; is_limited boolean;
BEGIN
    UPDATE orders SET requests = requests + new_requests WHERE area = run_area AND new_requests > 0;
    SELECT page_limit > 0 AND pages >= page_limit INTO is_limited FROM runs JOIN totals USING (area) WHERE area = run_area;
    SELECT stirred INTO is_stirred FROM lanes WHERE area = run_area AND host = own_host AND fence = own_fence FOR UPDATE;
    IF NOT FOUND THEN
        RETURN NULL;
    ELSIF NOT EXISTS (SELECT FROM entries WHERE area = run_area AND host = own_host) THEN
        DELETE FROM lanes WHERE area = run_area AND host = own_host;
        RETURN NULL;
    END IF;
    wait := CASE WHEN is_full OR is_limited THEN NULL WHEN is_stirred THEN 0 ELSE greatest(wait, 0) END;
    UPDATE lanes SET fence = NULL, member = NULL, reserved = 0, issued = now(), too_long = is_too_long,
        wake_at = coalesce(clock_timestamp() + make_interval(secs => wait), 'infinity') WHERE area = run_area AND host = own_host;
    RETURN wait;
END $$;

-- reserve_page counts a page that is about to start against the run's limit: 'yes', 'later' or 'never'.
CREATE OR REPLACE FUNCTION reserve_page(run_area bigint, own_host text, own_fence bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    room bigint; taken bigint;
BEGIN
    PERFORM FROM runs WHERE area = run_area FOR UPDATE;
    SELECT page_limit - pages, (SELECT sum(reserved) FROM lanes WHERE area = run_area) INTO room, taken -- as of one moment
    FROM runs JOIN totals USING (area) WHERE area = run_area;
    IF room IS NULL OR room <= 0 THEN
        RETURN 'never';
    ELSIF room <= taken THEN
        RETURN 'later';
    END IF;
    UPDATE lanes SET reserved = reserved + 1 WHERE area = run_area AND host = own_host AND fence = own_fence;
    RETURN CASE WHEN FOUND THEN 'yes' ELSE 'never' END;
END $$;

-- take_lock returns the lock's count, or NULL while a live member holds it.
CREATE OR REPLACE FUNCTION take_lock(run_area bigint, lock_name text, taker bigint) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    holder bigint; n integer;
BEGIN
    SELECT member INTO holder FROM locks WHERE area = run_area AND name = lock_name;
    IF holder <> taker THEN
        IF is_alive(holder) THEN
            RETURN NULL;
        END IF;
        PERFORM lock_run(run_area); -- its last commit may be under way
    END IF;
    INSERT INTO locks VALUES (run_area, lock_name, taker) ON CONFLICT (area, name) DO UPDATE SET member = taker
    WHERE locks.member IS NULL OR locks.member = holder RETURNING count INTO n;
    RETURN n;
END $$;
