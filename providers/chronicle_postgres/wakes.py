"""The server's side of `floors`.

Each transaction that gives records a wake time leaves a note in `chronicle_wakes`, with its own id
and the earliest such time in each family. A poll reads the notes of the transactions that have ended
since the snapshot of the poll before.
"""

from chronicle_postgres.schema import function

NOTES_KEPT = 2**14
"""For how many of the server's transactions a note is kept. A poll that has missed more starts over."""

_NEXT_XID = "pg_snapshot_xmax(pg_current_snapshot())::text::bigint"

# STABLE gives all its queries one snapshot. A standby's snapshot doesn't list what is under way.
_FLOORS = function(
    """floors(
        families bytea[], bound bigint,
        INOUT floors bigint[], INOUT next_xid bigint, INOUT running bigint[])""",
    "record STABLE",
    f"""
    running := ARRAY(SELECT pg_snapshot_xip(pg_current_snapshot())::text::bigint);
    next_xid := {_NEXT_XID};
    ended := ARRAY(SELECT unnest(was_running) EXCEPT SELECT unnest(running));
    IF was_next > next_xid OR next_xid - {NOTES_KEPT} > ANY (ended || was_next) OR pg_is_in_recovery() THEN
        floors := array_fill(0, ARRAY[cardinality(families)]);
    ELSE
        FOR note IN
            SELECT array_position(families, family) AS i, min(earliest) AS earliest FROM (
                SELECT family, earliest FROM chronicle_wakes WHERE xid >= was_next AND xid < next_xid
                UNION ALL SELECT family, earliest FROM chronicle_wakes WHERE xid = ANY (ended)) notes
            WHERE family = ANY (families) GROUP BY family
        LOOP
            floors[note.i] := least(floors[note.i], greatest(note.earliest, 0));
        END LOOP;
    END IF;
    FOR i IN 1..cardinality(families) LOOP
        floors[i] := coalesce(
            (SELECT wake_at FROM chronicle_state
                WHERE family = families[i] AND wake_at >= floors[i] AND wake_at < bound
                ORDER BY wake_at LIMIT 1),
            greatest(floors[i], bound));
    END LOOP;""",
    "was_next bigint := next_xid; was_running bigint[] := running; ended bigint[]; note record;",
)

# It passes over notes that another process is deleting, and returns how many it deleted itself.
_FORGET_WAKES = function(
    "forget_wakes(most integer)",
    "integer",
    """
    IF current_setting('transaction_read_only') = 'off' AND has_table_privilege('chronicle_wakes', 'DELETE')
    THEN
        DELETE FROM chronicle_wakes WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM chronicle_wakes WHERE xid < cutoff
            ORDER BY xid LIMIT most FOR UPDATE SKIP LOCKED));
        GET DIAGNOSTICS deleted = ROW_COUNT;
    END IF;
    RETURN deleted;""",
    f"cutoff bigint := {_NEXT_XID} - {NOTES_KEPT}; deleted integer := 0;",
)

FUNCTIONS = _FLOORS + _FORGET_WAKES
