"""Records and entries as JSON Lines. Payloads have lines of their own, so they are never parsed twice."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaSerializer, core_schema, from_json, to_json

from chronicle_py.errors import UnreadableSaga
from chronicle_py.provider.records import LogEntry, StateRecord, Stream
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.record import FORMAT, Record


class Decoded(NamedTuple):
    record: Record
    data: bytes
    carried: list[LogEntry]


def _encoder(enum_field: str) -> Callable[[Any], bytes]:
    """Told of the field that holds an enum, since finding that out takes longer than all the rest."""
    field = core_schema.typed_dict_field(core_schema.str_schema(), required=False)
    return SchemaSerializer(
        core_schema.typed_dict_schema({enum_field: field}, extra_behavior="allow")
    ).to_json


encode_record = _encoder("state")
encode_entry = _encoder("status")


def carry(body: bytes, entries: Sequence[LogEntry]) -> bytes:
    """A record's body, with log entries riding along."""
    lines = [body]
    for entry in entries:
        lines += to_json((entry.position, entry.key)), entry.body
    return b"\n".join(lines)


def decode_record(stored: StateRecord) -> Decoded:
    what = f"The stored record of {stored.saga} {stored.saga_id!r}"
    try:
        header, data, *rest = stored.body.split(b"\n")
        if not header.startswith(_CURRENT) and (version := from_json(header)["format"]) != FORMAT:
            raise UnreadableSaga(
                f"{what} has format {version!r}, and this Chronicle reads {FORMAT}. Upgrade it."
            )
        record: Record = _adapter(Record).validate_json(header)
        defaults = vars(Record)
        record.__dict__ = {name: value for name, value in vars(record).items() if value != defaults.get(name)}
        stream = Stream(stored.saga, stored.saga_id, record.life)
        carried = []
        for place, head, payload in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            position, key = from_json(place)
            carried.append(LogEntry(stream, position, head + b"\n" + payload, key))
    except (ValueError, TypeError, KeyError):
        raise UnreadableSaga(f"{what} is corrupt. Restore it from a backup.") from None
    return Decoded(record, data, carried)


def decode_entry(stored: LogEntry) -> tuple[Entry, bytes]:
    head, _, payload = stored.body.partition(b"\n")
    try:
        entry: Entry = _adapter(Entry).validate_json(head)
    except ValidationError:
        entry = {}
    if not (payload and "kind" in entry and "at" in entry and "writer" in entry) or (
        ("name" if entry["kind"] in _NAMED else "of") not in entry
    ):
        raise damaged(stored.stream, stored.position)
    return entry, payload


def damaged(stream: Stream, position: int) -> UnreadableSaga:
    return UnreadableSaga(
        f"Entry {position} in the log of {stream.saga} {stream.saga_id!r} is missing or corrupt. "
        "Restore it from a backup."
    )


_NAMED = ("received", "scheduled", "started", "published", "hook", "act")
_CURRENT = b'{"format":%d,' % FORMAT


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
