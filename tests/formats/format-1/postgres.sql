SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.chronicle_commit(families bytea[], ids bytea[], expected text[], versions text[], bodies bytea[], labels text[], sinces bigint[], wakes bigint[], streams bytea[], positions bigint[], entries bytea[], keys bytea[], owners text[]) RETURNS text[]
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE stored text[] := '{}'; taken text[] := '{}';
    updates integer := cardinality(array_remove(expected, NULL)); BEGIN 
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    IF updates < cardinality(ids) THEN
        WITH created AS (
            INSERT INTO chronicle_state
            SELECT w.since, w.wake_at, w.family || w.id, w.family, w.id, w.version, w.label, w.body
            FROM (
    SELECT unnest(families) AS family, unnest(ids) AS id, unnest(expected) AS previous,
        unnest(versions) AS version, unnest(bodies) AS body, unnest(labels) AS label,
        unnest(sinces) AS since, unnest(wakes) AS wake_at) w
            WHERE w.previous IS NULL
            ON CONFLICT DO NOTHING RETURNING version)
        SELECT ARRAY(TABLE created) INTO stored;
    END IF;
    IF cardinality(array_remove(keys, NULL)) > 0 THEN
        taken := ARRAY(
            SELECT e.owner FROM (
    SELECT unnest(streams) AS stream, unnest(positions) AS place, unnest(entries) AS body,
        unnest(keys) AS key, unnest(owners) AS owner) e,
                LATERAL (SELECT position FROM chronicle_log WHERE lookup = e.stream || e.key LIMIT 1) AS other
            WHERE other.position <> e.place);
    END IF;
    IF updates > 0 THEN
        WITH updated AS (
            UPDATE chronicle_state s
            SET version = w.version, body = w.body, label = w.label, since = w.since, wake_at = w.wake_at
            FROM (
    SELECT unnest(families) AS family, unnest(ids) AS id, unnest(expected) AS previous,
        unnest(versions) AS version, unnest(bodies) AS body, unnest(labels) AS label,
        unnest(sinces) AS since, unnest(wakes) AS wake_at) w,
                LATERAL (SELECT ctid FROM chronicle_state WHERE key = w.family || w.id LIMIT 1) AS place
            WHERE w.previous IS NOT NULL AND s.ctid = place.ctid AND s.version = w.previous
                AND w.version <> ALL (taken)
            RETURNING s.version)
        SELECT stored || ARRAY(TABLE updated) INTO stored;
    END IF;
    IF cardinality(stored) = cardinality(ids) THEN
        stored := NULL;
    END IF;
    IF cardinality(streams) > 0 THEN
        INSERT INTO chronicle_log
        SELECT e.place, e.stream, e.stream || e.key, e.body
        FROM (
    SELECT unnest(streams) AS stream, unnest(positions) AS place, unnest(entries) AS body,
        unnest(keys) AS key, unnest(owners) AS owner) e
        WHERE stored IS NULL OR e.owner = ANY (stored)
        ON CONFLICT DO NOTHING;
    END IF;
    RETURN stored; END $$;
CREATE FUNCTION public.chronicle_delete_records(keys bytea[], versions text[]) RETURNS void
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    FOR i IN 1..cardinality(keys) LOOP
        DELETE FROM chronicle_state WHERE key = keys[i] AND version = versions[i];
    END LOOP; END $$;
CREATE FUNCTION public.chronicle_delete_streams(streams bytea[]) RETURNS void
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    FOR i IN 1..cardinality(streams) LOOP
        DELETE FROM chronicle_log WHERE stream = streams[i];
    END LOOP; END $$;
CREATE FUNCTION public.chronicle_families(previous bytea, stop bytea) RETURNS SETOF bytea
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
    LOOP
        SELECT family INTO previous FROM chronicle_state
        WHERE family > previous AND family < stop ORDER BY family LIMIT 1;
        EXIT WHEN NOT FOUND;
        RETURN NEXT previous;
    END LOOP; END $$;
