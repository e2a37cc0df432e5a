"""The two statements that put new records into a caller's transaction.

The first can't fail, on any database or search path, so a refusal leaves the transaction usable.
Each takes one text and gives one, which every driver handles alike, whatever codecs it has been given.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from chronicle_py.errors import SagaUsageError
from chronicle_py.provider import StateRecord

DATABASE_ID = """(
    SELECT system_identifier || '/' || oid FROM pg_catalog.pg_control_system(), pg_catalog.pg_database
    WHERE datname = pg_catalog.current_database())"""

_CHECK = f"""
    SELECT CAST(json_build_array(
        {DATABASE_ID},
        CASE current_setting('transaction_read_only') WHEN 'off' THEN CAST(pg_current_xact_id() AS text) END,
        bool_and(has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'INSERT')),
        bool_or(relname = 'chronicle_wakes')) AS text)
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relname IN ('chronicle_state', 'chronicle_wakes') AND nspname = CAST({{marker}} AS text)"""

# With autocommit, this statement is in another transaction than the check was, and inserts nothing.
_INSERT = """
    WITH given AS (SELECT CAST(CAST({marker} AS text) AS json) AS json),
    new AS (
        SELECT since, wake_at, decode(family, 'hex') AS family, decode(id, 'hex') AS id, version, label,
            decode(body, 'hex') AS body
        FROM given, json_to_recordset(given.json -> 'records')
            AS r (family text, id text, version text, body text, label text, since bigint, wake_at bigint)
        WHERE given.json ->> 'xid' = CAST(pg_current_xact_id() AS text)),
    records AS (
        INSERT INTO {schema}.chronicle_state
        SELECT since, wake_at, family || id, family, id, version, label, body FROM new)
    {notes}
    SELECT CAST(pg_current_xact_id() AS text)"""
_NOTES = """, notes AS (
        INSERT INTO {schema}.chronicle_wakes (family, earliest)
        SELECT family, min(wake_at) FROM new WHERE wake_at IS NOT NULL GROUP BY family)"""


class Place(NamedTuple):
    """Where an open store's tables are."""

    database_id: str
    schema: str


class Insertion:
    """Run `check`, give its answer to `insert` and run that, and give that one's answer to `confirm`.

    A `marker` is how the client's SQL refers to its one parameter.
    """

    def __init__(self, place: Place, records: Sequence[tuple[bytes, StateRecord]]) -> None:
        """Each record comes with its family."""
        self._place = place
        self._rows = [_row(family, record) for family, record in records]

    def check(self, marker: str) -> tuple[str, str]:
        return _CHECK.format(marker=marker), self._place.schema

    def insert(self, marker: str, checked: str) -> tuple[str, str]:
        database_id, self._xid, may_insert, has_notes = json.loads(checked)
        if database_id != self._place.database_id:
            raise SagaUsageError(
                "The transaction is on another database than the store, so no worker would find the message. "
                "Keep the store in your application's database."
            )
        if self._xid is None:
            raise SagaUsageError("The transaction is read-only, so it can't store a message.")
        if not may_insert:
            raise SagaUsageError(
                f"The transaction's role needs USAGE on the schema {self._place.schema!r}, and INSERT on "
                "chronicle_state and chronicle_wakes in it."
            )
        schema = _identifier(self._place.schema)
        notes = _NOTES.format(schema=schema) if has_notes else ""
        statement = _INSERT.format(marker=marker, schema=schema, notes=notes)
        return statement, json.dumps({"xid": self._xid, "records": self._rows})

    def confirm(self, inserted_in: str) -> None:
        if inserted_in != self._xid:
            raise SagaUsageError(
                "The connection has no open transaction: it is in autocommit mode. Nothing was stored. "
                "Begin a transaction first, or leave out `transaction`."
            )


def _row(family: bytes, record: StateRecord) -> dict[str, object]:
    _, saga_id, version, body, label, since, wake_at = record
    binary = {"family": family.hex(), "id": saga_id.encode().hex(), "body": body.hex()}
    return {**binary, "version": version, "label": label, "since": since, "wake_at": wake_at}


def _identifier(name: str) -> str:
    """Quoted with escapes, since a client would take a % or a : in it for a parameter."""
    return 'U&"' + "".join(each if each.isalnum() else f"\\+{ord(each):06x}" for each in name) + '"'
