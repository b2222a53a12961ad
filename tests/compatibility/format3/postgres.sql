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

INSERT INTO sample.actors VALUES ('Parcel', 'b', 57, NULL, NULL, false, false, 1736942404244977, '{"turns":1,"changed_at":1736942404244977}', '{"status":"packed"}');
INSERT INTO sample.actors VALUES ('Parcel', 'a', 3, NULL, NULL, false, false, 1736942404254716, '{"turns":1,"changed_at":1736942404254716}', '{"status":"packed"}');
INSERT INTO sample.actors VALUES ('Parcel', 'c', 47, NULL, NULL, false, false, 1733486404142412, '{"turns":2,"changed_at":1733486404142412}', '{"status":"packed"}');
INSERT INTO sample.actors VALUES ('Account', 'busy', 2, NULL, NULL, false, false, 1736942404294572, '{"turns":205,"changed_at":1736942404294572}', '{"total":"205","holds":{},"ended":{},"bookmarks":"205 2024-07-23 0001-01-01 [[200,\"inturn:062bbd6b005c2e8528c99fb0d2f94461\",\"2024-07-17\",\"0001-01-01\",\"199\",\"0\",[null,null],null,null]]","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Transaction', 'chargeback', 42, NULL, NULL, false, false, 1736942404323998, '{"turns":4,"needs":["forced"],"changed_at":1736942404323998}', '{"runs":{},"last_run":0,"bookings":{},"unanswered":0,"status":"posted","legs":[{"source":"seller","to":"buyer","amount":"4"}],"memo":"","date":"2025-01-15","date_given":false,"only_open":false,"reversed":["0"],"refusal":null,"forced":true}');
INSERT INTO sample.actors VALUES ('Account', 'seller', 60, NULL, NULL, false, false, 1736942404321781, '{"turns":2,"changed_at":1736942404321781}', '{"total":"-4","holds":{},"ended":{},"bookmarks":"2 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Account', 'buyer', 51, NULL, NULL, false, false, 1736942404321648, '{"turns":1,"changed_at":1736942404321648}', '{"total":"4","holds":{},"ended":{},"bookmarks":"1 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Product', 'mug', 41, NULL, NULL, false, false, 1736942404338927, '{"turns":2,"changed_at":1736942404338927}', '{"total":"5","holds":{},"ended":{},"bookmarks":"2 2024-02-09 0001-01-01 []","ordered":"0","moved_on":"2024-02-09","counted_on":"2024-02-01","shipping":null}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:upgrade:', 32, NULL, NULL, false, false, 1736942404405659, '{"turns":1,"changed_at":1736942404405659}', '{"listed":[["",0,0,0]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:content:a9d41d4a2584247d7c743697e57c0cc4', 58, NULL, NULL, false, false, 1736942404428811, '{"turns":1,"changed_at":1736942404428811}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":1,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:name:12ba3fc13074a51fb11759edcd153245', 47, NULL, NULL, false, false, 1736942404434358, '{"turns":1,"changed_at":1736942404434358}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":1,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:marks:9a5efc63b5a3d0fc5150c4f00ac4436e:0', 10, NULL, NULL, false, false, 1736942404450585, '{"turns":1,"changed_at":1736942404450585}', '{"listed":[],"takes":0,"marks":"Q+M1gLyQiT3kTR2Daa7Ij3q/mpgH7oPhtV5qp8S4Dnn0FHq/"}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:content:58fc91d15e440698a0e3877d2c2b9d9a', 34, NULL, NULL, false, false, 1736942404450427, '{"turns":1,"changed_at":1736942404450427}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:month:2024-03', 49, NULL, NULL, false, false, 1736942404450526, '{"turns":1,"changed_at":1736942404450526}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.index', 'ledger:month:any', 57, NULL, NULL, false, false, 1736942404450558, '{"turns":1,"changed_at":1736942404450558}', '{"listed":[["9a5efc63b5a3d0fc5150c4f00ac4436e",738947,738950,1024]],"takes":0,"marks":""}');
INSERT INTO sample.actors VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', 21, NULL, NULL, false, false, 1736942404474781, '{"turns":4,"changed_at":1736942404474781}', '{"application":{"format":1,"name":"march.csv","options":"{\"positive\":\"deposit\",\"set\":{\"account\":\"bank\"}}","rows_digest":"a9d41d4a2584247d7c743697e57c0cc4","has_ids":false,"earlier_digest":"","others":"","ids_digest":"6f944cddb2cd295786fa0e24877ce3f3","lines":2,"size":2,"marked":2,"sample":"","day_digests":{}},"status":"finished","is_proposed":false,"applied":{"738947":1,"738950":1},"retry_to":0,"settled":{"1140dddd5b8eb6290134db5d00532e39":2}}');
INSERT INTO sample.actors VALUES ('Account', 'bank', 58, NULL, NULL, false, false, 1736942404467909, '{"turns":2,"changed_at":1736942404467909}', '{"total":"170","holds":{},"ended":{},"bookmarks":"2 2024-03-05 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Desk', 'pruned', 42, NULL, NULL, false, false, 1736942404589570, '{"turns":2,"pruned":1,"pruned_before":1734350404594935,"changed_at":1736942404589570}', '{"notes":["old","new"],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Payout', 'mail', 8, NULL, NULL, true, true, 0, '{"paused":true}', '');
INSERT INTO sample.actors VALUES ('Payout', 'first', 23, NULL, NULL, true, true, 0, '{"paused":true}', '');
INSERT INTO sample.actors VALUES ('Payout', 'final', 6, NULL, NULL, true, true, 0, '{"paused":true}', '');
INSERT INTO sample.actors VALUES ('Desk', 'paused', 27, NULL, NULL, true, true, 1736942404700077, '{"turns":1,"paused":true,"changed_at":1736942404700077}', '');
INSERT INTO sample.actors VALUES ('Wallet', 'ann', 51, NULL, NULL, false, false, 1736942404515746, '{"turns":1,"changed_at":1736942404515746}', '{"heard":[]}');
INSERT INTO sample.actors VALUES ('Payout', 'timer', 26, NULL, NULL, false, false, 1736942404522512, '{"turns":1,"timers":{"pay":[1,1736943004522512]},"changed_at":1736942404522512}', '{"keys":[]}');
INSERT INTO sample.actors VALUES ('Delivery', 'd1', 38, NULL, NULL, false, false, 1736942404548975, '{"turns":2,"pending":{"delivery":{"handler":"run","origin":"68784c63c7084e7a9a2ba63d1527d64f"}},"changed_at":1736942404548975}', '{"waiting_for":"the signal arrived or lost","journal":{"status":"running","pending":"delivery","origin":"68784c63c7084e7a9a2ba63d1527d64f","args":"{}","turn":1,"started_at":1736942404542233,"hops":2,"steps":[["change","insure","done",1736942404542233,"",null,0,false,"",null],["ask","Parcel.mark d1","done",1736942404548975,"null",[3606218001,2248135850],0,false,"",null],["signal","arrived or lost","open",1736942404548975,"",null,0,false,"",null]]}}');
INSERT INTO sample.actors VALUES ('Parcel', 'd1', 38, NULL, NULL, false, false, 1736942404548874, '{"turns":1,"changed_at":1736942404548874}', '{"status":"sent as 8dcce952-bb0f-454f-a779-92bae077aa90"}');
INSERT INTO sample.actors VALUES ('Payout', 'let through', 44, NULL, NULL, false, false, 1736942404567276, '{"turns":1,"changed_at":1736942404567276}', '{"keys":["a57fc1cb5b84cd44c204e07fc799c62a"]}');
INSERT INTO sample.actors VALUES ('Product', 'tea', 50, NULL, NULL, false, false, 1736942404648257, '{"turns":3,"changed_at":1736942404648257}', '{"total":"7","holds":{},"ended":{},"bookmarks":"3 2025-01-15 0001-01-01 []","ordered":"3","moved_on":"2025-01-15","counted_on":null,"shipping":null}');
INSERT INTO sample.actors VALUES ('Payout', 'throttled', 23, 1736942464583275, NULL, true, false, 0, '{"trouble":{"id":"slowly","reason":"waits for the throttle ''provider''","place":{"throttle":"provider","since":1736942404583275,"run":900000000,"window":10000000,"limit":[0,600000000]}}}', '');
INSERT INTO sample.actors VALUES ('inturn.Throttle', 'provider', 28, NULL, NULL, false, false, 1736942404585745, '{"turns":4,"timers":{"wake":[4,1736943003567726]},"changed_at":1736942404585745}', '{"limit":[0,600000000],"head":[["Payout","throttled",900000000,10000000]],"pages":[0,0],"is_fetching":false,"tail":[],"last_number":1736942404555459,"places":{},"unheard":{},"starts":[1736942404567726],"held_until":0,"last_slot":1736942404555459,"silent":[],"alarm":1736943003567726}');
INSERT INTO sample.actors VALUES ('Account', 'fees', 44, NULL, NULL, false, false, 1736942404620151, '{"turns":1,"changed_at":1736942404620151}', '{"total":"20","holds":{},"ended":{},"bookmarks":"1 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Transaction', 't1', 55, NULL, NULL, false, false, 1736942404629051, '{"turns":9,"needs":["last_run"],"changed_at":1736942404629051}', '{"runs":{},"last_run":1,"bookings":{},"unanswered":0,"status":"posted","legs":[{"source":"ann","to":"ben","amount":"90"},{"source":"ann","to":"fees","amount":"20"}],"memo":"","date":"2025-01-15","date_given":false,"only_open":false,"reversed":["40","0"],"refusal":null,"forced":false}');
INSERT INTO sample.actors VALUES ('Account', 'ben', 33, NULL, NULL, false, false, 1736942404635254, '{"turns":4,"needs":["frozen"],"changed_at":1736942404635254}', '{"total":"50","holds":{},"ended":{},"bookmarks":"4 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":true,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Order', 'o1', 45, NULL, NULL, false, false, 1736942404648722, '{"turns":4,"needs":["in_parts","last_run","shipped"],"changed_at":1736942404648722}', '{"runs":{},"last_run":1,"bookings":{},"unanswered":0,"status":"reserved","lines":{"tea":"5"},"reserved_lines":1,"reason":"","line":"","short_by":null,"date":"2025-01-15","date_given":false,"memo":"","in_parts":true,"shipped":{"tea":"2"},"expires":null,"shipments":{},"releasing":[]}');
INSERT INTO sample.actors VALUES ('Account', 'cat', 40, NULL, NULL, true, true, 1736942404650605, '{"turns":1,"paused":true,"changed_at":1736942404650605}', '{"total":"7","holds":{},"ended":{},"bookmarks":"1 2025-01-15 0001-01-01 []","opened":false,"scale":null,"overdraft":"0","frozen":false,"in_transactions":"0"}');
INSERT INTO sample.actors VALUES ('Account', 'ann', 51, NULL, NULL, false, false, 1736942404666736, '{"turns":7,"needs":["in_transactions","opened","overdraft","scale"],"changed_at":1736942404666736}', '{"total":"27","holds":{},"ended":{},"bookmarks":"7 2025-01-15 0001-01-01 []","opened":true,"scale":2,"overdraft":"50","frozen":false,"in_transactions":"1"}');
INSERT INTO sample.actors VALUES ('Transaction', 't2', 13, NULL, NULL, false, false, 1736942404661373, '{"turns":2,"timers":{"timeout":[1,1736943004659840]},"pending":{"t2":{"handler":"post","origin":"6de665f2ed2497ca0d092b887d4a42ce"}},"needs":["runs"],"changed_at":1736942404661373}', '{"runs":{"0":{"callers":["t2"],"unconfirmed":0,"refusal":null}},"last_run":0,"bookings":{"0":{"amounts":["1","7"],"date":"2025-01-15","memo":"","reserving":true,"reserved":1,"scales":[2],"force":false}},"unanswered":0,"status":"reserving","legs":[{"source":"ann","to":"fees","amount":"1"},{"source":"cat","to":"fees","amount":"7"}],"memo":"","date":"2025-01-15","date_given":false,"only_open":false,"reversed":["0","0"],"refusal":null,"forced":false}');
INSERT INTO sample.actors VALUES ('Purchase', 'p1', 51, NULL, NULL, false, false, 1736942404666837, '{"turns":2,"pending":{"purchase":{"handler":"run","origin":"cb6b520901f2bada09bd11c57f77e07a"}},"changed_at":1736942404666837}', '{"waiting_for":"the signal approval","journal":{"status":"running","pending":"purchase","origin":"cb6b520901f2bada09bd11c57f77e07a","args":"{\"buyer\":\"ann\",\"total\":\"3\"}","turn":1,"started_at":1736942404665797,"hops":2,"steps":[["ask","Account.withdraw ann","done",1736942404666837,"\"27\"",[3424523816,20349674],0,false,"",null],["signal","approval","open",1736942404666837,"",null,0,false,"",null]]}}');
INSERT INTO sample.actors VALUES ('Desk', 'deferred', 26, NULL, NULL, false, false, 1736942404670192, '{"turns":1,"pending":{"request":{"handler":"request","origin":"59b3ae35c692127e44dfae6836d5fdf3"}},"changed_at":1736942404670192}', '{"notes":[],"waiting":"request","ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'resolved', 15, NULL, NULL, false, false, 1736942404676865, '{"turns":2,"changed_at":1736942404676865}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'added', 43, NULL, NULL, false, false, 1736942404678162, '{"turns":1,"needs":["label"],"changed_at":1736942404678162}', '{"notes":["text"],"waiting":null,"ticks":0,"label":"red"}');
INSERT INTO sample.actors VALUES ('Desk', 'asker', 33, NULL, NULL, false, false, 1736942404683027, '{"turns":1,"changed_at":1736942404683027}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'dead', 36, NULL, NULL, false, false, 1736942404683500, '{"turns":1,"changed_at":1736942404683500}', '');
INSERT INTO sample.actors VALUES ('Desk', 'erased', 41, NULL, NULL, false, false, 1736942404717312, '{"turns":2,"changed_at":1736942404717312}', '');
INSERT INTO sample.actors VALUES ('Desk', 'patient', 43, NULL, NULL, false, false, 1736942404738569, '{"turns":1,"changed_at":1736942404738569}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');
INSERT INTO sample.actors VALUES ('Desk', 'clock', 18, NULL, NULL, false, false, 1736942404741710, '{"turns":1,"timers":{"clock":[1,1736943000000000]},"changed_at":1736942404741710}', '{"notes":[],"waiting":null,"ticks":0,"label":""}');


--
-- Data for Name: app; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.app VALUES (true, '{"Account":{"defaults":{"credit.memo":"861bbef56f81ba85ba3329e20a3bbca3","deposit.memo":"861bbef56f81ba85ba3329e20a3bbca3","withdraw.memo":"861bbef56f81ba85ba3329e20a3bbca3","transfer.memo":"861bbef56f81ba85ba3329e20a3bbca3","hold.memo":"861bbef56f81ba85ba3329e20a3bbca3","capture.keep_rest":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","capture.memo":"861bbef56f81ba85ba3329e20a3bbca3","release.memo":"861bbef56f81ba85ba3329e20a3bbca3","open.memo":"861bbef56f81ba85ba3329e20a3bbca3","freeze.memo":"861bbef56f81ba85ba3329e20a3bbca3","unfreeze.memo":"861bbef56f81ba85ba3329e20a3bbca3","post_reserve.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","post_reserve.refused_at":"861bbef56f81ba85ba3329e20a3bbca3","post.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc"}},"Delivery":{"defaults":{"workflow.answered.member":"d617ca1fcff64c93c53d91c96ec6c500"}},"Desk":{"defaults":{"note.label":"861bbef56f81ba85ba3329e20a3bbca3"}},"Order":{"defaults":{"time_out.run":"d617ca1fcff64c93c53d91c96ec6c500","place.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","place.memo":"861bbef56f81ba85ba3329e20a3bbca3"}},"Parcel":{},"Payout":{"links":["events"],"subclasses":[["TimedPayout","8b60736c7811d0ae6e36a0d482ac8015"]]},"Product":{"defaults":{"credit.memo":"861bbef56f81ba85ba3329e20a3bbca3","arrive.memo":"861bbef56f81ba85ba3329e20a3bbca3","depart.memo":"861bbef56f81ba85ba3329e20a3bbca3","move.memo":"861bbef56f81ba85ba3329e20a3bbca3","count.memo":"861bbef56f81ba85ba3329e20a3bbca3","reserve.memo":"861bbef56f81ba85ba3329e20a3bbca3","ship.keep_rest":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","ship.memo":"861bbef56f81ba85ba3329e20a3bbca3","release.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_reserve.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","order_reserve.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_reserve.final":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","order_ship.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","order_ship.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_ship.agreed":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","order_release.date":"4e572ec15f8f07a4dca3bb825bf8dfeb","order_release.memo":"861bbef56f81ba85ba3329e20a3bbca3","order_release.agreed":"4ddb3c78e58d6bb51f9eb2e6c3e846cc"}},"Purchase":{"defaults":{"workflow.answered.member":"d617ca1fcff64c93c53d91c96ec6c500"}},"Transaction":{"defaults":{"time_out.run":"d617ca1fcff64c93c53d91c96ec6c500","post.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc","reverse.force":"4ddb3c78e58d6bb51f9eb2e6c3e846cc"}},"Wallet":{},"intake.file":{},"intake.index":{},"intake.name":{},"intake.progress":{},"intake.rows":{}}');


--
-- Data for Name: entries; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'c', '\x3bc6ac94498879ef0580062898c157854c63');
INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'b', '\x3bc6ac94498879ef0580062bbd6b0015f162');
INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'a', '\x3bc6ac94498879ef0580062bbd6b003bfc61');
INSERT INTO sample.entries VALUES ('1025f55f8a737956', 'd1', '\x73f5f1f0a3d2b2ee0580062bbd6b04b90a6431');


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.inbox OVERRIDING SYSTEM VALUE VALUES ('Desk', 'added', 'queued', 9, 43, 0, 1736942404784761, '{"type":"Desk","key":"added","handler":"note","args":"{\"text\":\"queued\",\"label\":\"blue\"}","sent_at":1736942404784761,"id":"queued"}');
INSERT INTO sample.inbox OVERRIDING SYSTEM VALUE VALUES ('Payout', 'caller', 'given', 10, 39, 0, 1736942404806242, '{"type":"Payout","key":"caller","handler":"pay","args":"{}","sent_at":1736942404806242,"id":"given"}');


