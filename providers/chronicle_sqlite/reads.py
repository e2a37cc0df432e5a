"""The statements that read the store. Each function runs in the reading thread."""

from collections.abc import Sequence
from typing import Any

import apsw

from chronicle_py.provider import LogEntry, LogRange, Query, StateRecord, Stream, spans_of

_RECORD = "saga, saga_id, version, body, label, since, wake_at"
_KEYS_IN_A_STATEMENT = 128


def records(
    connection: apsw.Connection, namespace: str, keys: Sequence[tuple[str, str]]
) -> list[StateRecord | None]:
    join = "chronicle_state ON namespace = ?1 AND saga = column2 AND saga_id = column3"
    found = _rows_for_each(connection, namespace, keys, _RECORD, join)
    return [StateRecord._make(rows[0]) if rows else None for rows in found]


def entries(connection: apsw.Connection, namespace: str, ranges: Sequence[LogRange]) -> list[list[LogEntry]]:
    join = "chronicle_log ON namespace = ?1 AND life = column2 AND position BETWEEN column3 AND column4"
    keys = [(stream.life, first, last) for stream, first, last in ranges]
    found = _rows_for_each(connection, namespace, keys, "position, body, key", join)
    return [
        [LogEntry(wanted.stream, *row) for row in sorted(rows)]
        for wanted, rows in zip(ranges, found, strict=True)
    ]


def positions(
    connection: apsw.Connection, namespace: str, keys: Sequence[tuple[Stream, str]]
) -> list[int | None]:
    join = "chronicle_log INDEXED BY chronicle_log_key ON namespace = ?1 AND life = column2 AND key = column3"
    found = _rows_for_each(connection, namespace, [(s.life, key) for s, key in keys], "position", join)
    return [rows[0][0] if rows else None for rows in found]


def find(connection: apsw.Connection, namespace: str, query: Query) -> list[StateRecord]:
    labels = query.labels or ()
    if query.labels is None:
        index, time, selected = "wake", "wake_at", "wake_at IS NOT NULL"
    else:
        index, time, selected = "label", "since", f"label IN ({_marks(labels)})"
    order = ", ".join(f"{name} {'DESC' if query.descending else 'ASC'}" for name in (time, "saga", "saga_id"))
    found: list[StateRecord] = []
    for (start, stop), sagas in spans_of(query).items():
        # SQLite leaves each (saga, label) run of the index at the first row that misses the page.
        statement = f"""
            SELECT {_RECORD} FROM chronicle_state WHERE rowid IN (
                SELECT rowid FROM chronicle_state INDEXED BY chronicle_state_{index}
                WHERE namespace = ? AND saga IN ({_marks(sagas)}) AND {selected}
                    AND ({time}, saga_id) >= (?, ?) AND ({time}, saga_id) < (?, ?)
                ORDER BY {order} LIMIT ?)"""
        rows = connection.execute(statement, (namespace, *sagas, *labels, *start, *stop, query.limit))
        found += map(StateRecord._make, rows)
    return sorted(found, key=query.place, reverse=query.descending)[: query.limit]


def names(connection: apsw.Connection, namespace: str) -> list[str]:
    statement = """
        WITH RECURSIVE names (name) AS (
            SELECT min(saga) FROM chronicle_state WHERE namespace = ?1
            UNION ALL
            SELECT (SELECT min(saga) FROM chronicle_state WHERE namespace = ?1 AND saga > name)
            FROM names WHERE name IS NOT NULL)
        SELECT name FROM names WHERE name IS NOT NULL"""
    return [name for (name,) in connection.execute(statement, (namespace,))]


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _rows_for_each(
    connection: apsw.Connection, namespace: str, keys: Sequence[tuple[Any, ...]], columns: str, join: str
) -> list[list[tuple[Any, ...]]]:
    """The rows that each key joins to. In `join`, ?1 is the namespace and a key starts at column2."""
    found: list[list[tuple[Any, ...]]] = [[] for _ in keys]
    for start in range(0, len(keys), _KEYS_IN_A_STATEMENT):
        part = keys[start : start + _KEYS_IN_A_STATEMENT]
        wanted = ",".join([f"(?,{_marks(part[0])})"] * len(part))
        # The namespace comes first in the text, so that the keys' marks count on from it.
        statement = f"SELECT ?1, column1, {columns} FROM (VALUES {wanted}) CROSS JOIN {join}"
        values = [value for number, key in enumerate(part, start) for value in (number, *key)]
        for row in connection.execute(statement, (namespace, *values)):
            found[row[1]].append(row[2:])
    return found
