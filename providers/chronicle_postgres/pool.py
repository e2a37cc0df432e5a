"""The connections of a store that was given a URL."""

from __future__ import annotations

import asyncio
from typing import Any

import asyncpg

POOL_SIZE = 8
_PRIMARY: Any = "primary"  # The stubs ask for a private enum.


class OwnPool:
    """The part of `asyncpg.Pool` that the store uses, without the task and the reset query that
    it spends on each release. `Database` keeps callers within the size."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._idle: list[asyncpg.Connection[asyncpg.Record]] = []
        self._closed = False

    def get_max_size(self) -> int:
        return POOL_SIZE

    async def acquire(self) -> asyncpg.Connection[asyncpg.Record]:
        while self._idle:
            if not (connection := self._idle.pop()).is_closed():
                return connection
        # A standby would give stale reads, and refuse writes for as long as its connection lasted.
        return await asyncpg.connect(self._url, target_session_attrs=_PRIMARY)

    async def release(self, connection: asyncpg.Connection[asyncpg.Record]) -> None:
        if self._closed or connection.is_closed() or connection.is_in_transaction():
            connection.terminate()
        else:
            self._idle.append(connection)

    async def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().terminate()
        await asyncio.sleep(0)  # The loop closes their sockets on its next turn.
