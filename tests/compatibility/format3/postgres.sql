--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: sample; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA sample;


--
-- Name: as_jsonb(text); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.as_jsonb(json_text text) RETURNS jsonb
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
    SELECT replace(replace(nullif(json_text, ''), E'\\\\', E'\\u005c'), E'\\u0000', E'\\ufffd')::jsonb
$$;


--
-- Name: as_time(bigint); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.as_time(microseconds bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE STRICT PARALLEL SAFE
    AS $$
    SELECT timestamptz 'epoch' + microseconds * interval '1 microsecond'
$$;


--
-- Name: beat(jsonb); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.beat(request jsonb) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'sample', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    crashed integer := 0;
BEGIN
    PERFORM renew(request ->> 'worker', (request ->> 'lease')::bigint);
    IF NOT (request ->> 'is_patient')::boolean THEN
        DELETE FROM workers WHERE id = ANY(ARRAY(
            SELECT id FROM workers w WHERE until < clock()
            AND NOT EXISTS (SELECT FROM actors WHERE worker = w.id OFFSET 0) FOR UPDATE SKIP LOCKED
        ));
        GET DIAGNOSTICS crashed = ROW_COUNT;
    END IF;
    RETURN to_json(crashed);
END $$;


--
-- Name: clock(); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.clock() RETURNS bigint
    LANGUAGE sql
    AS $$
    SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint
$$;


--
-- Name: enter(); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.enter() RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(locks(), -1);
    IF current_setting('synchronous_commit') IN ('off', 'local') THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    RETURN facts();
END $$;


--
-- Name: facts(); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.facts() RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN (
        SELECT to_jsonb(s) || jsonb_build_object(
            'is_open', is_open AND is_here, 'is_here', is_here, 'now', clock(), 'app', (SELECT record FROM app)
        ) FROM store s, LATERAL (SELECT s.place = place() AS is_here OFFSET 0) here
    );
END $$;


--
-- Name: find(jsonb); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.find(refs jsonb) RETURNS json
    LANGUAGE plpgsql STABLE
    SET search_path TO 'sample', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    RETURN to_json(ARRAY(
        SELECT (
            SELECT json_build_array(message, status, turn, at, result, sent(sends)) FROM (
                SELECT * FROM known WHERE type = ref ->> 0 AND key = ref ->> 1 AND id = ref ->> 2
                ORDER BY rank LIMIT 1
            ) k
        ) FROM jsonb_array_elements(refs) ref
    ));
END $$;


--
-- Name: flush(); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.flush() RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    written tid;
BEGIN
    INSERT INTO operations VALUES (0, gen_random_uuid(), '') RETURNING ctid INTO written;
    DELETE FROM operations WHERE ctid = written;
END $$;


--
-- Name: locks(); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.locks() RETURNS integer
    LANGUAGE sql STABLE
    AS $$ SELECT 'store'::regclass::oid::integer $$;


--
-- Name: look(jsonb); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.look(request jsonb) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'sample', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    types text[] := ARRAY(SELECT jsonb_array_elements_text(request -> 'types'));
BEGIN
    RETURN json_build_object('facts', facts(), 'due', least(
        (SELECT 0 FROM orphans WHERE array_position(types, type COLLATE "default") > 0 LIMIT 1),
        (SELECT min(least(
            (SELECT 0 FROM inbox WHERE type = t AND shard >= 0 ORDER BY shard LIMIT 1),
            (SELECT due FROM mail WHERE type = t AND due > 0 ORDER BY due LIMIT 1),
            (SELECT wake FROM actors WHERE type = t AND wake IS NOT NULL ORDER BY wake LIMIT 1)
        )) FROM unnest(types) t)
    ));
END $$;


--
-- Name: place(); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.place() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    cluster bigint := 0;
BEGIN
    IF has_function_privilege('pg_catalog.pg_control_system()'::regprocedure, 'EXECUTE') THEN
        cluster := (SELECT system_identifier FROM pg_control_system());
    END IF;
    RETURN concat_ws(
        ' ', cluster, (SELECT oid FROM pg_database WHERE datname = current_database()), 'store'::regclass::oid
    );
END $$;


--
-- Name: renew(text, bigint); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.renew(worker text, lease bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO workers VALUES (worker, clock() + lease) ON CONFLICT (id) DO UPDATE SET until = excluded.until;
END $$;


--
-- Name: save(jsonb); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.save(changes jsonb) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'sample', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    one jsonb;
BEGIN
    IF changes ? 'gone' THEN
        DELETE FROM mail WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM mail WHERE type = ref ->> 0 AND key = ref ->> 1 AND id = ref ->> 2)
            FROM jsonb_array_elements(changes -> 'gone') ref
        ));
    END IF;
    IF changes ? 'receipts' THEN
        INSERT INTO receipts SELECT * FROM jsonb_populate_recordset(NULL::receipts, changes -> 'receipts');
    END IF;
    IF changes ? 'outcomes' THEN
        FOR one IN SELECT jsonb_array_elements(changes -> 'outcomes') LOOP
            UPDATE receipts SET status = one ->> 3, result = one ->> 4
            WHERE type = one ->> 0 AND key = one ->> 1 AND id = one ->> 2;
        END LOOP;
    END IF;
    IF changes ? 'mail' THEN
        INSERT INTO mail SELECT type, key, id, coalesce(place, nextval('mail_place_seq')), shard, due, since, timer, message
        FROM jsonb_populate_recordset(NULL::mail, changes -> 'mail');
    END IF;
    IF changes ? 'dropped' THEN
        WITH gone AS (
            DELETE FROM mail WHERE timer = ANY(ARRAY(SELECT jsonb_array_elements_text(changes -> 'dropped')))
            AND timer IS NOT NULL RETURNING *
        ) INSERT INTO receipts SELECT type, key, id, 0, (changes ->> 'now')::bigint, 'dropped', 'null', NULL, message FROM gone;
    END IF;
    IF changes ? 'inbox' THEN
        INSERT INTO inbox (type, key, id, shard, due, since, message) SELECT type, key, id, shard, due, since, message
        FROM jsonb_populate_recordset(NULL::inbox, changes -> 'inbox');
    END IF;
    IF changes ? 'actors' THEN
        INSERT INTO actors SELECT * FROM jsonb_populate_recordset(NULL::actors, changes -> 'actors')
        ON CONFLICT (type, key) DO UPDATE SET wake = excluded.wake, worker = excluded.worker,
            is_troubled = excluded.is_troubled, is_stopped = excluded.is_stopped, changed_at = excluded.changed_at,
            record = excluded.record, state = CASE excluded.state WHEN '=' THEN actors.state ELSE excluded.state END;
    END IF;
    IF changes ? 'entries' THEN
        INSERT INTO entries SELECT entry ->> 0, entry ->> 1, decode(entry ->> 2, 'hex')
        FROM jsonb_array_elements(changes -> 'entries') entry
        ON CONFLICT (name, key) DO UPDATE SET place = excluded.place WHERE entries.place <> excluded.place;
    END IF;
    IF changes ? 'old_entries' THEN
        DELETE FROM entries WHERE ctid = ANY(ARRAY(
            SELECT (SELECT ctid FROM entries WHERE name = entry ->> 0 AND key = entry ->> 1)
            FROM jsonb_array_elements(changes -> 'old_entries') entry
        ));
    END IF;
    IF changes ? 'fillings' THEN
        FOR one IN SELECT jsonb_array_elements(changes -> 'fillings') LOOP
            DELETE FROM indexes WHERE type = one ->> 0;
            INSERT INTO indexes SELECT one ->> 0, one ->> 1 WHERE one ->> 1 <> '';
        END LOOP;
    END IF;
    IF changes ? 'worker' THEN
        PERFORM renew(changes ->> 'worker', (changes ->> 'lease')::bigint);
    END IF;
    IF changes ? 'flushes' THEN
        PERFORM flush();
    END IF;
END $$;


--
-- Name: send(jsonb); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.send(request jsonb) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'sample', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    facts jsonb := enter();
    repeats json := '[]';
BEGIN
    IF current_setting('transaction_isolation') = 'read committed' THEN
        repeats := find(request -> 'refs');
    ELSE
        -- An older snapshot may not show a seal, but this lock then fails. Reading the inbox would make
        -- serializable callers fail each other.
        PERFORM FROM store FOR SHARE;
    END IF;
    IF (facts ->> 'is_open')::boolean AND facts @> (request -> 'facts') THEN
        INSERT INTO inbox (type, key, id, shard, due, since, message) SELECT type, key, id, shard, due, since, message
        FROM jsonb_populate_recordset(NULL::inbox, request -> 'inbox') WITH ORDINALITY
        WHERE coalesce(repeats::jsonb -> (ordinality::integer - 1), 'null') = 'null';
        IF NOT FOUND THEN  -- all are repeats
            PERFORM flush();
        END IF;
    END IF;
    RETURN json_build_object('facts', facts, 'found', repeats);
END $$;


--
-- Name: sent(text); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.sent(refs text) RETURNS json
    LANGUAGE plpgsql STABLE STRICT
    AS $$
BEGIN
    RETURN to_json(ARRAY(
        SELECT k.message FROM jsonb_array_elements(refs::jsonb) ref, LATERAL (
            SELECT message FROM known WHERE type = ref ->> 0 AND key = ref ->> 1 AND id = ref ->> 2 LIMIT 1
        ) k
    ));
END $$;


--
-- Name: take(jsonb); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.take(request jsonb) RETURNS json
    LANGUAGE plpgsql
    SET search_path TO 'sample', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    facts jsonb;
    space integer := locks();
    types text[];
    moment bigint := request ->> 'now';
    budget integer := request ->> 'budget';
    room integer := budget;
    bytes bigint := request ->> 'bytes';
    -- A worker that has just got its connection back gives the others time to renew their leases.
    expired bigint := CASE WHEN (request ->> 'is_patient')::boolean THEN 0 ELSE clock() END;
    held integer[];
    part record;
    page inbox[];
    arrivals inbox[] := '{}';
    timers mail[] := '{}';
    woken jsonb := '[]';
    size integer := 1;
    repeats json := '[]';
BEGIN
    IF (request ->> 'is_first')::boolean THEN
        facts := enter();
        IF NOT (facts ->> 'is_open')::boolean THEN
            RETURN json_build_object('facts', facts);
        END IF;
        -- If the worker freezes or is cut off, the server ends this transaction, and that frees its shards.
        PERFORM set_config('idle_in_transaction_session_timeout', request ->> 'patience', true),
            set_config('tcp_user_timeout', request ->> 'patience', true);
        IF request ->> 'wait_for' IS NOT NULL THEN
            PERFORM wait_for((request ->> 'wait_for')::integer);
        END IF;
    END IF;
    held := ARRAY(
        SELECT s::integer FROM jsonb_array_elements_text(request -> 'shards') s
        WHERE pg_try_advisory_xact_lock(space, s::integer)
    );

    IF (request ->> 'admits')::boolean AND held <> '{}' THEN  -- for an operation: the inbox of its one key
        WITH gone AS (
            DELETE FROM inbox WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM inbox WHERE type = request #>> '{keys,0,0}' AND key = request #>> '{keys,0,1}'
                ORDER BY seq LIMIT 500
            )) RETURNING inbox AS whole, seq
        ) SELECT ARRAY(SELECT whole FROM gone ORDER BY seq) INTO arrivals;
    END IF;

    IF budget > 0 THEN
        types := ARRAY(SELECT jsonb_array_elements_text(request -> 'types'));
        -- Each shard's oldest rows. No reader keeps a cursor: a row with a low seq may be committed at any time.
        FOR part IN
            WITH RECURSIVE used(type, shard) AS (
                SELECT t, -1 FROM unnest(types) t
                UNION ALL SELECT u.type, (
                    SELECT i.shard FROM inbox i WHERE i.type = u.type AND i.shard > u.shard AND i.shard >= 0
                    ORDER BY i.shard LIMIT 1
                ) FROM used u WHERE u.shard IS NOT NULL
            ) SELECT type, shard, count(*) OVER () AS parts FROM used WHERE shard >= 0 ORDER BY random()
        LOOP
            EXIT WHEN room <= 0 OR bytes <= 0;
            CONTINUE WHEN NOT pg_try_advisory_xact_lock(space, part.shard);
            held := held || part.shard;
            WITH gone AS (
                DELETE FROM inbox WHERE ctid = ANY(ARRAY(
                    SELECT ctid FROM (
                        SELECT ctid, sum(octet_length(message)) OVER (ORDER BY seq) - octet_length(message) AS ahead
                        FROM inbox WHERE type = part.type AND shard = part.shard AND shard >= 0
                        ORDER BY seq LIMIT least(room, budget / least(part.parts, 4) + 1)
                    ) oldest WHERE ahead < bytes
                )) RETURNING inbox AS whole, seq, octet_length(message) AS length
            ) SELECT array_agg(whole ORDER BY seq), room - count(*), bytes - coalesce(sum(length), 0)
            INTO page, room, bytes FROM gone;
            arrivals := arrivals || page;
        END LOOP;

        held := held || ARRAY(
            SELECT shard FROM (
                SELECT shard FROM unnest(types) t, LATERAL (
                    (SELECT shard, due FROM mail WHERE type = t AND due > 0 AND due <= moment ORDER BY due LIMIT 4 * budget)
                    UNION ALL
                    (SELECT shard, wake FROM actors WHERE type = t AND wake <= moment ORDER BY wake LIMIT 4 * budget)
                ) ready
                UNION ALL SELECT shard FROM orphans WHERE array_position(types, type COLLATE "default") > 0
                OFFSET 0
            ) ready WHERE pg_try_advisory_xact_lock(space, shard) LIMIT budget
        );
        held := ARRAY(SELECT DISTINCT unnest(held));
        timers := ARRAY(
            SELECT whole FROM unnest(types) t, LATERAL (
                SELECT mail AS whole, due, place FROM mail WHERE type = t AND due > 0 AND due <= moment AND shard = ANY(held)
                ORDER BY due, place LIMIT budget
            ) ready ORDER BY due, place LIMIT budget
        );
        woken := to_jsonb(ARRAY(
            SELECT jsonb_build_array(type, key, shard) FROM (
                SELECT ready.* FROM unnest(types) t, LATERAL (
                    SELECT type, key, shard, wake FROM actors WHERE type = t AND wake <= moment AND shard = ANY(held)
                    ORDER BY wake LIMIT budget
                ) ready
                UNION ALL SELECT type, key, shard, 0 FROM orphans
                WHERE expired > 0 AND array_position(types, type COLLATE "default") > 0 AND shard = ANY(held)
            ) ready ORDER BY wake LIMIT budget
        ));
        size := greatest(budget / greatest(jsonb_array_length(woken), 1), 1);
    END IF;

    IF request -> 'refs' <> '[]' THEN
        repeats := find(request -> 'refs');
    END IF;
    RETURN json_build_object(
        'facts', facts, 'held', held, 'found', repeats,
        'fillings', (SELECT json_object_agg(type, filling) FROM indexes),
        'timers', ARRAY(SELECT message FROM unnest(timers)),
        'arrivals', ARRAY(
            SELECT json_build_array(i.message, (
                SELECT k.message FROM known k WHERE k.type = i.type AND k.key = i.key AND k.id = i.id AND k.rank = 0
                LIMIT 1
            )) FROM unnest(arrivals) i
        ),
        'keys', ARRAY(
            SELECT json_build_array(
                k.type, k.key, coalesce(a.record, '{}'), coalesce(a.state, ''), a.wake, a.worker,
                a.worker IS NOT NULL AND EXISTS (SELECT FROM workers w WHERE w.id = a.worker AND w.until >= expired OFFSET 0),
                EXISTS (SELECT FROM inbox i WHERE i.type = k.type AND i.key = k.key OFFSET 0),
                coalesce(a.page, 0),
                CASE WHEN a.page IS NULL THEN '{}' ELSE ARRAY(
                    SELECT m.message FROM mail m WHERE m.type = k.type AND m.key = k.key AND m.due = 0
                    ORDER BY m.place LIMIT a.page + 1
                ) END
            ) FROM (
                SELECT wanted ->> 0 AS type, wanted ->> 1 AS key FROM jsonb_array_elements((request -> 'keys') || woken) wanted
                WHERE (wanted -> 2)::integer = ANY(held)
                UNION SELECT type, key FROM unnest(arrivals) UNION SELECT type, key FROM unnest(timers)
            ) k LEFT JOIN LATERAL (
                SELECT *, CASE WHEN worker IS NOT NULL THEN 2 WHEN wake <= moment THEN size ELSE 1 END AS page
                FROM actors WHERE type = k.type AND key = k.key LIMIT 1
            ) a ON true
        )
    );
