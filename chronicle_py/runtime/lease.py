"""The lock across processes: a lease in the saga's record, which every write takes or renews."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

from chronicle_py.errors import LockLost, StoreError
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.locks import Key
from chronicle_py.stored.journal import Journal

logger = logging.getLogger("chronicle_py")

_ROOM = 2 * 1024 * 1024


class Conflict(Exception):
    """The saga was not as it was thought to be. No user code has run, so the session starts over."""


class Lease:
    """Changes gather in the journal, and are saved before any user code runs and on release."""

    __slots__ = (
        "_closing", "_flush_due", "_length_written", "_renewing", "_turnstile", "_writing", "engine",
        "held", "journal", "key", "lease_end", "lost", "refused", "wrote",
    )  # fmt: skip

    def __init__(self, engine: Engine, key: Key) -> None:
        self.engine = engine
        self.key = key
        self.journal: Journal
        self.held = self.lost = self.refused = self.wrote = False
        self.lease_end = self._length_written = 0
        self._closing = self._writing = self._flush_due = self._renewing = False
        self._turnstile: asyncio.Event | None = None

    def save(self) -> Awaitable[None]:
        """Make everything so far durable."""
        return self._save_next() if self._writing or self._closing else self._write(release=False)

    async def _save_next(self) -> None:
        while self._writing:
            await self._write_ended()
        if not self._closing:
            await self._write(release=False)

    async def save_with_others(self) -> None:
        """Make the log so far durable, in one write with the other members of a group."""
        journal = self.journal
        position = journal.record.length
        await asyncio.sleep(0)
        while journal.pending and journal.pending[0].position <= position and not self._closing:
            await (self._write_ended() if self._writing else self._write(release=False))

    async def make_room(self) -> None:
        """Keep one write within what every store can take."""
        while self.journal.pending_bytes > _ROOM and not self._closing:
            await self.save_with_others()

    def save_soon(self) -> None:
        """Save, unless another write comes before this task next waits."""
        if not self._flush_due:
            self._flush_due = True
            self.engine.loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        if self.held and not self._closing and self.journal.record.length > self._length_written:
            self.engine.spawn(self._save_quietly(renewal=False))

    def save_in_background(self) -> None:
        if not self._renewing:
            self._renewing = True
            self.engine.spawn(self._save_quietly(renewal=True))

    async def _save_quietly(self, renewal: bool) -> None:
        # A fault is met again by the session's own next write, which reports it.
        with suppress(StoreError, LockLost):
            if self.held:
                await (self.save() if renewal else self.save_with_others())
        self._renewing &= not renewal

    async def _close(self) -> None:
        """From here on, only the release writes."""
        self._closing = True
        while self._writing:
            await self._write_ended()

    async def _write_ended(self) -> None:
        self._turnstile = self._turnstile or asyncio.Event()
        await self._turnstile.wait()

    async def _write(self, release: bool, not_before: int = 0) -> None:
        if self.lost:
            raise self._lost()
        engine, journal = self.engine, self.journal
        record = journal.record
        self._writing = True
        try:
            self._length_written = record.length
            landed = journal.unsure is None or await journal.find_out()
            now = engine.now()
            wake_at: int | None
            if release:
                record.__dict__.pop("holder", None)
                wake_at = record.wake_at(now)
                if wake_at is not None and wake_at < not_before:
                    wake_at = not_before
            else:
                record.holder = engine.storage.writer
                wake_at = now + engine.lease
            landed = landed and await journal.write(wake_at, now, release)
        finally:
            self._writing = False
            if self._turnstile is not None:
                self._turnstile.set()
                self._turnstile = None
        if not landed:
            if not self.held:
                self.refused = True
                raise Conflict
            self._lose()
            raise self._lost()
        self.wrote = True
        self.held = not release
        if wake_at is not None:
            if release:
                engine.expect_work(wake_at)
            else:
                self.lease_end = wake_at

    async def _settle_unsure(self) -> bool:
        """Learn how a write that was cut short ended. True if it landed, and released the lock."""
        journal = self.journal
        if journal.unsure is None:
            return False
        write, _, last = journal.unsure
        if not await journal.find_out():
            self.lost, self.held = self.held, False
        elif journal.stored is write.record:
            self.held = not last
            return last
        return False

    def _lose(self) -> None:
        self.held = False
        self.lost = True
        logger.warning("%s %r: lost the lock to another process, so this one's write was refused", *self.key)

    def _lost(self) -> LockLost:
        return LockLost(
            f"{self.key[0]} {self.key[1]!r} was taken over by another process after this one stalled past "
            "its lease. Deliver the message again; if this recurs, raise `lease`, and don't block the loop."
        )
