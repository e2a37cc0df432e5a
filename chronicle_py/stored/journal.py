"""Reads and writes one saga's record and log. The write of the record is the only commit point.

Where the store can't commit entries with it, the record holds them *inline* until the log has them.
"""

from collections.abc import AsyncIterator, Sequence
from itertools import groupby
from typing import Self
from zlib import crc32

from msgspec import Struct

from chronicle_py.errors import StoreError, UnreadableSaga
from chronicle_py.provider.records import LogEntry, LogRange, StateRecord, Stream, Write
from chronicle_py.rules.entries import Line
from chronicle_py.rules.record import Record, Request
from chronicle_py.stored.format import FORMAT, Trailer, damaged
from chronicle_py.stored.storage import Storage

_PAGE = 256
_INLINE_BYTES = 4 * 1024
_CACHED_BYTES = 2 * 1024
_NEW = Trailer()

Ranges = Sequence[tuple[int, int]]


class Unsure(Struct, gc=False):
    """A write that may or may not have landed."""

    stored: StateRecord
    entries: Sequence[LogEntry]
    size: int
    length: int
    trailer: Trailer
    releases: bool
    """It gives up the lock, so that another write may have followed at once."""


class Journal(Struct, eq=False, gc=False):
    storage: Storage
    stream: Stream
    stored: StateRecord | None = None
    format: int = FORMAT
    length: int = 0
    trailer: Trailer = _NEW
    inline: Sequence[LogEntry] = ()
    cached: list[LogEntry] = []
    """The latest entries that were written, with which a short saga is undone without a read."""
    cached_bytes: int = 0
    unsure: Unsure | None = None
    found: StateRecord | None = None
    """What the store held instead, after a write that was refused."""

    @classmethod
    def open(cls, storage: Storage, stored: StateRecord) -> tuple[Self, Record, bytes]:
        """The data is a stand-in if the record has it kept in the log."""
        record, data, trailer, inline, format = storage.format.decode_record(stored)
        stream = Stream(stored.saga, stored.saga_id, record.life)
        return cls(storage, stream, stored, format, record.length, trailer, inline), record, data

    def begin_anew(self, life: str) -> None:
        """Leave the old log behind."""
        self.stream = self.stream._replace(life=life)
        self.length, self.trailer, self.inline, self.cached = 0, _NEW, (), []

    async def logged(self, key: str, gaps: Ranges) -> bool:
        """Whether the log has an entry with this key."""
        if any(entry.key == key for entry in self.inline):
            return True
        sequence = await self.storage.lookups.submit((self.stream, key))
        return sequence is not None and not _within(sequence, gaps)

    async def line(self, sequence: int) -> Line:
        [[entry]] = [page async for page in self._pages(sequence, sequence, ())]
        return self.storage.format.decode_entry(entry)

    async def lines(self, first: int, last: int, gaps: Ranges) -> AsyncIterator[list[Line]]:
        async for page in self._pages(first, last, gaps):
            yield [*map(self.storage.format.decode_entry, page)]

    async def checked_lines(self, after: int, checksum: int, gaps: Ranges) -> AsyncIterator[list[Line]]:
        """The rest of the log, given the checksum so far. It raises if that is not what was written."""
        trailer = self.trailer
        async for page in self._pages(after + 1, self.length, gaps):
            for entry in page:
                if entry.position > trailer.unchecked:
                    checksum = crc32(entry.body, checksum)
            yield [*map(self.storage.format.decode_entry, page)]
        if checksum != trailer.checksum:
            raise UnreadableSaga(
                f"The log of {self.stream.saga} {self.stream.saga_id!r} is corrupt, or was restored to "
                "another moment than its record. Restore both from backups that agree."
            )

    async def end_of_log(self) -> int:
        """Past the record's `length` only if the record is stale, or was restored from an earlier backup."""
        last = self.length
        while entries := await self.storage.log_reads.submit(LogRange(self.stream, last + 1, last + _PAGE)):
            last = entries[-1].position
        return last

    async def log_is_behind(self, gaps: Ranges) -> bool:
        """Whether it lacks the latest entry that the record has given up to it."""
        last = self.inline[0].position - 1 if self.inline else self.length
        if last < 1 or _within(last, gaps):
            return False
        return not await self.storage.log_reads.submit(LogRange(self.stream, last, last))

    async def missing(self, gaps: Ranges) -> Ranges:
        """What neither the log nor the record has."""
        found = {entry.position for entry in self.inline}
        for start in range(1, self.length + 1, _PAGE):
            page = await self.storage.log_reads.submit(LogRange(self.stream, start, start + _PAGE - 1))
            found.update(entry.position for entry in page)
        runs = groupby(range(1, self.length + 1), lambda each: each in found or _within(each, gaps))
        return [(run[0], run[-1]) for present, group in runs if not present for run in [[*group]]]

    def drop_checksum(self) -> None:
        self.trailer = Trailer(0, self.length)

    async def write(
        self,
        record: Record,
        data: bytes,
        lines: Sequence[Line],
        label: str,
        since: int,
        wake_at: int | None,
        amends: str | None = None,
    ) -> bool:
        """Compare and set. The arguments are read before anything is awaited."""
        storage, stream, trailer = self.storage, self.stream, self.trailer
        entries, checksum, size = storage.format.encode_entries(stream, lines, trailer.checksum)
        trailer, atomic = Trailer(checksum, trailer.unchecked, amends), storage.atomic
        unlogged = [*self.inline, *entries] if self.inline else entries
        body = storage.format.encode_record(stream, record, data, trailer, () if atomic else unlogged)
        stored = StateRecord(stream[0], stream[1], next(storage.tokens), body, label, since, wake_at)
        if storage.closed:
            raise storage.stopped()
        unsure = self.unsure = Unsure(stored, entries, size, record.length, trailer, record.holder is None)
        try:
            landed = await storage.writes.submit(
                Write(stored, self.stored, unlogged if atomic else ()), len(body) + size
            )
        except StoreError:
            if await self.find_out() and self.stored is not stored:
                raise
        else:
            if landed:
                self._accept(unsure)
                return True
            # A driver that sends a write again by itself reports its own first try as a conflict.
            await self.find_out(failed=False)
        return self.stored is stored

    async def find_out(self, *, failed: bool = True) -> bool:
        """Learn what became of the unsure write. False if someone else's write stands in its place."""
        unsure, storage = self.unsure, self.storage
        assert unsure is not None
        if failed:
            await storage.writes.settled()
        self.found = found = await storage.read(self.stream[:2])
        if (found and found.version) == (self.stored and self.stored.version):
            self.unsure = None
            return True
        if found is not None and await self._followed(found, unsure):
            self._accept(unsure)
            return True
        self.unsure = None
        return False

    def adopt(self) -> Sequence[Request] | None:
        """If a write was refused only for requests that others added: those. The next write follows them."""
        if self.found is None or self.stored is None:
            return None
        try:
            theirs, ours = map(self.storage.format.decode_record, (self.found, self.stored))
        except UnreadableSaga:
            return None
        if theirs.trailer.amends != self.base_version:
            return None
        self.stored, self.trailer = self.found, theirs.trailer
        return theirs.record.requests[len(ours.record.requests) :]

    @property
    def base_version(self) -> str | None:
        return self.trailer.amends or (self.stored and self.stored.version)

    async def append_inline(self, *, releasing: bool) -> None:
        """Move the inline entries to the log, if it is time.

        A release does so at once. The next visit would do it before it knows whether the saga was purged.
        """
        size = sum(len(entry.body) for entry in self.inline)
        if (
            self.inline
            and not self.storage.atomic
            and (size > _INLINE_BYTES or (releasing and self.storage.store.appends_promptly))
        ):
            await self.storage.appends.submit(self.inline, size)
            self.inline = ()

    async def _pages(self, first: int, last: int, gaps: Ranges) -> AsyncIterator[list[LogEntry]]:
        at_hand = {entry.position: entry for entry in (*self.cached, *self.inline)}
        for start in range(first, last + 1, _PAGE):
            wanted = [each for each in range(start, min(start + _PAGE, last + 1)) if not _within(each, gaps)]
            page = at_hand
            if not all(map(at_hand.__contains__, wanted)):
                stored = await self.storage.log_reads.submit(LogRange(self.stream, wanted[0], wanted[-1]))
                page = {entry.position: entry for entry in stored} | at_hand
            if missing := [each for each in wanted if each not in page]:
                raise damaged(self.stream, missing[0])
            yield [page[each] for each in wanted]

    async def _followed(self, found: StateRecord, unsure: Unsure) -> bool:
        """Whether `found` is the unsure write, or came after it."""
        if found.version == unsure.stored.version:
            return True
        try:
            later, record, _ = Journal.open(self.storage, found)
            if later.trailer.amends == unsure.stored.version:
                return True
            if not (unsure.releases and unsure.entries) or later.stream != self.stream or record.purged:
                return False
            sequence, body = unsure.entries[-1][1:3]
            pages = [page async for page in later._pages(sequence, min(sequence, later.length), ())]
        except UnreadableSaga:
            return False
        return bool(pages) and pages[0][0].body == body

    def _accept(self, landed: Unsure) -> None:
        self.stored = landed.stored
        self.length = landed.length
        self.trailer = landed.trailer
        self.unsure = None
        self.cached += landed.entries
        self.cached_bytes += landed.size
        if self.cached_bytes > _CACHED_BYTES:
            self.cached, self.cached_bytes = [], 0
        if not self.storage.atomic:
            self.inline = [*self.inline, *landed.entries]
        elif self.inline:
            self.inline = ()


def _within(sequence: int, ranges: Ranges) -> bool:
    return bool(ranges) and any(first <= sequence <= last for first, last in ranges)
