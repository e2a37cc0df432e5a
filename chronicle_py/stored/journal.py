"""One saga's record and log, changed in memory and written together."""

import logging
from collections.abc import AsyncIterator, Sequence
from typing import Any

from chronicle_py.errors import StoreError, UnreadableSaga
from chronicle_py.provider.records import LogEntry, LogRange, StateRecord, Stream, Write
from chronicle_py.stored.encoding import (
    carry,
    damaged,
    decode_entry,
    decode_record,
    encode_entry,
    encode_record,
)
from chronicle_py.stored.entries import NO_PAYLOAD, Entry
from chronicle_py.stored.history import History
from chronicle_py.stored.record import Record
from chronicle_py.stored.storage import Storage

logger = logging.getLogger("chronicle_py")

KEYS_IN_RECORD = 16
_PAGE = 256
_CARRIED_BYTES = 4 * 1024
_KEPT_BYTES = 2 * 1024

_new: Any = tuple.__new__  # Skips a NamedTuple's own constructor, which takes twice as long.


class Journal:
    """The write of the record is the only commit point.

    Where the store can't commit entries with it, the record carries them until the log is known to have them.
    """

    def __init__(
        self, storage: Storage, saga: str, saga_id: str, stored: StateRecord | None, now: int
    ) -> None:
        self.storage = storage
        self.stored = stored
        self.pending: list[LogEntry] = []
        self.pending_bytes = 0
        self.carried: Sequence[LogEntry] = ()
        self.kept: list[LogEntry] = []
        """The latest entries that were written, with which a short saga is undone without a read."""
        self.kept_bytes = 0
        self.history: History | None = None
        """The whole log, folded, once something has asked for it; kept up to date from then on."""
        self.unsure: tuple[Write, Sequence[LogEntry], bool] | None = None
        """A write that may or may not have landed, its new entries, and whether it was the holder's last."""
        self.found: StateRecord | None = None
        """What the store held instead, after a write that was refused."""
        if stored is None:
            self.record = Record(f"{now:011x}{storage.writer}{next(storage.serials):x}", now)
            self.data = NO_PAYLOAD
        else:
            self.record, self.data, self.carried = decode_record(stored)
        self.stream: Stream = _new(Stream, (saga, saga_id, self.record.life))

    def log(self, entry: Entry, now: int, payload: bytes = NO_PAYLOAD, key: str | None = None) -> int:
        """Add an entry, to go with the next write. `key` makes the message known as a duplicate."""
        record = self.record
        entry["at"] = now
        entry["writer"] = self.storage.writer
        body = b"%b\n%b" % (encode_entry(entry), payload)
        record.length = position = record.length + 1
        if key is not None and len(record.seen) < KEYS_IN_RECORD:
            record.seen += (key,)
            key = None
        self.pending.append(_new(LogEntry, (self.stream, position, body, key)))
        self.pending_bytes += len(body)
        if self.history is not None:
            self.history.apply(position, entry, payload)
        return position

    async def logged(self, key: str) -> bool:
        """Whether a key that is not in `record.seen` is in the log."""
        if any(entry.key == key for entry in (*self.carried, *self.pending)):
            return True
        return await self.storage.lookups.submit((self.stream, key)) is not None

    async def raw_entries(self, first: int, last: int) -> AsyncIterator[list[LogEntry]]:
        at_hand = {entry.position: entry for entry in (*self.kept, *self.carried, *self.pending)}
        for start in range(first, last + 1, _PAGE):
            positions = range(start, min(start + _PAGE, last + 1))
            page = at_hand
            if not all(map(at_hand.__contains__, positions)):
                stored = await self.storage.log_reads.submit(LogRange(self.stream, start, positions[-1]))
                page = {entry.position: entry for entry in stored} | at_hand
            try:
                yield [page[position] for position in positions]
            except KeyError as missing:
                raise damaged(self.stream, missing.args[0]) from None

    async def raw_entry(self, position: int) -> LogEntry:
        [[entry]] = [page async for page in self.raw_entries(position, position)]
        return entry

    async def entry(self, position: int) -> tuple[Entry, bytes]:
        return decode_entry(await self.raw_entry(position))

    async def fold(self, first: int = 1) -> History:
        history = History()
        async for page in self.raw_entries(first, self.record.length):
            for stored in page:
                try:
                    history.apply(stored.position, *decode_entry(stored))
                except KeyError:
                    raise damaged(self.stream, stored.position) from None
        return history

    async def whole_history(self) -> History:
        if self.history is None:
            self.history = await self.fold()
        return self.history

    async def write(self, wake_at: int | None, now: int, last: bool, label: str | None = None) -> bool:
        """Compare and set. `last` says that it releases the lock, so another write may follow at once."""
        storage, record = self.storage, self.record
        storage.require_open()
        if self.carried and self._carried_bytes() > _CARRIED_BYTES:
            await self._append_carried()
        record.updated = now
        body = b"%b\n%b" % (encode_record(record.__dict__), self.data)
        new = entries = self.pending[:]
        if self.carried:
            entries = [*self.carried, *new]
        if not storage.atomic:
            body, entries = carry(body, entries), []
        saga, saga_id, _ = self.stream
        version = f"{storage.writer}{next(storage.serials):x}"
        stored = _new(
            StateRecord, (saga, saga_id, version, body, label or record.label(), record.since, wake_at)
        )
        write = _new(Write, (stored, self.stored, entries))
        self.unsure = write, new, last
        try:
            landed = await storage.writes.submit(write, len(body) + self.pending_bytes)
        except StoreError:
            if not await self.find_out(failed=True):
                return False
            if self.stored is not stored:
                raise
        else:
            if landed:
                self._accept(stored, new)
            # A driver that sends a write again by itself reports its own first try as a conflict.
            elif not await self.find_out(failed=False) or self.stored is not stored:
                return False
        # Left to the next visit, the append would come before it knows whether the saga has been purged.
        if (
            last
            and self.carried
            and (storage.store.appends_promptly or self._carried_bytes() > _CARRIED_BYTES)
        ):
            try:
                await self._append_carried()
            except StoreError as error:
                logger.warning(
                    "%s %r: its record keeps what the log could not take: %s", saga, saga_id, error
                )
        return True

    async def find_out(self, *, failed: bool = True) -> bool:
        """Learn what became of the unsure write. False if someone else's write stands in its place."""
        assert self.unsure is not None
        write, new, last = self.unsure
        self.storage.require_open()
        if failed:
            await self.storage.writes.settled()
        self.found = found = await self.storage.reads.submit(write.record[:2])
        version = found and found.version
        if version == (write.previous and write.previous.version):
            self.unsure = None
            return True
        if version == write.record.version or (last and new and await self._holds(found, new[-1])):
            self._accept(write.record, new)
            return True
        self.unsure = None
        return False

    async def _holds(self, found: StateRecord | None, entry: LogEntry) -> bool:
        try:
            return await Journal(self.storage, *self.stream[:2], found, 0).holds(entry)
        except UnreadableSaga:
            return False

    async def holds(self, entry: LogEntry) -> bool:
        """Whether this very entry was committed."""
        if self.stream != entry.stream or self.record.purged or self.record.length < entry.position:
            return False
        return (await self.raw_entry(entry.position)).body == entry.body

    def _accept(self, stored: StateRecord, new: Sequence[LogEntry]) -> None:
        self.stored = stored
        self.unsure = None
        del self.pending[: len(new)]
        unwritten = sum(len(entry.body) for entry in self.pending) if self.pending else 0
        self.kept += new
        self.kept_bytes += self.pending_bytes - unwritten
        if self.kept_bytes > _KEPT_BYTES:
            self.kept, self.kept_bytes = [], 0
        self.pending_bytes = unwritten
        self.carried = () if self.storage.atomic else [*self.carried, *new]

    def _carried_bytes(self) -> int:
        return sum(len(entry.body) for entry in self.carried)

    async def _append_carried(self) -> None:
        await self.storage.appends.submit(self.carried, self._carried_bytes())
        self.carried = ()
