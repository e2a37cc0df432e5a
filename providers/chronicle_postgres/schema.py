"""The functions through which the store uses its tables, which `migrations` makes.

Names and ids are bytea, because text refuses NUL and depends on the database's encoding and
collation. Their parts are joined by the byte 0xFF, which UTF-8 never holds:

    family = namespace FF saga FF        key    = family saga_id
    stream = namespace FF life FF        lookup = stream entry_key

Each way of finding a row has a column that only one index starts with, so the planner can't
choose another index on the strength of statistics from when the table was small.

A process of an earlier release goes on calling these functions after an upgrade has replaced them,
so each keeps its signature. A change to any of them needs a new format.
"""


def function(signature: str, returns: str, body: str, variables: str = "") -> str:
    """A function is planned once, and its settings hold on any pool and behind any pooler."""
    return f"""
        CREATE OR REPLACE FUNCTION chronicle_{signature} RETURNS {returns} LANGUAGE plpgsql
        SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
        SET jit = off SET max_parallel_workers_per_gather = 0
        AS $$ DECLARE {variables} BEGIN {body} END $$;"""


_WAIT_FOR_DISK = """
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;"""

# In a select list, unnest hands rows on as it goes; in FROM it would first copy every array.
_WRITES = """(
    SELECT unnest(families) AS family, unnest(ids) AS id, unnest(expected) AS previous,
        unnest(versions) AS version, unnest(bodies) AS body, unnest(labels) AS label,
        unnest(sinces) AS since, unnest(wakes) AS wake_at) w"""
_ENTRIES = """(
    SELECT unnest(streams) AS stream, unnest(positions) AS place, unnest(entries) AS body,
        unnest(keys) AS key, unnest(owners) AS owner) e"""
_APPEND = f"""
    INSERT INTO chronicle_log SELECT e.place, e.stream, e.stream || e.key, e.body
    FROM {_ENTRIES} WHERE stored IS NULL OR e.owner = ANY (stored)"""
_WORTH_A_SAVEPOINT = 8
"""ON CONFLICT searches the index once more for each entry, and a record's entries are nearly always new."""

# Batches can't deadlock: each creates, then updates, then appends, and each step goes in sorted order.
# LATERAL with LIMIT holds the join to that order. It returns the stored versions, or NULL for all.
_COMMIT = function(
    """commit(
        families bytea[], ids bytea[], expected text[], versions text[], bodies bytea[], labels text[],
        sinces bigint[], wakes bigint[],
        streams bytea[], positions bigint[], entries bytea[], keys bytea[], owners text[])""",
    "text[]",
    f"""{_WAIT_FOR_DISK}
    IF updates < cardinality(ids) THEN
        WITH created AS (
            INSERT INTO chronicle_state
            SELECT w.since, w.wake_at, w.family || w.id, w.family, w.id, w.version, w.label, w.body
            FROM {_WRITES}
            WHERE w.previous IS NULL
            ON CONFLICT DO NOTHING RETURNING version)
        SELECT ARRAY(TABLE created) INTO stored;
    END IF;
    IF cardinality(array_remove(keys, NULL)) > 0 THEN
        taken := ARRAY(
            SELECT e.owner FROM {_ENTRIES},
                LATERAL (SELECT position FROM chronicle_log WHERE lookup = e.stream || e.key LIMIT 1) AS other
            WHERE other.position <> e.place);
    END IF;
    IF updates > 0 THEN
        WITH updated AS (
            UPDATE chronicle_state s
            SET version = w.version, body = w.body, label = w.label, since = w.since, wake_at = w.wake_at
            FROM {_WRITES},
                LATERAL (SELECT ctid FROM chronicle_state WHERE key = w.family || w.id LIMIT 1) AS place
            WHERE w.previous IS NOT NULL AND s.ctid = place.ctid AND s.version = w.previous
                AND w.version <> ALL (taken)
            RETURNING s.version)
        SELECT stored || ARRAY(TABLE updated) INTO stored;
    END IF;
    IF cardinality(stored) = cardinality(ids) THEN
        stored := NULL;
    END IF;
    IF stored = '{{}}' OR cardinality(array_remove(wakes, NULL)) = 0 THEN
        NULL;
    ELSIF cardinality(ids) = 1 THEN
        INSERT INTO chronicle_wakes (family, earliest) VALUES (families[1], wakes[1]);
    ELSE
        INSERT INTO chronicle_wakes (family, earliest)
        SELECT w.family, min(w.wake_at) FROM (SELECT unnest(families) AS family, unnest(wakes) AS wake_at) w
        WHERE w.wake_at IS NOT NULL GROUP BY w.family;
    END IF;
    IF cardinality(ids) > 0 AND cardinality(streams) >= {_WORTH_A_SAVEPOINT} THEN
        BEGIN
            {_APPEND};
            RETURN stored;
        EXCEPTION WHEN unique_violation THEN
        END;
    END IF;
    IF cardinality(streams) > 0 THEN
        {_APPEND} ON CONFLICT DO NOTHING;
    END IF;
    RETURN stored;""",
    """stored text[] := '{}'; taken text[] := '{}';
    updates integer := cardinality(array_remove(expected, NULL));""",
)

