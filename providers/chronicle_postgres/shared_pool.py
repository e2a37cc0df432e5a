"""The connections of a store that was given an application's pool."""

from __future__ import annotations

import asyncio
import logging
from contextlib import suppress
from typing import Any

import asyncpg

logger = logging.getLogger("chronicle_py")

_TIME_TO_RESET = 1


class SharedPool:
    """Holds on to one connection, so that leases are renewed while handlers have all the others.

    A call that finds it busy takes whichever comes first: that one, or another from the pool.
    """

    time_to_connect = 0.0

    def __init__(self, pool: asyncpg.Pool[Any]) -> None:
        self._pool = pool
        self.size = pool.get_max_size()
        self._keeps_one = self.size > 1
        self._idle: list[Any] = []
        self._waiting = 0
        self._changed = asyncio.Event()
        self._borrowing: asyncio.Task[None] | None = None
        if not self._keeps_one:
            logger.warning(
                "The PostgreSQL store can't keep a connection from a pool of one, so a handler that holds it "
                "for long can lose its lease. Give the store a larger pool, or a URL."
            )

    async def acquire(self) -> Any:
        self._waiting += 1
        try:
            while True:
                while self._idle:
                    if _is_open(connection := self._idle.pop()):
                        return connection
                    await self._pool.release(connection)
                if self._borrowing is None or self._borrowing.done():
                    self._borrowing = asyncio.create_task(self._borrow())
                    self._borrowing.add_done_callback(self._announce)
                borrowing = self._borrowing
                self._changed.clear()
                await self._changed.wait()
                if not self._idle and borrowing.done() and not borrowing.cancelled():
                    borrowing.result()
        finally:
            self._waiting -= 1

    def local_settings(self, connection: Any) -> str:
        return ""

    async def release(self, connection: Any) -> None:
        wanted = max(self._waiting, self._keeps_one and not self._pool.is_closing())
        if _is_open(connection) and connection.is_in_transaction():
            connection.terminate()
        elif _is_open(connection) and len(self._idle) < wanted:
            self._idle.append(connection)
            self._changed.set()
        else:
            await self._pool.release(connection)

    def start_afresh(self) -> None:
        """Give up connecting to a host that may be gone, but not a place in the queue of a full pool."""
        if self._borrowing is not None and self._pool.get_size() < self.size:
            self._borrowing.cancel()

    async def close(self) -> None:
        self._keeps_one = False
        if self._borrowing is not None:
            self._borrowing.cancel()
            await asyncio.wait([self._borrowing])
        while self._idle:
            with suppress(Exception):  # The pool closes a connection that it can't reset.
                await self._pool.release(self._idle.pop(), timeout=_TIME_TO_RESET)

    async def _borrow(self) -> None:
        await self.release(await self._pool.acquire())

    def _announce(self, borrowing: asyncio.Task[None]) -> None:
        if not borrowing.cancelled():
            borrowing.exception()  # If no call waits for it any more, nobody needs to hear of it.
        self._changed.set()


def _is_open(connection: Any) -> bool:
    try:
        return not connection.is_closed()
    except asyncpg.InterfaceError:
        return False  # The pool has taken it back, since it closed.
