"""The stored format: JSON Lines, in which payloads have lines of their own and so are never parsed twice.

    an entry     its header; its payload
    a record     its header; the saga's data; a `Trailer`; then any inline entries, each after its place

With a cipher, an entry is a marker line and the ciphertext of the above. A record keeps its header in the
clear, less users' text, and has a ciphertext after its trailer.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar
from zlib import crc32

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chronicle_py.cipher import Cipher
from chronicle_py.errors import UnreadableSaga
from chronicle_py.provider.records import LogEntry, StateRecord, Stream
from chronicle_py.rules.entries import NO_PAYLOAD, AnyEntry, Entry, Line
from chronicle_py.rules.record import Record
from chronicle_py.stored import diagnosis, format_1
from chronicle_py.stored.sealing import redacted, seal, unseal

FORMAT = diagnosis.FORMAT

T = TypeVar("T")

_OPENING = b'{"format":%d,' % FORMAT
_ENTRY_OPENING = b'{"is":'
_SEALED = b'{"is":"sealed"}\n'
_DAMAGE = (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError)

_encode = msgspec.json.Encoder().encode
_decode_record = msgspec.json.Decoder(Record).decode
_decode_entry = msgspec.json.Decoder(AnyEntry).decode


class Trailer(Struct, array_like=True, forbid_unknown_fields=True, frozen=True, gc=False):
    """What the journal keeps with a record."""

    checksum: int = 0
    """Of the log's entries after the first `unchecked`, which are of format 1, or from before a loss."""
    unchecked: int = 0
    amends: str | None = None
    """The version of the lock holder's last write, if others have added requests to it."""
    sealed: int = 0
    """The length of the ciphertext."""


_decode_trailer = msgspec.json.Decoder(Trailer).decode


class Decoded(NamedTuple):
    record: Record
    data: bytes
    trailer: Trailer
    inline: list[LogEntry]
    format: int


