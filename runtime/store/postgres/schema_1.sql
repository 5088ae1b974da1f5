-- Whatever has a column "area" is deleted by it. Names and keys of any length are found by their SHA-256.
CREATE SEQUENCE numbers;

CREATE TABLE sites (
    id    integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name  bytea UNIQUE NOT NULL,
    epoch bigint NOT NULL, -- fences the site's earlier holders
    live  bigint,          -- the run that its holder has open
    member bigint          -- its holder, until that lets go
);
CREATE TABLE lineages (site integer, variant bytea, base bigint NOT NULL, record text NOT NULL, PRIMARY KEY (site, variant));
CREATE TABLE notes (site integer, kind bytea, hash bytea, name bytea NOT NULL, value bytea, PRIMARY KEY (site, kind, hash));
CREATE TABLE dropped (site integer, area bigint, PRIMARY KEY (site, area));

-- Every commit locks its run's row, so the positions of items are the order of commits, with no gaps.
CREATE TABLE runs (
    area       bigint PRIMARY KEY,
    site       integer NOT NULL,
    serial     bigint NOT NULL DEFAULT 0, -- of the holder's last commit
    sequence   bigint NOT NULL DEFAULT 0, -- the last number given to an entry, a failure or a fact
    pages      bigint NOT NULL DEFAULT 0,
    cached     bigint NOT NULL DEFAULT 0,
    oldest     timestamptz,
    retries    bigint NOT NULL DEFAULT 0,
    misses     bigint NOT NULL DEFAULT 0,
    skipped    jsonb NOT NULL DEFAULT '{}',
    items      bigint NOT NULL DEFAULT 0,
    failed     bigint NOT NULL DEFAULT 0,
    queued     bigint NOT NULL DEFAULT 0,
    repeats    bigint NOT NULL DEFAULT 0,
    page_limit bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

CREATE TABLE entries (
    area bigint, id bigint, host text NOT NULL, cached boolean NOT NULL, priority float8 NOT NULL, rank integer NOT NULL,
    not_before timestamptz, payload bytea, PRIMARY KEY (area, id)
);
CREATE INDEX ON entries (area, host, cached, not_before, priority DESC, rank, id);
-- The kinds are s (a visit was seen), c (a page is claimed) and p (its fate).
CREATE TABLE marks (area bigint, kind "char", id bytea, fate smallint, PRIMARY KEY (area, kind, id));
CREATE TABLE items (area bigint, position bigint, item bytea NOT NULL, PRIMARY KEY (area, position));
CREATE TABLE keyed (area bigint, key bytea, held boolean, page bytea NOT NULL, item bytea NOT NULL, PRIMARY KEY (area, key, held));
CREATE TABLE failures (
    area bigint, id bigint, url bytea, cause bytea, host text NOT NULL, cached boolean NOT NULL, priority float8 NOT NULL,
    rank integer NOT NULL, payload bytea, PRIMARY KEY (area, id)
);
CREATE TABLE facts (area bigint, kind bytea, hash bytea, name bytea NOT NULL, value bytea NOT NULL, changed bigint NOT NULL, PRIMARY KEY (area, kind, hash));
CREATE INDEX ON facts (area, changed);
CREATE TABLE journal (area bigint, key bytea, value bytea, PRIMARY KEY (area, key));
CREATE TABLE state (area bigint, hash bytea, value bytea, PRIMARY KEY (area, hash)); -- NULL is a deletion

-- A member is a process while its lease lasts. One that has lapsed never comes back under its number.
CREATE TABLE members (id bigint PRIMARY KEY, expires timestamptz NOT NULL);
CREATE FUNCTION is_alive(member bigint) RETURNS boolean LANGUAGE plpgsql
    AS 'BEGIN RETURN EXISTS (SELECT FROM members WHERE id = member AND expires > clock_timestamp()); END';

-- An order asks for workers on a run.
CREATE TABLE orders (
    area bigint PRIMARY KEY, epoch bigint NOT NULL, member bigint NOT NULL, active boolean NOT NULL, halt bytea, body bytea NOT NULL,
    requests bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

-- A host with entries has a lane, and unless that is parked at infinity, one job in River with the lane's ticket.
-- fence is set while a slice works on it, and stirred if others have added entries meanwhile.
CREATE TABLE lanes (
    area bigint, host text, ticket bigint NOT NULL DEFAULT nextval('numbers'), issued timestamptz NOT NULL DEFAULT now(),
    wake_at timestamptz NOT NULL DEFAULT now(), fence bigint, member bigint, serial bigint NOT NULL DEFAULT 0,
    too_long boolean NOT NULL DEFAULT false, stirred boolean NOT NULL DEFAULT false, reserved integer NOT NULL DEFAULT 0, PRIMARY KEY (area, host)
) WITH (fillfactor = 50);
CREATE TABLE locks (area bigint, name text, member bigint, count integer NOT NULL DEFAULT 0, PRIMARY KEY (area, name)) WITH (fillfactor = 10);

CREATE TABLE gates (
    host text PRIMARY KEY, version bigint NOT NULL, state bytea NOT NULL, posted timestamptz NOT NULL, holders bigint[] NOT NULL,
    held_until timestamptz, held_for bytea
) WITH (fillfactor = 50);

CREATE TABLE responses (
    site integer, key bytea, fetched_at timestamptz NOT NULL, run bigint NOT NULL, stamp bytea NOT NULL, listing bytea NOT NULL,
    record bytea NOT NULL, PRIMARY KEY (site, key)
);
ALTER TABLE responses ALTER record SET STORAGE EXTERNAL; -- it is compressed already
CREATE TABLE aliases (site integer, key bytea, target bytea NOT NULL, PRIMARY KEY (site, key));
CREATE TABLE run_ends (site integer, run bigint, ended timestamptz NOT NULL, PRIMARY KEY (site, run));

CREATE FUNCTION bytes(encoded text) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$ SELECT decode(encoded, 'base64') $$;

-- apply_commits applies a group of commits in one statement, so that a client that is paused holds no lock. For each
-- it returns 'applied', 'void' (applied before, or its page was claimed) or 'fenced', and it returns the new tickets.
CREATE FUNCTION apply_commits(run_area bigint, journal_area bigint, keyed_area bigint, layer bigint, commits jsonb,
    OUT verdicts text[], OUT hosts text[], OUT tickets bigint[]) LANGUAGE plpgsql AS $$
DECLARE
    r runs; c jsonb; n bigint; skip record; fresh_hosts text[]; skips text[];
    stirred_hosts text[] := '{}';
BEGIN
    verdicts := '{}';
    SELECT * INTO r FROM runs WHERE area = run_area FOR UPDATE;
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
            r.queued := r.queued - 1;
        END IF;
        IF c ? 'fence' THEN
            UPDATE lanes SET serial = (c->'serial')::bigint, reserved = greatest(0, reserved - (c ? 'done')::integer)
            WHERE area = r.area AND host = c->>'host';
        ELSE
            r.serial := (c->'serial')::bigint;
        END IF;

        IF c ? 'facts' THEN
            r.sequence := r.sequence + 1;
            INSERT INTO facts SELECT r.area, bytes(kind), sha256(bytes(name)), bytes(name), bytes(value), r.sequence
            FROM jsonb_to_recordset(c->'facts') AS f(kind text, name text, value text, weak boolean)
            WHERE NOT weak OR NOT EXISTS (SELECT FROM facts k WHERE k.area = r.area AND k.kind = bytes(f.kind) AND k.hash = sha256(bytes(f.name)))
            ON CONFLICT (area, kind, hash) DO UPDATE SET value = excluded.value, changed = excluded.changed WHERE facts.value <> excluded.value;
        END IF;
        IF c ? 'claim' THEN
            INSERT INTO marks VALUES (r.area, 'c', bytes(c->>'claim')) ON CONFLICT DO NOTHING;
            IF NOT FOUND THEN
                r.skipped := r.skipped || jsonb_build_object(c->>'if_claimed', coalesce((r.skipped->(c->>'if_claimed'))::bigint, 0) + 1);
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
                INSERT INTO marks SELECT r.area, 's', bytes(mark) FROM given WHERE mark IS NOT NULL ON CONFLICT DO NOTHING RETURNING id
            ), fresh AS MATERIALIZED (
                SELECT * FROM given WHERE mark IS NULL OR bytes(mark) IN (SELECT id FROM marked)
            ), queued AS (
                INSERT INTO entries SELECT r.area, r.sequence + place, host, cached, priority, rank,
                    clock_timestamp() + make_interval(secs => wait), bytes(payload) FROM fresh WHERE reason IS NULL
            )
            SELECT count(*) FILTER (WHERE reason IS NULL), array_agg(DISTINCT host) FILTER (WHERE reason IS NULL),
                array_agg(reason) FILTER (WHERE reason IS NOT NULL) INTO n, fresh_hosts, skips FROM fresh;
            r.sequence := r.sequence + jsonb_array_length(c->'entries');
            r.queued := r.queued + n;
            stirred_hosts := stirred_hosts || array_remove(fresh_hosts, c->>'host');
            IF skips IS NOT NULL THEN
                FOR skip IN SELECT reason, count(*) FROM unnest(skips) AS reason GROUP BY reason LOOP
                    r.skipped := r.skipped || jsonb_build_object(skip.reason, coalesce((r.skipped->skip.reason)::bigint, 0) + skip.count);
                END LOOP;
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
            INSERT INTO items SELECT r.area, r.items + row_number() OVER (ORDER BY place) - 1, item FROM given
            WHERE key IS NULL OR key IN (SELECT key FROM firsts);
            GET DIAGNOSTICS n = ROW_COUNT;
            r.items := r.items + n;
            r.repeats := r.repeats + (c->'emitted')::bigint - n;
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
            r.sequence := r.sequence + 1;
            r.failed := r.failed + 1;
            INSERT INTO failures SELECT r.area, r.sequence, bytes(url), bytes(cause), host, cached, priority, rank, bytes(payload)
            FROM jsonb_to_record(c->'failure') AS f(url text, cause text, host text, cached boolean, priority float8, rank integer, payload text);
        END IF;
        c := c->'counts';
        r.pages := r.pages + (c->'pages')::bigint;
        r.cached := r.cached + (c->'cached')::bigint;
        r.retries := r.retries + (c->'retries')::bigint;
        r.misses := r.misses + coalesce((c->'misses')::bigint, 0);
        r.oldest := least(r.oldest, (c->>'oldest_cached')::timestamptz);
        IF c ? 'skipped' THEN
            FOR skip IN SELECT * FROM jsonb_each(c->'skipped') LOOP
                r.skipped := r.skipped || jsonb_build_object(skip.key, coalesce((r.skipped->skip.key)::bigint, 0) + skip.value::bigint);
            END LOOP;
        END IF;
    END LOOP;

    UPDATE runs SET serial = r.serial, sequence = r.sequence, pages = r.pages, cached = r.cached, oldest = r.oldest, retries = r.retries,
        misses = r.misses, skipped = r.skipped, items = r.items, failed = r.failed, queued = r.queued, repeats = r.repeats WHERE area = r.area;
    IF cardinality(stirred_hosts) > 0 THEN
        WITH woken AS (
            INSERT INTO lanes (area, host) SELECT DISTINCT r.area, unnest(stirred_hosts)
            ON CONFLICT (area, host) DO UPDATE
            SET stirred = true, ticket = CASE WHEN lanes.fence IS NULL THEN excluded.ticket ELSE lanes.ticket END, issued = now(), wake_at = now()
            WHERE CASE WHEN lanes.fence IS NULL THEN lanes.wake_at > clock_timestamp() + interval '1 second' ELSE NOT lanes.stirred END
            RETURNING host, ticket, fence
        ) SELECT array_agg(host), array_agg(ticket) INTO hosts, tickets FROM woken WHERE fence IS NULL;
    END IF;
END $$;

-- end_slice gives a lane up, and returns the seconds until its next slice, or NULL if its job is over. A commit
-- that adds entries locks their lane, so none is missed.
CREATE FUNCTION end_slice(run_area bigint, own_host text, own_fence bigint, wait float8, is_too_long boolean, is_full boolean, new_requests bigint)
RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    is_stirred boolean; is_limited boolean;
BEGIN
    UPDATE orders SET requests = requests + new_requests WHERE area = run_area AND new_requests > 0;
    SELECT page_limit > 0 AND pages >= page_limit INTO is_limited FROM runs WHERE area = run_area;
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
CREATE FUNCTION reserve_page(run_area bigint, own_host text, own_fence bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    room bigint;
BEGIN
    SELECT page_limit - pages INTO room FROM runs WHERE area = run_area FOR UPDATE;
    IF room IS NULL OR room <= 0 THEN
        RETURN 'never';
    ELSIF room <= (SELECT sum(reserved) FROM lanes WHERE area = run_area) THEN
        RETURN 'later';
    END IF;
    UPDATE lanes SET reserved = reserved + 1 WHERE area = run_area AND host = own_host AND fence = own_fence;
    RETURN CASE WHEN FOUND THEN 'yes' ELSE 'never' END;
END $$;

-- take_lock returns the lock's count, or NULL while a live member holds it.
CREATE FUNCTION take_lock(run_area bigint, lock_name text, taker bigint) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    holder bigint; n integer;
BEGIN
    SELECT member INTO holder FROM locks WHERE area = run_area AND name = lock_name;
    IF holder <> taker THEN
        IF is_alive(holder) THEN
            RETURN NULL;
        END IF;
        PERFORM FROM runs WHERE area = run_area FOR UPDATE; -- its last commit may be under way
    END IF;
    INSERT INTO locks VALUES (run_area, lock_name, taker) ON CONFLICT (area, name) DO UPDATE SET member = taker
    WHERE locks.member IS NULL OR locks.member = holder RETURNING count INTO n;
    RETURN n;
END $$;