CREATE TABLE public.chronicle_state (
    since bigint NOT NULL,
    wake_at bigint,
    key bytea NOT NULL,
    family bytea NOT NULL,
    saga_id bytea NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    label text NOT NULL COLLATE pg_catalog."C",
    body bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02');
ALTER TABLE ONLY public.chronicle_state ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE FUNCTION public.chronicle_find_by_label_asc(families bytea[], edge_times bigint[], edge_ids bytea[], bound bigint, labels text[], size bigint) RETURNS SETOF public.chronicle_state
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
        RETURN QUERY
        WITH runs AS (
            SELECT * FROM unnest(families, edge_times, edge_ids)
                WITH ORDINALITY AS f (family, edge_time, edge_id, rank), unnest(labels) AS l (label)
        ), best AS (
            SELECT run.*, row_number() OVER (ORDER BY hit.at ASC, run.rank ASC, hit.saga_id ASC) AS n
            FROM runs run, LATERAL (
        SELECT since AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND label = run.label
            AND (since, saga_id) >= (run.edge_time, run.edge_id) AND since < bound
        ORDER BY since ASC, saga_id ASC LIMIT 1) hit ORDER BY n LIMIT size
        ), page AS (
            SELECT run.family || hit.saga_id AS key
            FROM best run, LATERAL (
        SELECT since AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND label = run.label
            AND (since, saga_id) >= (run.edge_time, run.edge_id) AND since < bound
        ORDER BY since ASC, saga_id ASC LIMIT size - run.n + 1) hit ORDER BY hit.at ASC, run.rank ASC, hit.saga_id ASC LIMIT size)
        SELECT s.* FROM page, LATERAL (SELECT * FROM chronicle_state WHERE key = page.key LIMIT 1) s; END $$;
CREATE FUNCTION public.chronicle_find_by_label_desc(families bytea[], edge_times bigint[], edge_ids bytea[], bound bigint, labels text[], size bigint) RETURNS SETOF public.chronicle_state
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
        RETURN QUERY
        WITH runs AS (
            SELECT * FROM unnest(families, edge_times, edge_ids)
                WITH ORDINALITY AS f (family, edge_time, edge_id, rank), unnest(labels) AS l (label)
        ), best AS (
            SELECT run.*, row_number() OVER (ORDER BY hit.at DESC, run.rank DESC, hit.saga_id DESC) AS n
            FROM runs run, LATERAL (
        SELECT since AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND label = run.label
            AND (since, saga_id) < (run.edge_time, run.edge_id) AND since >= bound
        ORDER BY since DESC, saga_id DESC LIMIT 1) hit ORDER BY n LIMIT size
        ), page AS (
            SELECT run.family || hit.saga_id AS key
            FROM best run, LATERAL (
        SELECT since AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND label = run.label
            AND (since, saga_id) < (run.edge_time, run.edge_id) AND since >= bound
        ORDER BY since DESC, saga_id DESC LIMIT size - run.n + 1) hit ORDER BY hit.at DESC, run.rank DESC, hit.saga_id DESC LIMIT size)
        SELECT s.* FROM page, LATERAL (SELECT * FROM chronicle_state WHERE key = page.key LIMIT 1) s; END $$;
CREATE FUNCTION public.chronicle_find_by_wake_asc(families bytea[], edge_times bigint[], edge_ids bytea[], bound bigint, labels text[], size bigint) RETURNS SETOF public.chronicle_state
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
        RETURN QUERY
        WITH runs AS (
            SELECT * FROM unnest(families, edge_times, edge_ids)
                WITH ORDINALITY AS f (family, edge_time, edge_id, rank), unnest(labels) AS l (label)
        ), best AS (
            SELECT run.*, row_number() OVER (ORDER BY hit.at ASC, run.rank ASC, hit.saga_id ASC) AS n
            FROM runs run, LATERAL (
        SELECT wake_at AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND wake_at IS NOT NULL
            AND (wake_at, saga_id) >= (run.edge_time, run.edge_id) AND wake_at < bound
        ORDER BY wake_at ASC, saga_id ASC LIMIT 1) hit ORDER BY n LIMIT size
        ), page AS (
            SELECT run.family || hit.saga_id AS key
            FROM best run, LATERAL (
        SELECT wake_at AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND wake_at IS NOT NULL
            AND (wake_at, saga_id) >= (run.edge_time, run.edge_id) AND wake_at < bound
        ORDER BY wake_at ASC, saga_id ASC LIMIT size - run.n + 1) hit ORDER BY hit.at ASC, run.rank ASC, hit.saga_id ASC LIMIT size)
        SELECT s.* FROM page, LATERAL (SELECT * FROM chronicle_state WHERE key = page.key LIMIT 1) s; END $$;
CREATE FUNCTION public.chronicle_find_by_wake_desc(families bytea[], edge_times bigint[], edge_ids bytea[], bound bigint, labels text[], size bigint) RETURNS SETOF public.chronicle_state
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
        RETURN QUERY
        WITH runs AS (
            SELECT * FROM unnest(families, edge_times, edge_ids)
                WITH ORDINALITY AS f (family, edge_time, edge_id, rank), unnest(labels) AS l (label)
        ), best AS (
            SELECT run.*, row_number() OVER (ORDER BY hit.at DESC, run.rank DESC, hit.saga_id DESC) AS n
            FROM runs run, LATERAL (
        SELECT wake_at AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND wake_at IS NOT NULL
            AND (wake_at, saga_id) < (run.edge_time, run.edge_id) AND wake_at >= bound
        ORDER BY wake_at DESC, saga_id DESC LIMIT 1) hit ORDER BY n LIMIT size
        ), page AS (
            SELECT run.family || hit.saga_id AS key
            FROM best run, LATERAL (
        SELECT wake_at AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND wake_at IS NOT NULL
            AND (wake_at, saga_id) < (run.edge_time, run.edge_id) AND wake_at >= bound
        ORDER BY wake_at DESC, saga_id DESC LIMIT size - run.n + 1) hit ORDER BY hit.at DESC, run.rank DESC, hit.saga_id DESC LIMIT size)
        SELECT s.* FROM page, LATERAL (SELECT * FROM chronicle_state WHERE key = page.key LIMIT 1) s; END $$;
CREATE FUNCTION public.chronicle_look_up(lookups bytea[]) RETURNS TABLE(match bytea, place bigint)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN RETURN QUERY SELECT lookup, position FROM chronicle_log WHERE lookup = ANY (lookups); END $$;
CREATE FUNCTION public.chronicle_read_entries(streams bytea[], firsts bigint[], lasts bigint[]) RETURNS TABLE(number integer, place bigint, entry bytea, entry_key bytea)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN 
    FOR i IN 1..cardinality(streams) LOOP
        RETURN QUERY SELECT i - 1, position, body, substr(lookup, length(stream) + 1) FROM chronicle_log
        WHERE stream = streams[i] AND position BETWEEN firsts[i] AND lasts[i] ORDER BY position;
    END LOOP; END $$;
CREATE FUNCTION public.chronicle_read_records(keys bytea[]) RETURNS SETOF public.chronicle_state
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET max_parallel_workers_per_gather TO '0'
    AS $$ DECLARE  BEGIN RETURN QUERY SELECT * FROM chronicle_state WHERE key = ANY (keys); END $$;
CREATE TABLE public.chronicle_format (
    version integer NOT NULL
);
CREATE TABLE public.chronicle_log (
    "position" bigint NOT NULL,
    stream bytea NOT NULL,
    lookup bytea,
    body bytea NOT NULL
);
ALTER TABLE ONLY public.chronicle_log ALTER COLUMN body SET STORAGE EXTERNAL;
INSERT INTO public.chronicle_format VALUES (1);
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999940000,"writer":"c0ffee0000000001"}\012[{"rental":"finished","price":"19.90","announcements":1,"remind_after":[5]},\011[["price"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799999940000,"writer":"c0ffee0000000001"}\012{"rental":"finished","number":1}');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"scheduled","name":"Reminder","originator":"Rental","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","due":1799999945000,"at":1799999940000,"writer":"c0ffee0000000001"}\012{"rental":"finished"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999940000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"message_id":"1a3185b65a0c0ffee00000000011-3","originator":"Rental","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","replaces":3,"kind":"started","name":"Reminder","at":1799999950000,"writer":"c0ffee0000000001"}\012{"rental":"finished"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}\012{"rental":"finished"}');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999950000,"writer":"c0ffee0000000001"}\012{"rental":"finished"}');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"parent":9,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}\012{"part":"roof box"}');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":10,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012"fitted roof box"');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"parent":9,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}\012{"part":"chains"}');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":12,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012"fitted chains"');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"parent":9,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999950000,"writer":"c0ffee0000000001"}\012{"part":"seat"}');
INSERT INTO public.chronicle_log VALUES (15, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":14,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012"fitted seat"');
INSERT INTO public.chronicle_log VALUES (16, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":9,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (17, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999950000,"writer":"c0ffee0000000001"}\012{"rental":"finished"}');
INSERT INTO public.chronicle_log VALUES (18, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":17,"status":"succeeded","returned":true,"at":1799999950000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (19, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999950000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (20, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"ended","of":19,"status":"succeeded","at":1799999950000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (21, 'default\3771a3185b65a0c0ffee00000000011\377', NULL, '{"kind":"act","name":"assign","by":"on-call","note":"ticket 7","detail":"finance","at":1799999950000,"writer":"c0ffee0000000001"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999880000,"writer":"c0ffee0000000002"}\012[{"rental":"long","price":"19.90","announcements":0,"remind_after":[86400]},\011[["announcements","price"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"scheduled","name":"Reminder","originator":"Rental","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","due":1800086280000,"at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":8,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m5","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":10,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m6","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":12,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m7","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (15, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":14,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (16, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m8","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (17, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":16,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (18, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m9","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (19, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":18,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (20, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m10","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (21, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":20,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (22, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m11","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (23, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":22,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (24, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m12","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (25, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":24,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (26, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m13","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (27, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":26,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (28, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m14","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (29, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":28,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (30, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m15","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (31, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":30,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (32, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"message_id":"m16","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (33, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":32,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (34, 'default\3771a3185a7b40c0ffee00000000021\377', 'default\3771a3185a7b40c0ffee00000000021\3775ea0968cf61d7adaaf97bd98', '{"message_id":"m17","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (35, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":34,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (36, 'default\3771a3185a7b40c0ffee00000000021\377', 'default\3771a3185a7b40c0ffee00000000021\3772416382fbf0d425059efaeba', '{"message_id":"m18","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (37, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":36,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (38, 'default\3771a3185a7b40c0ffee00000000021\377', 'default\3771a3185a7b40c0ffee00000000021\37749a8b6c8523b1670fae14a93', '{"message_id":"m19","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Noted","at":1799999880000,"writer":"c0ffee0000000002"}\012{"rental":"long"}');
INSERT INTO public.chronicle_log VALUES (39, 'default\3771a3185a7b40c0ffee00000000021\377', NULL, '{"kind":"ended","of":38,"status":"succeeded","returned":true,"at":1799999880000,"writer":"c0ffee0000000002"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3185990e0c0ffee00000000031\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"c5c0e1c848f752550f7d2dcd","name":"Noted","at":1799999820000,"writer":"c0ffee0000000003"}\012{"rental":"early"}');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a31858a680c0ffee00000000041\377', NULL, '{"trace":"trace-1","kind":"started","name":"Booked","at":1799999760000,"writer":"c0ffee0000000004"}\012[{"rental":"no_id","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a31858a680c0ffee00000000041\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999760000,"writer":"c0ffee0000000004"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a31858a680c0ffee00000000041\377', NULL, '{"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999760000,"writer":"c0ffee0000000004"}\012{"rental":"no_id"}');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a31857bc20c0ffee00000000051\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999700000,"writer":"c0ffee0000000005"}\012[{"rental":"dead_in_a_handler","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a31857bc20c0ffee00000000051\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999700000,"writer":"c0ffee0000000005"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a31857bc20c0ffee00000000051\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999700000,"writer":"c0ffee0000000005"}\012{"rental":"dead_in_a_handler"}');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999640000,"writer":"c0ffee0000000006"}\012[{"rental":"dead_in_a_step","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999640000,"writer":"c0ffee0000000006"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999640000,"writer":"c0ffee0000000006"}\012{"rental":"dead_in_a_step"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}\012{"part":"roof box"}');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"kind":"ended","of":4,"status":"failed","error":["ValueError","none left"],"at":1799999640000,"writer":"c0ffee0000000006"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}\012{"part":"chains"}');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999640000,"writer":"c0ffee0000000006"}\012"fitted chains"');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a31856d1c0c0ffee00000000061\377', NULL, '{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999640000,"writer":"c0ffee0000000006"}\012{"part":"seat"}');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999580000,"writer":"c0ffee0000000007"}\012[{"rental":"dead_in_an_undo","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999580000,"writer":"c0ffee0000000007"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799999580000,"writer":"c0ffee0000000007"}\012{"rental":"dead_in_an_undo"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999580000,"writer":"c0ffee0000000007"}\01242');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999580000,"writer":"c0ffee0000000007"}\012{"rental":"dead_in_an_undo"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","returned":true,"at":1799999580000,"writer":"c0ffee0000000007"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799999580000,"writer":"c0ffee0000000007"}\012{"rental":"dead_in_an_undo"}');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"kind":"ended","of":7,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799999580000,"writer":"c0ffee0000000007"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999580000,"writer":"c0ffee0000000007"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"kind":"ended","of":9,"status":"succeeded","at":1799999580000,"writer":"c0ffee0000000007"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a31855e760c0ffee00000000071\377', NULL, '{"kind":"undo_started","of":5,"service":"payments","at":1799999580000,"writer":"c0ffee0000000007"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a31854fd00c0ffee00000000081\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999520000,"writer":"c0ffee0000000008"}\012[{"rental":"dead_in_a_hook","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a31854fd00c0ffee00000000081\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999520000,"writer":"c0ffee0000000008"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a31854fd00c0ffee00000000081\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999520000,"writer":"c0ffee0000000008"}\012{"rental":"dead_in_a_hook"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a31854fd00c0ffee00000000081\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999520000,"writer":"c0ffee0000000008"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a31854fd00c0ffee00000000081\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999520000,"writer":"c0ffee0000000008"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3185412a0c0ffee00000000091\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999460000,"writer":"c0ffee0000000009"}\012[{"rental":"dead_in_a_send","price":"19.90","announcements":2,"remind_after":[]},\011[["price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3185412a0c0ffee00000000091\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799999460000,"writer":"c0ffee0000000009"}\012{"rental":"dead_in_a_send","number":1}');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3185412a0c0ffee00000000091\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":2},"trace":"trace-1","at":1799999460000,"writer":"c0ffee0000000009"}\012{"rental":"dead_in_a_send","number":2}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3185412a0c0ffee00000000091\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999460000,"writer":"c0ffee0000000009"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999400000,"writer":"c0ffee000000000a"}\012[{"rental":"hook_failing","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999400000,"writer":"c0ffee000000000a"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799999400000,"writer":"c0ffee000000000a"}\012{"rental":"hook_failing"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"kind":"ended","of":3,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799999400000,"writer":"c0ffee000000000a"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999400000,"writer":"c0ffee000000000a"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"kind":"setback","of":5,"error":["TransientError","down"],"at":1799999400000,"writer":"c0ffee000000000a"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999400000,"writer":"c0ffee000000000a"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318532840c0ffee000000000a1\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799999400000,"writer":"c0ffee000000000a"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999340000,"writer":"c0ffee000000000b"}\012[{"rental":"hook_set_aside","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999340000,"writer":"c0ffee000000000b"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Returned","at":1799999340000,"writer":"c0ffee000000000b"}\012{"rental":"hook_set_aside"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999340000,"writer":"c0ffee000000000b"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799999340000,"writer":"c0ffee000000000b"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"kind":"setback","of":5,"error":["TransientError","down"],"at":1799999340000,"writer":"c0ffee000000000b"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":5,"at":1799999340000,"writer":"c0ffee000000000b"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318523de0c0ffee000000000b1\377', NULL, '{"kind":"ended","of":5,"status":"set_aside","at":1799999340000,"writer":"c0ffee000000000b"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999280000,"writer":"c0ffee000000000c"}\012[{"rental":"steps_changed","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999280000,"writer":"c0ffee000000000c"}\012{"rental":"steps_changed"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}\012{"part":"roof box"}');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}\012"fitted roof box"');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}\012{"part":"chains"}');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999280000,"writer":"c0ffee000000000c"}\012"fitted chains"');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999280000,"writer":"c0ffee000000000c"}\012{"part":"seat"}');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"setback","of":8,"error":["TransientError","down"],"at":1799999280000,"writer":"c0ffee000000000c"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"setback","of":3,"error":["TransientError","down"],"at":1799999280000,"writer":"c0ffee000000000c"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"resumed","of":3,"at":1799999290000,"writer":"c0ffee000000000c"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a318515380c0ffee000000000c1\377', NULL, '{"kind":"setback","of":3,"error":["StepsChanged","The handler returned without asking for steps that it ran before"],"at":1799999290000,"writer":"c0ffee000000000c"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999220000,"writer":"c0ffee000000000d"}\012[{"rental":"step_rejected","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Prepared","at":1799999220000,"writer":"c0ffee000000000d"}\012{"rental":"step_rejected"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"parent":3,"call":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}\012{"part":"roof box"}');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":4,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}\012"fitted roof box"');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"parent":3,"call":2,"member":0,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}\012{"part":"chains"}');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","returned":true,"at":1799999220000,"writer":"c0ffee000000000d"}\012"fitted chains"');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"parent":3,"call":2,"member":1,"size":2,"limit":1,"kind":"started","name":"Fit","undo":"any","at":1799999220000,"writer":"c0ffee000000000d"}\012{"part":"seat"}');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":8,"status":"failed","error":["SagaRejected","no seat"],"proof":"declined","rejects":true,"at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":3,"status":"failed","error":["StepFailed","Fit failed: SagaRejected: no seat"],"at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":11,"status":"succeeded","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"undo_started","of":8,"at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"undo_returned","of":8,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (15, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"undo_started","of":6,"at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (16, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"undo_returned","of":6,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (17, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"undo_started","of":4,"at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (18, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"undo_returned","of":4,"compensation":"compensated","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (19, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (20, 'default\3771a318506920c0ffee000000000d1\377', NULL, '{"kind":"ended","of":19,"status":"succeeded","at":1799999220000,"writer":"c0ffee000000000d"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999160000,"writer":"c0ffee000000000e"}\012[{"rental":"no_effect","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999160000,"writer":"c0ffee000000000e"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999160000,"writer":"c0ffee000000000e"}\012{"rental":"no_effect"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"kind":"ended","of":3,"status":"failed","error":["Declined","no funds"],"proof":"no_effect","at":1799999160000,"writer":"c0ffee000000000e"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999160000,"writer":"c0ffee000000000e"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","at":1799999160000,"writer":"c0ffee000000000e"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799999160000,"writer":"c0ffee000000000e"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3184f7ec0c0ffee000000000e1\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799999160000,"writer":"c0ffee000000000e"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999100000,"writer":"c0ffee000000000f"}\012[{"rental":"result_unknown","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999100000,"writer":"c0ffee000000000f"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799999100000,"writer":"c0ffee000000000f"}\012{"rental":"result_unknown"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"kind":"ended","of":3,"status":"failed","error":["ValueError","garbled answer"],"at":1799999100000,"writer":"c0ffee000000000f"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799999100000,"writer":"c0ffee000000000f"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","at":1799999100000,"writer":"c0ffee000000000f"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184e9460c0ffee000000000f1\377', NULL, '{"kind":"undo_decided","of":3,"reason":"result_unknown","error":["ResultUnknown","cancel_policy requires a result, and the handler did not return one"],"compensation":"manual_resolution_required","at":1799999100000,"writer":"c0ffee000000000f"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799999040000,"writer":"c0ffee0000000010"}\012[{"rental":"with_a_person","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799999040000,"writer":"c0ffee0000000010"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799999040000,"writer":"c0ffee0000000010"}\012{"rental":"with_a_person"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799999040000,"writer":"c0ffee0000000010"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"act","name":"reject","by":"on-call","note":"ticket 7","detail":"fraud","at":1799999040000,"writer":"c0ffee0000000010"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"hook","name":"on_rejected","at":1799999040000,"writer":"c0ffee0000000010"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","at":1799999040000,"writer":"c0ffee0000000010"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799999040000,"writer":"c0ffee0000000010"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3184daa00c0ffee00000000101\377', NULL, '{"kind":"undo_failed","of":3,"error":["CompensationRejected","the card is closed"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799999040000,"writer":"c0ffee0000000010"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998980000,"writer":"c0ffee0000000011"}\012[{"rental":"reopened","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998980000,"writer":"c0ffee0000000011"}\012{"rental":"reopened"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998980000,"writer":"c0ffee0000000011"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"act","name":"reject","by":"on-call","note":"ticket 7","detail":"fraud","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"hook","name":"on_rejected","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"undo_failed","of":3,"error":["CompensationRejected","the card is closed"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"act","name":"retry","by":"on-call","note":"ticket 7","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"undo_reopened","of":3,"at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a3184cbfa0c0ffee00000000111\377', NULL, '{"kind":"undo_failed","of":3,"error":["TransientError","down"],"due":1799998981000,"at":1799998980000,"writer":"c0ffee0000000011"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998920000,"writer":"c0ffee0000000012"}\012[{"rental":"settled_by_hand","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998920000,"writer":"c0ffee0000000012"}\012{"rental":"settled_by_hand"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998920000,"writer":"c0ffee0000000012"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Insured","undo":"needs_result","at":1799998920000,"writer":"c0ffee0000000012"}\012{"rental":"settled_by_hand"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","returned":true,"at":1799998920000,"writer":"c0ffee0000000012"}\01242');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998920000,"writer":"c0ffee0000000012"}\012{"rental":"settled_by_hand"}');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"ended","of":7,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"ended","of":9,"status":"succeeded","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"undo_started","of":5,"at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"undo_failed","of":5,"error":["CompensationRejected","too late"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"undo_failed","of":3,"error":["CompensationRejected","too late"],"compensation":"compensation_rejected","reason":"undo_rejected","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (15, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"act","name":"resolve","by":"on-call","note":"ticket 7","of":3,"at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (16, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"undo_decided","of":3,"compensation":"compensated","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (17, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":5,"at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (18, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"undo_decided","of":5,"compensation":"accepted_residual_effect","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (19, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (20, 'default\3771a3184bd540c0ffee00000000121\377', NULL, '{"kind":"ended","of":19,"status":"succeeded","at":1799998920000,"writer":"c0ffee0000000012"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998860000,"writer":"c0ffee0000000013"}\012[{"rental":"awaiting","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799998860000,"writer":"c0ffee0000000013"}\012{"rental":"awaiting","deposit":"d1"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"ended","of":4,"status":"set_aside","at":1799993940000,"writer":"c0ffee0000000020"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998860000,"writer":"c0ffee0000000013"}\012{"rental":"awaiting"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"kind":"undo_started","of":3,"at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3184aeae0c0ffee00000000131\377', NULL, '{"kind":"undo_returned","of":3,"due":1800603660000,"at":1799998860000,"writer":"c0ffee0000000013"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998800000,"writer":"c0ffee0000000014"}\012[{"rental":"confirmed","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799998800000,"writer":"c0ffee0000000014"}\012{"rental":"confirmed","deposit":"d1"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998800000,"writer":"c0ffee0000000014"}\012{"rental":"confirmed"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"undo_started","of":3,"at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"undo_returned","of":3,"due":1800603600000,"at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"590490746d4a81d272e53c97","name":"DepositRepaid","at":1799998800000,"writer":"c0ffee0000000014"}\012{"rental":"confirmed","deposit":"another"}');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":11,"status":"unmatched","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m5","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"2254cc922d6e84abe21da0ef","name":"DepositRepaid","at":1799998800000,"writer":"c0ffee0000000014"}\012{"rental":"confirmed","deposit":"d1"}');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"undo_decided","of":3,"compensation":"compensated","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (15, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":13,"status":"matched","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (16, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (17, 'default\3771a3184a0080c0ffee00000000141\377', NULL, '{"kind":"ended","of":16,"status":"succeeded","at":1799998800000,"writer":"c0ffee0000000014"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998740000,"writer":"c0ffee0000000015"}\012[{"rental":"refused","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799998740000,"writer":"c0ffee0000000015"}\012{"rental":"refused","deposit":"d1"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998740000,"writer":"c0ffee0000000015"}\012{"rental":"refused"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"undo_started","of":3,"at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"undo_returned","of":3,"due":1800603540000,"at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"5d3521e80b446c35f3890f33","name":"DepositKept","at":1799998740000,"writer":"c0ffee0000000015"}\012{"rental":"refused","deposit":"d1"}');
INSERT INTO public.chronicle_log VALUES (39, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992080000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"undo_decided","of":3,"compensation":"compensation_rejected","reason":"undo_rejected","error":["CompensationRejected","DepositKept says that the undo failed"],"at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a318491620c0ffee00000000151\377', NULL, '{"kind":"ended","of":11,"status":"matched","at":1799998740000,"writer":"c0ffee0000000015"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998680000,"writer":"c0ffee0000000016"}\012[{"rental":"late","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799998680000,"writer":"c0ffee0000000016"}\012{"rental":"late"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"ended","of":3,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"ba5d073d9aa77c2809d029d6","name":"Charged","undo":"any","at":1799998680000,"writer":"c0ffee0000000016"}\012{"rental":"late"}');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"ended","of":9,"status":"ignored","late":"ask","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"message_id":"m4","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"6a576b769e00725b82a18d4b","name":"Tipped","undo":"any","at":1799998680000,"writer":"c0ffee0000000016"}\012{"rental":"late"}');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"ended","of":11,"status":"ignored","late":"undo","at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"undo_started","of":11,"at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a318482bc0c0ffee00000000161\377', NULL, '{"kind":"undo_failed","of":11,"error":["TransientError","down"],"due":1799998681000,"at":1799998680000,"writer":"c0ffee0000000016"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998620000,"writer":"c0ffee0000000017"}\012[{"rental":"doubted","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998620000,"writer":"c0ffee0000000017"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998620000,"writer":"c0ffee0000000017"}\012{"rental":"doubted"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"act","name":"reject","detail":"gave up","at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"ended","of":3,"status":"interrupted","error":["Interrupted","The attempt was cut short by a crash, a cancellation or a store fault"],"at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"hook","name":"on_rejected","at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"ended","of":6,"status":"succeeded","at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"undo_returned","of":3,"compensation":"compensated","at":1799998660000,"writer":"c0ffee0000000018"}\012"refund-1"');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_compensated","at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"ended","of":10,"status":"succeeded","at":1799998660000,"writer":"c0ffee0000000018"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"doubted","of":3,"at":1799998660000,"writer":"c0ffee0000000017"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799998660000,"writer":"c0ffee0000000017"}\012null');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a318474160c0ffee00000000171\377', NULL, '{"kind":"undo_failed","of":3,"error":["TransientError","down"],"due":1799998661000,"at":1799998660000,"writer":"c0ffee0000000017"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a318465700c0ffee00000000191\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998560000,"writer":"c0ffee0000000019"}\012[{"rental":"unreadable","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a318465700c0ffee00000000191\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998560000,"writer":"c0ffee0000000019"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a318465700c0ffee00000000191\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799998560000,"writer":"c0ffee0000000019"}\012{"rental":"unreadable"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a318465700c0ffee00000000191\377', NULL, '{"kind":"setback","of":3,"error":["TransientError","down"],"at":1799998560000,"writer":"c0ffee0000000019"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"act","name":"accept","by":"on-call","note":"ticket 7","of":4,"at":1799993940000,"writer":"c0ffee0000000020"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3184397e0c0ffee000000001d1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799998380000,"writer":"c0ffee000000001d"}\012[{"rental":"half_purged","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3184397e0c0ffee000000001d1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799998380000,"writer":"c0ffee000000001d"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3184397e0c0ffee000000001d1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Returned","at":1799998380000,"writer":"c0ffee000000001d"}\012{"rental":"half_purged"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3184397e0c0ffee000000001d1\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799998380000,"writer":"c0ffee000000001d"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3184397e0c0ffee000000001d1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799998380000,"writer":"c0ffee000000001d"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3184397e0c0ffee000000001d1\377', NULL, '{"kind":"ended","of":5,"status":"succeeded","at":1799998380000,"writer":"c0ffee000000001d"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799996580000,"writer":"c0ffee000000001e"}\012[{"rental":"handler_stuck","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799996580000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799996580000,"writer":"c0ffee000000001e"}\012{"rental":"handler_stuck"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996580000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"b1c5a64678134bb9c0f7f766","name":"Noted","at":1799996580000,"writer":"c0ffee000000001e"}\012{"rental":"handler_stuck"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"resumed","of":3,"at":1799996580000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996580000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"resumed","of":3,"at":1799996880000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799996880000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"resumed","of":3,"at":1799997180000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799997180000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"resumed","of":3,"at":1799997480000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a3182820a0c0ffee000000001e1\377', NULL, '{"kind":"setback","of":3,"error":["Closed","closed"],"at":1799997480000,"writer":"c0ffee000000001e"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799994780000,"writer":"c0ffee000000001f"}\012[{"rental":"hook_stuck","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799994780000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Returned","at":1799994780000,"writer":"c0ffee000000001f"}\012{"rental":"hook_stuck"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799994780000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_completed","at":1799994780000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799994780000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995020000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995260000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995500000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a3180ca960c0ffee000000001f1\377', NULL, '{"kind":"setback","of":5,"error":["ValueError","no such template"],"at":1799995740000,"writer":"c0ffee000000001f"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799992980000,"writer":"c0ffee0000000020"}\012[{"rental":"outbox_stuck","price":"19.90","announcements":4,"remind_after":[]},\011[["price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":1},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}\012{"rental":"outbox_stuck","number":1}');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":2},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}\012{"rental":"outbox_stuck","number":2}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":3},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}\012{"rental":"outbox_stuck","number":3}');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"published","name":"Announced","metadata":{"number":4},"trace":"trace-1","at":1799992980000,"writer":"c0ffee0000000020"}\012{"rental":"outbox_stuck","number":4}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a317f13220c0ffee00000000201\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799992980000,"writer":"c0ffee0000000020"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799991180000,"writer":"c0ffee0000000021"}\012[{"rental":"undo_exhausted","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799991180000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Charged","undo":"any","at":1799991180000,"writer":"c0ffee0000000021"}\012{"rental":"undo_exhausted"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799991180000,"writer":"c0ffee0000000021"}\012"charge-1"');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799991180000,"writer":"c0ffee0000000021"}\012{"rental":"undo_exhausted"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799991180000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799991180000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799991180000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991180000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991181000,"at":1799991180000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991240000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (12, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991242000,"at":1799991240000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (13, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991300000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (14, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991304000,"at":1799991300000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (15, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991360000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (16, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991368000,"at":1799991360000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (17, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991420000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (18, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991436000,"at":1799991420000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (19, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991480000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (20, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991512000,"at":1799991480000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (21, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991540000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (22, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991600000,"at":1799991540000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (23, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991600000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (24, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991660000,"at":1799991600000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (25, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991660000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (26, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991720000,"at":1799991660000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (27, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991720000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (28, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991780000,"at":1799991720000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (29, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991780000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (30, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991840000,"at":1799991780000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (31, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991840000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (32, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991900000,"at":1799991840000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (33, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991900000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (34, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799991960000,"at":1799991900000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (35, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799991960000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (36, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992020000,"at":1799991960000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (37, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992020000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (38, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992080000,"at":1799992020000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (40, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992140000,"at":1799992080000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (41, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992140000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (42, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992200000,"at":1799992140000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (43, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992200000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (44, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992260000,"at":1799992200000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (45, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992260000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (46, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992320000,"at":1799992260000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (47, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992320000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (48, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"due":1799992380000,"at":1799992320000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (49, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_started","of":3,"service":"payments","at":1799992380000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (50, 'default\3771a317d5bae0c0ffee00000000211\377', NULL, '{"kind":"undo_failed","of":3,"error":["ValueError","bad request"],"compensation":"manual_resolution_required","reason":"undo_failed","at":1799992380000,"writer":"c0ffee0000000021"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Booked","at":1799299980000,"writer":"c0ffee0000000022"}\012[{"rental":"unconfirmed","price":"19.90","announcements":0,"remind_after":[]},\011[["announcements","price","remind_after"],{}]]');
INSERT INTO public.chronicle_log VALUES (2, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"ended","of":1,"status":"succeeded","returned":true,"at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (3, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"message_id":"m2","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Deposited","undo":"any","at":1799299980000,"writer":"c0ffee0000000022"}\012{"rental":"unconfirmed","deposit":"d1"}');
INSERT INTO public.chronicle_log VALUES (4, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"ended","of":3,"status":"succeeded","returned":true,"at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (5, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"started","name":"Cancelled","at":1799299980000,"writer":"c0ffee0000000022"}\012{"rental":"unconfirmed"}');
INSERT INTO public.chronicle_log VALUES (6, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"ended","of":5,"status":"failed","error":["SagaRejected","cancelled"],"proof":"declined","at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (7, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"message_id":"m3","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"hook","name":"on_rejected","at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (8, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"ended","of":7,"status":"succeeded","at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (9, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"undo_started","of":3,"at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (10, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"undo_returned","of":3,"due":1799904780000,"at":1799299980000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (11, 'default\3771a2eea2dae0c0ffee00000000221\377', NULL, '{"kind":"undo_decided","of":3,"reason":"undo_unconfirmed","error":["TimeoutError","repay_deposit was not confirmed by its deadline"],"compensation":"manual_resolution_required","at":1799904780000,"writer":"c0ffee0000000022"}\012null');
INSERT INTO public.chronicle_log VALUES (1, 'default\3771a2c56ffae0c0ffee00000000231\377', NULL, '{"message_id":"m1","originator":"desk","metadata":{"branch":"\305\201\303\263d\305\272"},"trace":"trace-1","kind":"received","key":"c5c0e1c848f752550f7d2dcd","name":"Noted","at":1798608780000,"writer":"c0ffee0000000023"}\012{"rental":"never_started"}');
INSERT INTO public.chronicle_state VALUES (1799999950000, NULL, 'default\377Rental\377finished', 'default\377Rental\377', 'finished', 'c0ffee000000000111', 'completed', '{"format":1,"life":"1a3185b65a0c0ffee00000000011","created":1799999940000,"updated":1799999950000,"since":1799999950000,"state":"completed","length":21,"types":{"Booked":false,"Reminder":false,"Charged":true,"Prepared":false,"Fit":true,"Returned":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b80a6e841042cf3082e2d86a","6ca44c538d4a4e4ef122dc35"],"value":19.9,"owner":"finance"}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999880000, 1800086280000, 'default\377Rental\377long', 'default\377Rental\377', 'long', 'c0ffee000000000227', 'pending', '{"format":1,"life":"1a3185a7b40c0ffee00000000021","created":1799999880000,"updated":1799999880000,"since":1799999880000,"state":"pending","types":{"Booked":false,"Charged":true,"Noted":false},"length":39,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b1c5a64678134bb9c0f7f766","4c43e65ade7d86241a168eb7","b2e7845e9bc21565192244d8","eae44551e5cc25fd38a621fa","4f62d33539230710350c3a68","cfdbd34a8b3472c95433bbb0","99da66b7ab2df21ae3ff2677","41c8a8f923af4bcf5122839e","c11fdd27dc56acb045a0b070","53867f0568ef415527821763","6c439a9e807e5994bead702a","ac27f4b7d0fb7ed5d55fbec5","21b7ea254cb7af77d0c87d48","85c0f285af974a1800d3a87d"],"value":19.9,"timers":[[1800086280000,2,"Reminder"]]}\012{"price":"19.90","notes":17}');
INSERT INTO public.chronicle_state VALUES (1799999820000, 1800604620000, 'default\377Rental\377early', 'default\377Rental\377', 'early', 'c0ffee00000000032', 'unstarted', '{"format":1,"life":"1a3185990e0c0ffee00000000031","created":1799999820000,"updated":1799999820000,"since":1799999820000,"types":{"Noted":false},"length":1,"seen":["c5c0e1c848f752550f7d2dcd"],"start_by":1800604620000,"never_started":false,"inbox":[[1799999820000,1,"Noted"]]}\012null');
INSERT INTO public.chronicle_state VALUES (1799999760000, 1799999790000, 'default\377Rental\377no_id', 'default\377Rental\377', 'no_id', 'c0ffee00000000044', 'pending', '{"format":1,"life":"1a31858a680c0ffee00000000041","created":1799999760000,"updated":1799999760000,"since":1799999760000,"state":"pending","types":{"Booked":false,"Charged":true},"length":3,"unreturned":[["b9a76197cb9f04b9d996a5a8",3]],"value":19.9,"running":3,"running_key":null,"attempts":1,"holder":"c0ffee0000000004"}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999700000, 1799999730000, 'default\377Rental\377dead_in_a_handler', 'default\377Rental\377', 'dead_in_a_handler', 'c0ffee00000000054', 'pending', '{"format":1,"life":"1a31857bc20c0ffee00000000051","created":1799999700000,"updated":1799999700000,"since":1799999700000,"state":"pending","types":{"Booked":false,"Charged":true},"length":3,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":1,"holder":"c0ffee0000000005"}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999640000, 1799999670000, 'default\377Rental\377dead_in_a_step', 'default\377Rental\377', 'dead_in_a_step', 'c0ffee00000000067', 'pending', '{"format":1,"life":"1a31856d1c0c0ffee00000000061","created":1799999640000,"updated":1799999640000,"since":1799999640000,"state":"pending","types":{"Booked":false,"Prepared":false,"Fit":true},"length":8,"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"value":19.9,"running":3,"running_key":"2fe97d570ded8a6c82a24666","attempts":1,"holder":"c0ffee0000000006"}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999580000, 1799999610000, 'default\377Rental\377dead_in_an_undo', 'default\377Rental\377', 'dead_in_an_undo', 'c0ffee0000000007a', 'compensating', '{"format":1,"life":"1a31855e760c0ffee00000000071","created":1799999580000,"updated":1799999580000,"since":1799999580000,"state":"compensating","types":{"Booked":false,"Insured":true,"Charged":true,"Cancelled":false},"length":11,"seen":["bac4cd4608be11e0df170f21","5e30307946babb272b4a43a6","ba5d073d9aa77c2809d029d6","6316130ea9e69da248b46611"],"value":19.9,"holder":"c0ffee0000000007","error":["SagaRejected","cancelled"],"failed":7,"rejected_at":1799999580000,"undo_due":0,"hooks":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999520000, 1799999550000, 'default\377Rental\377dead_in_a_hook', 'default\377Rental\377', 'dead_in_a_hook', 'c0ffee00000000085', 'completed', '{"format":1,"life":"1a31854fd00c0ffee00000000081","created":1799999520000,"updated":1799999520000,"since":1799999520000,"state":"completed","types":{"Booked":false,"Returned":false},"length":5,"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"value":19.9,"holder":"c0ffee0000000008","hooks":[[5,"on_completed",1,null,true]]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999460000, 1799999490000, 'default\377Rental\377dead_in_a_send', 'default\377Rental\377', 'dead_in_a_send', 'c0ffee00000000093', 'pending', '{"format":1,"life":"1a3185412a0c0ffee00000000091","created":1799999460000,"updated":1799999460000,"since":1799999460000,"state":"pending","types":{"Booked":false},"length":4,"seen":["bac4cd4608be11e0df170f21"],"value":19.9,"outbox":[2,3,1799999490000,"c0ffee0000000009",null,[]],"timers":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999400000, 1799999401000, 'default\377Rental\377hook_failing', 'default\377Rental\377', 'hook_failing', 'c0ffee000000000a7', 'rejected', '{"format":1,"life":"1a318532840c0ffee000000000a1","created":1799999400000,"updated":1799999400000,"since":1799999400000,"state":"rejected","types":{"Booked":false,"Cancelled":false},"length":8,"seen":["bac4cd4608be11e0df170f21","07e0d74495220ac32ffe3597"],"value":19.9,"error":["SagaRejected","cancelled"],"failed":3,"rejected_at":1799999400000,"undo_due":null,"hooks":[[5,"on_rejected",1,[["TransientError","down"],1799999400000,1,1799999401000,false],false]],"cases":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999340000, NULL, 'default\377Rental\377hook_set_aside', 'default\377Rental\377', 'hook_set_aside', 'c0ffee000000000b7', 'completed', '{"format":1,"life":"1a318523de0c0ffee000000000b1","created":1799999340000,"updated":1799999340000,"since":1799999340000,"state":"completed","length":8,"types":{"Booked":false,"Returned":false},"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"hooks":[],"value":19.9}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999280000, NULL, 'default\377Rental\377steps_changed', 'default\377Rental\377', 'steps_changed', 'c0ffee000000000ca', 'pending+attention', '{"format":1,"life":"1a318515380c0ffee000000000c1","created":1799999280000,"updated":1799999290000,"since":1799999280000,"state":"pending","length":12,"types":{"Booked":false,"Prepared":false,"Fit":true},"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"running":3,"running_key":"2fe97d570ded8a6c82a24666","attempts":2,"setback":[["StepsChanged","The handler returned without asking for steps that it ran before"],1799999280000,2,1799999292000,true],"setback_attempt":2,"value":19.9,"steps_changed":true,"harmless_attempts":0}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998500000, NULL, 'default\377Rental\377purged', 'default\377Rental\377', 'purged', 'c0ffee000000001b8', 'purged', '{"format":1,"life":"1a318456ca0c0ffee000000001b1","created":1799998500000,"updated":1799998500000,"since":1799998500000,"state":"completed","seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"purged":true}\012null');
INSERT INTO public.chronicle_state VALUES (1799999220000, NULL, 'default\377Rental\377step_rejected', 'default\377Rental\377', 'step_rejected', 'c0ffee000000000dd', 'rejected', '{"format":1,"life":"1a318506920c0ffee000000000d1","created":1799999220000,"updated":1799999220000,"since":1799999220000,"state":"rejected","types":{"Booked":false,"Prepared":false,"Fit":true},"length":20,"seen":["bac4cd4608be11e0df170f21","2fe97d570ded8a6c82a24666"],"value":19.9,"error":["StepFailed","Fit failed: SagaRejected: no seat"],"failed":8,"rejected_at":1799999220000,"undo_due":null,"hooks":[],"cases":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999160000, NULL, 'default\377Rental\377no_effect', 'default\377Rental\377', 'no_effect', 'c0ffee000000000e7', 'rejected', '{"format":1,"life":"1a3184f7ec0c0ffee000000000e1","created":1799999160000,"updated":1799999160000,"since":1799999160000,"state":"rejected","types":{"Booked":false,"Charged":true},"length":8,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"error":["Declined","no funds"],"failed":3,"rejected_at":1799999160000,"undo_due":null,"hooks":[],"cases":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999100000, NULL, 'default\377Rental\377result_unknown', 'default\377Rental\377', 'result_unknown', 'c0ffee000000000f6', 'compensation_failed+attention', '{"format":1,"life":"1a3184e9460c0ffee000000000f1","created":1799999100000,"updated":1799999100000,"since":1799999100000,"state":"compensation_failed","types":{"Booked":false,"Insured":true},"length":7,"seen":["bac4cd4608be11e0df170f21","5e30307946babb272b4a43a6"],"value":19.9,"error":["ValueError","garbled answer"],"failed":3,"rejected_at":1799999100000,"undo_due":null,"hooks":[],"cases":[["result_unknown",3,"Insured",["ResultUnknown","cancel_policy requires a result, and the handler did not return one"]]]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799999040000, NULL, 'default\377Rental\377with_a_person', 'default\377Rental\377', 'with_a_person', 'c0ffee00000000108', 'compensation_failed+attention', '{"format":1,"life":"1a3184daa00c0ffee00000000101","created":1799999040000,"updated":1799999040000,"since":1799999040000,"state":"compensation_failed","types":{"Booked":false,"Charged":true},"length":9,"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"value":19.9,"error":["SagaRejected","fraud"],"failed":0,"rejected_at":1799999040000,"undo_due":null,"hooks":[],"cases":[["undo_rejected",3,"Charged",["CompensationRejected","the card is closed"]]]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998980000, 1799998981000, 'default\377Rental\377reopened', 'default\377Rental\377', 'reopened', 'c0ffee0000000011a', 'compensating', '{"format":1,"life":"1a3184cbfa0c0ffee00000000111","created":1799998980000,"updated":1799998980000,"since":1799998980000,"state":"compensating","length":13,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"error":["SagaRejected","fraud"],"rejected_at":1799998980000,"cases":[],"value":19.9,"undo_due":1799998981000,"hooks":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998920000, NULL, 'default\377Rental\377settled_by_hand', 'default\377Rental\377', 'settled_by_hand', 'c0ffee0000000012f', 'rejected', '{"format":1,"life":"1a3184bd540c0ffee00000000121","created":1799998920000,"updated":1799998920000,"since":1799998920000,"state":"rejected","length":20,"types":{"Booked":false,"Charged":true,"Insured":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c09a72823274ccba790924f2","6316130ea9e69da248b46611"],"error":["SagaRejected","cancelled"],"failed":7,"rejected_at":1799998920000,"cases":[],"value":19.9,"undo_due":null,"hooks":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998860000, 1800603660000, 'default\377Rental\377awaiting', 'default\377Rental\377', 'awaiting', 'c0ffee00000000139', 'compensating', '{"format":1,"life":"1a3184aeae0c0ffee00000000131","created":1799998860000,"updated":1799998860000,"since":1799998860000,"state":"compensating","types":{"Booked":false,"Deposited":true,"Cancelled":false},"length":10,"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002"],"value":19.9,"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998860000,"undo_due":1800603660000,"hooks":[],"cases":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998800000, NULL, 'default\377Rental\377confirmed', 'default\377Rental\377', 'confirmed', 'c0ffee0000000014c', 'rejected', '{"format":1,"life":"1a3184a0080c0ffee00000000141","created":1799998800000,"updated":1799998800000,"since":1799998800000,"state":"rejected","length":17,"types":{"Booked":false,"Deposited":true,"Cancelled":false,"DepositRepaid":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002","590490746d4a81d272e53c97","2254cc922d6e84abe21da0ef"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998800000,"undo_due":null,"value":19.9,"cases":[],"hooks":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998740000, NULL, 'default\377Rental\377refused', 'default\377Rental\377', 'refused', 'c0ffee0000000015a', 'compensation_failed+attention', '{"format":1,"life":"1a318491620c0ffee00000000151","created":1799998740000,"updated":1799998740000,"since":1799998740000,"state":"compensation_failed","length":13,"types":{"Booked":false,"Deposited":true,"Cancelled":false,"DepositKept":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002","5d3521e80b446c35f3890f33"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799998740000,"undo_due":null,"value":19.9,"cases":[["undo_rejected",3,"Deposited",["CompensationRejected","DepositKept says that the undo failed"]]]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998680000, 1799998681000, 'default\377Rental\377late', 'default\377Rental\377', 'late', 'c0ffee0000000016a', 'compensating+attention', '{"format":1,"life":"1a318482bc0c0ffee00000000161","created":1799998680000,"updated":1799998680000,"since":1799998680000,"state":"compensating","length":14,"types":{"Booked":false,"Cancelled":false,"Charged":true,"Tipped":true},"seen":["bac4cd4608be11e0df170f21","07e0d74495220ac32ffe3597","ba5d073d9aa77c2809d029d6","6a576b769e00725b82a18d4b"],"error":["SagaRejected","cancelled"],"failed":3,"rejected_at":1799998680000,"cases":[["late_message",9,"Charged",null]],"value":19.9,"undo_due":1799998681000}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998660000, 1799998661000, 'default\377Rental\377doubted', 'default\377Rental\377', 'doubted', 'c0ffee00000000177', 'compensating', '{"format":1,"life":"1a318474160c0ffee00000000171","created":1799998620000,"updated":1799998660000,"since":1799998660000,"state":"compensating","length":14,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"error":["SagaRejected","gave up"],"failed":3,"rejected_at":1799998660000,"value":19.9,"undo_due":1799998661000,"cases":[]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998560000, 1799998561000, 'default\377Rental\377unreadable', 'default\377Rental\377', 'unreadable', 'c0ffee000000001a1', 'pending+attention', '{"format":1,"life":"1a318465700c0ffee00000000191","created":1799998560000,"updated":1799998570000,"since":1799998560000,"state":"pending","length":4,"types":{"Booked":false,"Charged":true},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2"],"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":1,"setback":[["TransientError","down"],1799998560000,1,1799998561000,false],"setback_attempt":1,"value":19.9,"unreadable":"The log of this Rental holds a message of type Charged, which this code lacks. Deploy code that has it, or mark its new class with @formerly(\\"Charged\\")."}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799998440000, NULL, 'default\377Rental\377purged_after_rejection', 'default\377Rental\377', 'purged_after_rejection', 'c0ffee000000001cc', 'purged', '{"format":1,"life":"1a318448240c0ffee000000001c1","created":1799998440000,"updated":1799998440000,"since":1799998440000,"state":"rejected","seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c7fe14c21c781dc57c85f002"],"purged":true}\012null');
INSERT INTO public.chronicle_state VALUES (1799998380000, NULL, 'default\377Rental\377half_purged', 'default\377Rental\377', 'half_purged', 'c0ffee000000001d7', 'purging', '{"format":1,"life":"1a3184397e0c0ffee000000001d1","created":1799998380000,"updated":1799998380000,"since":1799998380000,"state":"completed","seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"purged":true}\012null');
INSERT INTO public.chronicle_state VALUES (1799996580000, NULL, 'default\377Rental\377handler_stuck', 'default\377Rental\377', 'handler_stuck', 'c0ffee000000001ed', 'pending+attention', '{"format":1,"life":"1a3182820a0c0ffee000000001e1","created":1799996580000,"updated":1799997480000,"since":1799996580000,"state":"pending","length":13,"types":{"Booked":false,"Charged":true,"Noted":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","b1c5a64678134bb9c0f7f766"],"running":3,"running_key":"50b89ae6b57330bb174c08d2","attempts":5,"harmless_attempts":5,"setback":[["Closed","closed"],1799996580000,5,1799997496000,true],"setback_attempt":5,"inbox":[[1799996580000,5,"Noted"]],"value":19.9,"steps_changed":false}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799994780000, NULL, 'default\377Rental\377hook_stuck', 'default\377Rental\377', 'hook_stuck', 'c0ffee000000001fe', 'completed+attention', '{"format":1,"life":"1a3180ca960c0ffee000000001f1","created":1799994780000,"updated":1799995740000,"since":1799994780000,"state":"completed","length":10,"types":{"Booked":false,"Returned":false},"seen":["bac4cd4608be11e0df170f21","813a96573af8ffbf1514e0af"],"hooks":[[5,"on_completed",5,[["ValueError","no such template"],1799994780000,5,1799995756000,true],false]],"value":19.9}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799992980000, 1799993972000, 'default\377Rental\377outbox_stuck', 'default\377Rental\377', 'outbox_stuck', 'c0ffee0000000020e', 'pending+attention', '{"format":1,"life":"1a317f13220c0ffee00000000201","created":1799992980000,"updated":1799993940000,"since":1799992980000,"state":"pending","length":8,"types":{"Booked":false},"seen":["bac4cd4608be11e0df170f21"],"outbox":[3,5,1799993972000,null,[["TransientError","down"],1799992980000,6,1799993972000,true],[4]],"value":19.9}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799992380000, NULL, 'default\377Rental\377undo_exhausted', 'default\377Rental\377', 'undo_exhausted', 'c0ffee000000002131', 'compensation_failed+attention', '{"format":1,"life":"1a317d5bae0c0ffee00000000211","created":1799991180000,"updated":1799992380000,"since":1799992380000,"state":"compensation_failed","length":50,"types":{"Booked":false,"Charged":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","50b89ae6b57330bb174c08d2","c7fe14c21c781dc57c85f002"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799991180000,"undo_due":null,"value":19.9,"cases":[["undo_failed",3,"Charged",["ValueError","bad request"]]]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1799904780000, NULL, 'default\377Rental\377unconfirmed', 'default\377Rental\377', 'unconfirmed', 'c0ffee0000000022a', 'compensation_failed+attention', '{"format":1,"life":"1a2eea2dae0c0ffee00000000221","created":1799299980000,"updated":1799904780000,"since":1799904780000,"state":"compensation_failed","length":11,"types":{"Booked":false,"Deposited":true,"Cancelled":false},"seen":["bac4cd4608be11e0df170f21","10f3274bf45313c62b8606c2","c7fe14c21c781dc57c85f002"],"error":["SagaRejected","cancelled"],"failed":5,"rejected_at":1799299980000,"undo_due":null,"value":19.9,"cases":[["undo_unconfirmed",3,"Deposited",["TimeoutError","repay_deposit was not confirmed by its deadline"]]]}\012{"price":"19.90","notes":0}');
INSERT INTO public.chronicle_state VALUES (1798608780000, NULL, 'default\377Rental\377never_started', 'default\377Rental\377', 'never_started', 'c0ffee00000000233', 'unstarted+attention', '{"format":1,"life":"1a2c56ffae0c0ffee00000000231","created":1798608780000,"updated":1799213580000,"since":1798608780000,"length":1,"types":{"Noted":false},"seen":["c5c0e1c848f752550f7d2dcd"],"inbox":[[1798608780000,1,"Noted"]],"start_by":null,"never_started":true}\012null');
ALTER TABLE ONLY public.chronicle_format
    ADD CONSTRAINT chronicle_format_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.chronicle_log
    ADD CONSTRAINT chronicle_log_pkey PRIMARY KEY (stream, "position");
ALTER TABLE ONLY public.chronicle_state
    ADD CONSTRAINT chronicle_state_pkey PRIMARY KEY (key);
CREATE INDEX chronicle_log_lookup ON public.chronicle_log USING btree (lookup) WHERE (lookup IS NOT NULL);
CREATE INDEX chronicle_state_label ON public.chronicle_state USING btree (family, label, since, saga_id);
CREATE INDEX chronicle_state_wake ON public.chronicle_state USING btree (family, wake_at, saga_id) WHERE (wake_at IS NOT NULL);