END $$;


--
-- Name: wait_for(integer); Type: FUNCTION; Schema: sample; Owner: -
--

CREATE FUNCTION sample.wait_for(shard integer) RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '200ms'
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(locks(), shard);
EXCEPTION WHEN lock_not_available THEN
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: actors; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.actors (
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    shard integer NOT NULL,
    wake bigint,
    worker text,
    is_troubled boolean NOT NULL,
    is_stopped boolean NOT NULL,
    changed_at bigint NOT NULL,
    record text NOT NULL,
    state text NOT NULL
)
WITH (fillfactor='70');


--
-- Name: app; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.app (
    is_the_row boolean DEFAULT true NOT NULL,
    record text NOT NULL,
    CONSTRAINT app_is_the_row_check CHECK (is_the_row)
);


--
-- Name: entries; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.entries (
    name text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    place bytea NOT NULL
);


--
-- Name: receipts; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.receipts (
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    turn bigint NOT NULL,
    at bigint NOT NULL,
    status text NOT NULL,
    result text NOT NULL,
    sends text,
    message text NOT NULL
);


--
-- Name: store; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.store (
    token text NOT NULL,
    identity text NOT NULL,
    last_number bigint DEFAULT 0 NOT NULL,
    format integer NOT NULL,
    mark text DEFAULT '{}'::text NOT NULL,
    is_open boolean DEFAULT true NOT NULL,
    place text NOT NULL
);


--
-- Name: history; Type: VIEW; Schema: sample; Owner: -
--

CREATE VIEW sample.history AS
 SELECT r.type,
    r.key,
    r.turn,
    r.id,
    (sample.as_jsonb(r.message) ->> 'handler'::text) AS handler,
    sample.as_jsonb((sample.as_jsonb(r.message) ->> 'args'::text)) AS args,
    r.status,
    sample.as_jsonb(r.result) AS result,
    sample.as_time(r.at) AS at
   FROM (sample.receipts r
     LEFT JOIN sample.store ON (false))
  WHERE (r.turn > 0);


--
-- Name: inbox; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.inbox (
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    shard integer NOT NULL,
    due bigint NOT NULL,
    since bigint NOT NULL,
    message text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate=off);


--
-- Name: inbox_seq_seq; Type: SEQUENCE; Schema: sample; Owner: -
--

ALTER TABLE sample.inbox ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME sample.inbox_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: indexes; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.indexes (
    type text NOT NULL COLLATE pg_catalog."C",
    filling text NOT NULL
);


--
-- Name: mail; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.mail (
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    place bigint NOT NULL,
    shard integer NOT NULL,
    due bigint NOT NULL,
    since bigint NOT NULL,
    timer text COLLATE pg_catalog."C",
    message text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate=off);


--
-- Name: known; Type: VIEW; Schema: sample; Owner: -
--

CREATE VIEW sample.known AS
 SELECT receipts.type,
    receipts.key,
    receipts.id,
    (0)::bigint AS rank,
    receipts.status,
    receipts.turn,
    receipts.at,
    receipts.result,
    receipts.sends,
    receipts.message
   FROM sample.receipts
UNION ALL
 SELECT mail.type,
    mail.key,
    mail.id,
    (0)::bigint AS rank,
    'waiting'::text AS status,
    (0)::bigint AS turn,
    (0)::bigint AS at,
    'null'::text AS result,
    NULL::text AS sends,
    mail.message
   FROM sample.mail
UNION ALL
 SELECT inbox.type,
    inbox.key,
    inbox.id,
    inbox.seq AS rank,
    'waiting'::text AS status,
    (0)::bigint AS turn,
    (0)::bigint AS at,
    'null'::text AS result,
    NULL::text AS sends,
    inbox.message
   FROM sample.inbox;


--
-- Name: mail_place_seq; Type: SEQUENCE; Schema: sample; Owner: -
--

ALTER TABLE sample.mail ALTER COLUMN place ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME sample.mail_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: operations; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.operations (
    at bigint NOT NULL,
    id text NOT NULL,
    result text NOT NULL
);


--
-- Name: workers; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.workers (
    id text NOT NULL,
    until bigint NOT NULL
);


--
-- Name: orphans; Type: VIEW; Schema: sample; Owner: -
--

CREATE VIEW sample.orphans AS
 SELECT a.type,
    a.key,
    a.shard
   FROM sample.workers w,
    LATERAL ( SELECT actors.type,
            actors.key,
            actors.shard
           FROM sample.actors
          WHERE (actors.worker = w.id)
         OFFSET 0) a
  WHERE (w.until < sample.clock());


--
-- Name: states; Type: VIEW; Schema: sample; Owner: -
--

CREATE VIEW sample.states AS
 SELECT a.type,
    a.key,
    sample.as_jsonb(a.state) AS state,
    sample.as_time(COALESCE(NULLIF(a.changed_at, 0), ( SELECT r.at
           FROM sample.receipts r
          WHERE ((r.type = a.type) AND (r.key = a.key) AND (r.turn > 0))
          ORDER BY r.turn DESC
         LIMIT 1))) AS changed_at
   FROM (sample.actors a
     LEFT JOIN sample.store ON (false))
  WHERE (a.state <> ''::text);


--
-- Name: vacant; Type: TABLE; Schema: sample; Owner: -
--

CREATE TABLE sample.vacant (
    type text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    turn bigint NOT NULL
);


--
-- Data for Name: actors; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.actors VALUES ('Parcel', 'b', 57, NULL, NULL, false, false, 1736942401130949, '{"turns":1,"changed_at":1736942401130949}', '{"status":"packed"}');
INSERT INTO sample.actors VALUES ('Parcel', 'a', 3, NULL, NULL, false, false, 1736942401133781, '{"turns":1,"changed_at":1736942401133781}', '{"status":"packed"}');
INSERT INTO sample.actors VALUES ('Parcel', 'c', 47, NULL, NULL, false, false, 1733486401089196, '{"turns":2,"changed_at":1733486401089196}', '{"status":"packed"}');
INSERT INTO sample.actors VALUES ('Account', 'busy', 2, NULL, NULL, false, false, 1736942401145894, '{"turns":205,"changed_at":1736942401145894}', '{"total":"205","holds":{},"ended":{},"bookmarks":"205 2024-07-23 0001-01-01 [[200,\"inturn:062bbd6ad0aa25beb12e2d91fab8c5ca\",\"2024-07-17\",\"0001-01-01\",\"199\",\"0\",[null,null],null,null]]","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Transaction', 'chargeback', 42, NULL, NULL, false, false, 1736942401156945, '{"turns":4,"needs":["forced"],"changed_at":1736942401156945}', '{"runs":{},"last_run":0,"bookings":{},"unanswered":0,"status":"posted","legs":[{"source":"seller","to":"buyer","amount":"4"}],"memo":"","date":"2025-01-15","date_given":false,"only_open":false,"reversed":["0"],"refusal":null,"forced":true}');
INSERT INTO sample.actors VALUES ('Account', 'seller', 60, NULL, NULL, false, false, 1736942401156354, '{"turns":2,"changed_at":1736942401156354}', '{"total":"-4","holds":{},"ended":{},"bookmarks":"2 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Account', 'buyer', 51, NULL, NULL, false, false, 1736942401156245, '{"turns":1,"changed_at":1736942401156245}', '{"total":"4","holds":{},"ended":{},"bookmarks":"1 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Product', 'mug', 41, NULL, NULL, false, false, 1736942401162480, '{"turns":2,"changed_at":1736942401162480}', '{"total":"5","holds":{},"ended":{},"bookmarks":"2 2024-02-09 0001-01-01 []","ordered":"0","moved_on":"2024-02-09","counted_on":"2024-02-01","shipping":null}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:upgrade:', 32, NULL, NULL, false, false, 1736942401188886, '{"turns":1,"changed_at":1736942401188886}', '{"listed":[["",0,0,0]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:content:a9d41d4a2584247d7c743697e57c0cc4', 58, NULL, NULL, false, false, 1736942401194220, '{"turns":1,"changed_at":1736942401194220}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":1,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:name:12ba3fc13074a51fb11759edcd153245', 47, NULL, NULL, false, false, 1736942401196014, '{"turns":1,"changed_at":1736942401196014}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":1,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:marks:9a5efc63b5a3d0fc5150c4f00ac4436e:0', 10, NULL, NULL, false, false, 1736942401198644, '{"turns":1,"changed_at":1736942401198644}', '{"listed":[],"takes":0,"marks":"Q+M1gLyQiT3kTR2Daa7Ij3q/mpgH7oPhtV5qp8S4Dnn0FHq/"}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:content:58fc91d15e440698a0e3877d2c2b9d9a', 34, NULL, NULL, false, false, 1736942401198492, '{"turns":1,"changed_at":1736942401198492}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:month:2024-03', 49, NULL, NULL, false, false, 1736942401198566, '{"turns":1,"changed_at":1736942401198566}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:month:any', 57, NULL, NULL, false, false, 1736942401198608, '{"turns":1,"changed_at":1736942401198608}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', 21, NULL, NULL, false, false, 1736942401209925, '{"turns":4,"changed_at":1736942401209925}', '{"application":{"format":1,"name":"march.csv","options":"{\"positive\":\"deposit\",\"set\":{\"account\":\"bank\"}}","rows_digest":"a9d41d4a2584247d7c743697e57c0cc4","has_ids":false,"earlier_digest":"","others":"","ids_digest":"6f944cddb2cd295786fa0e24877ce3f3","lines":2,"size":2,"marked":2,"sample":"","day_digests":{}},"status":"finished","is_proposed":false,"applied":{"738947":1,"738950":1},"retry_to":0,"settled":{"1140dddd5b8eb6290134db5d00532e39":2}}');
INSERT INTO sample.actors VALUES ('Account', 'bank', 58, NULL, NULL, false, false, 1736942401204769, '{"turns":2,"changed_at":1736942401204769}', '{"total":"170","holds":{},"ended":{},"bookmarks":"2 2024-03-05 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Desk', 'pruned', 42, NULL, NULL, false, false, 1736942401258919, '{"turns":2,"pruned":1,"pruned_before":1734350401260779,"changed_at":1736942401258919}', '{"notes":["old","new"],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Payout', 'mail', 8, NULL, NULL, true, true, 0, '{"paused":true}', '');
INSERT INTO sample.actors VALUES ('Payout', 'first', 23, NULL, NULL, true, true, 0, '{"paused":true}', '');
INSERT INTO sample.actors VALUES ('Payout', 'final', 6, NULL, NULL, true, true, 0, '{"paused":true}', '');
INSERT INTO sample.actors VALUES ('Desk', 'paused', 27, NULL, NULL, true, true, 1736942401320098, '{"turns":1,"paused":true,"changed_at":1736942401320098}', '');
INSERT INTO sample.actors VALUES ('Wallet', 'ann', 51, NULL, NULL, false, false, 1736942401226822, '{"turns":1,"changed_at":1736942401226822}', '{"heard":[]}');
INSERT INTO sample.actors VALUES ('Payout', 'timer', 26, NULL, NULL, false, false, 1736942401230557, '{"turns":1,"timers":{"pay":[1,1736943001230557]},"changed_at":1736942401230557}', '{"keys":[]}');
INSERT INTO sample.actors VALUES ('Delivery', 'd1', 38, NULL, NULL, false, false, 1736942401240491, '{"turns":2,"pending":{"delivery":{"handler":"run","origin":"68784c63c7084e7a9a2ba63d1527d64f"}},"changed_at":1736942401240491}', '{"waiting_for":"the signal arrived or lost","journal":{"status":"running","pending":"delivery","origin":"68784c63c7084e7a9a2ba63d1527d64f","args":"{}","turn":1,"started_at":1736942401239149,"hops":2,"steps":[["change","insure","done",1736942401239149,"",null,0,false,"",null],["ask","Parcel.mark d1","done",1736942401240491,"null",[3606218001,2248135850],0,false,"",null],["signal","arrived or lost","open",1736942401240491,"",null,0,false,"",null]]}}');
INSERT INTO sample.actors VALUES ('Parcel', 'd1', 38, NULL, NULL, false, false, 1736942401240420, '{"turns":1,"changed_at":1736942401240420}', '{"status":"sent as 8dcce952-bb0f-454f-a779-92bae077aa90"}');
INSERT INTO sample.actors VALUES ('Payout', 'let through', 44, NULL, NULL, false, false, 1736942401248200, '{"turns":1,"changed_at":1736942401248200}', '{"keys":["a57fc1cb5b84cd44c204e07fc799c62a"]}');
INSERT INTO sample.actors VALUES ('Product', 'tea', 50, NULL, NULL, false, false, 1736942401283203, '{"turns":3,"changed_at":1736942401283203}', '{"total":"7","holds":{},"ended":{},"bookmarks":"3 2025-01-15 0001-01-01 []","ordered":"3","moved_on":"2025-01-15","counted_on":null,"shipping":null}');
INSERT INTO sample.actors VALUES ('Payout', 'throttled', 23, 1736942461256716, NULL, true, false, 0, '{"trouble":{"id":"slowly","reason":"waits for the throttle ''provider''","place":{"throttle":"provider","since":1736942401256716,"run":900000000,"window":10000000,"limit":[0,600000000]}}}', '');
INSERT INTO sample.actors VALUES ('inturn.Throttle', 'provider', 28, NULL, NULL, false, false, 1736942401257131, '{"turns":4,"timers":{"wake":[4,1736943000248754]},"changed_at":1736942401257131}', '{"limit":[0,600000000],"head":[["Payout","throttled",900000000,10000000]],"pages":[0,0],"is_fetching":false,"tail":[],"last_number":1736942401243604,"places":{},"unheard":{},"starts":[1736942401248754],"held_until":0,"last_slot":1736942401243604,"silent":[],"alarm":1736943000248754}');
INSERT INTO sample.actors VALUES ('Account', 'fees', 44, NULL, NULL, false, false, 1736942401269452, '{"turns":1,"changed_at":1736942401269452}', '{"total":"20","holds":{},"ended":{},"bookmarks":"1 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Transaction', 't1', 55, NULL, NULL, false, false, 1736942401274642, '{"turns":9,"needs":["last_run"],"changed_at":1736942401274642}', '{"runs":{},"last_run":1,"bookings":{},"unanswered":0,"status":"posted","legs":[{"source":"ann","to":"ben","amount":"90"},{"source":"ann","to":"fees","amount":"20"}],"memo":"","date":"2025-01-15","date_given":false,"only_open":false,"reversed":["40","0"],"refusal":null,"forced":false}');
INSERT INTO sample.actors VALUES ('Account', 'ben', 33, NULL, NULL, false, false, 1736942401276880, '{"turns":4,"needs":["frozen"],"changed_at":1736942401276880}', '{"total":"50","holds":{},"ended":{},"bookmarks":"4 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":true,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Order', 'o1', 45, NULL, NULL, false, false, 1736942401283649, '{"turns":4,"needs":["in_parts","last_run","shipped"],"changed_at":1736942401283649}', '{"runs":{},"last_run":1,"bookings":{},"unanswered":0,"status":"reserved","lines":{"tea":"5"},"reserved_lines":1,"reason":"","line":"","short_by":null,"date":"2025-01-15","date_given":false,"memo":"","in_parts":true,"shipped":{"tea":"2"},"expires":null,"shipments":{},"releasing":[]}');
INSERT INTO sample.actors VALUES ('Account', 'cat', 40, NULL, NULL, true, true, 1736942401285160, '{"turns":1,"paused":true,"changed_at":1736942401285160}', '{"total":"7","holds":{},"ended":{},"bookmarks":"1 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Account', 'ann', 51, NULL, NULL, false, false, 1736942401296524, '{"turns":7,"needs":["in_transactions","opened","overdraft","scale"],"changed_at":1736942401296524}', '{"total":"27","holds":{},"ended":{},"bookmarks":"7 2025-01-15 0001-01-01 []","opened":true,"scale":2,"overdraft":"50","frozen":false,"in_transactions":"1"}');
INSERT INTO sample.actors VALUES ('Transaction', 't2', 13, NULL, NULL, false, false, 1736942401291875, '{"turns":2,"timers":{"timeout":[1,1736943001290654]},"pending":{"t2":{"handler":"post","origin":"6de665f2ed2497ca0d092b887d4a42ce"}},"needs":["runs"],"changed_at":1736942401291875}', '{"runs":{"0":{"callers":["t2"],"unconfirmed":0,"refusal":null}},"last_run":0,"bookings":{"0":{"amounts":["1","7"],"date":"2025-01-15","memo":"","reserving":true,"reserved":1,"scales":[2],"force":false}},"unanswered":0,"status":"reserving","legs":[{"source":"ann","to":"fees","amount":"1"},{"source":"cat","to":"fees","amount":"7"}],"memo":"","date":"2025-01-15","date_given":false,"only_open":false,"reversed":["0","0"],"refusal":null,"forced":false}');
INSERT INTO sample.actors VALUES ('Purchase', 'p1', 51, NULL, NULL, false, false, 1736942401296631, '{"turns":2,"pending":{"purchase":{"handler":"run","origin":"cb6b520901f2bada09bd11c57f77e07a"}},"changed_at":1736942401296631}', '{"waiting_for":"the signal approval","journal":{"status":"running","pending":"purchase","origin":"cb6b520901f2bada09bd11c57f77e07a","args":"{\"buyer\":\"ann\",\"total\":\"3\"}","turn":1,"started_at":1736942401295806,"hops":2,"steps":[["ask","Account.withdraw ann","done",1736942401296631,"\"27\"",[3424523816,20349674],0,false,"",null],["signal","approval","open",1736942401296631,"",null,0,false,"",null]]}}');
INSERT INTO sample.actors VALUES ('Desk', 'deferred', 26, NULL, NULL, false, false, 1736942401300106, '{"turns":1,"pending":{"request":{"handler":"request","origin":"59b3ae35c692127e44dfae6836d5fdf3"}},"changed_at":1736942401300106}', '{"notes":[],"waiting":"request","ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'resolved', 15, NULL, NULL, false, false, 1736942401305034, '{"turns":2,"changed_at":1736942401305034}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'added', 43, NULL, NULL, false, false, 1736942401306405, '{"turns":1,"needs":["label"],"changed_at":1736942401306405}', '{"notes":["text"],"waiting":null,"ticks":0,"label":"red"}');
INSERT INTO sample.actors VALUES ('Desk', 'asker', 33, NULL, NULL, false, false, 1736942401307608, '{"turns":1,"changed_at":1736942401307608}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'dead', 36, NULL, NULL, false, false, 1736942401308043, '{"turns":1,"changed_at":1736942401308043}', '');
INSERT INTO sample.actors VALUES ('Desk', 'erased', 41, NULL, NULL, false, false, 1736942401325429, '{"turns":2,"changed_at":1736942401325429}', '');
INSERT INTO sample.actors VALUES ('Desk', 'patient', 43, NULL, NULL, false, false, 1736942401333305, '{"turns":1,"changed_at":1736942401333305}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'clock', 18, NULL, NULL, false, false, 1736942401335233, '{"turns":1,"timers":{"clock":[1,1736943000000000]},"changed_at":1736942401335233}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');


--
-- Data for Name: app; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.app VALUES (true, '{"Account":{"defaults":{"credit.memo":"861bbef56f81ba85ba3329e20a3bbca3","deposit.memo":"861bbef56f81ba85ba3329e20a3bbca3","withdraw.memo":"861bbef56f81ba85ba3329e20a3bbca3","transfer.memo":"861bbef56f81ba85ba3329e20a3bbca3","hold.memo":"861bbef56f81ba85ba3329e20a3bbca3","capture.keep_rest":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","capture.memo":"861bbef56f81ba85ba3329e20a3bbca3","release.memo":"861bbef56f81ba85ba3329e20a3bbca3","open.memo":"861bbef56f81ba85ba3329e20a3bbca3","freeze.memo":"861bbef56f81ba85ba3329e20a3bbca3","unfreeze.memo":"861bbef56f81ba85ba3329e20a3bbca3","post_reserve.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","post_reserve.refused_at":"861bbef56f81ba85ba3329e20a3bbca3","post.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc"}},"Delivery":{"defaults":{"workflow.answered.member":"d617ca1fcff64c93c53d91c96ec6c500"}},"Desk":{"defaults":{"note.label":"861bbef56f81ba85ba3329e20a3bbca3"}},"Order":{"defaults":{"time_out.run":"d617ca1fcff64c93c53d91c96ec6c500","place.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","place.memo":"861bbef56f81ba85ba3329e20a3bbca3"}},"Parcel":{},"Payout":{"links":["events"],"subclasses":[["TimedPayout","8b60736c7811d0ae6e36a0d482ac8015"]],"versions":[1,1]},"Product":{"defaults":{"credit.memo":"861bbef56f81ba85ba3329e20a3bbca3","arrive.memo":"861bbef56f81ba85ba3329e20a3bbca3","depart.memo":"861bbef56f81ba85ba3329e20a3bbca3","move.memo":"861bbef56f81ba85ba3329e20a3bbca3","count.memo":"861bbef56f81ba85ba3329e20a3bbca3","reserve.memo":"861bbef56f81ba85ba3329e20a3bbca3","ship.keep_rest":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","ship.memo":"861bbef56f81ba85ba3329e20a3bbca3","release.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_reserve.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","order_reserve.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_reserve.final":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","order_ship.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","order_ship.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_ship.agreed":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","order_release.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","order_release.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_release.agreed":"4ddb3c78e58d6bb51f9eb2e6c3e846cc"}},"Purchase":{"defaults":{"workflow.answered.member":"d617ca1fcff64c93c53d91c96ec6c500"}},"Transaction":{"defaults":{"time_out.run":"d617ca1fcff64c93c53d91c96ec6c500","post.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","reverse.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc"}},"Wallet":{},"intake.file":{},"intake.index":{},"intake.name":{},"intake.progress":{},"intake.rows":{}}');


--
-- Data for Name: entries; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'c', '\x3bc6ac94498879ef0580062898c128eeac63');
INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'b', '\x3bc6ac94498879ef0580062bbd6ad091c562');
INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'a', '\x3bc6ac94498879ef0580062bbd6ad09cd561');
INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'd1', '\x73f5f1f0a3d2b2ee0580062bbd6ad23d646431');


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.inbox OVERRIDING SYSTEM VALUE VALUES ('Desk', 'added', 'queued', 9, 43, 0, 1736942401353237, '{"type":"Desk","key":"added","handler":"note","args":"{\"text\":\"queued\",\"label\":\"blue\"}","sent_at":1736942401353237,"id":"queued"}');
INSERT INTO sample.inbox OVERRIDING SYSTEM VALUE VALUES ('Payout', 'caller', 'given', 10, 39, 0, 1736942401362014, '{"type":"Payout","key":"caller","handler":"pay","args":"{}","sent_at":1736942401362014,"id":"given"}');


