"""The connections of a store that was given a URL."""

from __future__ import annotations

import asyncio
import traceback
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import asyncpg

POOL_SIZE = 8
_PRIMARY: Any = "primary"  # The stubs ask for a private enum.


class OwnPool:
    """The part of `asyncpg.Pool` that the store uses, without the task and the reset query that
    it spends on each release. `Database` keeps callers within the size."""

    def __init__(self, url: str, timeout: float) -> None:
        self._urls = _with_each_host_first(url)
        self._patience = timeout / len(self._urls)
        self._idle: list[asyncpg.Connection[asyncpg.Record]] = []
        self._closed = False

    def get_max_size(self) -> int:
        return POOL_SIZE

    async def acquire(self) -> asyncpg.Connection[asyncpg.Record]:
        while self._idle:
            if not (connection := self._idle.pop()).is_closed():
                return connection
        # asyncpg moves on from a host that refuses, but would wait for ever for one that is silent.
        urls = self._urls
        for index, url in enumerate(urls):
            with suppress(TimeoutError):
                connection = await _connect(url, self._patience)
                self._urls = urls[index:] + urls[:index]
                return connection
        raise TimeoutError

    async def release(self, connection: asyncpg.Connection[asyncpg.Record]) -> None:
        if self._closed or connection.is_closed() or connection.is_in_transaction():
            connection.terminate()
        else:
            self._idle.append(connection)

    def drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()

    async def close(self) -> None:
        self._closed = True
        self.drop_idle()
        await asyncio.sleep(0)  # The loop closes their sockets on its next turn.


async def _connect(url: str, timeout: float) -> asyncpg.Connection[asyncpg.Record]:
    try:
        # A standby would give stale reads, and refuse writes for as long as its connection lasted.
        return await asyncpg.connect(url, target_session_attrs=_PRIMARY, timeout=timeout)
    except Exception as error:
        # Each failure leaves a TLS context in a reference cycle, and in an outage they would pile up.
        traceback.clear_frames(error.__traceback__)
        raise


def _with_each_host_first(url: str) -> list[str]:
    netloc = urlsplit(url).netloc
    login, at, addresses = netloc.rpartition("@")
    login = login.replace("@", "%40") + at  # asyncpg would end the login at the first one.
    hosts = addresses.split(",")
    return [url.replace(netloc, login + ",".join(hosts[n:] + hosts[:n]), 1) for n in range(len(hosts))]