--
-- Data for Name: indexes; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.indexes VALUES ('Parcel', '{"filled":["1025f55f8a737956"]}');


--
-- Data for Name: mail; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.mail VALUES ('Payout', 'delayed', 'inturn:062bbd6b04344deae275be355100002', 2, 55, 1736943004515746, 1736943004515746, NULL, '{"type":"Payout","key":"delayed","handler":"pay","args":"{}","sent_at":1736942404515746,"id":"inturn:062bbd6b04344deae275be355100002","due":1736943004515746,"cause":["Wallet","ann","pay out"],"origin":"ac036b4f5654b9a93955b12d4e313b46"}');
INSERT INTO sample.mail VALUES ('Payout', 'mail', 'inturn:062bbd6b04344deae275be355100001', 3, 8, 0, 1736942404515746, NULL, '{"type":"Payout","key":"mail","handler":"pay","args":"{}","sent_at":1736942404515746,"id":"inturn:062bbd6b04344deae275be355100001","hops":1,"then":{"type":"Payout","key":"then","handler":"pay","args":"{}"},"cause":["Wallet","ann","pay out"],"then_on":"final","origin":"5cbf48836526e1b2ea15bbd7a9842245"}');
INSERT INTO sample.mail VALUES ('Payout', 'first', 'inturn:062bbd6b04344deae275be355100003', 4, 23, 0, 1736942404515746, NULL, '{"type":"Payout","key":"first","handler":"fail","args":"{}","sent_at":1736942404515746,"id":"inturn:062bbd6b04344deae275be355100003","hops":1,"then":{"type":"Wallet","key":"ann","handler":"hear","args":"{}"},"cause":["Wallet","ann","pay out"],"origin":"107b74d0e718a13f678e2f29c5a67456"}');
INSERT INTO sample.mail VALUES ('Payout', 'final', 'inturn:062bbd6b04344deae275be355100004', 5, 6, 0, 1736942404515746, NULL, '{"type":"Payout","key":"final","handler":"fail","args":"{}","sent_at":1736942404515746,"id":"inturn:062bbd6b04344deae275be355100004","hops":1,"then":{"type":"Wallet","key":"ann","handler":"hear","args":"{}"},"cause":["Wallet","ann","pay out"],"then_on":"final","origin":"6e9bea7057d24d8c2f85722f0844e149"}');
INSERT INTO sample.mail VALUES ('Payout', 'timer', 'inturn:062bbd6b0449cd4815e91d40f400001', 6, 26, 1736943004522512, 1736943004522512, '["Payout","timer","pay",1]', '{"type":"Payout","key":"timer","handler":"pay","args":"{}","sent_at":1736942404522512,"id":"inturn:062bbd6b0449cd4815e91d40f400001","due":1736943004522512,"timer":["pay",1],"cause":["Payout","timer","later"],"origin":"a4b8b8bcf6f8039a4975f132a422dfa2"}');
INSERT INTO sample.mail VALUES ('Payout', 'throttled', 'slowly', 8, 23, 0, 1736942404577736, NULL, '{"type":"Payout","key":"throttled","handler":"pay_slowly","args":"{}","sent_at":1736942404577736,"id":"slowly"}');
INSERT INTO sample.mail VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6b053b046599eb61afbf00002', 9, 28, 1736943003567726, 1736943003567726, '["inturn.Throttle","provider","wake",4]', '{"type":"inturn.Throttle","key":"provider","handler":"wake","args":"{}","sent_at":1736942404585745,"id":"inturn:062bbd6b053b046599eb61afbf00002","due":1736943003567726,"timer":["wake",4],"cause":["inturn.Throttle","provider","inturn:062bbd6b053b046599eb61afbf00001"],"origin":"23e53e3e45b41a98aa557d8bc65edf01"}');
INSERT INTO sample.mail VALUES ('Transaction', 't2', 'inturn:062bbd6b065f23bada8c1b6b2a00001', 13, 13, 1736943004659840, 1736943004659840, '["Transaction","t2","timeout",1]', '{"type":"Transaction","key":"t2","handler":"time_out","args":"{}","sent_at":1736942404659840,"id":"inturn:062bbd6b065f23bada8c1b6b2a00001","due":1736943004659840,"timer":["timeout",1],"cause":["Transaction","t2","t2"],"origin":"35f5afc42bc5317154ad09988aa8070a"}');
INSERT INTO sample.mail VALUES ('Account', 'cat', 'inturn:062bbd6b065f23bada8c1b6b2a00004', 14, 40, 0, 1736942404661373, NULL, '{"type":"Account","key":"cat","handler":"post_reserve","args":"{\"transaction\":\"t2\",\"run\":0,\"amount\":\"7\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404661373,"id":"inturn:062bbd6b065f23bada8c1b6b2a00004","hops":3,"then":{"type":"Transaction","key":"t2","handler":"answered","args":"{\"run\":0,\"amount\":\"7\",\"date\":\"2025-01-15\"}"},"cause":["Transaction","t2","inturn:062bbd6b065f23bada8c1b6b2a00003"],"then_on":"final","origin":"0db151c21488a921c0a779342305b29b"}');
INSERT INTO sample.mail VALUES ('Desk', 'paused', 'kept', 15, 27, 0, 1736942404687500, NULL, '{"type":"Desk","key":"paused","handler":"note","args":"{\"text\":\"kept\"}","sent_at":1736942404687500,"id":"kept"}');
INSERT INTO sample.mail VALUES ('Desk', 'late', 'inturn:062bbd6b0794eedaa5705da04a00001', 17, 21, 1736943004738569, 1736943004738569, NULL, '{"type":"Desk","key":"late","handler":"note","args":"{\"text\":\"delayed\"}","sent_at":1736942404738569,"id":"inturn:062bbd6b0794eedaa5705da04a00001","then":{"type":"Desk","key":"patient","handler":"hear","args":"{}"},"due":1736943004738569,"cause":["Desk","patient","relay"],"then_on":"final","origin":"777d6ad42a7d27f63dda83e4f5e2bf87"}');
INSERT INTO sample.mail VALUES ('Desk', 'clock', 'inturn:062bbd6b07a73672a36d1bdbb700001', 18, 18, 1736943000000000, 1736943000000000, '["Desk","clock","clock",1]', '{"type":"Desk","key":"clock","handler":"tick","args":"{}","sent_at":1736942404741710,"id":"inturn:062bbd6b07a73672a36d1bdbb700001","due":1736943000000000,"timer":["clock",1],"cause":["Desk","clock","start"],"cron":["*/10 * * * *","Europe/Berlin"],"origin":"a477eb330321a86b29d169ddd6478617"}');