--
-- Data for Name: indexes; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.indexes VALUES ('Parcel', '{"filled":["1025f55f8a737956"]}');


--
-- Data for Name: mail; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.mail VALUES ('Payout', 'delayed', 'inturn:062bbd6ad20400e68f628ead5700002', 2, 55, 1736943001226822, 1736943001226822, NULL, '{"type":"Payout","key":"delayed","handler":"pay","args":"{}","sent_at":1736942401226822,"id":"inturn:062bbd6ad20400e68f628ead5700002","due":1736943001226822,"cause":["Wallet","ann","pay out"],"origin":"ac036b4f5654b9a93955b12d4e313b46"}');
INSERT INTO sample.mail VALUES ('Payout', 'mail', 'inturn:062bbd6ad20400e68f628ead5700001', 3, 8, 0, 1736942401226822, NULL, '{"type":"Payout","key":"mail","handler":"pay","args":"{}","sent_at":1736942401226822,"id":"inturn:062bbd6ad20400e68f628ead5700001","hops":1,"then":{"type":"Payout","key":"then","handler":"pay","args":"{}"},"cause":["Wallet","ann","pay out"],"then_on":"final","origin":"5cbf48836526e1b2ea15bbd7a9842245"}');
INSERT INTO sample.mail VALUES ('Payout', 'first', 'inturn:062bbd6ad20400e68f628ead5700003', 4, 23, 0, 1736942401226822, NULL, '{"type":"Payout","key":"first","handler":"fail","args":"{}","sent_at":1736942401226822,"id":"inturn:062bbd6ad20400e68f628ead5700003","hops":1,"then":{"type":"Wallet","key":"ann","handler":"hear","args":"{}"},"cause":["Wallet","ann","pay out"],"origin":"107b74d0e718a13f678e2f29c5a67456"}');
INSERT INTO sample.mail VALUES ('Payout', 'final', 'inturn:062bbd6ad20400e68f628ead5700004', 5, 6, 0, 1736942401226822, NULL, '{"type":"Payout","key":"final","handler":"fail","args":"{}","sent_at":1736942401226822,"id":"inturn:062bbd6ad20400e68f628ead5700004","hops":1,"then":{"type":"Wallet","key":"ann","handler":"hear","args":"{}"},"cause":["Wallet","ann","pay out"],"then_on":"final","origin":"6e9bea7057d24d8c2f85722f0844e149"}');
INSERT INTO sample.mail VALUES ('Payout', 'timer', 'inturn:062bbd6ad21337fb9bc970df9a00001', 6, 26, 1736943001230557, 1736943001230557, '["Payout","timer","pay",1]', '{"type":"Payout","key":"timer","handler":"pay","args":"{}","sent_at":1736942401230557,"id":"inturn:062bbd6ad21337fb9bc970df9a00001","due":1736943001230557,"timer":["pay",1],"cause":["Payout","timer","later"],"origin":"a4b8b8bcf6f8039a4975f132a422dfa2"}');
INSERT INTO sample.mail VALUES ('Payout', 'throttled', 'slowly', 8, 23, 0, 1736942401253776, NULL, '{"type":"Payout","key":"throttled","handler":"pay_slowly","args":"{}","sent_at":1736942401253776,"id":"slowly"}');
INSERT INTO sample.mail VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6ad27931a2cb74c9e04a00002', 9, 28, 1736943000248754, 1736943000248754, '["inturn.Throttle","provider","wake",4]', '{"type":"inturn.Throttle","key":"provider","handler":"wake","args":"{}","sent_at":1736942401257131,"id":"inturn:062bbd6ad27931a2cb74c9e04a00002","due":1736943000248754,"timer":["wake",4],"cause":["inturn.Throttle","provider","inturn:062bbd6ad27931a2cb74c9e04a00001"],"origin":"0cd2933a0e90dffd50dea24fb6fdba06"}');
INSERT INTO sample.mail VALUES ('Transaction', 't2', 'inturn:062bbd6ad2fe05dc67f52b1df100001', 13, 13, 1736943001290654, 1736943001290654, '["Transaction","t2","timeout",1]', '{"type":"Transaction","key":"t2","handler":"time_out","args":"{}","sent_at":1736942401290654,"id":"inturn:062bbd6ad2fe05dc67f52b1df100001","due":1736943001290654,"timer":["timeout",1],"cause":["Transaction","t2","t2"],"origin":"35f5afc42bc5317154ad09988aa8070a"}');
INSERT INTO sample.mail VALUES ('Account', 'cat', 'inturn:062bbd6ad2fe05dc67f52b1df100004', 14, 40, 0, 1736942401291875, NULL, '{"type":"Account","key":"cat","handler":"post_reserve","args":"{\"transaction\":\"t2\",\"run\":0,\"amount\":\"7\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401291875,"id":"inturn:062bbd6ad2fe05dc67f52b1df100004","hops":3,"then":{"type":"Transaction","key":"t2","handler":"answered","args":"{\"run\":0,\"amount\":\"7\",\"date\":\"2025-01-15\"}"},"cause":["Transaction","t2","inturn:062bbd6ad2fe05dc67f52b1df100003"],"then_on":"final","origin":"0db151c21488a921c0a779342305b29b"}');
INSERT INTO sample.mail VALUES ('Desk', 'paused', 'kept', 15, 27, 0, 1736942401312292, NULL, '{"type":"Desk","key":"paused","handler":"note","args":"{\"text\":\"kept\"}","sent_at":1736942401312292,"id":"kept"}');
INSERT INTO sample.mail VALUES ('Desk', 'late', 'inturn:062bbd6ad3a576863f016ad77700001', 17, 21, 1736943001333305, 1736943001333305, NULL, '{"type":"Desk","key":"late","handler":"note","args":"{\"text\":\"delayed\"}","sent_at":1736942401333305,"id":"inturn:062bbd6ad3a576863f016ad77700001","then":{"type":"Desk","key":"patient","handler":"hear","args":"{}"},"due":1736943001333305,"cause":["Desk","patient","relay"],"then_on":"final","origin":"777d6ad42a7d27f63dda83e4f5e2bf87"}');
INSERT INTO sample.mail VALUES ('Desk', 'clock', 'inturn:062bbd6ad3ad246ebcfd7aab9200001', 18, 18, 1736943000000000, 1736943000000000, '["Desk","clock","clock",1]', '{"type":"Desk","key":"clock","handler":"tick","args":"{}","sent_at":1736942401335233,"id":"inturn:062bbd6ad3ad246ebcfd7aab9200001","due":1736943000000000,"timer":["clock",1],"cause":["Desk","clock","start"],"cron":["*/10 * * * *","Europe/Berlin"],"origin":"a477eb330321a86b29d169ddd6478617"}');