_DELETE_RECORDS = function(
    "delete_records(keys bytea[], versions text[])",
    "void",
    f"""{_WAIT_FOR_DISK}
    FOR i IN 1..cardinality(keys) LOOP
        DELETE FROM chronicle_state WHERE key = keys[i] AND version = versions[i];
    END LOOP;""",
)

_DELETE_STREAMS = function(
    "delete_streams(streams bytea[])",
    "void",
    f"""{_WAIT_FOR_DISK}
    FOR i IN 1..cardinality(streams) LOOP
        DELETE FROM chronicle_log WHERE stream = streams[i];
    END LOOP;""",
)

_READ_RECORDS = function(
    "read_records(keys bytea[])",
    "SETOF chronicle_state",
    "RETURN QUERY SELECT * FROM chronicle_state WHERE key = ANY (keys);",
)

_READ_ENTRIES = function(
    "read_entries(streams bytea[], firsts bigint[], lasts bigint[])",
    "TABLE (number integer, place bigint, entry bytea, entry_key bytea)",
    """
    FOR i IN 1..cardinality(streams) LOOP
        RETURN QUERY SELECT i - 1, position, body, substr(lookup, length(stream) + 1) FROM chronicle_log
        WHERE stream = streams[i] AND position BETWEEN firsts[i] AND lasts[i] ORDER BY position;
    END LOOP;""",
)

_LOOK_UP = function(
    "look_up(lookups bytea[])",
    "TABLE (match bytea, place bigint)",
    "RETURN QUERY SELECT lookup, position FROM chronicle_log WHERE lookup = ANY (lookups);",
)

_FAMILIES = function(
    "families(previous bytea, stop bytea)",
    "SETOF bytea",
    """
    LOOP
        SELECT family INTO previous FROM chronicle_state
        WHERE family > previous AND family < stop ORDER BY family LIMIT 1;
        EXIT WHEN NOT FOUND;
        RETURN NEXT previous;
    END LOOP;""",
)


def find_function(*, by_label: bool, descending: bool) -> str:
    return f"find_by_{'label' if by_label else 'wake'}_{'desc' if descending else 'asc'}"


def _find(*, by_label: bool, descending: bool) -> str:
    """Each (family, label) is one run of an index, from an edge to a bound. Only the runs with the best
    first rows can reach the page, and the nth best can give no more than `size - n + 1` rows."""
    time, label = ("since", "label = run.label") if by_label else ("wake_at", "wake_at IS NOT NULL")
    way, from_edge, to_bound = ("DESC", "<", ">=") if descending else ("ASC", ">=", "<")
    rows_of_run = f"""
        SELECT {time} AS at, saga_id FROM chronicle_state
        WHERE family = run.family AND {label}
            AND ({time}, saga_id) {from_edge} (run.edge_time, run.edge_id) AND {time} {to_bound} bound
        ORDER BY {time} {way}, saga_id {way}"""
    order = f"ORDER BY hit.at {way}, run.rank {way}, hit.saga_id {way}"
    return function(
        f"""{find_function(by_label=by_label, descending=descending)}(
            families bytea[], edge_times bigint[], edge_ids bytea[], bound bigint,
            labels text[], size bigint)""",
        "SETOF chronicle_state",
        f"""
        RETURN QUERY
        WITH runs AS (
            SELECT * FROM unnest(families, edge_times, edge_ids)
                WITH ORDINALITY AS f (family, edge_time, edge_id, rank), unnest(labels) AS l (label)
        ), best AS (
            SELECT run.*, row_number() OVER ({order}) AS n
            FROM runs run, LATERAL ({rows_of_run} LIMIT 1) hit ORDER BY n LIMIT size
        ), page AS (
            SELECT run.family || hit.saga_id AS key
            FROM best run, LATERAL ({rows_of_run} LIMIT size - run.n + 1) hit {order} LIMIT size)
        SELECT s.* FROM page, LATERAL (SELECT * FROM chronicle_state WHERE key = page.key LIMIT 1) s;""",
    )


FUNCTIONS = "".join(
    [
        *(_COMMIT, _DELETE_RECORDS, _DELETE_STREAMS),
        *(_READ_RECORDS, _READ_ENTRIES, _LOOK_UP, _FAMILIES),
        *(_find(by_label=by, descending=down) for by in (False, True) for down in (False, True)),
    ]
)