--
-- Data for Name: operations; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.operations VALUES (1736942404475458, '4e2514aa34fcc782', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404500531, '2a95d4af71424ffd', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404506004, '64bb1df4eff444d4', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404593768, '528b59056dc03a1f', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404652893, '6caf88932ceb29d9', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404685792, 'f6c81a24c120b1ca', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404697830, '7a4c6ccd9f3c78d2', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404714633, '69f268fb81f798f7', '{"count":1}');
INSERT INTO sample.operations VALUES (1736942404727948, '7883a2c8fd87c3e8', '{"count":1}');


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.receipts VALUES ('Parcel', 'c', 'changed', 1, 1733486404142412, 'done', 'null', NULL, '{"type":"Parcel","key":"c","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1733486404135359,"id":"changed","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Parcel', 'b', 'changed', 1, 1736942404244977, 'done', 'null', NULL, '{"type":"Parcel","key":"b","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1736942404223713,"id":"changed","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Parcel', 'a', 'changed', 1, 1736942404254716, 'done', 'null', NULL, '{"type":"Parcel","key":"a","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1736942404248089,"id":"changed","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Parcel', 'c', 'unchanged', 2, 1736942404258969, 'done', 'null', NULL, '{"type":"Parcel","key":"c","handler":"mark","args":"{\"status\":\"packed\"}","sent_at":1736942404258049,"id":"unchanged","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a797d65ea59426db04514', 1, 1736942404272201, 'done', '"1"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-01\"}","sent_at":1736942404261126,"id":"inturn:062bbd6b005a797d65ea59426db04514"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a84b89082b7f71fa1931a', 2, 1736942404272441, 'done', '"2"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-02\"}","sent_at":1736942404261137,"id":"inturn:062bbd6b005a84b89082b7f71fa1931a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a87098def5e9a58339bfe', 3, 1736942404272498, 'done', '"3"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-03\"}","sent_at":1736942404261142,"id":"inturn:062bbd6b005a87098def5e9a58339bfe"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a8947941b7a8ea53661bf', 4, 1736942404272543, 'done', '"4"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-04\"}","sent_at":1736942404261147,"id":"inturn:062bbd6b005a8947941b7a8ea53661bf"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a8b96dbf7d3228158983a', 5, 1736942404272577, 'done', '"5"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-05\"}","sent_at":1736942404261150,"id":"inturn:062bbd6b005a8b96dbf7d3228158983a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a8e3ef0c98e7524aaf56d', 6, 1736942404272609, 'done', '"6"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-06\"}","sent_at":1736942404261154,"id":"inturn:062bbd6b005a8e3ef0c98e7524aaf56d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a9045e85380fb8eb87a64', 7, 1736942404272664, 'done', '"7"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-07\"}","sent_at":1736942404261158,"id":"inturn:062bbd6b005a9045e85380fb8eb87a64"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a92eb6a36aac1907d7dd4', 8, 1736942404272701, 'done', '"8"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-08\"}","sent_at":1736942404261162,"id":"inturn:062bbd6b005a92eb6a36aac1907d7dd4"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a9499f4edfa8c86d0db5f', 9, 1736942404272731, 'done', '"9"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-09\"}","sent_at":1736942404261166,"id":"inturn:062bbd6b005a9499f4edfa8c86d0db5f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a9697622c3ae001fe6974', 10, 1736942404272761, 'done', '"10"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-10\"}","sent_at":1736942404261170,"id":"inturn:062bbd6b005a9697622c3ae001fe6974"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a98191eae42a2972d9bc8', 11, 1736942404272790, 'done', '"11"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-11\"}","sent_at":1736942404261174,"id":"inturn:062bbd6b005a98191eae42a2972d9bc8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a9a5a80f6ddcdee87ed60', 12, 1736942404272820, 'done', '"12"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-12\"}","sent_at":1736942404261177,"id":"inturn:062bbd6b005a9a5a80f6ddcdee87ed60"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a9ca244f7b454715d6077', 13, 1736942404272850, 'done', '"13"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-13\"}","sent_at":1736942404261181,"id":"inturn:062bbd6b005a9ca244f7b454715d6077"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005a9e1bb31e697d69b6f64b', 14, 1736942404272885, 'done', '"14"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-14\"}","sent_at":1736942404261184,"id":"inturn:062bbd6b005a9e1bb31e697d69b6f64b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aa0587f60fad5e363e7ba', 15, 1736942404272915, 'done', '"15"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-15\"}","sent_at":1736942404261191,"id":"inturn:062bbd6b005aa0587f60fad5e363e7ba"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aa31e975fa294b5c2d874', 16, 1736942404272944, 'done', '"16"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-16\"}","sent_at":1736942404261194,"id":"inturn:062bbd6b005aa31e975fa294b5c2d874"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aa55f880f1d4119d0edac', 17, 1736942404272972, 'done', '"17"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-17\"}","sent_at":1736942404261198,"id":"inturn:062bbd6b005aa55f880f1d4119d0edac"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aa7c781ac4e1ed7f54e7e', 18, 1736942404272999, 'done', '"18"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-18\"}","sent_at":1736942404261202,"id":"inturn:062bbd6b005aa7c781ac4e1ed7f54e7e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aa94e4973f4cc751538f3', 19, 1736942404273031, 'done', '"19"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-19\"}","sent_at":1736942404261206,"id":"inturn:062bbd6b005aa94e4973f4cc751538f3"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aabd1921ee3f1931dceed', 20, 1736942404273058, 'done', '"20"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-20\"}","sent_at":1736942404261210,"id":"inturn:062bbd6b005aabd1921ee3f1931dceed"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aad580077636e3da7a6ca', 21, 1736942404273085, 'done', '"21"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-21\"}","sent_at":1736942404261214,"id":"inturn:062bbd6b005aad580077636e3da7a6ca"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aaf08b29d7b8400318716', 22, 1736942404273111, 'done', '"22"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-22\"}","sent_at":1736942404261217,"id":"inturn:062bbd6b005aaf08b29d7b8400318716"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ab13b671023e7c3113d29', 23, 1736942404273138, 'done', '"23"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-23\"}","sent_at":1736942404261221,"id":"inturn:062bbd6b005ab13b671023e7c3113d29"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ab35ce78503b19cd3f416', 24, 1736942404273165, 'done', '"24"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-24\"}","sent_at":1736942404261224,"id":"inturn:062bbd6b005ab35ce78503b19cd3f416"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ab5c00729817890114cb6', 25, 1736942404273192, 'done', '"25"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-25\"}","sent_at":1736942404261228,"id":"inturn:062bbd6b005ab5c00729817890114cb6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ab71fd773465b4e0ce5d7', 26, 1736942404273219, 'done', '"26"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-26\"}","sent_at":1736942404261232,"id":"inturn:062bbd6b005ab71fd773465b4e0ce5d7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005abd3edf37a6a729b1b780', 27, 1736942404273246, 'done', '"27"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-27\"}","sent_at":1736942404261235,"id":"inturn:062bbd6b005abd3edf37a6a729b1b780"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ac018b38a9a5a82e4236a', 28, 1736942404273273, 'done', '"28"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-28\"}","sent_at":1736942404261239,"id":"inturn:062bbd6b005ac018b38a9a5a82e4236a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ac234094a0a10604cd354', 29, 1736942404273299, 'done', '"29"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-29\"}","sent_at":1736942404261243,"id":"inturn:062bbd6b005ac234094a0a10604cd354"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ac4e5ecf517ee2865f8ff', 30, 1736942404273326, 'done', '"30"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-30\"}","sent_at":1736942404261246,"id":"inturn:062bbd6b005ac4e5ecf517ee2865f8ff"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ac63daf8e2626782c9879', 31, 1736942404273372, 'done', '"31"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-01-31\"}","sent_at":1736942404261250,"id":"inturn:062bbd6b005ac63daf8e2626782c9879"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ac81f31f73c9200979dbe', 32, 1736942404273400, 'done', '"32"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-01\"}","sent_at":1736942404261253,"id":"inturn:062bbd6b005ac81f31f73c9200979dbe"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005acaede276c801c2e5e7e6', 33, 1736942404273431, 'done', '"33"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-02\"}","sent_at":1736942404261257,"id":"inturn:062bbd6b005acaede276c801c2e5e7e6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005acc549d006b5095ebdb0a', 34, 1736942404273457, 'done', '"34"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-03\"}","sent_at":1736942404261261,"id":"inturn:062bbd6b005acc549d006b5095ebdb0a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005acef6cca543373e07c626', 35, 1736942404273484, 'done', '"35"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-04\"}","sent_at":1736942404261264,"id":"inturn:062bbd6b005acef6cca543373e07c626"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ad12af889024ab24a8a45', 36, 1736942404273511, 'done', '"36"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-05\"}","sent_at":1736942404261270,"id":"inturn:062bbd6b005ad12af889024ab24a8a45"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ad3153675cb874fb08fc8', 37, 1736942404273537, 'done', '"37"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-06\"}","sent_at":1736942404261274,"id":"inturn:062bbd6b005ad3153675cb874fb08fc8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ad59b7987202542ac3b04', 38, 1736942404273563, 'done', '"38"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-07\"}","sent_at":1736942404261278,"id":"inturn:062bbd6b005ad59b7987202542ac3b04"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ad7fa69e379f21c2af3bd', 39, 1736942404273590, 'done', '"39"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-08\"}","sent_at":1736942404261281,"id":"inturn:062bbd6b005ad7fa69e379f21c2af3bd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ad9363f8647026bb8fb0b', 40, 1736942404273617, 'done', '"40"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-09\"}","sent_at":1736942404261285,"id":"inturn:062bbd6b005ad9363f8647026bb8fb0b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005adb79252a643fd71a7b3d', 41, 1736942404273649, 'done', '"41"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-10\"}","sent_at":1736942404261288,"id":"inturn:062bbd6b005adb79252a643fd71a7b3d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005addb8bd66aa06b3e146b2', 42, 1736942404273677, 'done', '"42"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-11\"}","sent_at":1736942404261292,"id":"inturn:062bbd6b005addb8bd66aa06b3e146b2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005adf14732e1466a62142d1', 43, 1736942404273704, 'done', '"43"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-12\"}","sent_at":1736942404261296,"id":"inturn:062bbd6b005adf14732e1466a62142d1"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ae1604c23144718c923d0', 44, 1736942404273731, 'done', '"44"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-13\"}","sent_at":1736942404261299,"id":"inturn:062bbd6b005ae1604c23144718c923d0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ae33ee3ef7499c87379a9', 45, 1736942404273758, 'done', '"45"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-14\"}","sent_at":1736942404261303,"id":"inturn:062bbd6b005ae33ee3ef7499c87379a9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ae582a7da565a4f6194ed', 46, 1736942404273783, 'done', '"46"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-15\"}","sent_at":1736942404261306,"id":"inturn:062bbd6b005ae582a7da565a4f6194ed"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ae7c6743894da2d7117e5', 47, 1736942404273809, 'done', '"47"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-16\"}","sent_at":1736942404261310,"id":"inturn:062bbd6b005ae7c6743894da2d7117e5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aea468c4556227092a0eb', 48, 1736942404273836, 'done', '"48"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-17\"}","sent_at":1736942404261314,"id":"inturn:062bbd6b005aea468c4556227092a0eb"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aecf982964a8ab0513761', 49, 1736942404273862, 'done', '"49"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-18\"}","sent_at":1736942404261318,"id":"inturn:062bbd6b005aecf982964a8ab0513761"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aeec75b707cbf43944587', 50, 1736942404273889, 'done', '"50"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-19\"}","sent_at":1736942404261321,"id":"inturn:062bbd6b005aeec75b707cbf43944587"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005af0e83d87779883d2f838', 51, 1736942404273915, 'done', '"51"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-20\"}","sent_at":1736942404261325,"id":"inturn:062bbd6b005af0e83d87779883d2f838"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005af253eb32c465e9a301e6', 52, 1736942404273942, 'done', '"52"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-21\"}","sent_at":1736942404261328,"id":"inturn:062bbd6b005af253eb32c465e9a301e6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005af469f22dd753e31a0cce', 53, 1736942404273977, 'done', '"53"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-22\"}","sent_at":1736942404261351,"id":"inturn:062bbd6b005af469f22dd753e31a0cce"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005af6cd0983bc972cf59ad2', 54, 1736942404274010, 'done', '"54"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-23\"}","sent_at":1736942404261356,"id":"inturn:062bbd6b005af6cd0983bc972cf59ad2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005af896f1773d8b4df83874', 55, 1736942404274044, 'done', '"55"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-24\"}","sent_at":1736942404261361,"id":"inturn:062bbd6b005af896f1773d8b4df83874"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005afa333799841b14da1007', 56, 1736942404274070, 'done', '"56"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-25\"}","sent_at":1736942404261365,"id":"inturn:062bbd6b005afa333799841b14da1007"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005afc82052e1975a40c4e8e', 57, 1736942404274100, 'done', '"57"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-26\"}","sent_at":1736942404261369,"id":"inturn:062bbd6b005afc82052e1975a40c4e8e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005aff33155de6c76bd2f5e8', 58, 1736942404274126, 'done', '"58"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-27\"}","sent_at":1736942404261373,"id":"inturn:062bbd6b005aff33155de6c76bd2f5e8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b01e7ca4f6ce71eeb80e2', 59, 1736942404274152, 'done', '"59"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-28\"}","sent_at":1736942404261376,"id":"inturn:062bbd6b005b01e7ca4f6ce71eeb80e2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b038ac1de9f8f28af22ee', 60, 1736942404274179, 'done', '"60"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-02-29\"}","sent_at":1736942404261380,"id":"inturn:062bbd6b005b038ac1de9f8f28af22ee"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b05bf87d0b70b1d3a24b1', 61, 1736942404274206, 'done', '"61"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-01\"}","sent_at":1736942404261384,"id":"inturn:062bbd6b005b05bf87d0b70b1d3a24b1"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b076afac582269fec9d59', 62, 1736942404274233, 'done', '"62"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-02\"}","sent_at":1736942404261387,"id":"inturn:062bbd6b005b076afac582269fec9d59"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b09391a2a8b2ca1d7cf0f', 63, 1736942404274259, 'done', '"63"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-03\"}","sent_at":1736942404261391,"id":"inturn:062bbd6b005b09391a2a8b2ca1d7cf0f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b0b84ea6d272103f7b98c', 64, 1736942404274285, 'done', '"64"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-04\"}","sent_at":1736942404261394,"id":"inturn:062bbd6b005b0b84ea6d272103f7b98c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b0d48178b10d55c46cb3e', 65, 1736942404274310, 'done', '"65"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-05\"}","sent_at":1736942404261961,"id":"inturn:062bbd6b005b0d48178b10d55c46cb3e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b0f8deb16bf659c898fd0', 66, 1736942404274353, 'done', '"66"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-06\"}","sent_at":1736942404261975,"id":"inturn:062bbd6b005b0f8deb16bf659c898fd0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b11c4b4c58c309e90b539', 67, 1736942404274383, 'done', '"67"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-07\"}","sent_at":1736942404261981,"id":"inturn:062bbd6b005b11c4b4c58c309e90b539"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b13dabfbedc2504b47c98', 68, 1736942404274409, 'done', '"68"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-08\"}","sent_at":1736942404261985,"id":"inturn:062bbd6b005b13dabfbedc2504b47c98"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b18d65af15779c52d2e0e', 69, 1736942404274438, 'done', '"69"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-09\"}","sent_at":1736942404261988,"id":"inturn:062bbd6b005b18d65af15779c52d2e0e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b1b6461c128217f6814d0', 70, 1736942404274464, 'done', '"70"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-10\"}","sent_at":1736942404261992,"id":"inturn:062bbd6b005b1b6461c128217f6814d0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b1ddc096465397a88b056', 71, 1736942404274490, 'done', '"71"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-11\"}","sent_at":1736942404261996,"id":"inturn:062bbd6b005b1ddc096465397a88b056"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b1f2f6aefdd4020ebfaba', 72, 1736942404274516, 'done', '"72"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-12\"}","sent_at":1736942404261999,"id":"inturn:062bbd6b005b1f2f6aefdd4020ebfaba"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b2152ccd5a8b1681545b4', 73, 1736942404274542, 'done', '"73"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-13\"}","sent_at":1736942404262002,"id":"inturn:062bbd6b005b2152ccd5a8b1681545b4"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b23bbbb98049038c88558', 74, 1736942404274568, 'done', '"74"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-14\"}","sent_at":1736942404262006,"id":"inturn:062bbd6b005b23bbbb98049038c88558"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b25742481f2808d33d958', 75, 1736942404274593, 'done', '"75"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-15\"}","sent_at":1736942404262010,"id":"inturn:062bbd6b005b25742481f2808d33d958"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b278de9faec1aca146c49', 76, 1736942404274619, 'done', '"76"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-16\"}","sent_at":1736942404262013,"id":"inturn:062bbd6b005b278de9faec1aca146c49"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b2947521927941212131e', 77, 1736942404274643, 'done', '"77"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-17\"}","sent_at":1736942404262017,"id":"inturn:062bbd6b005b2947521927941212131e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b2badc1c4c227a0ee5ff5', 78, 1736942404274676, 'done', '"78"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-18\"}","sent_at":1736942404262022,"id":"inturn:062bbd6b005b2badc1c4c227a0ee5ff5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b2de8034e46792c908197', 79, 1736942404274716, 'done', '"79"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-19\"}","sent_at":1736942404262025,"id":"inturn:062bbd6b005b2de8034e46792c908197"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b2fcda93152021c35fa1d', 80, 1736942404282792, 'done', '"80"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-20\"}","sent_at":1736942404262029,"id":"inturn:062bbd6b005b2fcda93152021c35fa1d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b31d66628c1fd80791a1f', 81, 1736942404282872, 'done', '"81"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-21\"}","sent_at":1736942404262032,"id":"inturn:062bbd6b005b31d66628c1fd80791a1f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b33f36cd042a121cec5c6', 82, 1736942404282910, 'done', '"82"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-22\"}","sent_at":1736942404262036,"id":"inturn:062bbd6b005b33f36cd042a121cec5c6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b35088701443e8560ff20', 83, 1736942404282943, 'done', '"83"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-23\"}","sent_at":1736942404262039,"id":"inturn:062bbd6b005b35088701443e8560ff20"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b37aaf2a2744d4e71cfea', 84, 1736942404282974, 'done', '"84"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-24\"}","sent_at":1736942404262043,"id":"inturn:062bbd6b005b37aaf2a2744d4e71cfea"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b3a86686c0a24bb477b7e', 85, 1736942404283003, 'done', '"85"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-25\"}","sent_at":1736942404262047,"id":"inturn:062bbd6b005b3a86686c0a24bb477b7e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b3c97f58e964130acf977', 86, 1736942404283031, 'done', '"86"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-26\"}","sent_at":1736942404262050,"id":"inturn:062bbd6b005b3c97f58e964130acf977"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b3ee89e609a99c68615df', 87, 1736942404283058, 'done', '"87"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-27\"}","sent_at":1736942404262054,"id":"inturn:062bbd6b005b3ee89e609a99c68615df"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b40fde3d337122af28b07', 88, 1736942404283085, 'done', '"88"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-28\"}","sent_at":1736942404262058,"id":"inturn:062bbd6b005b40fde3d337122af28b07"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b424d5c13385e784546b9', 89, 1736942404283112, 'done', '"89"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-29\"}","sent_at":1736942404262061,"id":"inturn:062bbd6b005b424d5c13385e784546b9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b44a06c376f499d37bb0b', 90, 1736942404283140, 'done', '"90"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-30\"}","sent_at":1736942404262065,"id":"inturn:062bbd6b005b44a06c376f499d37bb0b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b46823b2fcf38ea0277f5', 91, 1736942404283167, 'done', '"91"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-03-31\"}","sent_at":1736942404262068,"id":"inturn:062bbd6b005b46823b2fcf38ea0277f5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b489a8345a3eee64448bd', 92, 1736942404283194, 'done', '"92"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-01\"}","sent_at":1736942404262072,"id":"inturn:062bbd6b005b489a8345a3eee64448bd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b4abae3a9415841780dd8', 93, 1736942404283220, 'done', '"93"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-02\"}","sent_at":1736942404262075,"id":"inturn:062bbd6b005b4abae3a9415841780dd8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b4c2de481c544c985ff01', 94, 1736942404283248, 'done', '"94"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-03\"}","sent_at":1736942404262079,"id":"inturn:062bbd6b005b4c2de481c544c985ff01"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b4e272c1555617772cf6b', 95, 1736942404283275, 'done', '"95"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-04\"}","sent_at":1736942404262083,"id":"inturn:062bbd6b005b4e272c1555617772cf6b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b502bb6c573d129019417', 96, 1736942404283302, 'done', '"96"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-05\"}","sent_at":1736942404262086,"id":"inturn:062bbd6b005b502bb6c573d129019417"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b5232745478bed82e482f', 97, 1736942404283328, 'done', '"97"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-06\"}","sent_at":1736942404262090,"id":"inturn:062bbd6b005b5232745478bed82e482f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b542bcc75cbb64be5bc27', 98, 1736942404283374, 'done', '"98"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-07\"}","sent_at":1736942404262093,"id":"inturn:062bbd6b005b542bcc75cbb64be5bc27"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b560affb78da8ffbb340b', 99, 1736942404283407, 'done', '"99"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-08\"}","sent_at":1736942404262097,"id":"inturn:062bbd6b005b560affb78da8ffbb340b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b5836455a28e765f59d5a', 100, 1736942404283439, 'done', '"100"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-09\"}","sent_at":1736942404262100,"id":"inturn:062bbd6b005b5836455a28e765f59d5a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b5a8a8fc0ec4fb605bef7', 101, 1736942404283466, 'done', '"101"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-10\"}","sent_at":1736942404262104,"id":"inturn:062bbd6b005b5a8a8fc0ec4fb605bef7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b5c09a9347fc16c8b7f4e', 102, 1736942404283493, 'done', '"102"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-11\"}","sent_at":1736942404262107,"id":"inturn:062bbd6b005b5c09a9347fc16c8b7f4e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b5e0d0bc3c0c94b3ab66a', 103, 1736942404283520, 'done', '"103"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-12\"}","sent_at":1736942404262110,"id":"inturn:062bbd6b005b5e0d0bc3c0c94b3ab66a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b6084ac7f2b75ff75c7dd', 104, 1736942404283548, 'done', '"104"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-13\"}","sent_at":1736942404262114,"id":"inturn:062bbd6b005b6084ac7f2b75ff75c7dd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b620a930b96d2760a2e11', 105, 1736942404283575, 'done', '"105"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-14\"}","sent_at":1736942404262117,"id":"inturn:062bbd6b005b620a930b96d2760a2e11"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b6418cb7f80ee07945be3', 106, 1736942404283602, 'done', '"106"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-15\"}","sent_at":1736942404262121,"id":"inturn:062bbd6b005b6418cb7f80ee07945be3"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b66e68da9c40456e96605', 107, 1736942404283628, 'done', '"107"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-16\"}","sent_at":1736942404262125,"id":"inturn:062bbd6b005b66e68da9c40456e96605"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b681ff1ceba181957e74c', 108, 1736942404283654, 'done', '"108"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-17\"}","sent_at":1736942404262128,"id":"inturn:062bbd6b005b681ff1ceba181957e74c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b6b437f13006610dcde73', 109, 1736942404283679, 'done', '"109"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-18\"}","sent_at":1736942404262131,"id":"inturn:062bbd6b005b6b437f13006610dcde73"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b6da19371aead5122fb8f', 110, 1736942404283705, 'done', '"110"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-19\"}","sent_at":1736942404262135,"id":"inturn:062bbd6b005b6da19371aead5122fb8f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b6f56c5ce04da27ae85ca', 111, 1736942404283732, 'done', '"111"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-20\"}","sent_at":1736942404262139,"id":"inturn:062bbd6b005b6f56c5ce04da27ae85ca"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b73c62e7590786166c387', 112, 1736942404283758, 'done', '"112"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-21\"}","sent_at":1736942404262142,"id":"inturn:062bbd6b005b73c62e7590786166c387"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b75ab13e4ef31f4c8c22a', 113, 1736942404283785, 'done', '"113"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-22\"}","sent_at":1736942404262145,"id":"inturn:062bbd6b005b75ab13e4ef31f4c8c22a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b77352ec05106b5da54b2', 114, 1736942404283812, 'done', '"114"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-23\"}","sent_at":1736942404262149,"id":"inturn:062bbd6b005b77352ec05106b5da54b2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b79c2e3656f44b4eceac5', 115, 1736942404283838, 'done', '"115"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-24\"}","sent_at":1736942404262152,"id":"inturn:062bbd6b005b79c2e3656f44b4eceac5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b7b06238d6b0b5a7576d9', 116, 1736942404283863, 'done', '"116"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-25\"}","sent_at":1736942404262156,"id":"inturn:062bbd6b005b7b06238d6b0b5a7576d9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b7d7c7ca383043ada425e', 117, 1736942404283889, 'done', '"117"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-26\"}","sent_at":1736942404262159,"id":"inturn:062bbd6b005b7d7c7ca383043ada425e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b7f6ae9fe8fac8843ba1d', 118, 1736942404283915, 'done', '"118"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-27\"}","sent_at":1736942404262163,"id":"inturn:062bbd6b005b7f6ae9fe8fac8843ba1d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b811f8ef87b86b61eea36', 119, 1736942404283941, 'done', '"119"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-28\"}","sent_at":1736942404262166,"id":"inturn:062bbd6b005b811f8ef87b86b61eea36"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b83e270c1115b51772f98', 120, 1736942404283968, 'done', '"120"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-29\"}","sent_at":1736942404262170,"id":"inturn:062bbd6b005b83e270c1115b51772f98"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b85df57bc6a3c4639d793', 121, 1736942404283994, 'done', '"121"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-04-30\"}","sent_at":1736942404262173,"id":"inturn:062bbd6b005b85df57bc6a3c4639d793"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b88c06a38c973515d0bab', 122, 1736942404284020, 'done', '"122"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-01\"}","sent_at":1736942404262177,"id":"inturn:062bbd6b005b88c06a38c973515d0bab"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b8a75330c95ee735ab45b', 123, 1736942404284046, 'done', '"123"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-02\"}","sent_at":1736942404262180,"id":"inturn:062bbd6b005b8a75330c95ee735ab45b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b8c3359df621e3be95183', 124, 1736942404284082, 'done', '"124"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-03\"}","sent_at":1736942404262184,"id":"inturn:062bbd6b005b8c3359df621e3be95183"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b8e8a54f393f4fa447efe', 125, 1736942404284108, 'done', '"125"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-04\"}","sent_at":1736942404262187,"id":"inturn:062bbd6b005b8e8a54f393f4fa447efe"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b90f862fbd38786711331', 126, 1736942404284135, 'done', '"126"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-05\"}","sent_at":1736942404262191,"id":"inturn:062bbd6b005b90f862fbd38786711331"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b92a0b60557dfbb6fa6e8', 127, 1736942404284162, 'done', '"127"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-06\"}","sent_at":1736942404262194,"id":"inturn:062bbd6b005b92a0b60557dfbb6fa6e8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b9414dbc82af525aeee64', 128, 1736942404284188, 'done', '"128"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-07\"}","sent_at":1736942404262198,"id":"inturn:062bbd6b005b9414dbc82af525aeee64"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b966931b38b9f24a7d5da', 129, 1736942404284214, 'done', '"129"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-08\"}","sent_at":1736942404262201,"id":"inturn:062bbd6b005b966931b38b9f24a7d5da"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b986431d285e6eafa72b6', 130, 1736942404284241, 'done', '"130"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-09\"}","sent_at":1736942404262206,"id":"inturn:062bbd6b005b986431d285e6eafa72b6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b9a7e0e20dc4ebfc6de4e', 131, 1736942404284267, 'done', '"131"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-10\"}","sent_at":1736942404262210,"id":"inturn:062bbd6b005b9a7e0e20dc4ebfc6de4e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b9c25e89e2ec32301b19d', 132, 1736942404284292, 'done', '"132"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-11\"}","sent_at":1736942404262213,"id":"inturn:062bbd6b005b9c25e89e2ec32301b19d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005b9e812c99b8b3ed92a4b2', 133, 1736942404284317, 'done', '"133"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-12\"}","sent_at":1736942404262217,"id":"inturn:062bbd6b005b9e812c99b8b3ed92a4b2"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ba09dfbbe0d70be349335', 134, 1736942404284360, 'done', '"134"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-13\"}","sent_at":1736942404262220,"id":"inturn:062bbd6b005ba09dfbbe0d70be349335"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ba2262c4c55732d5ac540', 135, 1736942404284388, 'done', '"135"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-14\"}","sent_at":1736942404262224,"id":"inturn:062bbd6b005ba2262c4c55732d5ac540"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ba435705271a2671fb34a', 136, 1736942404284415, 'done', '"136"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-15\"}","sent_at":1736942404262227,"id":"inturn:062bbd6b005ba435705271a2671fb34a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ba6cebbb196774b282101', 137, 1736942404284442, 'done', '"137"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-16\"}","sent_at":1736942404262231,"id":"inturn:062bbd6b005ba6cebbb196774b282101"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005ba876f5b68b1caf15bab5', 138, 1736942404284468, 'done', '"138"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-17\"}","sent_at":1736942404262234,"id":"inturn:062bbd6b005ba876f5b68b1caf15bab5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005baa00b3862413e8feb2dd', 139, 1736942404284494, 'done', '"139"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-18\"}","sent_at":1736942404262238,"id":"inturn:062bbd6b005baa00b3862413e8feb2dd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005baccd9d88cc810d888017', 140, 1736942404284520, 'done', '"140"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-19\"}","sent_at":1736942404262241,"id":"inturn:062bbd6b005baccd9d88cc810d888017"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005baec37a9804e1a385463b', 141, 1736942404284545, 'done', '"141"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-20\"}","sent_at":1736942404262245,"id":"inturn:062bbd6b005baec37a9804e1a385463b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bb1bccd96e441dc3c4143', 142, 1736942404284584, 'done', '"142"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-21\"}","sent_at":1736942404262248,"id":"inturn:062bbd6b005bb1bccd96e441dc3c4143"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bb3833eb1c0a80acd5356', 143, 1736942404284614, 'done', '"143"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-22\"}","sent_at":1736942404262253,"id":"inturn:062bbd6b005bb3833eb1c0a80acd5356"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bb561d36e8333b87fecd0', 144, 1736942404292745, 'done', '"144"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-23\"}","sent_at":1736942404262256,"id":"inturn:062bbd6b005bb561d36e8333b87fecd0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bb7b293d2e7a2ebae7b21', 145, 1736942404292822, 'done', '"145"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-24\"}","sent_at":1736942404262260,"id":"inturn:062bbd6b005bb7b293d2e7a2ebae7b21"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bb94749ca76b32f28f8a7', 146, 1736942404292860, 'done', '"146"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-25\"}","sent_at":1736942404262263,"id":"inturn:062bbd6b005bb94749ca76b32f28f8a7"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bbbf18eef3eaaf02b2553', 147, 1736942404292893, 'done', '"147"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-26\"}","sent_at":1736942404262267,"id":"inturn:062bbd6b005bbbf18eef3eaaf02b2553"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bbdfb346b4fc55432f46b', 148, 1736942404292923, 'done', '"148"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-27\"}","sent_at":1736942404262270,"id":"inturn:062bbd6b005bbdfb346b4fc55432f46b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bbfbc9b82b8a79fe21434', 149, 1736942404292951, 'done', '"149"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-28\"}","sent_at":1736942404262274,"id":"inturn:062bbd6b005bbfbc9b82b8a79fe21434"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bc192510042ec0eb6685b', 150, 1736942404292980, 'done', '"150"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-29\"}","sent_at":1736942404262277,"id":"inturn:062bbd6b005bc192510042ec0eb6685b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bc4a9884cc7ab5ee2bec0', 151, 1736942404293007, 'done', '"151"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-30\"}","sent_at":1736942404262281,"id":"inturn:062bbd6b005bc4a9884cc7ab5ee2bec0"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bc6da0745545d68f5c997', 152, 1736942404293035, 'done', '"152"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-05-31\"}","sent_at":1736942404262284,"id":"inturn:062bbd6b005bc6da0745545d68f5c997"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bc82370a646f996c276f3', 153, 1736942404293061, 'done', '"153"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-01\"}","sent_at":1736942404262288,"id":"inturn:062bbd6b005bc82370a646f996c276f3"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bca6dfc50f0ae5a2701a5', 154, 1736942404293089, 'done', '"154"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-02\"}","sent_at":1736942404262291,"id":"inturn:062bbd6b005bca6dfc50f0ae5a2701a5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bcf6bfec26696be83b553', 155, 1736942404293116, 'done', '"155"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-03\"}","sent_at":1736942404262295,"id":"inturn:062bbd6b005bcf6bfec26696be83b553"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bd198f642ff08d5b242de', 156, 1736942404293142, 'done', '"156"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-04\"}","sent_at":1736942404262298,"id":"inturn:062bbd6b005bd198f642ff08d5b242de"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bd36a58b3e6a73210c3f3', 157, 1736942404293168, 'done', '"157"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-05\"}","sent_at":1736942404262302,"id":"inturn:062bbd6b005bd36a58b3e6a73210c3f3"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bd553d8155393cf4fab7c', 158, 1736942404293195, 'done', '"158"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-06\"}","sent_at":1736942404262305,"id":"inturn:062bbd6b005bd553d8155393cf4fab7c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bd77b845047a70ff566a5', 159, 1736942404293221, 'done', '"159"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-07\"}","sent_at":1736942404262309,"id":"inturn:062bbd6b005bd77b845047a70ff566a5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bd927d825d64b830e79d6', 160, 1736942404293248, 'done', '"160"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-08\"}","sent_at":1736942404262312,"id":"inturn:062bbd6b005bd927d825d64b830e79d6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bdb1355c0fceea27fd5a6', 161, 1736942404293274, 'done', '"161"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-09\"}","sent_at":1736942404262316,"id":"inturn:062bbd6b005bdb1355c0fceea27fd5a6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bdd5bdc1cd046435af5b5', 162, 1736942404293300, 'done', '"162"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-10\"}","sent_at":1736942404262319,"id":"inturn:062bbd6b005bdd5bdc1cd046435af5b5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bdf5b25b82f79eda0a525', 163, 1736942404293327, 'done', '"163"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-11\"}","sent_at":1736942404262323,"id":"inturn:062bbd6b005bdf5b25b82f79eda0a525"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005be1c033c9e1b450ea1ab5', 164, 1736942404293376, 'done', '"164"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-12\"}","sent_at":1736942404262326,"id":"inturn:062bbd6b005be1c033c9e1b450ea1ab5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005be3a8eb6914a08a5ea86e', 165, 1736942404293404, 'done', '"165"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-13\"}","sent_at":1736942404262330,"id":"inturn:062bbd6b005be3a8eb6914a08a5ea86e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005be52dc43348e0c645f266', 166, 1736942404293431, 'done', '"166"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-14\"}","sent_at":1736942404262350,"id":"inturn:062bbd6b005be52dc43348e0c645f266"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005be7a8f367fa1416716942', 167, 1736942404293458, 'done', '"167"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-15\"}","sent_at":1736942404262354,"id":"inturn:062bbd6b005be7a8f367fa1416716942"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005be9314aec77d4a7268917', 168, 1736942404293485, 'done', '"168"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-16\"}","sent_at":1736942404262357,"id":"inturn:062bbd6b005be9314aec77d4a7268917"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005beb40115be50ff9d85399', 169, 1736942404293513, 'done', '"169"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-17\"}","sent_at":1736942404262361,"id":"inturn:062bbd6b005beb40115be50ff9d85399"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bed28ce6a861f45e7c3e6', 170, 1736942404293539, 'done', '"170"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-18\"}","sent_at":1736942404262364,"id":"inturn:062bbd6b005bed28ce6a861f45e7c3e6"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bef8a754e6e9c175e8e8d', 171, 1736942404293565, 'done', '"171"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-19\"}","sent_at":1736942404262368,"id":"inturn:062bbd6b005bef8a754e6e9c175e8e8d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bf16a9205c251d9419414', 172, 1736942404293592, 'done', '"172"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-20\"}","sent_at":1736942404262371,"id":"inturn:062bbd6b005bf16a9205c251d9419414"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bf3283dc67fd7580d082b', 173, 1736942404293617, 'done', '"173"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-21\"}","sent_at":1736942404262374,"id":"inturn:062bbd6b005bf3283dc67fd7580d082b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bf63aeb1d0b73a7e76286', 174, 1736942404293643, 'done', '"174"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-22\"}","sent_at":1736942404262378,"id":"inturn:062bbd6b005bf63aeb1d0b73a7e76286"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bf860d7b685b798e21f96', 175, 1736942404293669, 'done', '"175"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-23\"}","sent_at":1736942404262382,"id":"inturn:062bbd6b005bf860d7b685b798e21f96"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bfa59329ca50c7db5175b', 176, 1736942404293695, 'done', '"176"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-24\"}","sent_at":1736942404262385,"id":"inturn:062bbd6b005bfa59329ca50c7db5175b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bfc0b29f90dc23869cd6f', 177, 1736942404293720, 'done', '"177"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-25\"}","sent_at":1736942404262389,"id":"inturn:062bbd6b005bfc0b29f90dc23869cd6f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005bfeb64174ff23ebf832ab', 178, 1736942404293746, 'done', '"178"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-26\"}","sent_at":1736942404262393,"id":"inturn:062bbd6b005bfeb64174ff23ebf832ab"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c00a26d95c17494e70e30', 179, 1736942404293772, 'done', '"179"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-27\"}","sent_at":1736942404262396,"id":"inturn:062bbd6b005c00a26d95c17494e70e30"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c02aed8e4c76601b49064', 180, 1736942404293798, 'done', '"180"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-28\"}","sent_at":1736942404262399,"id":"inturn:062bbd6b005c02aed8e4c76601b49064"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c0415f79eb6746fc0a173', 181, 1736942404293823, 'done', '"181"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-29\"}","sent_at":1736942404262403,"id":"inturn:062bbd6b005c0415f79eb6746fc0a173"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c06dd628da45edc5c7578', 182, 1736942404293849, 'done', '"182"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-06-30\"}","sent_at":1736942404262406,"id":"inturn:062bbd6b005c06dd628da45edc5c7578"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c083853e069c7c09ded2e', 183, 1736942404293874, 'done', '"183"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-01\"}","sent_at":1736942404262410,"id":"inturn:062bbd6b005c083853e069c7c09ded2e"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c0a0aa2ab464a201feb19', 184, 1736942404293899, 'done', '"184"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-02\"}","sent_at":1736942404262414,"id":"inturn:062bbd6b005c0a0aa2ab464a201feb19"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c0c3b2193ed5308118c66', 185, 1736942404293924, 'done', '"185"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-03\"}","sent_at":1736942404262417,"id":"inturn:062bbd6b005c0c3b2193ed5308118c66"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c0ed748dc9a9cec844ea5', 186, 1736942404293949, 'done', '"186"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-04\"}","sent_at":1736942404262421,"id":"inturn:062bbd6b005c0ed748dc9a9cec844ea5"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c10fe0c8fb331e2ce346d', 187, 1736942404293974, 'done', '"187"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-05\"}","sent_at":1736942404262424,"id":"inturn:062bbd6b005c10fe0c8fb331e2ce346d"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c12e370b7fbfd37d12587', 188, 1736942404294022, 'done', '"188"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-06\"}","sent_at":1736942404262428,"id":"inturn:062bbd6b005c12e370b7fbfd37d12587"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c14d43d264f7220d3aefd', 189, 1736942404294050, 'done', '"189"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-07\"}","sent_at":1736942404262439,"id":"inturn:062bbd6b005c14d43d264f7220d3aefd"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c179078ac82e427c51d33', 190, 1736942404294077, 'done', '"190"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-08\"}","sent_at":1736942404262443,"id":"inturn:062bbd6b005c179078ac82e427c51d33"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c198025b6a7e7cbbd8d6f', 191, 1736942404294103, 'done', '"191"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-09\"}","sent_at":1736942404262446,"id":"inturn:062bbd6b005c198025b6a7e7cbbd8d6f"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c1bfec29273c337a1f1f9', 192, 1736942404294129, 'done', '"192"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-10\"}","sent_at":1736942404262450,"id":"inturn:062bbd6b005c1bfec29273c337a1f1f9"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c1d36052f4f984f1ca6b1', 193, 1736942404294155, 'done', '"193"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-11\"}","sent_at":1736942404262454,"id":"inturn:062bbd6b005c1d36052f4f984f1ca6b1"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c1ff2bab214cc85f7059b', 194, 1736942404294182, 'done', '"194"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-12\"}","sent_at":1736942404262459,"id":"inturn:062bbd6b005c1ff2bab214cc85f7059b"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c211f22f1a6538855b9f8', 195, 1736942404294207, 'done', '"195"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-13\"}","sent_at":1736942404262462,"id":"inturn:062bbd6b005c211f22f1a6538855b9f8"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c2331c85bc200da4ea97c', 196, 1736942404294233, 'done', '"196"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-14\"}","sent_at":1736942404262466,"id":"inturn:062bbd6b005c2331c85bc200da4ea97c"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c275a048deb99ab9d7345', 197, 1736942404294259, 'done', '"197"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-15\"}","sent_at":1736942404262470,"id":"inturn:062bbd6b005c275a048deb99ab9d7345"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c2ad83c168642c68b3273', 198, 1736942404294284, 'done', '"198"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-16\"}","sent_at":1736942404262473,"id":"inturn:062bbd6b005c2ad83c168642c68b3273"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c2c2713552467b155131a', 199, 1736942404294310, 'done', '"199"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-17\"}","sent_at":1736942404262477,"id":"inturn:062bbd6b005c2c2713552467b155131a"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c2e8528c99fb0d2f94461', 200, 1736942404294352, 'done', '"200"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-18\"}","sent_at":1736942404262480,"id":"inturn:062bbd6b005c2e8528c99fb0d2f94461"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c3056be1f6efc31d7d547', 201, 1736942404294446, 'done', '"201"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-19\"}","sent_at":1736942404262484,"id":"inturn:062bbd6b005c3056be1f6efc31d7d547"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c32016e6e39f76d33b2fc', 202, 1736942404294485, 'done', '"202"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-20\"}","sent_at":1736942404262488,"id":"inturn:062bbd6b005c32016e6e39f76d33b2fc"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c342ec51db1d3882b1448', 203, 1736942404294515, 'done', '"203"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-21\"}","sent_at":1736942404262491,"id":"inturn:062bbd6b005c342ec51db1d3882b1448"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c36bbbc58d70373342445', 204, 1736942404294544, 'done', '"204"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-22\"}","sent_at":1736942404262495,"id":"inturn:062bbd6b005c36bbbc58d70373342445"}');
INSERT INTO sample.receipts VALUES ('Account', 'busy', 'inturn:062bbd6b005c3860049828f9e2f6e95c', 205, 1736942404294572, 'done', '"205"', NULL, '{"type":"Account","key":"busy","handler":"deposit","args":"{\"amount\":\"1\",\"date\":\"2024-07-23\"}","sent_at":1736942404262498,"id":"inturn:062bbd6b005c3860049828f9e2f6e95c"}');
INSERT INTO sample.receipts VALUES ('Account', 'seller', 'inturn:062bbd6b010b2e3fab71927bbd00002', 1, 1736942404315089, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6b010b2e3fab71927bbd00003"]]', '{"type":"Account","key":"seller","handler":"post_reserve","args":"{\"transaction\":\"chargeback\",\"run\":0,\"amount\":\"4\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\",\"force\":true}","sent_at":1736942404312691,"id":"inturn:062bbd6b010b2e3fab71927bbd00002","hops":1,"cause":["Transaction","chargeback","062bbd6b010855120dead99cb59259d7"],"origin":"4e3666b5ddbf74db8fbd13c9524ee127"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6b010b2e3fab71927bbd00003', 2, 1736942404318798, 'done', 'null', '[["Account","buyer","inturn:062bbd6b010b2e3fab71927bbd00004"],["Account","seller","inturn:062bbd6b010b2e3fab71927bbd00005"]]', '{"type":"Transaction","key":"chargeback","handler":"answered","args":"{\"run\":0,\"amount\":\"4\",\"date\":\"2025-01-15\"}","sent_at":1736942404315089,"id":"inturn:062bbd6b010b2e3fab71927bbd00003","hops":2,"cause":["Account","seller","inturn:062bbd6b010b2e3fab71927bbd00002"],"origin":"8f9ae61496f3636cdd61d4de7143be96"}');
INSERT INTO sample.receipts VALUES ('Account', 'buyer', 'inturn:062bbd6b010b2e3fab71927bbd00004', 1, 1736942404321648, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6b010b2e3fab71927bbd00006"]]', '{"type":"Account","key":"buyer","handler":"post","args":"{\"transaction\":\"chargeback\",\"run\":0,\"legs\":[[\"seller\",\"4\"]],\"date\":\"2025-01-15\",\"memo\":\"\",\"force\":true}","sent_at":1736942404318798,"id":"inturn:062bbd6b010b2e3fab71927bbd00004","hops":3,"cause":["Transaction","chargeback","inturn:062bbd6b010b2e3fab71927bbd00003"],"origin":"4625d671271864d22b9ea1f25b47a874"}');
INSERT INTO sample.receipts VALUES ('Account', 'seller', 'inturn:062bbd6b010b2e3fab71927bbd00005', 2, 1736942404321781, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6b010b2e3fab71927bbd00007"]]', '{"type":"Account","key":"seller","handler":"post","args":"{\"transaction\":\"chargeback\",\"run\":0,\"legs\":[[\"buyer\",\"-4\"]],\"date\":\"2025-01-15\",\"memo\":\"\",\"force\":true}","sent_at":1736942404318798,"id":"inturn:062bbd6b010b2e3fab71927bbd00005","hops":3,"cause":["Transaction","chargeback","inturn:062bbd6b010b2e3fab71927bbd00003"],"origin":"96f30f5912838beadb4c5a74ea1380e5"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6b010b2e3fab71927bbd00006', 3, 1736942404323842, 'done', 'null', NULL, '{"type":"Transaction","key":"chargeback","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942404321648,"id":"inturn:062bbd6b010b2e3fab71927bbd00006","hops":4,"cause":["Account","buyer","inturn:062bbd6b010b2e3fab71927bbd00004"],"origin":"bdf82cb4a59e422b8b279bc3e34e98fb"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6b010b2e3fab71927bbd00007', 4, 1736942404323998, 'done', 'null', NULL, '{"type":"Transaction","key":"chargeback","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942404321781,"id":"inturn:062bbd6b010b2e3fab71927bbd00007","hops":4,"cause":["Account","seller","inturn:062bbd6b010b2e3fab71927bbd00005"],"origin":"57163eb3bcfbc19dab5d2047e700b544"}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', '062bbd6b010855120dead99cb59259d7', 1, 1736942404312691, 'done', 'null', '[["Transaction","chargeback","inturn:062bbd6b010b2e3fab71927bbd00001"],["Account","seller","inturn:062bbd6b010b2e3fab71927bbd00002"]]', '{"type":"Transaction","key":"chargeback","handler":"post","args":"{\"legs\":[{\"source\":\"seller\",\"to\":\"buyer\",\"amount\":\"4\"}],\"memo\":\"\",\"date\":null,\"only_open\":false,\"force\":true,\"timeout\":600.0}","sent_at":1736942404307049,"id":"062bbd6b010855120dead99cb59259d7","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Transaction', 'chargeback', 'inturn:062bbd6b010b2e3fab71927bbd00001', 0, 1736942404324126, 'dropped', 'null', NULL, '{"type":"Transaction","key":"chargeback","handler":"time_out","args":"{}","sent_at":1736942404312691,"id":"inturn:062bbd6b010b2e3fab71927bbd00001","due":1736943004312691,"timer":["timeout",1],"cause":["Transaction","chargeback","062bbd6b010855120dead99cb59259d7"],"origin":"0ff651eeb48433fac455f0f8b9279ded"}');
INSERT INTO sample.receipts VALUES ('Product', 'mug', '062bbd6b01531679f821fa40d646ecdd', 1, 1736942404330355, 'done', '"8"', NULL, '{"type":"Product","key":"mug","handler":"count","args":"{\"quantity\":\"8\",\"date\":\"2024-02-01\"}","sent_at":1736942404326184,"id":"062bbd6b01531679f821fa40d646ecdd","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Product', 'mug', '062bbd6b016d2f79b4f808acc84c511c', 2, 1736942404338927, 'done', '"5"', NULL, '{"type":"Product","key":"mug","handler":"depart","args":"{\"quantity\":\"3\",\"date\":\"2024-02-09\"}","sent_at":1736942404332865,"id":"062bbd6b016d2f79b4f808acc84c511c","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:upgrade:', '0c7d77d8b8b600230cc712b07a68cea2', 1, 1736942404405659, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:upgrade:","handler":"add","args":"{\"entries\":[[\"\",0,0,0]]}","sent_at":1736942404389240,"id":"0c7d77d8b8b600230cc712b07a68cea2","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6b02a4c16e5c99a15c16f11ff9', 1, 1736942404420590, 'done', 'null', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"propose","args":"{\"application\":{\"format\":1,\"name\":\"march.csv\",\"options\":\"{\\\"positive\\\":\\\"deposit\\\",\\\"set\\\":{\\\"account\\\":\\\"bank\\\"}}\",\"rows_digest\":\"a9d41d4a2584247d7c743697e57c0cc4\",\"has_ids\":false,\"earlier_digest\":\"\",\"others\":\"\",\"ids_digest\":\"6f944cddb2cd295786fa0e24877ce3f3\",\"lines\":2,\"size\":2,\"marked\":2,\"sample\":\"\",\"day_digests\":{}}}","sent_at":1736942404415260,"id":"062bbd6b02a4c16e5c99a15c16f11ff9","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:content:a9d41d4a2584247d7c743697e57c0cc4', '062bbd6b02d9d629c54ce6ba4c0de69b', 1, 1736942404428811, 'done', 'true', NULL, '{"type":"intake.index","key":"ledger:content:a9d41d4a2584247d7c743697e57c0cc4","handler":"take","args":"{\"entry\":[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024],\"takes\":0}","sent_at":1736942404426220,"id":"062bbd6b02d9d629c54ce6ba4c0de69b","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:name:12ba3fc13074a51fb11759edcd153245', '062bbd6b02f0b0d38166dd1ed224d80f', 1, 1736942404434358, 'done', 'true', NULL, '{"type":"intake.index","key":"ledger:name:12ba3fc13074a51fb11759edcd153245","handler":"take","args":"{\"entry\":[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024],\"takes\":0}","sent_at":1736942404432068,"id":"062bbd6b02f0b0d38166dd1ed224d80f","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:content:58fc91d15e440698a0e3877d2c2b9d9a', '0babd0e28b3cd6c5b23a3b6958e14d28', 1, 1736942404450427, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:content:58fc91d15e440698a0e3877d2c2b9d9a","handler":"add","args":"{\"entries\":[[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024]]}","sent_at":1736942404442821,"id":"0babd0e28b3cd6c5b23a3b6958e14d28","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:month:2024-03', 'cc31b563258074c8226db5e62c3120b2', 1, 1736942404450526, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:month:2024-03","handler":"add","args":"{\"entries\":[[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024]]}","sent_at":1736942404442826,"id":"cc31b563258074c8226db5e62c3120b2","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:month:any', '05fde8916533c5ba54b2417616b3c61d', 1, 1736942404450558, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:month:any","handler":"add","args":"{\"entries\":[[\"9a5efc63b5a3d0fc5150c4f00ac4436e\",738947,738950,1024]]}","sent_at":1736942404442829,"id":"05fde8916533c5ba54b2417616b3c61d","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.index', 'ledger:marks:9a5efc63b5a3d0fc5150c4f00ac4436e:0', '83b26afcc20937aaff06f34524caf48c', 1, 1736942404450585, 'done', 'null', NULL, '{"type":"intake.index","key":"ledger:marks:9a5efc63b5a3d0fc5150c4f00ac4436e:0","handler":"keep","args":"{\"marks\":\"Q+M1gLyQiT3kTR2Daa7Ij3q/mpgH7oPhtV5qp8S4Dnn0FHq/\"}","sent_at":1736942404442830,"id":"83b26afcc20937aaff06f34524caf48c","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6b0358b4396f53ba8214cf3340', 2, 1736942404461573, 'done', 'true', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"claim","args":"{\"application\":null,\"applied\":{\"738947\":1,\"738950\":1}}","sent_at":1736942404458697,"id":"062bbd6b0358b4396f53ba8214cf3340","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'bank', 'a45f973b394daca711b824194a565b7b', 1, 1736942404467809, 'done', '"200"', NULL, '{"type":"Account","key":"bank","handler":"deposit","args":"{\"amount\":\"200\",\"date\":\"2024-03-02\"}","sent_at":1736942404463666,"id":"a45f973b394daca711b824194a565b7b","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'bank', '53d4e55d02323a220a78c3f7cfb69688', 2, 1736942404467909, 'done', '"170"', NULL, '{"type":"Account","key":"bank","handler":"withdraw","args":"{\"amount\":\"30\",\"date\":\"2024-03-05\"}","sent_at":1736942404463687,"id":"53d4e55d02323a220a78c3f7cfb69688","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6b0382640f6dcfe8d06258436d', 3, 1736942404470080, 'done', 'null', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"advance","args":"{\"plan\":\"1140dddd5b8eb6290134db5d00532e39\",\"settled\":2}","sent_at":1736942404469363,"id":"062bbd6b0382640f6dcfe8d06258436d","is_asked":true}');
INSERT INTO sample.receipts VALUES ('intake.file', 'ledger:9a5efc63b5a3d0fc5150c4f00ac4436e', '062bbd6b038f9e5aa0a8b0e005cab6c2', 4, 1736942404474781, 'done', 'null', NULL, '{"type":"intake.file","key":"ledger:9a5efc63b5a3d0fc5150c4f00ac4436e","handler":"finish","args":"{\"applied\":{\"738947\":1,\"738950\":1},\"is_undone\":false}","sent_at":1736942404472747,"id":"062bbd6b038f9e5aa0a8b0e005cab6c2","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Wallet', 'ann', 'pay out', 1, 1736942404515746, 'done', 'null', '[["Payout","mail","inturn:062bbd6b04344deae275be355100001"],["Payout","delayed","inturn:062bbd6b04344deae275be355100002"],["Payout","first","inturn:062bbd6b04344deae275be355100003"],["Payout","final","inturn:062bbd6b04344deae275be355100004"]]', '{"type":"Wallet","key":"ann","handler":"pay_out","args":"{}","sent_at":1736942404514794,"id":"pay out","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Payout', 'timer', 'later', 1, 1736942404522512, 'done', 'null', '[["Payout","timer","inturn:062bbd6b0449cd4815e91d40f400001"]]', '{"type":"Payout","key":"timer","handler":"pay_later","args":"{}","sent_at":1736942404519194,"id":"later","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Delivery', 'd1', 'delivery', 1, 1736942404542233, 'deferred', 'null', '[["Parcel","d1","inturn:062bbd6b0472e2d31e4d454bb500001"]]', '{"type":"Delivery","key":"d1","handler":"run","args":"{}","sent_at":1736942404525157,"id":"delivery"}');
INSERT INTO sample.receipts VALUES ('Parcel', 'd1', 'inturn:062bbd6b0472e2d31e4d454bb500001', 1, 1736942404548874, 'done', 'null', '[["Delivery","d1","inturn:062bbd6b0472e2d31e4d454bb500002"]]', '{"type":"Parcel","key":"d1","handler":"mark","args":"{\"status\":\"sent as 8dcce952-bb0f-454f-a779-92bae077aa90\"}","sent_at":1736942404542233,"id":"inturn:062bbd6b0472e2d31e4d454bb500001","hops":1,"cause":["Delivery","d1","delivery"],"origin":"b6bdee844c01a00a4436d1cba76162c2"}');
INSERT INTO sample.receipts VALUES ('Delivery', 'd1', 'inturn:062bbd6b0472e2d31e4d454bb500002', 2, 1736942404548975, 'done', 'null', NULL, '{"type":"Delivery","key":"d1","handler":"workflow.answered","args":"{\"turn\":1,\"step\":1}","sent_at":1736942404548874,"id":"inturn:062bbd6b0472e2d31e4d454bb500002","hops":2,"cause":["Parcel","d1","inturn:062bbd6b0472e2d31e4d454bb500001"],"origin":"117f02c8ecb51bde9b65bb282657319b"}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6b04c964f2f6daff279500001', 1, 1736942404555459, 'done', 'null', '[["Payout","let through","inturn:062bbd6b04c964f2f6daff279500002"]]', '{"type":"inturn.Throttle","key":"provider","handler":"ask","args":"{\"waiter\":[\"Payout\",\"let through\",900000000,10000000],\"limit\":[0,600000000],\"goes_first\":false}","sent_at":1736942404554982,"id":"inturn:062bbd6b04c964f2f6daff279500001"}');
INSERT INTO sample.receipts VALUES ('Payout', 'let through', 'inturn:062bbd6b04c964f2f6daff279500002', 0, 1736942404557884, 'dropped', 'null', NULL, '{"type":"Payout","key":"let through","handler":"inturn:place","args":"{\"throttle\":\"provider\",\"grant\":[1736942404555459,1736942404555459,1736942414555459,1736943314555459]}","sent_at":1736942404555459,"id":"inturn:062bbd6b04c964f2f6daff279500002","cause":["inturn.Throttle","provider","inturn:062bbd6b04c964f2f6daff279500001"],"origin":"988af98409d1f73f46bc813fa776060e"}');
INSERT INTO sample.receipts VALUES ('Payout', 'let through', 'slowly', 1, 1736942404567276, 'done', 'null', '[["inturn.Throttle","provider","inturn:062bbd6b05094d17ba0177b82300001"]]', '{"type":"Payout","key":"let through","handler":"pay_slowly","args":"{}","sent_at":1736942404530443,"id":"slowly","is_asked":true}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6b0502c6850db377d6352a75d8', 2, 1736942404571828, 'done', 'null', NULL, '{"type":"inturn.Throttle","key":"provider","handler":"started","args":"{\"number\":1736942404555459,\"at\":1736942404567726}","sent_at":1736942404567726,"id":"inturn:062bbd6b0502c6850db377d6352a75d8"}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6b05094d17ba0177b82300001', 3, 1736942404571943, 'done', 'null', NULL, '{"type":"inturn.Throttle","key":"provider","handler":"leave","args":"{\"number\":1736942404555459,\"was_used\":true,\"free_at\":0}","sent_at":1736942404567276,"id":"inturn:062bbd6b05094d17ba0177b82300001","cause":["Payout","let through","slowly"]}');
INSERT INTO sample.receipts VALUES ('inturn.Throttle', 'provider', 'inturn:062bbd6b053b046599eb61afbf00001', 4, 1736942404585745, 'done', 'null', '[["inturn.Throttle","provider","inturn:062bbd6b053b046599eb61afbf00002"]]', '{"type":"inturn.Throttle","key":"provider","handler":"ask","args":"{\"waiter\":[\"Payout\",\"throttled\",900000000,10000000],\"limit\":[0,600000000],\"goes_first\":false}","sent_at":1736942404583275,"id":"inturn:062bbd6b053b046599eb61afbf00001"}');
INSERT INTO sample.receipts VALUES ('Desk', 'pruned', 'new', 2, 1736942404589570, 'done', '2', NULL, '{"type":"Desk","key":"pruned","handler":"note","args":"{\"text\":\"new\"}","sent_at":1736942404581315,"id":"new","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', '062bbd6b0590e5f0097f7b3c7d1a4e21', 1, 1736942404605498, 'done', '"0"', NULL, '{"type":"Account","key":"ann","handler":"open","args":"{\"scale\":2,\"overdraft\":\"50\"}","sent_at":1736942404604150,"id":"062bbd6b0590e5f0097f7b3c7d1a4e21","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', '062bbd6b059f00e7cbe93d7553c80278', 2, 1736942404610954, 'done', '"100"', NULL, '{"type":"Account","key":"ann","handler":"deposit","args":"{\"amount\":\"100\",\"date\":null,\"memo\":\"salary\"}","sent_at":1736942404607759,"id":"062bbd6b059f00e7cbe93d7553c80278","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6b05bb36e5c2e5b0ffc200002', 3, 1736942404617799, 'done', '2', '[["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200003"]]', '{"type":"Account","key":"ann","handler":"post_reserve","args":"{\"transaction\":\"t1\",\"run\":0,\"amount\":\"110\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404616353,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200002","hops":1,"cause":["Transaction","t1","062bbd6b05b0dff14cd724a3d3952128"],"origin":"bf6cdf5c7fce8286db373199971dc8d5"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05bb36e5c2e5b0ffc200003', 2, 1736942404618559, 'done', 'null', '[["Account","ann","inturn:062bbd6b05bb36e5c2e5b0ffc200004"],["Account","ben","inturn:062bbd6b05bb36e5c2e5b0ffc200005"],["Account","fees","inturn:062bbd6b05bb36e5c2e5b0ffc200006"]]', '{"type":"Transaction","key":"t1","handler":"answered","args":"{\"run\":0,\"amount\":\"110\",\"date\":\"2025-01-15\"}","sent_at":1736942404617799,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200003","hops":2,"cause":["Account","ann","inturn:062bbd6b05bb36e5c2e5b0ffc200002"],"origin":"f7cc6bfcfc79741df02ed50e0e65ea92"}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6b05bb36e5c2e5b0ffc200004', 4, 1736942404619996, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200007"]]', '{"type":"Account","key":"ann","handler":"post","args":"{\"transaction\":\"t1\",\"run\":0,\"legs\":[[\"ben\",\"-90\"],[\"fees\",\"-20\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404618559,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200004","hops":3,"cause":["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200003"],"origin":"5305725f27b671f64cb32aac31028abb"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', 'inturn:062bbd6b05bb36e5c2e5b0ffc200005', 1, 1736942404620093, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200008"]]', '{"type":"Account","key":"ben","handler":"post","args":"{\"transaction\":\"t1\",\"run\":0,\"legs\":[[\"ann\",\"90\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404618559,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200005","hops":3,"cause":["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200003"],"origin":"e0593d7180ce0d3f181a0cfbde2f51e0"}');
INSERT INTO sample.receipts VALUES ('Account', 'fees', 'inturn:062bbd6b05bb36e5c2e5b0ffc200006', 1, 1736942404620151, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200009"]]', '{"type":"Account","key":"fees","handler":"post","args":"{\"transaction\":\"t1\",\"run\":0,\"legs\":[[\"ann\",\"20\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404618559,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200006","hops":3,"cause":["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200003"],"origin":"13546dabdf40514e57912c40dd4286b0"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05bb36e5c2e5b0ffc200007', 3, 1736942404620904, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942404619996,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200007","hops":4,"cause":["Account","ann","inturn:062bbd6b05bb36e5c2e5b0ffc200004"],"origin":"11b20c31b2a4e382c82ad9164cd9473f"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05bb36e5c2e5b0ffc200008', 4, 1736942404621038, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942404620093,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200008","hops":4,"cause":["Account","ben","inturn:062bbd6b05bb36e5c2e5b0ffc200005"],"origin":"75e5cd3bf052cccc976130d3f5136d2e"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05bb36e5c2e5b0ffc200009', 5, 1736942404621131, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":0}","sent_at":1736942404620151,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200009","hops":4,"cause":["Account","fees","inturn:062bbd6b05bb36e5c2e5b0ffc200006"],"origin":"392fde9a8d8b9c458bd7ee8e5b3ab30c"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', '062bbd6b05b0dff14cd724a3d3952128', 1, 1736942404616353, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05bb36e5c2e5b0ffc200001"],["Account","ann","inturn:062bbd6b05bb36e5c2e5b0ffc200002"]]', '{"type":"Transaction","key":"t1","handler":"post","args":"{\"legs\":[{\"source\":\"ann\",\"to\":\"ben\",\"amount\":\"90\"},{\"source\":\"ann\",\"to\":\"fees\",\"amount\":\"20\"}],\"memo\":\"\",\"date\":null,\"only_open\":false,\"timeout\":600.0}","sent_at":1736942404612350,"id":"062bbd6b05b0dff14cd724a3d3952128","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05bb36e5c2e5b0ffc200001', 0, 1736942404621234, 'dropped', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"time_out","args":"{}","sent_at":1736942404616353,"id":"inturn:062bbd6b05bb36e5c2e5b0ffc200001","due":1736943004616353,"timer":["timeout",1],"cause":["Transaction","t1","062bbd6b05b0dff14cd724a3d3952128"],"origin":"7bdf0989be4dfe3a8dece49be701d4b9"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', 'inturn:062bbd6b05dec6d2467a173c6200002', 2, 1736942404626031, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05dec6d2467a173c6200003"]]', '{"type":"Account","key":"ben","handler":"post_reserve","args":"{\"transaction\":\"t1\",\"run\":1,\"amount\":\"40\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404625051,"id":"inturn:062bbd6b05dec6d2467a173c6200002","hops":1,"cause":["Transaction","t1","062bbd6b05dd8cf1b2df16f9aa0a756f"],"origin":"985f2c94d22f3402f285ed3d314cc4be"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05dec6d2467a173c6200003', 7, 1736942404627189, 'done', 'null', '[["Account","ann","inturn:062bbd6b05dec6d2467a173c6200004"],["Account","ben","inturn:062bbd6b05dec6d2467a173c6200005"]]', '{"type":"Transaction","key":"t1","handler":"answered","args":"{\"run\":1,\"amount\":\"40\",\"date\":\"2025-01-15\"}","sent_at":1736942404626031,"id":"inturn:062bbd6b05dec6d2467a173c6200003","hops":2,"cause":["Account","ben","inturn:062bbd6b05dec6d2467a173c6200002"],"origin":"b19dc60e9ff22bf16a3e7399f1411b50"}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6b05dec6d2467a173c6200004', 5, 1736942404627972, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05dec6d2467a173c6200006"]]', '{"type":"Account","key":"ann","handler":"post","args":"{\"transaction\":\"t1\",\"run\":1,\"legs\":[[\"ben\",\"40\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404627189,"id":"inturn:062bbd6b05dec6d2467a173c6200004","hops":3,"cause":["Transaction","t1","inturn:062bbd6b05dec6d2467a173c6200003"],"origin":"f78f19cee5ec6c16ecd2a796198f134f"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', '062bbd6b05dd8cf1b2df16f9aa0a756f', 6, 1736942404625051, 'done', '["40","0"]', '[["Transaction","t1","inturn:062bbd6b05dec6d2467a173c6200001"],["Account","ben","inturn:062bbd6b05dec6d2467a173c6200002"]]', '{"type":"Transaction","key":"t1","handler":"reverse","args":"{\"amounts\":[\"40\",\"0\"],\"memo\":\"\",\"date\":null,\"timeout\":600.0}","sent_at":1736942404623771,"id":"062bbd6b05dd8cf1b2df16f9aa0a756f","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6b067e771410f97e09d700001', 7, 1736942404666736, 'done', '"27"', '[["Purchase","p1","inturn:062bbd6b067e771410f97e09d700002"]]', '{"type":"Account","key":"ann","handler":"withdraw","args":"{\"amount\":\"3\",\"date\":null}","sent_at":1736942404665797,"id":"inturn:062bbd6b067e771410f97e09d700001","hops":1,"cause":["Purchase","p1","purchase"],"origin":"8875ad67b1253e338a7b16c74c909aef"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', 'inturn:062bbd6b05dec6d2467a173c6200005', 3, 1736942404628052, 'done', 'null', '[["Transaction","t1","inturn:062bbd6b05dec6d2467a173c6200007"]]', '{"type":"Account","key":"ben","handler":"post","args":"{\"transaction\":\"t1\",\"run\":1,\"legs\":[[\"ann\",\"-40\"]],\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404627189,"id":"inturn:062bbd6b05dec6d2467a173c6200005","hops":3,"cause":["Transaction","t1","inturn:062bbd6b05dec6d2467a173c6200003"],"origin":"ef916f92bcb9667c70f9baffbda05dcb"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05dec6d2467a173c6200006', 8, 1736942404628925, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":1}","sent_at":1736942404627972,"id":"inturn:062bbd6b05dec6d2467a173c6200006","hops":4,"cause":["Account","ann","inturn:062bbd6b05dec6d2467a173c6200004"],"origin":"c358dc044461d80c3e38b2baad1c132c"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05dec6d2467a173c6200007', 9, 1736942404629051, 'done', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"confirmed","args":"{\"run\":1}","sent_at":1736942404628052,"id":"inturn:062bbd6b05dec6d2467a173c6200007","hops":4,"cause":["Account","ben","inturn:062bbd6b05dec6d2467a173c6200005"],"origin":"65bfbf184d2a6d64aec2b54cb6ce744b"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't1', 'inturn:062bbd6b05dec6d2467a173c6200001', 0, 1736942404629447, 'dropped', 'null', NULL, '{"type":"Transaction","key":"t1","handler":"time_out","args":"{\"run\":1}","sent_at":1736942404625051,"id":"inturn:062bbd6b05dec6d2467a173c6200001","due":1736943004625051,"timer":["timeout 1",6],"cause":["Transaction","t1","062bbd6b05dd8cf1b2df16f9aa0a756f"],"origin":"ee7c4648c4ed4a1bf1ba916d35d82f17"}');
INSERT INTO sample.receipts VALUES ('Account', 'ben', '062bbd6b05f944b74ea97dbff4f91026', 4, 1736942404635254, 'done', '"50"', NULL, '{"type":"Account","key":"ben","handler":"freeze","args":"{}","sent_at":1736942404630867,"id":"062bbd6b05f944b74ea97dbff4f91026","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Product', 'tea', '062bbd6b060cbb6fa4e07fbff6f0f1dd', 1, 1736942404636957, 'done', '"9"', NULL, '{"type":"Product","key":"tea","handler":"arrive","args":"{\"quantity\":\"9\",\"date\":null}","sent_at":1736942404635849,"id":"062bbd6b060cbb6fa4e07fbff6f0f1dd","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Product', 'tea', 'inturn:062bbd6b06157086d4de05fc1c00002', 2, 1736942404641263, 'done', 'null', '[["Order","o1","inturn:062bbd6b06157086d4de05fc1c00003"]]', '{"type":"Product","key":"tea","handler":"order_reserve","args":"{\"order\":\"o1\",\"quantity\":\"5\",\"final\":true}","sent_at":1736942404638684,"id":"inturn:062bbd6b06157086d4de05fc1c00002","hops":1,"cause":["Order","o1","062bbd6b06152774277d5a645603cb6d"],"origin":"6749b35e0365ae63596db338e63df6b1"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', 'inturn:062bbd6b06157086d4de05fc1c00003', 2, 1736942404641705, 'done', 'null', NULL, '{"type":"Order","key":"o1","handler":"answered","args":"{\"run\":0,\"amount\":\"5\",\"date\":\"2025-01-15\"}","sent_at":1736942404641263,"id":"inturn:062bbd6b06157086d4de05fc1c00003","hops":2,"cause":["Product","tea","inturn:062bbd6b06157086d4de05fc1c00002"],"origin":"a748ffebea2012fb30cd17f81176e082"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', '062bbd6b06152774277d5a645603cb6d', 1, 1736942404638684, 'done', 'null', '[["Order","o1","inturn:062bbd6b06157086d4de05fc1c00001"],["Product","tea","inturn:062bbd6b06157086d4de05fc1c00002"]]', '{"type":"Order","key":"o1","handler":"reserve","args":"{\"lines\":{\"tea\":\"5\"},\"expires_in\":null,\"timeout\":600.0,\"memo\":\"\"}","sent_at":1736942404638004,"id":"062bbd6b06152774277d5a645603cb6d","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', 'inturn:062bbd6b06157086d4de05fc1c00001', 0, 1736942404641838, 'dropped', 'null', NULL, '{"type":"Order","key":"o1","handler":"time_out","args":"{}","sent_at":1736942404638684,"id":"inturn:062bbd6b06157086d4de05fc1c00001","due":1736943004638684,"timer":["timeout",1],"cause":["Order","o1","062bbd6b06152774277d5a645603cb6d"],"origin":"9ec81c859ea0f75fded1648f55ca6af8"}');
INSERT INTO sample.receipts VALUES ('Product', 'tea', 'inturn:062bbd6b0637ca938eb58bc55c00001', 3, 1736942404648257, 'done', 'null', '[["Order","o1","inturn:062bbd6b0637ca938eb58bc55c00002"]]', '{"type":"Product","key":"tea","handler":"order_ship","args":"{\"order\":\"o1\",\"quantity\":\"2\"}","sent_at":1736942404647616,"id":"inturn:062bbd6b0637ca938eb58bc55c00001","hops":1,"cause":["Order","o1","062bbd6b062fdca70165e0b31cec5f82"],"origin":"7a4461a9651614651be2eeacf2836943"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', 'inturn:062bbd6b0637ca938eb58bc55c00002', 4, 1736942404648722, 'done', 'null', NULL, '{"type":"Order","key":"o1","handler":"confirmed","args":"{\"run\":1}","sent_at":1736942404648257,"id":"inturn:062bbd6b0637ca938eb58bc55c00002","hops":2,"cause":["Product","tea","inturn:062bbd6b0637ca938eb58bc55c00001"],"origin":"8e8868f1a461df65f7b5c519bfc3111b"}');
INSERT INTO sample.receipts VALUES ('Order', 'o1', '062bbd6b062fdca70165e0b31cec5f82', 3, 1736942404647616, 'done', 'null', '[["Product","tea","inturn:062bbd6b0637ca938eb58bc55c00001"]]', '{"type":"Order","key":"o1","handler":"ship","args":"{\"lines\":{\"tea\":\"2\"},\"date\":null,\"memo\":\"\"}","sent_at":1736942404644842,"id":"062bbd6b062fdca70165e0b31cec5f82","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Account', 'cat', '062bbd6b0643182e6e08c83ccef432c0', 1, 1736942404650605, 'done', '"7"', NULL, '{"type":"Account","key":"cat","handler":"deposit","args":"{\"amount\":\"7\",\"date\":null}","sent_at":1736942404649766,"id":"062bbd6b0643182e6e08c83ccef432c0","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Transaction', 't2', 't2', 1, 1736942404659840, 'deferred', 'null', '[["Transaction","t2","inturn:062bbd6b065f23bada8c1b6b2a00001"],["Account","ann","inturn:062bbd6b065f23bada8c1b6b2a00002"]]', '{"type":"Transaction","key":"t2","handler":"post","args":"{\"legs\":[{\"source\":\"ann\",\"to\":\"fees\",\"amount\":\"1\"},{\"source\":\"cat\",\"to\":\"fees\",\"amount\":\"7\"}],\"memo\":\"\",\"date\":null,\"only_open\":false,\"timeout\":600.0}","sent_at":1736942404655316,"id":"t2"}');
INSERT INTO sample.receipts VALUES ('Account', 'ann', 'inturn:062bbd6b065f23bada8c1b6b2a00002', 6, 1736942404660936, 'done', '2', '[["Transaction","t2","inturn:062bbd6b065f23bada8c1b6b2a00003"]]', '{"type":"Account","key":"ann","handler":"post_reserve","args":"{\"transaction\":\"t2\",\"run\":0,\"amount\":\"1\",\"pays\":0,\"receives\":null,\"date\":\"2025-01-15\",\"memo\":\"\"}","sent_at":1736942404659840,"id":"inturn:062bbd6b065f23bada8c1b6b2a00002","hops":1,"cause":["Transaction","t2","t2"],"origin":"ac49327a648d4370df61478f4f47f221"}');
INSERT INTO sample.receipts VALUES ('Transaction', 't2', 'inturn:062bbd6b065f23bada8c1b6b2a00003', 2, 1736942404661373, 'done', 'null', '[["Account","cat","inturn:062bbd6b065f23bada8c1b6b2a00004"]]', '{"type":"Transaction","key":"t2","handler":"answered","args":"{\"run\":0,\"amount\":\"1\",\"date\":\"2025-01-15\"}","sent_at":1736942404660936,"id":"inturn:062bbd6b065f23bada8c1b6b2a00003","hops":2,"cause":["Account","ann","inturn:062bbd6b065f23bada8c1b6b2a00002"],"origin":"e0c22ae834f31e256918c0448dc0aab0"}');
INSERT INTO sample.receipts VALUES ('Purchase', 'p1', 'purchase', 1, 1736942404665797, 'deferred', 'null', '[["Account","ann","inturn:062bbd6b067e771410f97e09d700001"]]', '{"type":"Purchase","key":"p1","handler":"run","args":"{\"buyer\":\"ann\",\"total\":\"3\"}","sent_at":1736942404656809,"id":"purchase"}');
INSERT INTO sample.receipts VALUES ('Purchase', 'p1', 'inturn:062bbd6b067e771410f97e09d700002', 2, 1736942404666837, 'done', 'null', NULL, '{"type":"Purchase","key":"p1","handler":"workflow.answered","args":"{\"turn\":1,\"step\":0}","sent_at":1736942404666736,"id":"inturn:062bbd6b067e771410f97e09d700002","hops":2,"cause":["Account","ann","inturn:062bbd6b067e771410f97e09d700001"],"origin":"e50f834fa2a2eb935fea2b6e159a11e6"}');
INSERT INTO sample.receipts VALUES ('Desk', 'deferred', 'request', 1, 1736942404670192, 'deferred', 'null', NULL, '{"type":"Desk","key":"deferred","handler":"request","args":"{}","sent_at":1736942404664513,"id":"request"}');
INSERT INTO sample.receipts VALUES ('Desk', 'resolved', '062bbd6b06996de6e50c60bc0cd05358', 2, 1736942404676865, 'done', 'null', NULL, '{"type":"Desk","key":"resolved","handler":"answer","args":"{\"text\":\"earlier\"}","sent_at":1736942404671865,"id":"062bbd6b06996de6e50c60bc0cd05358","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'resolved', 'request', 1, 1736942404674795, 'done', '"earlier"', NULL, '{"type":"Desk","key":"resolved","handler":"request","args":"{}","sent_at":1736942404668957,"id":"request"}');
INSERT INTO sample.receipts VALUES ('Desk', 'added', 'added', 1, 1736942404678162, 'done', '1', NULL, '{"type":"Desk","key":"added","handler":"note","args":"{\"text\":\"text\",\"label\":\"red\"}","sent_at":1736942404677505,"id":"added","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'asker', 'relay', 1, 1736942404683027, 'done', 'null', '[["Desk","dead","inturn:062bbd6b06c2b78bf6f9a5ddf100001"]]', '{"type":"Desk","key":"asker","handler":"relay","args":"{\"to\":\"dead\",\"text\":\"dies\",\"after\": 0.0}","sent_at":1736942404681968,"id":"relay","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'dead', 'inturn:062bbd6b06c2b78bf6f9a5ddf100001', 1, 1736942404683500, 'dead', '{"error":"RuntimeError: broken","traceback":"RuntimeError: broken\n","attempts":1,"original":null}', NULL, '{"type":"Desk","key":"dead","handler":"note","args":"{\"text\":\"dies\"}","sent_at":1736942404683027,"id":"inturn:062bbd6b06c2b78bf6f9a5ddf100001","hops":1,"then":{"type":"Desk","key":"asker","handler":"hear","args":"{}"},"cause":["Desk","asker","relay"],"then_on":"final","origin":"a31b1da242ade150a46be023e52ca5e1"}');
INSERT INTO sample.receipts VALUES ('Desk', 'paused', 'withdrawn', 1, 1736942404700077, 'cancelled', 'null', NULL, '{"type":"Desk","key":"paused","handler":"note","args":"{\"text\":\"withdrawn\"}","sent_at":1736942404688928,"id":"withdrawn"}');
INSERT INTO sample.receipts VALUES ('Desk', 'erased', 'private', 1, 1736942404712479, 'erased', 'null', NULL, '{"type":"Desk","key":"erased","handler":"note","args":"{}","sent_at":1736942404711083,"id":"private","erased":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'erased', 'inturn:062bbd6b0740adb171faccd6f200001', 2, 1736942404717312, 'done', 'null', NULL, '{"type":"Desk","key":"erased","handler":"inturn:erase","args":"{}","sent_at":1736942404717312,"id":"inturn:062bbd6b0740adb171faccd6f200001"}');
INSERT INTO sample.receipts VALUES ('Desk', 'patient', 'relay', 1, 1736942404738569, 'done', 'null', '[["Desk","late","inturn:062bbd6b0794eedaa5705da04a00001"]]', '{"type":"Desk","key":"patient","handler":"relay","args":"{\"to\":\"late\",\"text\":\"delayed\",\"after\":600.0}","sent_at":1736942404735976,"id":"relay","is_asked":true}');
INSERT INTO sample.receipts VALUES ('Desk', 'clock', 'start', 1, 1736942404741710, 'done', 'null', '[["Desk","clock","inturn:062bbd6b07a73672a36d1bdbb700001"]]', '{"type":"Desk","key":"clock","handler":"start_clock","args":"{}","sent_at":1736942404740394,"id":"start","is_asked":true}');


--
-- Data for Name: store; Type: TABLE DATA; Schema: sample; Owner: -
--

INSERT INTO sample.store VALUES ('4da9b2c5b11b4371a56a81aab4e07007', 'format3', 0, 3, '{}', true, '7725396492468002499 5 16385');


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