--
-- Data for Name: operations; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.operations VALUES (1736942401210728, 'c311f02e0c7a77c6', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401221107, '0e93845a2ff696d7', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401222954, 'd2d825b443f79ef3', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401260103, 'ca0ec3287a0100ff', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401285877, '3e148641b7230de5', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401310507, '7d5dc37bb8c54201', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401317801, '86dfb5ca493ecdb7', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401324803, '4db93c6809c20c55', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942401329039, '6f0d6e27f509ef6f', '{"count":1}');


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.receipts VALUES ('Parcel', 'c', 'changed', 1, 1733486401089196, 'done', 'null', NULL, '{"type":"Parcel","key":"c","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1733486401088149,"id":"changed","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Parcel', 'b', 'changed', 1, 1736942401130949, 'done', 'null', NULL, '{"type":"Parcel","key":"b","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1736942401123880,"id":"changed","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Parcel', 'a', 'changed', 1, 1736942401133781, 'done', 'null', NULL, '{"type":"Parcel","key":"a","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1736942401132879,"id":"changed","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Parcel', 'c', 'unchanged', 2, 1736942401135248, 'done', 'null', NULL, '{"type":"Parcel","key":"c","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1736942401134342,"id":"unchanged","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a865d88ed761dbaed02d8c', 1, 1736942401140024, 'done', '"1"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-01\"}","sent_at":1736942401135904,"id":"inturn:062bbd6ad0a865d88ed761dbaed02d8c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a86d0936d35040018c23c8', 2, 1736942401140214, 'done', '"2"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-02\"}","sent_at":1736942401135913,"id":"inturn:062bbd6ad0a86d0936d35040018c23c8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a87014d6b9fd782f84543a', 3, 1736942401140262, 'done', '"3"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-03\"}","sent_at":1736942401135919,"id":"inturn:062bbd6ad0a87014d6b9fd782f84543a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a87282579cc379059fe90a', 4, 1736942401140305, 'done', '"4"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-04\"}","sent_at":1736942401135923,"id":"inturn:062bbd6ad0a87282579cc379059fe90a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a878c1a9c03df064efa816', 5, 1736942401140338, 'done', '"5"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-05\"}","sent_at":1736942401135927,"id":"inturn:062bbd6ad0a878c1a9c03df064efa816"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a87a732af8d501adb950cd', 6, 1736942401140368, 'done', '"6"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-06\"}","sent_at":1736942401135934,"id":"inturn:062bbd6ad0a87a732af8d501adb950cd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a87cf6b15e3e7dcbbc010e', 7, 1736942401140398, 'done', '"7"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-07\"}","sent_at":1736942401135938,"id":"inturn:062bbd6ad0a87cf6b15e3e7dcbbc010e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a87e296e9ceebecd0329be', 8, 1736942401140435, 'done', '"8"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-08\"}","sent_at":1736942401135942,"id":"inturn:062bbd6ad0a87e296e9ceebecd0329be"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a88095e62bc26c03ca14f7', 9, 1736942401140466, 'done', '"9"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-09\"}","sent_at":1736942401135946,"id":"inturn:062bbd6ad0a88095e62bc26c03ca14f7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8837d89e3ec31fd2b998b', 10, 1736942401140495, 'done', '"10"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-10\"}","sent_at":1736942401135949,"id":"inturn:062bbd6ad0a8837d89e3ec31fd2b998b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a885477d4382816f93e4c6', 11, 1736942401140525, 'done', '"11"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-11\"}","sent_at":1736942401135953,"id":"inturn:062bbd6ad0a885477d4382816f93e4c6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8879f28277c932d01d595', 12, 1736942401140554, 'done', '"12"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-12\"}","sent_at":1736942401135957,"id":"inturn:062bbd6ad0a8879f28277c932d01d595"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a889d1d14f85397c111e67', 13, 1736942401140583, 'done', '"13"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-13\"}","sent_at":1736942401135960,"id":"inturn:062bbd6ad0a889d1d14f85397c111e67"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a88b19e8812c69f5f9cc84', 14, 1736942401140611, 'done', '"14"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-14\"}","sent_at":1736942401135964,"id":"inturn:062bbd6ad0a88b19e8812c69f5f9cc84"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a88d3b2acdb43f2eee8eab', 15, 1736942401140639, 'done', '"15"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-15\"}","sent_at":1736942401135967,"id":"inturn:062bbd6ad0a88d3b2acdb43f2eee8eab"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a88f5b1fd5ca7d821b297b', 16, 1736942401140667, 'done', '"16"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-16\"}","sent_at":1736942401135971,"id":"inturn:062bbd6ad0a88f5b1fd5ca7d821b297b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a89124d38b389da51f0af9', 17, 1736942401140719, 'done', '"17"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-17\"}","sent_at":1736942401135975,"id":"inturn:062bbd6ad0a89124d38b389da51f0af9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a89461f23e7886c0f76160', 18, 1736942401140748, 'done', '"18"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-18\"}","sent_at":1736942401135978,"id":"inturn:062bbd6ad0a89461f23e7886c0f76160"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a896d090369d685dfcb3a2', 19, 1736942401140776, 'done', '"19"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-19\"}","sent_at":1736942401135982,"id":"inturn:062bbd6ad0a896d090369d685dfcb3a2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8988c12f5e9395f12ffad', 20, 1736942401140803, 'done', '"20"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-20\"}","sent_at":1736942401135985,"id":"inturn:062bbd6ad0a8988c12f5e9395f12ffad"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a89afa6dad08cd2768f7a6', 21, 1736942401140831, 'done', '"21"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-21\"}","sent_at":1736942401135989,"id":"inturn:062bbd6ad0a89afa6dad08cd2768f7a6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a89c84ddc75f26ad051316', 22, 1736942401140859, 'done', '"22"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-22\"}","sent_at":1736942401135993,"id":"inturn:062bbd6ad0a89c84ddc75f26ad051316"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a89e8a19c0161202724f27', 23, 1736942401140887, 'done', '"23"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-23\"}","sent_at":1736942401135996,"id":"inturn:062bbd6ad0a89e8a19c0161202724f27"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8a01ad03dd315c33c0fea', 24, 1736942401140915, 'done', '"24"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-24\"}","sent_at":1736942401136000,"id":"inturn:062bbd6ad0a8a01ad03dd315c33c0fea"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8a377fbbfa9c744e80271', 25, 1736942401140942, 'done', '"25"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-25\"}","sent_at":1736942401136004,"id":"inturn:062bbd6ad0a8a377fbbfa9c744e80271"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8a5008e3dd8c513be4d1f', 26, 1736942401140970, 'done', '"26"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-26\"}","sent_at":1736942401136010,"id":"inturn:062bbd6ad0a8a5008e3dd8c513be4d1f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8a75d52c0a17196570045', 27, 1736942401140997, 'done', '"27"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-27\"}","sent_at":1736942401136014,"id":"inturn:062bbd6ad0a8a75d52c0a17196570045"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8a9519e528cfaa8a12c4d', 28, 1736942401141024, 'done', '"28"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-28\"}","sent_at":1736942401136017,"id":"inturn:062bbd6ad0a8a9519e528cfaa8a12c4d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8ab36a1d8467b9fbe8cfe', 29, 1736942401141051, 'done', '"29"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-29\"}","sent_at":1736942401136021,"id":"inturn:062bbd6ad0a8ab36a1d8467b9fbe8cfe"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8ad9aa12f067882c53940', 30, 1736942401141078, 'done', '"30"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-30\"}","sent_at":1736942401136024,"id":"inturn:062bbd6ad0a8ad9aa12f067882c53940"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8af7f5b8245418ae6e54e', 31, 1736942401141105, 'done', '"31"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-31\"}","sent_at":1736942401136028,"id":"inturn:062bbd6ad0a8af7f5b8245418ae6e54e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8b1341903701a2dae279d', 32, 1736942401141133, 'done', '"32"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-01\"}","sent_at":1736942401136032,"id":"inturn:062bbd6ad0a8b1341903701a2dae279d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8b486b8cd9d2de0ee544d', 33, 1736942401141161, 'done', '"33"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-02\"}","sent_at":1736942401136036,"id":"inturn:062bbd6ad0a8b486b8cd9d2de0ee544d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8b6b23132208d38b59276', 34, 1736942401141188, 'done', '"34"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-03\"}","sent_at":1736942401136040,"id":"inturn:062bbd6ad0a8b6b23132208d38b59276"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8b88a5b8424b2cc13c7b7', 35, 1736942401141215, 'done', '"35"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-04\"}","sent_at":1736942401136044,"id":"inturn:062bbd6ad0a8b88a5b8424b2cc13c7b7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8ba4abeddc5a9cab49a7b', 36, 1736942401141242, 'done', '"36"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-05\"}","sent_at":1736942401136047,"id":"inturn:062bbd6ad0a8ba4abeddc5a9cab49a7b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8bcbe465bf3878c87c60f', 37, 1736942401141269, 'done', '"37"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-06\"}","sent_at":1736942401136051,"id":"inturn:062bbd6ad0a8bcbe465bf3878c87c60f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8be195205bc4caacae058', 38, 1736942401141296, 'done', '"38"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-07\"}","sent_at":1736942401136054,"id":"inturn:062bbd6ad0a8be195205bc4caacae058"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8c0dd3af7524842ae87e9', 39, 1736942401141322, 'done', '"39"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-08\"}","sent_at":1736942401136059,"id":"inturn:062bbd6ad0a8c0dd3af7524842ae87e9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8c3676b0e8c361c36af98', 40, 1736942401141348, 'done', '"40"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-09\"}","sent_at":1736942401136063,"id":"inturn:062bbd6ad0a8c3676b0e8c361c36af98"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8c538d379caa8ee759483', 41, 1736942401141374, 'done', '"41"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-10\"}","sent_at":1736942401136067,"id":"inturn:062bbd6ad0a8c538d379caa8ee759483"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8c71162c7f45646bc1fdf', 42, 1736942401141401, 'done', '"42"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-11\"}","sent_at":1736942401136072,"id":"inturn:062bbd6ad0a8c71162c7f45646bc1fdf"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8c9e79fb04f9713559408', 43, 1736942401141427, 'done', '"43"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-12\"}","sent_at":1736942401136075,"id":"inturn:062bbd6ad0a8c9e79fb04f9713559408"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8cbff7bbc4f81560505cb', 44, 1736942401141453, 'done', '"44"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-13\"}","sent_at":1736942401136079,"id":"inturn:062bbd6ad0a8cbff7bbc4f81560505cb"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8cdf7fe8f3f3b167653a0', 45, 1736942401141479, 'done', '"45"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-14\"}","sent_at":1736942401136083,"id":"inturn:062bbd6ad0a8cdf7fe8f3f3b167653a0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8cf2ee66992d4f1fe74a5', 46, 1736942401141505, 'done', '"46"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-15\"}","sent_at":1736942401136086,"id":"inturn:062bbd6ad0a8cf2ee66992d4f1fe74a5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8da4649a2dc4f8a04f66b', 47, 1736942401141531, 'done', '"47"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-16\"}","sent_at":1736942401136091,"id":"inturn:062bbd6ad0a8da4649a2dc4f8a04f66b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8dc3755a2a814798402aa', 48, 1736942401141557, 'done', '"48"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-17\"}","sent_at":1736942401136096,"id":"inturn:062bbd6ad0a8dc3755a2a814798402aa"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8de355783d1583d3fcf7b', 49, 1736942401141583, 'done', '"49"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-18\"}","sent_at":1736942401136100,"id":"inturn:062bbd6ad0a8de355783d1583d3fcf7b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8e182546af95bea302c38', 50, 1736942401141609, 'done', '"50"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-19\"}","sent_at":1736942401136104,"id":"inturn:062bbd6ad0a8e182546af95bea302c38"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8e3036314a9ad7bceaa33', 51, 1736942401141634, 'done', '"51"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-20\"}","sent_at":1736942401136107,"id":"inturn:062bbd6ad0a8e3036314a9ad7bceaa33"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8e5773d958a98608ed7ff', 52, 1736942401141661, 'done', '"52"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-21\"}","sent_at":1736942401136111,"id":"inturn:062bbd6ad0a8e5773d958a98608ed7ff"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8e7eb055df708342ade08', 53, 1736942401141709, 'done', '"53"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-22\"}","sent_at":1736942401136115,"id":"inturn:062bbd6ad0a8e7eb055df708342ade08"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8e9b29915ab144cb01315', 54, 1736942401141737, 'done', '"54"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-23\"}","sent_at":1736942401136119,"id":"inturn:062bbd6ad0a8e9b29915ab144cb01315"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8eb320861f7bd54e5277e', 55, 1736942401141763, 'done', '"55"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-24\"}","sent_at":1736942401136122,"id":"inturn:062bbd6ad0a8eb320861f7bd54e5277e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8ed02a46d27c72ecb9d1a', 56, 1736942401141789, 'done', '"56"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-25\"}","sent_at":1736942401136126,"id":"inturn:062bbd6ad0a8ed02a46d27c72ecb9d1a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8ef31065f77be050448a2', 57, 1736942401141816, 'done', '"57"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-26\"}","sent_at":1736942401136129,"id":"inturn:062bbd6ad0a8ef31065f77be050448a2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8f2fd8d79ddea4a8e2f03', 58, 1736942401141847, 'done', '"58"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-27\"}","sent_at":1736942401136133,"id":"inturn:062bbd6ad0a8f2fd8d79ddea4a8e2f03"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8f4ff24c317eda38fdcd2', 59, 1736942401141873, 'done', '"59"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-28\"}","sent_at":1736942401136137,"id":"inturn:062bbd6ad0a8f4ff24c317eda38fdcd2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8f6bf2e86ccff5a1aa130', 60, 1736942401141899, 'done', '"60"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-29\"}","sent_at":1736942401136140,"id":"inturn:062bbd6ad0a8f6bf2e86ccff5a1aa130"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8f86ba2c1712b6af52c22', 61, 1736942401141926, 'done', '"61"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-01\"}","sent_at":1736942401136144,"id":"inturn:062bbd6ad0a8f86ba2c1712b6af52c22"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8fa3c6f0d6c02d8cdbb3e', 62, 1736942401141954, 'done', '"62"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-02\"}","sent_at":1736942401136147,"id":"inturn:062bbd6ad0a8fa3c6f0d6c02d8cdbb3e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8fcebf44c29dded40cdb8', 63, 1736942401141980, 'done', '"63"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-03\"}","sent_at":1736942401136151,"id":"inturn:062bbd6ad0a8fcebf44c29dded40cdb8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a8fe1016949797e8039bca', 64, 1736942401142007, 'done', '"64"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-04\"}","sent_at":1736942401136154,"id":"inturn:062bbd6ad0a8fe1016949797e8039bca"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a901047c0a6c004a581c24', 65, 1736942401142034, 'done', '"65"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-05\"}","sent_at":1736942401136158,"id":"inturn:062bbd6ad0a901047c0a6c004a581c24"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a903aa5393150d9adba380', 66, 1736942401142061, 'done', '"66"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-06\"}","sent_at":1736942401136162,"id":"inturn:062bbd6ad0a903aa5393150d9adba380"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a90559735e75a13dc50d0a', 67, 1736942401142088, 'done', '"67"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-07\"}","sent_at":1736942401136165,"id":"inturn:062bbd6ad0a90559735e75a13dc50d0a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a907cae9712eec8d25bafc', 68, 1736942401142115, 'done', '"68"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-08\"}","sent_at":1736942401136169,"id":"inturn:062bbd6ad0a907cae9712eec8d25bafc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a909a5b4c281de166e52de', 69, 1736942401142141, 'done', '"69"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-09\"}","sent_at":1736942401136173,"id":"inturn:062bbd6ad0a909a5b4c281de166e52de"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a90bc223cd613498b1f948', 70, 1736942401142166, 'done', '"70"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-10\"}","sent_at":1736942401136176,"id":"inturn:062bbd6ad0a90bc223cd613498b1f948"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a90d67e63404a1dbd84edb', 71, 1736942401142192, 'done', '"71"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-11\"}","sent_at":1736942401136180,"id":"inturn:062bbd6ad0a90d67e63404a1dbd84edb"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a90f4b927cdac137bc4386', 72, 1736942401142224, 'done', '"72"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-12\"}","sent_at":1736942401136184,"id":"inturn:062bbd6ad0a90f4b927cdac137bc4386"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9124cb37b0500b9744075', 73, 1736942401142251, 'done', '"73"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-13\"}","sent_at":1736942401136187,"id":"inturn:062bbd6ad0a9124cb37b0500b9744075"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a914f5205f0ff5c15a8271', 74, 1736942401142278, 'done', '"74"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-14\"}","sent_at":1736942401136191,"id":"inturn:062bbd6ad0a914f5205f0ff5c15a8271"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a916d5fdb8593bb224de31', 75, 1736942401142304, 'done', '"75"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-15\"}","sent_at":1736942401136195,"id":"inturn:062bbd6ad0a916d5fdb8593bb224de31"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9182695238213babada32', 76, 1736942401142330, 'done', '"76"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-16\"}","sent_at":1736942401136198,"id":"inturn:062bbd6ad0a9182695238213babada32"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a91a8785683210e613959b', 77, 1736942401142356, 'done', '"77"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-17\"}","sent_at":1736942401136202,"id":"inturn:062bbd6ad0a91a8785683210e613959b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a91cd07561fe0d0aa2b2e1', 78, 1736942401142382, 'done', '"78"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-18\"}","sent_at":1736942401136207,"id":"inturn:062bbd6ad0a91cd07561fe0d0aa2b2e1"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a91ef914872fc8623fd336', 79, 1736942401142408, 'done', '"79"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-19\"}","sent_at":1736942401136210,"id":"inturn:062bbd6ad0a91ef914872fc8623fd336"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a920f0013a363a02995561', 80, 1736942401142433, 'done', '"80"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-20\"}","sent_at":1736942401136214,"id":"inturn:062bbd6ad0a920f0013a363a02995561"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a923301787308a0d95513e', 81, 1736942401142459, 'done', '"81"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-21\"}","sent_at":1736942401136218,"id":"inturn:062bbd6ad0a923301787308a0d95513e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9258f6d70cf6bbcdee44c', 82, 1736942401142485, 'done', '"82"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-22\"}","sent_at":1736942401136221,"id":"inturn:062bbd6ad0a9258f6d70cf6bbcdee44c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9276305c8e17432c0b3d0', 83, 1736942401142511, 'done', '"83"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-23\"}","sent_at":1736942401136225,"id":"inturn:062bbd6ad0a9276305c8e17432c0b3d0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a92994b3e7690709844715', 84, 1736942401142538, 'done', '"84"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-24\"}","sent_at":1736942401136229,"id":"inturn:062bbd6ad0a92994b3e7690709844715"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a92bc733b11460daae9a71', 85, 1736942401142564, 'done', '"85"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-25\"}","sent_at":1736942401136232,"id":"inturn:062bbd6ad0a92bc733b11460daae9a71"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a92d6d417bfac03e773345', 86, 1736942401142590, 'done', '"86"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-26\"}","sent_at":1736942401136236,"id":"inturn:062bbd6ad0a92d6d417bfac03e773345"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a92f714cacff7ce3198311', 87, 1736942401142615, 'done', '"87"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-27\"}","sent_at":1736942401136239,"id":"inturn:062bbd6ad0a92f714cacff7ce3198311"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a931d5660ac83c468e27f2', 88, 1736942401142641, 'done', '"88"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-28\"}","sent_at":1736942401136243,"id":"inturn:062bbd6ad0a931d5660ac83c468e27f2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a936dd8bb5a7733ec5ec85', 89, 1736942401142667, 'done', '"89"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-29\"}","sent_at":1736942401136247,"id":"inturn:062bbd6ad0a936dd8bb5a7733ec5ec85"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a938692856447e38995720', 90, 1736942401142714, 'done', '"90"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-30\"}","sent_at":1736942401136250,"id":"inturn:062bbd6ad0a938692856447e38995720"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a93b2ed750207251d755ec', 91, 1736942401142741, 'done', '"91"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-31\"}","sent_at":1736942401136259,"id":"inturn:062bbd6ad0a93b2ed750207251d755ec"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a93d7964591a1a4cf43059', 92, 1736942401142767, 'done', '"92"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-01\"}","sent_at":1736942401136262,"id":"inturn:062bbd6ad0a93d7964591a1a4cf43059"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a93f3c00f9b973337c4c4b', 93, 1736942401142793, 'done', '"93"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-02\"}","sent_at":1736942401136266,"id":"inturn:062bbd6ad0a93f3c00f9b973337c4c4b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a941e8b478d52af9c26f9a', 94, 1736942401142819, 'done', '"94"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-03\"}","sent_at":1736942401136270,"id":"inturn:062bbd6ad0a941e8b478d52af9c26f9a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a943afea948578ff54f44c', 95, 1736942401142846, 'done', '"95"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-04\"}","sent_at":1736942401136274,"id":"inturn:062bbd6ad0a943afea948578ff54f44c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a945d66b3f95dfc43a3754', 96, 1736942401142872, 'done', '"96"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-05\"}","sent_at":1736942401136278,"id":"inturn:062bbd6ad0a945d66b3f95dfc43a3754"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9470163aa135254d4fef8', 97, 1736942401142897, 'done', '"97"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-06\"}","sent_at":1736942401136282,"id":"inturn:062bbd6ad0a9470163aa135254d4fef8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9490fae6769b53d5f4636', 98, 1736942401142923, 'done', '"98"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-07\"}","sent_at":1736942401136286,"id":"inturn:062bbd6ad0a9490fae6769b53d5f4636"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a94baa8602da9211a8dd0e', 99, 1736942401142950, 'done', '"99"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-08\"}","sent_at":1736942401136289,"id":"inturn:062bbd6ad0a94baa8602da9211a8dd0e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a94da0a896f4d447b84c22', 100, 1736942401142977, 'done', '"100"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-09\"}","sent_at":1736942401136293,"id":"inturn:062bbd6ad0a94da0a896f4d447b84c22"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a94f760cc13a2535144b01', 101, 1736942401143003, 'done', '"101"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-10\"}","sent_at":1736942401136297,"id":"inturn:062bbd6ad0a94f760cc13a2535144b01"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a95115b9cad36a7ba7f5b7', 102, 1736942401143029, 'done', '"102"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-11\"}","sent_at":1736942401136300,"id":"inturn:062bbd6ad0a95115b9cad36a7ba7f5b7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9545185096c84c3bfa33f', 103, 1736942401143055, 'done', '"103"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-12\"}","sent_at":1736942401136304,"id":"inturn:062bbd6ad0a9545185096c84c3bfa33f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a95601e1d716eee1c2a859', 104, 1736942401143081, 'done', '"104"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-13\"}","sent_at":1736942401136307,"id":"inturn:062bbd6ad0a95601e1d716eee1c2a859"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9584c772bbcd53e1f05dd', 105, 1736942401143107, 'done', '"105"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-14\"}","sent_at":1736942401136311,"id":"inturn:062bbd6ad0a9584c772bbcd53e1f05dd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a95aca2de5265229049120', 106, 1736942401143133, 'done', '"106"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-15\"}","sent_at":1736942401136314,"id":"inturn:062bbd6ad0a95aca2de5265229049120"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a95c09ea6505c15e15bc96', 107, 1736942401143158, 'done', '"107"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-16\"}","sent_at":1736942401136318,"id":"inturn:062bbd6ad0a95c09ea6505c15e15bc96"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a95efa20bb0e1548b1c446', 108, 1736942401143184, 'done', '"108"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-17\"}","sent_at":1736942401136322,"id":"inturn:062bbd6ad0a95efa20bb0e1548b1c446"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a96053243c6df2adaeadfd', 109, 1736942401143242, 'done', '"109"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-18\"}","sent_at":1736942401136325,"id":"inturn:062bbd6ad0a96053243c6df2adaeadfd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a962aad3151e42dc96a727', 110, 1736942401143280, 'done', '"110"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-19\"}","sent_at":1736942401136329,"id":"inturn:062bbd6ad0a962aad3151e42dc96a727"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a965121261e3f6080f536c', 111, 1736942401143307, 'done', '"111"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-20\"}","sent_at":1736942401136333,"id":"inturn:062bbd6ad0a965121261e3f6080f536c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a967208fa7819812b55f6d', 112, 1736942401143333, 'done', '"112"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-21\"}","sent_at":1736942401136340,"id":"inturn:062bbd6ad0a967208fa7819812b55f6d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a969aa8c2a796cb5a42923', 113, 1736942401143359, 'done', '"113"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-22\"}","sent_at":1736942401136343,"id":"inturn:062bbd6ad0a969aa8c2a796cb5a42923"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a96becb88f73405c1241b6', 114, 1736942401143385, 'done', '"114"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-23\"}","sent_at":1736942401136350,"id":"inturn:062bbd6ad0a96becb88f73405c1241b6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a96d513e2498fac77e3066', 115, 1736942401143411, 'done', '"115"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-24\"}","sent_at":1736942401136353,"id":"inturn:062bbd6ad0a96d513e2498fac77e3066"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a96f8da24f2decb18d0fdc', 116, 1736942401143436, 'done', '"116"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-25\"}","sent_at":1736942401136357,"id":"inturn:062bbd6ad0a96f8da24f2decb18d0fdc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a97159de455cecacfbb5c9', 117, 1736942401143461, 'done', '"117"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-26\"}","sent_at":1736942401136361,"id":"inturn:062bbd6ad0a97159de455cecacfbb5c9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a973df8756573947cc91ee', 118, 1736942401143487, 'done', '"118"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-27\"}","sent_at":1736942401136364,"id":"inturn:062bbd6ad0a973df8756573947cc91ee"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a975dac707d6e98f360539', 119, 1736942401143512, 'done', '"119"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-28\"}","sent_at":1736942401136368,"id":"inturn:062bbd6ad0a975dac707d6e98f360539"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a977d78447fb2facd34359', 120, 1736942401143537, 'done', '"120"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-29\"}","sent_at":1736942401136372,"id":"inturn:062bbd6ad0a977d78447fb2facd34359"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a97a5e44f79558f371e18b', 121, 1736942401143562, 'done', '"121"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-30\"}","sent_at":1736942401136376,"id":"inturn:062bbd6ad0a97a5e44f79558f371e18b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a97c661d2a5dc6406fbe7a', 122, 1736942401143588, 'done', '"122"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-01\"}","sent_at":1736942401136379,"id":"inturn:062bbd6ad0a97c661d2a5dc6406fbe7a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a97ee0fb60c528d8ea4ff2', 123, 1736942401143613, 'done', '"123"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-02\"}","sent_at":1736942401136386,"id":"inturn:062bbd6ad0a97ee0fb60c528d8ea4ff2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a980bd95729ee605e6a22c', 124, 1736942401143640, 'done', '"124"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-03\"}","sent_at":1736942401136390,"id":"inturn:062bbd6ad0a980bd95729ee605e6a22c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a982a0a04c4e4871683cdc', 125, 1736942401143666, 'done', '"125"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-04\"}","sent_at":1736942401136394,"id":"inturn:062bbd6ad0a982a0a04c4e4871683cdc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a984546391f12fd35f00f8', 126, 1736942401143715, 'done', '"126"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-05\"}","sent_at":1736942401136397,"id":"inturn:062bbd6ad0a984546391f12fd35f00f8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a986fe40f1935d0dac7265', 127, 1736942401143741, 'done', '"127"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-06\"}","sent_at":1736942401136401,"id":"inturn:062bbd6ad0a986fe40f1935d0dac7265"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a988214e25cacac1ee6544', 128, 1736942401143766, 'done', '"128"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-07\"}","sent_at":1736942401136405,"id":"inturn:062bbd6ad0a988214e25cacac1ee6544"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a98a5776e386316762be0c', 129, 1736942401143791, 'done', '"129"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-08\"}","sent_at":1736942401136408,"id":"inturn:062bbd6ad0a98a5776e386316762be0c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a98c2aa24e3626ef89da59', 130, 1736942401143818, 'done', '"130"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-09\"}","sent_at":1736942401136412,"id":"inturn:062bbd6ad0a98c2aa24e3626ef89da59"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a98e3bdd1e9570f6ae094e', 131, 1736942401143844, 'done', '"131"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-10\"}","sent_at":1736942401136416,"id":"inturn:062bbd6ad0a98e3bdd1e9570f6ae094e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9938ae4a20e04e8922e54', 132, 1736942401143869, 'done', '"132"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-11\"}","sent_at":1736942401136419,"id":"inturn:062bbd6ad0a9938ae4a20e04e8922e54"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a99525b0c2f46c013f4b00', 133, 1736942401143895, 'done', '"133"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-12\"}","sent_at":1736942401136426,"id":"inturn:062bbd6ad0a99525b0c2f46c013f4b00"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9970d6b3d85aefb8f5b4e', 134, 1736942401143921, 'done', '"134"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-13\"}","sent_at":1736942401136430,"id":"inturn:062bbd6ad0a9970d6b3d85aefb8f5b4e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a99a506fee3a69a5a8557d', 135, 1736942401143947, 'done', '"135"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-14\"}","sent_at":1736942401136433,"id":"inturn:062bbd6ad0a99a506fee3a69a5a8557d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a99cd39f52aba170f39b45', 136, 1736942401143981, 'done', '"136"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-15\"}","sent_at":1736942401136437,"id":"inturn:062bbd6ad0a99cd39f52aba170f39b45"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a99e8c1fa15861e705810c', 137, 1736942401144009, 'done', '"137"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-16\"}","sent_at":1736942401136440,"id":"inturn:062bbd6ad0a99e8c1fa15861e705810c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9a0af05f6d417c0fa6268', 138, 1736942401144035, 'done', '"138"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-17\"}","sent_at":1736942401136444,"id":"inturn:062bbd6ad0a9a0af05f6d417c0fa6268"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9a282bcf5d334575ad454', 139, 1736942401144061, 'done', '"139"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-18\"}","sent_at":1736942401136448,"id":"inturn:062bbd6ad0a9a282bcf5d334575ad454"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9a410ddcf567c30abb88d', 140, 1736942401144086, 'done', '"140"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-19\"}","sent_at":1736942401136451,"id":"inturn:062bbd6ad0a9a410ddcf567c30abb88d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9a6d77f1e9e0f699c593f', 141, 1736942401144112, 'done', '"141"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-20\"}","sent_at":1736942401136455,"id":"inturn:062bbd6ad0a9a6d77f1e9e0f699c593f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9a8a9c4b72ae448ce1049', 142, 1736942401144138, 'done', '"142"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-21\"}","sent_at":1736942401136459,"id":"inturn:062bbd6ad0a9a8a9c4b72ae448ce1049"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9aaa9c5fde234a351f3aa', 143, 1736942401144164, 'done', '"143"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-22\"}","sent_at":1736942401136463,"id":"inturn:062bbd6ad0a9aaa9c5fde234a351f3aa"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9ac121c40ee1c4c8faff2', 144, 1736942401144190, 'done', '"144"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-23\"}","sent_at":1736942401136466,"id":"inturn:062bbd6ad0a9ac121c40ee1c4c8faff2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9af4d45c788a2fe4405de', 145, 1736942401144216, 'done', '"145"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-24\"}","sent_at":1736942401136470,"id":"inturn:062bbd6ad0a9af4d45c788a2fe4405de"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9b1aface7a4ec55bf6556', 146, 1736942401144241, 'done', '"146"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-25\"}","sent_at":1736942401136474,"id":"inturn:062bbd6ad0a9b1aface7a4ec55bf6556"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9b3816afe38788b160d86', 147, 1736942401144266, 'done', '"147"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-26\"}","sent_at":1736942401136477,"id":"inturn:062bbd6ad0a9b3816afe38788b160d86"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9b5a491fc78e399a52fc9', 148, 1736942401144292, 'done', '"148"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-27\"}","sent_at":1736942401136481,"id":"inturn:062bbd6ad0a9b5a491fc78e399a52fc9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9b71ef2c8e61345e48b6a', 149, 1736942401144317, 'done', '"149"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-28\"}","sent_at":1736942401136485,"id":"inturn:062bbd6ad0a9b71ef2c8e61345e48b6a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9b91ed4b109e3c234af4e', 150, 1736942401144343, 'done', '"150"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-29\"}","sent_at":1736942401136489,"id":"inturn:062bbd6ad0a9b91ed4b109e3c234af4e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9bba0797d2b95d503fe22', 151, 1736942401144368, 'done', '"151"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-30\"}","sent_at":1736942401136492,"id":"inturn:062bbd6ad0a9bba0797d2b95d503fe22"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9bd7610076e4460c4e37f', 152, 1736942401144394, 'done', '"152"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-31\"}","sent_at":1736942401136496,"id":"inturn:062bbd6ad0a9bd7610076e4460c4e37f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9bff5efb8d6d22c4c7952', 153, 1736942401144419, 'done', '"153"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-01\"}","sent_at":1736942401136499,"id":"inturn:062bbd6ad0a9bff5efb8d6d22c4c7952"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9c1a61d4bd2c8fb9c206c', 154, 1736942401144445, 'done', '"154"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-02\"}","sent_at":1736942401136503,"id":"inturn:062bbd6ad0a9c1a61d4bd2c8fb9c206c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9c355c3b68c5adb5a9d11', 155, 1736942401144471, 'done', '"155"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-03\"}","sent_at":1736942401136510,"id":"inturn:062bbd6ad0a9c355c3b68c5adb5a9d11"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9c682445e0bd2e05c2760', 156, 1736942401144497, 'done', '"156"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-04\"}","sent_at":1736942401136513,"id":"inturn:062bbd6ad0a9c682445e0bd2e05c2760"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9c8eb29ee933ee5db685e', 157, 1736942401144523, 'done', '"157"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-05\"}","sent_at":1736942401136517,"id":"inturn:062bbd6ad0a9c8eb29ee933ee5db685e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9ca9e0780e118fea36658', 158, 1736942401144548, 'done', '"158"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-06\"}","sent_at":1736942401136520,"id":"inturn:062bbd6ad0a9ca9e0780e118fea36658"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9cc2a6a528e2b4a2d709b', 159, 1736942401144574, 'done', '"159"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-07\"}","sent_at":1736942401136524,"id":"inturn:062bbd6ad0a9cc2a6a528e2b4a2d709b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9ced04f30a0936874ab17', 160, 1736942401144600, 'done', '"160"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-08\"}","sent_at":1736942401136528,"id":"inturn:062bbd6ad0a9ced04f30a0936874ab17"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9d067079df608d9c391dc', 161, 1736942401144625, 'done', '"161"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-09\"}","sent_at":1736942401136531,"id":"inturn:062bbd6ad0a9d067079df608d9c391dc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9d22ffb3049339055b34d', 162, 1736942401144650, 'done', '"162"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-10\"}","sent_at":1736942401136535,"id":"inturn:062bbd6ad0a9d22ffb3049339055b34d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9d4747f604265d32f3fe3', 163, 1736942401144696, 'done', '"163"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-11\"}","sent_at":1736942401136539,"id":"inturn:062bbd6ad0a9d4747f604265d32f3fe3"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9d6bce5c0253c5a8364a4', 164, 1736942401144726, 'done', '"164"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-12\"}","sent_at":1736942401136542,"id":"inturn:062bbd6ad0a9d6bce5c0253c5a8364a4"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9d8f90bbd8ee075b0b341', 165, 1736942401144752, 'done', '"165"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-13\"}","sent_at":1736942401136546,"id":"inturn:062bbd6ad0a9d8f90bbd8ee075b0b341"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9da7d427a089c5cc23574', 166, 1736942401144778, 'done', '"166"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-14\"}","sent_at":1736942401136553,"id":"inturn:062bbd6ad0a9da7d427a089c5cc23574"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9dd90ae384ad1ae1d20e6', 167, 1736942401144804, 'done', '"167"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-15\"}","sent_at":1736942401136557,"id":"inturn:062bbd6ad0a9dd90ae384ad1ae1d20e6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9dfe91b69908c2870598c', 168, 1736942401144830, 'done', '"168"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-16\"}","sent_at":1736942401136561,"id":"inturn:062bbd6ad0a9dfe91b69908c2870598c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9e172629bbdc8a4bc53b5', 169, 1736942401144856, 'done', '"169"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-17\"}","sent_at":1736942401136564,"id":"inturn:062bbd6ad0a9e172629bbdc8a4bc53b5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9e3dd9e9890acef0ee2ac', 170, 1736942401144882, 'done', '"170"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-18\"}","sent_at":1736942401136568,"id":"inturn:062bbd6ad0a9e3dd9e9890acef0ee2ac"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9e559b41aad7e4c1039ed', 171, 1736942401144908, 'done', '"171"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-19\"}","sent_at":1736942401136571,"id":"inturn:062bbd6ad0a9e559b41aad7e4c1039ed"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9e76420b5391641eae01a', 172, 1736942401144933, 'done', '"172"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-20\"}","sent_at":1736942401136575,"id":"inturn:062bbd6ad0a9e76420b5391641eae01a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9e99f78b9129fa2ca560c', 173, 1736942401144959, 'done', '"173"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-21\"}","sent_at":1736942401136579,"id":"inturn:062bbd6ad0a9e99f78b9129fa2ca560c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9eb47df01951169032c5c', 174, 1736942401144985, 'done', '"174"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-22\"}","sent_at":1736942401136583,"id":"inturn:062bbd6ad0a9eb47df01951169032c5c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9f01b754201c2856dae71', 175, 1736942401145010, 'done', '"175"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-23\"}","sent_at":1736942401136586,"id":"inturn:062bbd6ad0a9f01b754201c2856dae71"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9f270f78e77ba170a1e63', 176, 1736942401145035, 'done', '"176"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-24\"}","sent_at":1736942401136593,"id":"inturn:062bbd6ad0a9f270f78e77ba170a1e63"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9f4f6e3b221420c368184', 177, 1736942401145061, 'done', '"177"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-25\"}","sent_at":1736942401136596,"id":"inturn:062bbd6ad0a9f4f6e3b221420c368184"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9f61816ceea770b0bf768', 178, 1736942401145086, 'done', '"178"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-26\"}","sent_at":1736942401136600,"id":"inturn:062bbd6ad0a9f61816ceea770b0bf768"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9f8504c1f6b4242438194', 179, 1736942401145111, 'done', '"179"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-27\"}","sent_at":1736942401136604,"id":"inturn:062bbd6ad0a9f8504c1f6b4242438194"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9fb0e7c492fae85f57193', 180, 1736942401145136, 'done', '"180"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-28\"}","sent_at":1736942401136607,"id":"inturn:062bbd6ad0a9fb0e7c492fae85f57193"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9fdccfb28d1ca64db74ab', 181, 1736942401145160, 'done', '"181"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-29\"}","sent_at":1736942401136611,"id":"inturn:062bbd6ad0a9fdccfb28d1ca64db74ab"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0a9ff31f301d8262868d89a', 182, 1736942401145186, 'done', '"182"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-30\"}","sent_at":1736942401136614,"id":"inturn:062bbd6ad0a9ff31f301d8262868d89a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa0163e78a9af09d6e16e6', 183, 1736942401145211, 'done', '"183"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-01\"}","sent_at":1736942401136618,"id":"inturn:062bbd6ad0aa0163e78a9af09d6e16e6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa03bc6ea3f0d6746b10d7', 184, 1736942401145237, 'done', '"184"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-02\"}","sent_at":1736942401136622,"id":"inturn:062bbd6ad0aa03bc6ea3f0d6746b10d7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa05089dc7df9ae0dbcbe0', 185, 1736942401145262, 'done', '"185"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-03\"}","sent_at":1736942401136625,"id":"inturn:062bbd6ad0aa05089dc7df9ae0dbcbe0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa0786bc677584a101c67e', 186, 1736942401145288, 'done', '"186"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-04\"}","sent_at":1736942401136629,"id":"inturn:062bbd6ad0aa0786bc677584a101c67e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa09c9cad512633bfffe3c', 187, 1736942401145313, 'done', '"187"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-05\"}","sent_at":1736942401136632,"id":"inturn:062bbd6ad0aa09c9cad512633bfffe3c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa0c90c37be8e9d0ea85f6', 188, 1736942401145338, 'done', '"188"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-06\"}","sent_at":1736942401136636,"id":"inturn:062bbd6ad0aa0c90c37be8e9d0ea85f6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa0eea875ee2db3c64ac5d', 189, 1736942401145364, 'done', '"189"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-07\"}","sent_at":1736942401136640,"id":"inturn:062bbd6ad0aa0eea875ee2db3c64ac5d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa10d80c230c3d6d7ca92c', 190, 1736942401145390, 'done', '"190"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-08\"}","sent_at":1736942401136643,"id":"inturn:062bbd6ad0aa10d80c230c3d6d7ca92c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa126533381df59262b81e', 191, 1736942401145416, 'done', '"191"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-09\"}","sent_at":1736942401136647,"id":"inturn:062bbd6ad0aa126533381df59262b81e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa140ceca7ba6099800892', 192, 1736942401145442, 'done', '"192"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-10\"}","sent_at":1736942401136650,"id":"inturn:062bbd6ad0aa140ceca7ba6099800892"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa164141edad3511b63d2f', 193, 1736942401145468, 'done', '"193"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-11\"}","sent_at":1736942401136654,"id":"inturn:062bbd6ad0aa164141edad3511b63d2f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa18ba282689dac1adab26', 194, 1736942401145494, 'done', '"194"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-12\"}","sent_at":1736942401136658,"id":"inturn:062bbd6ad0aa18ba282689dac1adab26"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa1ba3512cb589683d41dc', 195, 1736942401145519, 'done', '"195"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-13\"}","sent_at":1736942401136662,"id":"inturn:062bbd6ad0aa1ba3512cb589683d41dc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa1d70ca39c27c0aa7210d', 196, 1736942401145544, 'done', '"196"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-14\"}","sent_at":1736942401136665,"id":"inturn:062bbd6ad0aa1d70ca39c27c0aa7210d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa1f37f1c39af248bc3338', 197, 1736942401145569, 'done', '"197"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-15\"}","sent_at":1736942401136694,"id":"inturn:062bbd6ad0aa1f37f1c39af248bc3338"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa210ca70710595c91c16a', 198, 1736942401145595, 'done', '"198"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-16\"}","sent_at":1736942401136698,"id":"inturn:062bbd6ad0aa210ca70710595c91c16a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa2341d5c449baefa6964d', 199, 1736942401145621, 'done', '"199"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-17\"}","sent_at":1736942401136705,"id":"inturn:062bbd6ad0aa2341d5c449baefa6964d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa25beb12e2d91fab8c5ca', 200, 1736942401145654, 'done', '"200"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-18\"}","sent_at":1736942401136709,"id":"inturn:062bbd6ad0aa25beb12e2d91fab8c5ca"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa27ce4ecba492225ed8af', 201, 1736942401145765, 'done', '"201"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-19\"}","sent_at":1736942401136712,"id":"inturn:062bbd6ad0aa27ce4ecba492225ed8af"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa2a83ea0aa2ae870530bc', 202, 1736942401145805, 'done', '"202"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-20\"}","sent_at":1736942401136717,"id":"inturn:062bbd6ad0aa2a83ea0aa2ae870530bc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa2c62cd7dcaf3bdd5ee4f', 203, 1736942401145836, 'done', '"203"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-21\"}","sent_at":1736942401136720,"id":"inturn:062bbd6ad0aa2c62cd7dcaf3bdd5ee4f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa2e8cfc1d260aaf938fe6', 204, 1736942401145865, 'done', '"204"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-22\"}","sent_at":1736942401136724,"id":"inturn:062bbd6ad0aa2e8cfc1d260aaf938fe6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6ad0aa309ab44efdbf061ac747', 205, 1736942401145894, 'done', '"205"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-23\"}","sent_at":1736942401136728,"id":"inturn:062bbd6ad0aa309ab44efdbf061ac747"}');
INSERT INTO sample.receipts VALUES ('Account', 'seller', 'inturn:062bbd6ad0e72fd1df095f2aa400002', 1, 1736942401154910, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6ad0e72fd1df095f2aa400003"]]', '{"type":"Account","key":"seller","handler":"post_reserve","args":"{\"transaction\":\"chargeback\",\"run\":0,\"amount\":\"4\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\",\"force\":true}","sent_at":1736942401153792,"id":"inturn:062bbd6ad0e72fd1df095f2aa400002","hops":1,"cause":["Transaction","chargeback","062bbd6ad0e56eeee569601e3961da62"],"origin":"3a0b5004a5a9bc95041f99df6500d5c2"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6ad0e72fd1df095f2aa400003', 2, 1736942401155472, 'done', 'null', '[["Account","buyer","inturn:062bbd6ad0e72fd1df095f2aa400004"],["Account","seller","inturn:062bbd6ad0e72fd1df095f2aa400005"]]', '{"type":"Transaction","key":"chargeback","handler":"answered","args":"{\"run\":0,\"amount\":\"4\",\"date\":\"2025-01-15\"}","sent_at":1736942401154910,"id":"inturn:062bbd6ad0e72fd1df095f2aa400003","hops":2,"cause":["Account","seller","inturn:062bbd6ad0e72fd1df095f2aa400002"],"origin":"2a62953398f2a95f7b5819e3c4d6ff61"}');
INSERT INTO sample.receipts VALUES ('Account', 'buyer', 'inturn:062bbd6ad0e72fd1df095f2aa400004', 1, 1736942401156245, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6ad0e72fd1df095f2aa400006"]]', '{"type":"Account","key":"buyer","handler":"post","args":"{\"transaction\":\"chargeback\",\"run\":0,\"legs\":[[\"seller\",\"4\"]],\"date\":\"2025-01-15\",\"memo\":\"\",\"force\":true}","sent_at":1736942401155472,"id":"inturn:062bbd6ad0e72fd1df095f2aa400004","hops":3,"cause":["Transaction","chargeback","inturn:062bbd6ad0e72fd1df095f2aa400003"],"origin":"b4cd3c61b354eddc704c203273e321de"}');
INSERT INTO sample.receipts VALUES ('Account', 'seller', 'inturn:062bbd6ad0e72fd1df095f2aa400005', 2, 1736942401156354, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6ad0e72fd1df095f2aa400007"]]', '{"type":"Account","key":"seller","handler":"post","args":"{\"transaction\":\"chargeback\",\"run\":0,\"legs\":[[\"buyer\",\"-4\"]],\"date\":\"2025-01-15\",\"memo\":\"\",\"force\":true}","sent_at":1736942401155472,"id":"inturn:062bbd6ad0e72fd1df095f2aa400005","hops":3,"cause":["Transaction","chargeback","inturn:062bbd6ad0e72fd1df095f2aa400003"],"origin":"ef40f10a0358074fd30ccc6686afc018"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6ad0e72fd1df095f2aa400006', 3, 1736942401156812, 'done', 'null', NULL, '{"type":"Transaction","key":"chargeback","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942401156245,"id":"inturn:062bbd6ad0e72fd1df095f2aa400006","hops":4,"cause":["Account","buyer","inturn:062bbd6ad0e72fd1df095f2aa400004"],"origin":"b440b86bf93b8e628b4303031a23af93"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6ad0e72fd1df095f2aa400007', 4, 1736942401156945, 'done', 'null', NULL, '{"type":"Transaction","key":"chargeback","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942401156354,"id":"inturn:062bbd6ad0e72fd1df095f2aa400007","hops":4,"cause":["Account","seller","inturn:062bbd6ad0e72fd1df095f2aa400005"],"origin":"737f96705e34752baa55397c615ad5de"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', '062bbd6ad0e56eeee569601e3961da62', 1, 1736942401153792, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6ad0e72fd1df095f2aa400001"],["Account","seller","inturn:062bbd6ad0e72fd1df095f2aa400002"]]', '{"type":"Transaction","key":"chargeback","handler":"post","args":"{\"legs\":[{\"source\":\"seller\",\"to\":\"buyer\",\"amount\":\"4\"}],\"memo\":\"\",\"date\":null,\"only_open\":false,\"force\":true,\"timeout\":600.0}","sent_at":1736942401152394,"id":"062bbd6ad0e56eeee569601e3961da62","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6ad0e72fd1df095f2aa400001', 0, 1736942401157066, 'dropped', 'null', NULL, '{"type":"Transaction","key":"chargeback","handler":"time_out","args":"{}","sent_at":1736942401153792,"id":"inturn:062bbd6ad0e72fd1df095f2aa400001","due":1736943001153792,"timer":["timeout",1],"cause":["Transaction","chargeback","062bbd6ad0e56eeee569601e3961da62"],"origin":"2bd2826ef71f26809d34708dfadf2d5d"}');
INSERT INTO sample.receipts VALUES ('Product', 'mug', '062bbd6ad1017bf5b6660d25e12f7d8e', 1, 1736942401160917, 'done', '"8"', NULL, '{"type":"Product","key":"mug","handler":"count","args":"{\"quantity\":\"8\",\"date\":\"2024-02-01\"}","sent_at":1736942401159568,"id":"062bbd6ad1017bf5b6660d25e12f7d8e","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Product', 'mug', '062bbd6ad10979a23323e0a67f7d958d', 2, 1736942401162480, 'done', '"5"', NULL, '{"type":"Product","key":"mug","handler":"depart","args":"{\"quantity\":\"3\",\"date\":\"2024-02-09\"}","sent_at":1736942401161612,"id":"062bbd6ad10979a23323e0a67f7d958d","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:upgrade:', '0c7d77d8b8b600230cc712b07a68cea2', 1, 1736942401188886, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:upgrade:","handler":"add","args":"{\"entries\":[[\"\",0,0,0]]}","sent_at":1736942401184622,"id":"0c7d77d8b8b600230cc712b07a68cea2","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6ad17bd86bc17d185ca418b8ea', 1, 1736942401191979, 'done', 'null', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"propose","args":"{\"application\":{\"format\":1,\"name\":\"march.csv\",\"options\":\"{\\\"positive\\\":\\\"deposit\\\",\\\"set\\\":{\\\"account\\\":\\\"bank\\\"}}\",\"rows_digest\":\"a9d41d4a2584247d7c743697e57c0cc4\",\"has_ids\":false,\"earlier_digest\":\"\",\"others\":\"\",\"ids_digest\":\"6f944cddb2cd295786fa0e24877ce3f3\",\"lines\":2,\"size\":2,\"marked\":2,\"sample\":\"\",\"day_digests\":{}}}","sent_at":1736942401190893,"id":"062bbd6ad17bd86bc17d185ca418b8ea","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:content:a9d41d4a2584247d7c743697e57c0cc4', '062bbd6ad18367d5995550e3da754e86', 1, 1736942401194220, 'done', 'true', NULL, '{"type":"intake.index","key":"ledger:content:a9d41d4a2584247d7c743697e57c0cc4","handler":"take","args":"{\"entry\":[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024],\"takes\":0}","sent_at":1736942401192823,"id":"062bbd6ad18367d5995550e3da754e86","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:name:12ba3fc13074a51fb11759edcd153245', '062bbd6ad18c2edcb16afe1c9bb148de', 1, 1736942401196014, 'done', 'true', NULL, '{"type":"intake.index","key":"ledger:name:12ba3fc13074a51fb11759edcd153245","handler":"take","args":"{\"entry\":[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024],\"takes\":0}","sent_at":1736942401195064,"id":"062bbd6ad18c2edcb16afe1c9bb148de","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:content:58fc91d15e440698a0e3877d2c2b9d9a', '0babd0e28b3cd6c5b23a3b6958e14d28', 1, 1736942401198492, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:content:58fc91d15e440698a0e3877d2c2b9d9a","handler":"add","args":"{\"entries\":[[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024]]}","sent_at":1736942401196752,"id":"0babd0e28b3cd6c5b23a3b6958e14d28","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:month:2024-03', 'cc31b563258074c8226db5e62c3120b2', 1, 1736942401198566, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:month:2024-03","handler":"add","args":"{\"entries\":[[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024]]}","sent_at":1736942401196756,"id":"cc31b563258074c8226db5e62c3120b2","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:month:any', '05fde8916533c5ba54b2417616b3c61d', 1, 1736942401198608, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:month:any","handler":"add","args":"{\"entries\":[[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024]]}","sent_at":1736942401196758,"id":"05fde8916533c5ba54b2417616b3c61d","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:marks:9a5efc63b5a3d0fc5150c4f00ac4436e:0', '83b26afcc20937aaff06f34524caf48c', 1, 1736942401198644, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:marks:9a5efc63b5a3d0fc5150c4f00ac4436e:0","handler":"keep","args":"{\"marks\":\"Q+M1gLyQiT3kTR2Daa7Ij3q/mpgH7oPhtV5qp8S4Dnn0FHq/\"}","sent_at":1736942401196760,"id":"83b26afcc20937aaff06f34524caf48c","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6ad1a294b82b4f688cd74e65a7', 2, 1736942401201737, 'done', 'true', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"claim","args":"{\"application\":null,\"applied\":{\"738947\":1,\"738950\":1}}","sent_at":1736942401200805,"id":"062bbd6ad1a294b82b4f688cd74e65a7","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'bank', 'a45f973b394daca711b824194a565b7b', 1, 1736942401204624, 'done', '"200"', NULL, '{"type":"Account","key":"bank","handler":"deposit","args":"{\"amount\":\"200\",\"date\":\"2024-03-02\"}","sent_at":1736942401203033,"id":"a45f973b394daca711b824194a565b7b","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'bank', '53d4e55d02323a220a78c3f7cfb69688', 2, 1736942401204769, 'done', '"170"', NULL, '{"type":"Account","key":"bank","handler":"withdraw","args":"{\"amount\":\"30\",\"date\":\"2024-03-05\"}","sent_at":1736942401203062,"id":"53d4e55d02323a220a78c3f7cfb69688","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6ad1b7950c659b9b97fac6744e', 3, 1736942401207092, 'done', 'null', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"advance","args":"{\"plan\":\"1140dddd5b8eb6290134db5d00532e39\",\"settled\":2}","sent_at":1736942401206180,"id":"062bbd6ad1b7950c659b9b97fac6744e","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6ad1c283fc0b04c81975571f38', 4, 1736942401209925, 'done', 'null', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"finish","args":"{\"applied\":{\"738947\":1,\"738950\":1},\"is_undone\":false}","sent_at":1736942401208976,"id":"062bbd6ad1c283fc0b04c81975571f38","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Wallet', 'ann', 'pay out', 1, 1736942401226822, 'done', 'null', '[["Payout","mail","inturn:062bbd6ad20400e68f628ead5700001"],["Payout","delayed","inturn:062bbd6ad20400e68f628ead5700002"],["Payout","first","inturn:062bbd6ad20400e68f628ead5700003"],["Payout","final","inturn:062bbd6ad20400e68f628ead5700004"]]', '{"type":"Wallet","key":"ann","handler":"pay_out","args":"{}","sent_at":1736942401224663,"id":"pay out","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Payout', 'timer', 'later', 1, 1736942401230557, 'done', 'null', '[["Payout","timer","inturn:062bbd6ad21337fb9bc970df9a00001"]]', '{"type":"Payout","key":"timer","handler":"pay_later","args":"{}","sent_at":1736942401229151,"id":"later","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Delivery', 'd1', 'delivery', 1, 1736942401239149, 'deferred', 'null', '[["Parcel","d1","inturn:062bbd6ad2254266ab2284401600001"]]', '{"type":"Delivery","key":"d1","handler":"run","args":"{}","sent_at":1736942401231587,"id":"delivery"}');
INSERT INTO sample.receipts VALUES ('Parcel', 'd1', 'inturn:062bbd6ad2254266ab2284401600001', 1, 1736942401240420, 'done', 'null', '[["Delivery","d1","inturn:062bbd6ad2254266ab2284401600002"]]', '{"type":"Parcel","key":"d1","handler":"mark","args":"{\"status\":\"sent as 8dcce952-bb0f-454f-a779-92bae077aa90\"}","sent_at":1736942401239149,"id":"inturn:062bbd6ad2254266ab2284401600001","hops":1,"cause":["Delivery","d1","delivery"],"origin":"b6bdee844c01a00a4436d1cba76162c2"}');
INSERT INTO sample.receipts VALUES ('Delivery', 'd1', 'inturn:062bbd6ad2254266ab2284401600002', 2, 1736942401240491, 'done', 'null', NULL, '{"type":"Delivery","key":"d1","handler":"workflow.answered","args":"{\"turn\":1,\"step\":1}","sent_at":1736942401240420,"id":"inturn:062bbd6ad2254266ab2284401600002","hops":2,"cause":["Parcel","d1","inturn:062bbd6ad2254266ab2284401600001"],"origin":"117f02c8ecb51bde9b65bb282657319b"}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6ad2425577b5ac16b27a00001', 1, 1736942401243604, 'done', 'null', '[["Payout","let through","inturn:062bbd6ad2425577b5ac16b27a00002"]]', '{"type":"inturn.Throttle","key":"provider","handler":"ask","args":"{\"waiter\":[\"Payout\",\"let through\",900000000,10000000],\"limit\":[0,600000000],\"goes_first\":false}","sent_at":1736942401243037,"id":"inturn:062bbd6ad2425577b5ac16b27a00001"}');
INSERT INTO sample.receipts VALUES ('Payout', 'let through', 'inturn:062bbd6ad2425577b5ac16b27a00002', 0, 1736942401244264, 'dropped', 'null', NULL, '{"type":"Payout","key":"let through","handler":"inturn:place","args":"{\"throttle\":\"provider\",\"grant\":[1736942401243604,1736942401243604,1736942411243604,1736943311243604]}","sent_at":1736942401243604,"id":"inturn:062bbd6ad2425577b5ac16b27a00002","cause":["inturn.Throttle","provider","inturn:062bbd6ad2425577b5ac16b27a00001"],"origin":"ff5ccc4f525ee02a034438588e680058"}');
INSERT INTO sample.receipts VALUES ('Payout', 'let through', 'slowly', 1, 1736942401248200, 'done', 'null', '[["inturn.Throttle","provider","inturn:062bbd6ad26313e531f45ec2b500001"]]', '{"type":"Payout","key":"let through","handler":"pay_slowly","args":"{}","sent_at":1736942401233823,"id":"slowly","is_asked":true}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6ad25e1580848dd68e3d8b7716', 2, 1736942401251003, 'done', 'null', NULL, '{"type":"inturn.Throttle","key":"provider","handler":"started","args":"{\"number\":1736942401243604,\"at\":1736942401248754}","sent_at":1736942401248754,"id":"inturn:062bbd6ad25e1580848dd68e3d8b7716"}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6ad26313e531f45ec2b500001', 3, 1736942401251120, 'done', 'null', NULL, '{"type":"inturn.Throttle","key":"provider","handler":"leave","args":"{\"number\":1736942401243604,\"was_used\":true,\"free_at\":0}","sent_at":1736942401248200,"id":"inturn:062bbd6ad26313e531f45ec2b500001","cause":["Payout","let through","slowly"]}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6ad27931a2cb74c9e04a00001', 4, 1736942401257131, 'done', 'null', '[["inturn.Throttle","provider","inturn:062bbd6ad27931a2cb74c9e04a00002"]]', '{"type":"inturn.Throttle","key":"provider","handler":"ask","args":"{\"waiter\":[\"Payout\",\"throttled\",900000000,10000000],\"limit\":[0,600000000],\"goes_first\":false}","sent_at":1736942401256716,"id":"inturn:062bbd6ad27931a2cb74c9e04a00001"}');
INSERT INTO sample.receipts VALUES ('Desk', 'pruned', 'new', 2, 1736942401258919, 'done', '2', NULL, '{"type":"Desk","key":"pruned","handler":"note","args":"{\"text\":\"new\"}","sent_at":1736942401255253,"id":"new","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', '062bbd6ad298eb599af5bf95d2f1abc9', 1, 1736942401264717, 'done', '"0"', NULL, '{"type":"Account","key":"ann","handler":"open","args":"{\"scale\":2,\"overdraft\":\"50\"}","sent_at":1736942401263869,"id":"062bbd6ad298eb599af5bf95d2f1abc9","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', '062bbd6ad29e7e650fa81770cdb92924', 2, 1736942401266002, 'done', '"100"', NULL, '{"type":"Account","key":"ann","handler":"deposit","args":"{\"amount\":\"100\",\"date\":null,\"memo\":\"salary\"}","sent_at":1736942401265292,"id":"062bbd6ad29e7e650fa81770cdb92924","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00002', 3, 1736942401268261, 'done', '2', '[["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00003"]]', '{"type":"Account","key":"ann","handler":"post_reserve","args":"{\"transaction\":\"t1\",\"run\":0,\"amount\":\"110\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401267486,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00002","hops":1,"cause":["Transaction","t1","062bbd6ad2a383af67cf1d3be9f4a48e"],"origin":"97fa82b70fd7d7d0439c3860957ae392"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00003', 2, 1736942401268692, 'done', 'null', '[["Account","ann","inturn:062bbd6ad2a3d3bc62ab85e7ec00004"],["Account","ben","inturn:062bbd6ad2a3d3bc62ab85e7ec00005"],["Account","fees","inturn:062bbd6ad2a3d3bc62ab85e7ec00006"]]', '{"type":"Transaction","key":"t1","handler":"answered","args":"{\"run\":0,\"amount\":\"110\",\"date\":\"2025-01-15\"}","sent_at":1736942401268261,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00003","hops":2,"cause":["Account","ann","inturn:062bbd6ad2a3d3bc62ab85e7ec00002"],"origin":"06e2eb5aa8b57a57705983edc8d84971"}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00004', 4, 1736942401269305, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00007"]]', '{"type":"Account","key":"ann","handler":"post","args":"{\"transaction\":\"t1\",\"run\":0,\"legs\":[[\"ben\",\"-90\"],[\"fees\",\"-20\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401268692,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00004","hops":3,"cause":["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00003"],"origin":"9892bc8266a8fcf9806e01dd3e06fe1a"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00005', 1, 1736942401269396, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00008"]]', '{"type":"Account","key":"ben","handler":"post","args":"{\"transaction\":\"t1\",\"run\":0,\"legs\":[[\"ann\",\"90\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401268692,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00005","hops":3,"cause":["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00003"],"origin":"dcc9d588767217aeebc485f04806fc17"}');
INSERT INTO sample.receipts VALUES ('Account', 'fees', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00006', 1, 1736942401269452, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00009"]]', '{"type":"Account","key":"fees","handler":"post","args":"{\"transaction\":\"t1\",\"run\":0,\"legs\":[[\"ann\",\"20\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401268692,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00006","hops":3,"cause":["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00003"],"origin":"072a267a2a10528745b26eab23819efe"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00007', 3, 1736942401269845, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942401269305,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00007","hops":4,"cause":["Account","ann","inturn:062bbd6ad2a3d3bc62ab85e7ec00004"],"origin":"cc3622a07d225e10f0a0b2688e2cdaa4"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00008', 4, 1736942401269974, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942401269396,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00008","hops":4,"cause":["Account","ben","inturn:062bbd6ad2a3d3bc62ab85e7ec00005"],"origin":"5c763d73c9f5f69bf85c795ba2f04d55"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00009', 5, 1736942401270071, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942401269452,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00009","hops":4,"cause":["Account","fees","inturn:062bbd6ad2a3d3bc62ab85e7ec00006"],"origin":"06fe7b8c2cd8e2241dc4655a1c299624"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', '062bbd6ad2a383af67cf1d3be9f4a48e', 1, 1736942401267486, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2a3d3bc62ab85e7ec00001"],["Account","ann","inturn:062bbd6ad2a3d3bc62ab85e7ec00002"]]', '{"type":"Transaction","key":"t1","handler":"post","args":"{\"legs\":[{\"source\":\"ann\",\"to\":\"ben\",\"amount\":\"90\"},{\"source\":\"ann\",\"to\":\"fees\",\"amount\":\"20\"}],\"memo\":\"\",\"date\":null,\"only_open\":false,\"timeout\":600.0}","sent_at":1736942401266576,"id":"062bbd6ad2a383af67cf1d3be9f4a48e","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2a3d3bc62ab85e7ec00001', 0, 1736942401270174, 'dropped', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"time_out","args":"{}","sent_at":1736942401267486,"id":"inturn:062bbd6ad2a3d3bc62ab85e7ec00001","due":1736943001267486,"timer":["timeout",1],"cause":["Transaction","t1","062bbd6ad2a383af67cf1d3be9f4a48e"],"origin":"5eeab296adedf3d107ad2de82d159ba9"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', 'inturn:062bbd6ad2b7b2afc3fb79299700002', 2, 1736942401273065, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2b7b2afc3fb79299700003"]]', '{"type":"Account","key":"ben","handler":"post_reserve","args":"{\"transaction\":\"t1\",\"run\":1,\"amount\":\"40\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401272348,"id":"inturn:062bbd6ad2b7b2afc3fb79299700002","hops":1,"cause":["Transaction","t1","062bbd6ad2b627d76ea736dd659afefa"],"origin":"bed5606c00deb29f5ee52b2dd028b41c"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2b7b2afc3fb79299700003', 7, 1736942401273470, 'done', 'null', '[["Account","ann","inturn:062bbd6ad2b7b2afc3fb79299700004"],["Account","ben","inturn:062bbd6ad2b7b2afc3fb79299700005"]]', '{"type":"Transaction","key":"t1","handler":"answered","args":"{\"run\":1,\"amount\":\"40\",\"date\":\"2025-01-15\"}","sent_at":1736942401273065,"id":"inturn:062bbd6ad2b7b2afc3fb79299700003","hops":2,"cause":["Account","ben","inturn:062bbd6ad2b7b2afc3fb79299700002"],"origin":"cdd440fda8d2cc0462d54989f3b2d7b2"}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6ad2b7b2afc3fb79299700004', 5, 1736942401274072, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2b7b2afc3fb79299700006"]]', '{"type":"Account","key":"ann","handler":"post","args":"{\"transaction\":\"t1\",\"run\":1,\"legs\":[[\"ben\",\"40\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401273470,"id":"inturn:062bbd6ad2b7b2afc3fb79299700004","hops":3,"cause":["Transaction","t1","inturn:062bbd6ad2b7b2afc3fb79299700003"],"origin":"bfa06b1f958a1bba912c8e518555c4b5"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', '062bbd6ad2b627d76ea736dd659afefa', 6, 1736942401272348, 'done', '["40","0"]', '[["Transaction","t1","inturn:062bbd6ad2b7b2afc3fb79299700001"],["Account","ben","inturn:062bbd6ad2b7b2afc3fb79299700002"]]', '{"type":"Transaction","key":"t1","handler":"reverse","args":"{\"amounts\":[\"40\",\"0\"],\"memo\":\"\",\"date\":null,\"timeout\":600.0}","sent_at":1736942401271353,"id":"062bbd6ad2b627d76ea736dd659afefa","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6ad3123564eceb53272c00001', 7, 1736942401296524, 'done', '"27"', '[["Purchase","p1","inturn:062bbd6ad3123564eceb53272c00002"]]', '{"type":"Account","key":"ann","handler":"withdraw","args":"{\"amount\":\"3\",\"date\":null}","sent_at":1736942401295806,"id":"inturn:062bbd6ad3123564eceb53272c00001","hops":1,"cause":["Purchase","p1","purchase"],"origin":"8875ad67b1253e338a7b16c74c909aef"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', 'inturn:062bbd6ad2b7b2afc3fb79299700005', 3, 1736942401274148, 'done', 'null', '[["Transaction","t1","inturn:062bbd6ad2b7b2afc3fb79299700007"]]', '{"type":"Account","key":"ben","handler":"post","args":"{\"transaction\":\"t1\",\"run\":1,\"legs\":[[\"ann\",\"-40\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401273470,"id":"inturn:062bbd6ad2b7b2afc3fb79299700005","hops":3,"cause":["Transaction","t1","inturn:062bbd6ad2b7b2afc3fb79299700003"],"origin":"d724ce427cb14964d8fd0db4aa66e22d"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2b7b2afc3fb79299700006', 8, 1736942401274516, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":1}","sent_at":1736942401274072,"id":"inturn:062bbd6ad2b7b2afc3fb79299700006","hops":4,"cause":["Account","ann","inturn:062bbd6ad2b7b2afc3fb79299700004"],"origin":"b70d4746de2693aa72903443f419e994"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2b7b2afc3fb79299700007', 9, 1736942401274642, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":1}","sent_at":1736942401274148,"id":"inturn:062bbd6ad2b7b2afc3fb79299700007","hops":4,"cause":["Account","ben","inturn:062bbd6ad2b7b2afc3fb79299700005"],"origin":"589044eb2669e7bd0d714c8456c60919"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6ad2b7b2afc3fb79299700001', 0, 1736942401274763, 'dropped', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"time_out","args":"{\"run\":1}","sent_at":1736942401272348,"id":"inturn:062bbd6ad2b7b2afc3fb79299700001","due":1736943001272348,"timer":["timeout 1",6],"cause":["Transaction","t1","062bbd6ad2b627d76ea736dd659afefa"],"origin":"f6b44145f8ddc2e24ae4981dfcc832f9"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', '062bbd6ad2c812e1c643cccdffa34409', 4, 1736942401276880, 'done', '"50"', NULL, '{"type":"Account","key":"ben","handler":"freeze","args":"{}","sent_at":1736942401275940,"id":"062bbd6ad2c812e1c643cccdffa34409","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Product', 'tea', '062bbd6ad2cdbe9423a2dfa84ed2d180', 1, 1736942401278130, 'done', '"9"', NULL, '{"type":"Product","key":"tea","handler":"arrive","args":"{\"quantity\":\"9\",\"date\":null}","sent_at":1736942401277388,"id":"062bbd6ad2cdbe9423a2dfa84ed2d180","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Product', 'tea', 'inturn:062bbd6ad2d3454eb0d241c35c00002', 2, 1736942401280134, 'done', 'null', '[["Order","o1","inturn:062bbd6ad2d3454eb0d241c35c00003"]]', '{"type":"Product","key":"tea","handler":"order_reserve","args":"{\"order\":\"o1\",\"quantity\":\"5\",\"final\":true}","sent_at":1736942401279446,"id":"inturn:062bbd6ad2d3454eb0d241c35c00002","hops":1,"cause":["Order","o1","062bbd6ad2d2f53b84af690cc4546dd6"],"origin":"81300594dee8d939be26333a70c1b369"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', 'inturn:062bbd6ad2d3454eb0d241c35c00003', 2, 1736942401280546, 'done', 'null', NULL, '{"type":"Order","key":"o1","handler":"answered","args":"{\"run\":0,\"amount\":\"5\",\"date\":\"2025-01-15\"}","sent_at":1736942401280134,"id":"inturn:062bbd6ad2d3454eb0d241c35c00003","hops":2,"cause":["Product","tea","inturn:062bbd6ad2d3454eb0d241c35c00002"],"origin":"9ddcd7744126bc2c9757e198282da668"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', '062bbd6ad2d2f53b84af690cc4546dd6', 1, 1736942401279446, 'done', 'null', '[["Order","o1","inturn:062bbd6ad2d3454eb0d241c35c00001"],["Product","tea","inturn:062bbd6ad2d3454eb0d241c35c00002"]]', '{"type":"Order","key":"o1","handler":"reserve","args":"{\"lines\":{\"tea\":\"5\"},\"expires_in\":null,\"timeout\":600.0,\"memo\":\"\"}","sent_at":1736942401278723,"id":"062bbd6ad2d2f53b84af690cc4546dd6","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', 'inturn:062bbd6ad2d3454eb0d241c35c00001', 0, 1736942401280714, 'dropped', 'null', NULL, '{"type":"Order","key":"o1","handler":"time_out","args":"{}","sent_at":1736942401279446,"id":"inturn:062bbd6ad2d3454eb0d241c35c00001","due":1736943001279446,"timer":["timeout",1],"cause":["Order","o1","062bbd6ad2d2f53b84af690cc4546dd6"],"origin":"ef4908bf669e03897ccb0b655df4c348"}');
INSERT INTO sample.receipts VALUES ('Product', 'tea', 'inturn:062bbd6ad2dff92889bfc4a03800001', 3, 1736942401283203, 'done', 'null', '[["Order","o1","inturn:062bbd6ad2dff92889bfc4a03800002"]]', '{"type":"Product","key":"tea","handler":"order_ship","args":"{\"order\":\"o1\",\"quantity\":\"2\"}","sent_at":1736942401282638,"id":"inturn:062bbd6ad2dff92889bfc4a03800001","hops":1,"cause":["Order","o1","062bbd6ad2de5006f3db24151e664684"],"origin":"07ef948def6585a2b2d3a2b93eeaf3d5"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', 'inturn:062bbd6ad2dff92889bfc4a03800002', 4, 1736942401283649, 'done', 'null', NULL, '{"type":"Order","key":"o1","handler":"confirmed","args":"{\"run\":1}","sent_at":1736942401283203,"id":"inturn:062bbd6ad2dff92889bfc4a03800002","hops":2,"cause":["Product","tea","inturn:062bbd6ad2dff92889bfc4a03800001"],"origin":"8df877d2ca480fe4c3c5621214adf04c"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', '062bbd6ad2de5006f3db24151e664684', 3, 1736942401282638, 'done', 'null', '[["Product","tea","inturn:062bbd6ad2dff92889bfc4a03800001"]]', '{"type":"Order","key":"o1","handler":"ship","args":"{\"lines\":{\"tea\":\"2\"},\"date\":null,\"memo\":\"\"}","sent_at":1736942401281644,"id":"062bbd6ad2de5006f3db24151e664684","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'cat', '062bbd6ad2e95c03f2c0fcf5cf8ef820', 1, 1736942401285160, 'done', '"7"', NULL, '{"type":"Account","key":"cat","handler":"deposit","args":"{\"amount\":\"7\",\"date\":null}","sent_at":1736942401284457,"id":"062bbd6ad2e95c03f2c0fcf5cf8ef820","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Transaction', 't2', 't2', 1, 1736942401290654, 'deferred', 'null', '[["Transaction","t2","inturn:062bbd6ad2fe05dc67f52b1df100001"],["Account","ann","inturn:062bbd6ad2fe05dc67f52b1df100002"]]', '{"type":"Transaction","key":"t2","handler":"post","args":"{\"legs\":[{\"source\":\"ann\",\"to\":\"fees\",\"amount\":\"1\"},{\"source\":\"cat\",\"to\":\"fees\",\"amount\":\"7\"}],\"memo\":\"\",\"date\":null,\"only_open\":false,\"timeout\":600.0}","sent_at":1736942401288052,"id":"t2"}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6ad2fe05dc67f52b1df100002', 6, 1736942401291433, 'done', '2', '[["Transaction","t2","inturn:062bbd6ad2fe05dc67f52b1df100003"]]', '{"type":"Account","key":"ann","handler":"post_reserve","args":"{\"transaction\":\"t2\",\"run\":0,\"amount\":\"1\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942401290654,"id":"inturn:062bbd6ad2fe05dc67f52b1df100002","hops":1,"cause":["Transaction","t2","t2"],"origin":"ac49327a648d4370df61478f4f47f221"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't2', 'inturn:062bbd6ad2fe05dc67f52b1df100003', 2, 1736942401291875, 'done', 'null', '[["Account","cat","inturn:062bbd6ad2fe05dc67f52b1df100004"]]', '{"type":"Transaction","key":"t2","handler":"answered","args":"{\"run\":0,\"amount\":\"1\",\"date\":\"2025-01-15\"}","sent_at":1736942401291433,"id":"inturn:062bbd6ad2fe05dc67f52b1df100003","hops":2,"cause":["Account","ann","inturn:062bbd6ad2fe05dc67f52b1df100002"],"origin":"e0c22ae834f31e256918c0448dc0aab0"}');
INSERT INTO sample.receipts VALUES ('Purchase', 'p1', 'purchase', 1, 1736942401295806, 'deferred', 'null', '[["Account","ann","inturn:062bbd6ad3123564eceb53272c00001"]]', '{"type":"Purchase","key":"p1","handler":"run","args":"{\"buyer\":\"ann\",\"total\":\"3\"}","sent_at":1736942401289382,"id":"purchase"}');
INSERT INTO sample.receipts VALUES ('Purchase', 'p1', 'inturn:062bbd6ad3123564eceb53272c00002', 2, 1736942401296631, 'done', 'null', NULL, '{"type":"Purchase","key":"p1","handler":"workflow.answered","args":"{\"turn\":1,\"step\":0}","sent_at":1736942401296524,"id":"inturn:062bbd6ad3123564eceb53272c00002","hops":2,"cause":["Account","ann","inturn:062bbd6ad3123564eceb53272c00001"],"origin":"e50f834fa2a2eb935fea2b6e159a11e6"}');
INSERT INTO sample.receipts VALUES ('Desk', 'deferred', 'request', 1, 1736942401300106, 'deferred', 'null', NULL, '{"type":"Desk","key":"deferred","handler":"request","args":"{}","sent_at":1736942401294518,"id":"request"}');
INSERT INTO sample.receipts VALUES ('Desk', 'resolved', '062bbd6ad32fcf6377c2310f86464c62', 2, 1736942401305034, 'done', 'null', NULL, '{"type":"Desk","key":"resolved","handler":"answer","args":"{\"text\":\"earlier\"}","sent_at":1736942401302496,"id":"062bbd6ad32fcf6377c2310f86464c62","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'resolved', 'request', 1, 1736942401303660, 'done', '"earlier"', NULL, '{"type":"Desk","key":"resolved","handler":"request","args":"{}","sent_at":1736942401298826,"id":"request"}');
INSERT INTO sample.receipts VALUES ('Desk', 'added', 'added', 1, 1736942401306405, 'done', '1', NULL, '{"type":"Desk","key":"added","handler":"note","args":"{\"text\":\"text\",\"label\":\"red\"}","sent_at":1736942401305728,"id":"added","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'asker', 'relay', 1, 1736942401307608, 'done', 'null', '[["Desk","dead","inturn:062bbd6ad3415a78423ffe59bb00001"]]', '{"type":"Desk","key":"asker","handler":"relay","args":"{\"to\":\"dead\",\"text\":\"dies\",\"after\": 0.0}","sent_at":1736942401306904,"id":"relay","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'dead', 'inturn:062bbd6ad3415a78423ffe59bb00001', 1, 1736942401308043, 'dead', '{"error":"RuntimeError: broken","traceback":"RuntimeError: broken\n","attempts":1,"original":null}', NULL, '{"type":"Desk","key":"dead","handler":"note","args":"{\"text\":\"dies\"}","sent_at":1736942401307608,"id":"inturn:062bbd6ad3415a78423ffe59bb00001","hops":1,"then":{"type":"Desk","key":"asker","handler":"hear","args":"{}"},"cause":["Desk","asker","relay"],"then_on":"final","origin":"a31b1da242ade150a46be023e52ca5e1"}');
INSERT INTO sample.receipts VALUES ('Desk', 'paused', 'withdrawn', 1, 1736942401320098, 'cancelled', 'null', NULL, '{"type":"Desk","key":"paused","handler":"note","args":"{\"text\":\"withdrawn\"}","sent_at":1736942401313637,"id":"withdrawn"}');
INSERT INTO sample.receipts VALUES ('Desk', 'erased', 'private', 1, 1736942401323253, 'erased', 'null', NULL, '{"type":"Desk","key":"erased","handler":"note","args":"{}","sent_at":1736942401322472,"id":"private","erased":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'erased', 'inturn:062bbd6ad387219ae7c58501fb00001', 2, 1736942401325429, 'done', 'null', NULL, '{"type":"Desk","key":"erased","handler":"inturn:erase","args":"{}","sent_at":1736942401325429,"id":"inturn:062bbd6ad387219ae7c58501fb00001"}');
INSERT INTO sample.receipts VALUES ('Desk', 'patient', 'relay', 1, 1736942401333305, 'done', 'null', '[["Desk","late","inturn:062bbd6ad3a576863f016ad77700001"]]', '{"type":"Desk","key":"patient","handler":"relay","args":"{\"to\":\"late\",\"text\":\"delayed\",\"after\":600.0}","sent_at":1736942401331937,"id":"relay","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'clock', 'start', 1, 1736942401335233, 'done', 'null', '[["Desk","clock","inturn:062bbd6ad3ad246ebcfd7aab9200001"]]', '{"type":"Desk","key":"clock","handler":"start_clock","args":"{}","sent_at":1736942401334137,"id":"start","is_asked":true}');


--
-- Data for Name: store; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.store VALUES ('1840930cd370400499906664400c1899', 'format3', 0, 3, '{}', true, '7725427300630861086 5 16385');


--
-- Data for Name: vacant; Type: TABLE DATA; Schema: sample; Owner: -
--



--
-- Data for Name: workers; Type: TABLE DATA; Schema: sample; Owner: -
--



--
-- Name: inbox_seq_seq; Type: SEQUENCE SET; Schema: sample; Owner: -
--

SELECT pg_catalog.setval('sample.inbox_seq_seq', 10, true);


--
-- Name: mail_place_seq; Type: SEQUENCE SET; Schema: sample; Owner: -
--

SELECT pg_catalog.setval('sample.mail_place_seq', 18, true);


--
-- Name: actors actors_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.actors
    ADD CONSTRAINT actors_pkey PRIMARY KEY (type, key);


--
-- Name: app app_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.app
    ADD CONSTRAINT app_pkey PRIMARY KEY (is_the_row);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (name, key);


--
-- Name: inbox inbox_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (type, key, id, seq);


--
-- Name: indexes indexes_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.indexes
    ADD CONSTRAINT indexes_pkey PRIMARY KEY (type);


--
-- Name: mail mail_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.mail
    ADD CONSTRAINT mail_pkey PRIMARY KEY (type, key, id);


--
-- Name: operations operations_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (at, id);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (type, key, id);


--
-- Name: store store_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.store
    ADD CONSTRAINT store_pkey PRIMARY KEY (token);


--
-- Name: vacant vacant_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.vacant
    ADD CONSTRAINT vacant_pkey PRIMARY KEY (type, key, turn);


--
-- Name: workers workers_pkey; Type: CONSTRAINT; Schema: sample; Owner: -
--

ALTER TABLE ONLY sample.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);


--
-- Name: actors_by_wake; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX actors_by_wake ON sample.actors USING btree (type, wake) WHERE (wake IS NOT NULL);


--
-- Name: actors_by_worker; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX actors_by_worker ON sample.actors USING btree (worker) WHERE (worker IS NOT NULL);


--
-- Name: actors_troubled; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX actors_troubled ON sample.actors USING btree (type, key) WHERE is_troubled;


--
-- Name: entries_in_order; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX entries_in_order ON sample.entries USING btree (name, place, key) WHERE (place >= '\x'::bytea);


--
-- Name: inbox_by_shard; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX inbox_by_shard ON sample.inbox USING btree (type, shard, seq) WHERE (shard >= 0);


--
-- Name: mail_by_due; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX mail_by_due ON sample.mail USING btree (type, due, place) WHERE (due > 0);


--
-- Name: mail_by_timer; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX mail_by_timer ON sample.mail USING btree (timer) WHERE (timer IS NOT NULL);


--
-- Name: mail_in_line; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX mail_in_line ON sample.mail USING btree (type, key, place) WHERE (due = 0);


--
-- Name: receipts_by_time; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX receipts_by_time ON sample.receipts USING brin (at) WITH (autosummarize='on');


--
-- Name: receipts_by_turn; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX receipts_by_turn ON sample.receipts USING btree (type, key, turn) WHERE (turn >= 0);


--
-- Name: receipts_dead; Type: INDEX; Schema: sample; Owner: -
--

CREATE INDEX receipts_dead ON sample.receipts USING btree (at, type, key, id) WHERE (status = 'dead'::text);


--
-- PostgreSQL database dump complete
--