class Format:
    """Without the cipher that sealed it, a record can be looked at with `header`, and no more."""

    def __init__(self, cipher: Cipher | None = None) -> None:
        self._cipher = cipher
        self.encrypts = cipher is not None

    def encode_record(
        self, stream: Stream, record: Record, data: bytes, trailer: Trailer, inline: Sequence[LogEntry]
    ) -> bytes:
        header, sealed = _encode(record), b""
        if record.large_data is not None and record.large_data.sequence:
            data = NO_PAYLOAD
        # A tombstone has no secrets, and must outlive the key.
        if self._cipher is not None and not record.purged:
            private, header = (header, _encode(public)) if (public := redacted(record)) else (b"", header)
            sealed = seal(self._cipher, b"%b\n%b" % (private, data), _context(stream, header[1:]))
            data, trailer = NO_PAYLOAD, replace(trailer, sealed=len(sealed))
        body = b"%b%b\n%b\n%b" % (_OPENING, header[1:], data, _encode(trailer))
        if not (sealed or inline):
            return body
        parts = [body, sealed] if sealed else [body]
        for entry in inline:
            parts += _encode((entry.position, entry.key, len(entry.body))), entry.body
        return b"\n".join(parts)

    def header(self, stored: StateRecord) -> Record:
        """The record alone; that of an encrypted saga has no users' text."""
        try:
            return _read_header(stored, stored.body[: stored.body.find(b"\n")])
        except _DAMAGE as error:
            raise diagnosis.unreadable(_record_of(stored), error) from None

    def decode_record(self, stored: StateRecord) -> Decoded:
        try:
            header, *more = stored.body.split(b"\n", 2)
            record, data, rest = _read_header(stored, header), more[0], b"".join(more[1:])
            stream = Stream(stored.saga, stored.saga_id, record.life)
            if not header.startswith(_OPENING):
                return Decoded(record, data, Trailer(0, record.length), format_1.inline(stream, rest), 1)
            line, _, rest = rest.partition(b"\n")
            if size := (trailer := _decode_trailer(line)).sealed:
                context = _context(stream, header[len(_OPENING) :])
                private, _, data = unseal(self._cipher, rest[:size], context, _record_of(stored)).partition(
                    b"\n"
                )
                record, rest = _decode_record(private) if private else record, rest[size + 1 :]
            return Decoded(record, data, trailer, _read_inline(stream, rest), FORMAT)
        except _DAMAGE as error:
            raise diagnosis.unreadable(_record_of(stored), error) from None

    def encode_entries(
        self, stream: Stream, lines: Sequence[Line], checksum: int
    ) -> tuple[list[LogEntry], int, int]:
        """The entries, the log's checksum with them, and their size."""
        entries, size = [], 0
        for line in lines:
            body = b"%b\n%b" % (_encode(line.entry), line.payload)
            if self._cipher is not None:
                body = _SEALED + seal(self._cipher, body, _context(stream, b"%d" % line.sequence))
            entries.append(LogEntry(stream, line.sequence, body, line.key))
            checksum = crc32(body, checksum)
            size += len(body)
        return entries, checksum, size

    def decode_entry(self, stored: LogEntry) -> Line:
        stream, sequence, body, key = stored
        if body.startswith(_SEALED):
            context = _context(stream, b"%d" % sequence)
            body = unseal(self._cipher, body[len(_SEALED) :], context, _entry_of(stream, sequence))
        header, _, payload = body.partition(b"\n")
        try:
            entry: Entry = (
                _decode_entry(header) if header.startswith(_ENTRY_OPENING) else format_1.entry(header)
            )
        except _DAMAGE as error:
            diagnosis.check_version(header, _entry_of(stream, sequence))
            if diagnosis.lacks_a_field(header):
                raise damaged(stream, sequence) from None
            raise diagnosis.unreadable(_entry_of(stream, sequence), error) from None
        if not payload:
            raise damaged(stream, sequence)
        return Line(sequence, entry, payload, key)

    def encode_note(self, name: str, id: str, note: Struct, payload: bytes | None = None) -> bytes:
        """The body of a record that is no saga's. One with a `payload` is sealed."""
        body = b"%b\n%b" % (_encode((FORMAT, note)), payload or NO_PAYLOAD)
        if self._cipher is None or payload is None:
            return body
        return _SEALED + seal(self._cipher, body, _context(Stream(name, id, ""), b""))

    def decode_note(self, stored: StateRecord, kind: type[T]) -> tuple[T, bytes]:
        body, what = stored.body, _record_of(stored)
        if body.startswith(_SEALED):
            body = unseal(self._cipher, body[len(_SEALED) :], _context(Stream(*stored[:2], ""), b""), what)
        header, _, payload = body.partition(b"\n")
        diagnosis.check_version(header, what)
        if header.startswith(_ENTRY_OPENING):
            raise diagnosis.later(what, "another kind of seal")
        try:
            _, note = msgspec.json.decode(header, type=tuple[int, msgspec.Raw])
            return msgspec.json.decode(note, type=kind), payload
        except _DAMAGE as error:
            raise diagnosis.unreadable(what, error) from None


def damaged(stream: Stream, sequence: int) -> UnreadableSaga:
    return UnreadableSaga(f"{_entry_of(stream, sequence)} is missing or corrupt. Restore it from a backup.")


def _read_header(stored: StateRecord, header: bytes) -> Record:
    if header.startswith(_OPENING):
        return _decode_record(b"{" + header[len(_OPENING) :])
    diagnosis.check_version(header, _record_of(stored))
    return format_1.record(msgspec.json.decode(header))


def _read_inline(stream: Stream, rest: bytes) -> list[LogEntry]:
    entries, start = [], 0
    while start < len(rest):
        end = rest.index(b"\n", start) + 1
        sequence, key, size = msgspec.json.decode(rest[start:end])
        entries.append(LogEntry(stream, sequence, rest[end : end + size], key))
        start = end + size + 1
    return entries


def _context(stream: Stream, detail: bytes) -> bytes:
    """Binds a ciphertext to its saga, and to its header or its place in the log."""
    return _encode(stream) + detail


def _record_of(stored: StateRecord) -> str:
    return f"The stored record of {stored.saga} {stored.saga_id!r}"


def _entry_of(stream: Stream, sequence: int) -> str:
    return f"Entry {sequence} in the log of {stream.saga} {stream.saga_id!r}"
