"""The connections of a store that was given a URL."""

from __future__ import annotations

import asyncio
import socket
import ssl
import traceback
from typing import Any

import asyncpg

from chronicle_postgres.url import read_url

_ANOTHER_HOST_MAY_DO = (
    OSError,
    asyncpg.CannotConnectNowError,
    asyncpg.exceptions.TargetServerAttributeNotMatched,
)
_FOR_A_READER = {"standby": ["standby"], "prefer-standby": ["standby", "any"], "read-only": ["read-only"]}


class _Connection(asyncpg.Connection):
    def __init__(self, protocol: Any, transport: Any, *others: Any) -> None:
        super().__init__(protocol, transport, *others)
        self.socket = transport.get_extra_info("socket")
        self.local_settings = ""


class OwnPool:
    """Unlike `asyncpg.Pool`, it spends no task and no reset query on each release.

    `Database` keeps callers within the size.
    """

    def __init__(self, url: str, timeout: float, *, needs_primary: bool) -> None:
        self._address = address = read_url(url)
        self.size = address.pool_size
        self.time_to_connect = (address.connect_timeout or 0) * len(address.urls)
        """How long `acquire` may take, over and above the call's timeout."""
        self._urls = address.urls
        self._patience = address.connect_timeout or timeout / len(address.urls)
        # A standby gives stale reads, and refuses writes for as long as its connection lasts.
        primary = "read-write" if address.wanted_server == "read-write" else "primary"
        for_a_reader = _FOR_A_READER.get(address.wanted_server or "", [primary, "any"])
        self._wanted = [primary] if needs_primary else for_a_reader
        self._pooled = address.pooled is not False
        self._idle: list[_Connection] = []
        self._closed = False

    async def acquire(self) -> _Connection:
        while self._idle:
            if not (connection := self._idle.pop()).is_closed():
                return connection
        try:
            return await self._find_a_server()
        except (ssl.SSLError, ConnectionError) as error:
            if self._address.advice and not isinstance(error, ConnectionRefusedError):
                raise ConnectionError(f"{error}. {self._address.advice}") from None
            raise

    def local_settings(self, connection: _Connection) -> str:
        """The statements with which each transaction must begin, where the session can't hold settings."""
        return connection.local_settings

    async def release(self, connection: _Connection) -> None:
        if self._closed or connection.is_closed() or connection.is_in_transaction():
            connection.terminate()
        else:
            self._idle.append(connection)

    def start_afresh(self) -> None:
        while self._idle:
            self._idle.pop().terminate()

    async def close(self) -> None:
        self._closed = True
        self.start_afresh()
        await asyncio.sleep(0)  # The loop closes their sockets on its next turn.

    async def _find_a_server(self) -> _Connection:
        """asyncpg moves on from a host that refuses, but would wait for ever for one that is silent."""
        untried = [(url, wanted) for wanted in self._wanted for url in self._urls]
        while True:
            url, wanted = untried.pop(0)
            try:
                async with asyncio.timeout(self._patience):
                    connection = await self._connect(url, wanted)
            except _ANOTHER_HOST_MAY_DO as error:
                self._urls = sorted(self._urls, key=url.__eq__)
                if isinstance(error, OSError):
                    untried = [each for each in untried if each[0] != url]
                if not untried:
                    raise
            else:
                if wanted in ("primary", "read-write"):
                    self._wanted = [wanted]  # What has read from the primary never goes back in time.
                return connection

    async def _connect(self, url: str, wanted: str) -> _Connection:
        """A statement cache can't be turned on or off later, so a wrong guess costs a second connection."""
        while True:
            guess = self._pooled
            connection = await _log_in(url, wanted, pooled=guess)
            try:
                if self._address.pooled is None:
                    self._pooled = await _is_pooled(connection)
                if self._pooled == guess:
                    await self._prepare(connection, pooled=guess)
                    return connection
            except BaseException:
                connection.terminate()
                raise
            await connection.close()

    async def _prepare(self, connection: _Connection, *, pooled: bool) -> None:
        if connection.socket.family in (socket.AF_INET, socket.AF_INET6):
            for option in self._address.socket_options:
                connection.socket.setsockopt(*option)
        settings = "".join(
            f"SELECT set_config({_literal(name)}, {_literal(value)}, {pooled});"
            for name, value in self._address.settings.items()
        )
        if pooled:
            connection.local_settings = settings
            # asyncpg sets jit for the session while it learns a type, and the session isn't ours.
            await connection.execute("BEGIN")
            await connection.fetch("SELECT $1::bytea[], $2::bigint[], $3::text[]", [], [], [])
            await connection.execute("ROLLBACK")
        elif settings:
            await connection.execute(settings)


async def _log_in(url: str, wanted: Any, *, pooled: bool) -> _Connection:
    try:
        return await asyncpg.connect(
            url,
            target_session_attrs=wanted,
            statement_cache_size=0 if pooled else 100,
            connection_class=_Connection,
        )
    except Exception as error:
        # Each failure leaves a TLS context in a reference cycle, and in an outage they would pile up.
        traceback.clear_frames(error.__traceback__)
        raise


async def _is_pooled(connection: _Connection) -> bool:
    """A pooler makes up the process id that it reports at login."""
    status = await connection.execute(f"SELECT WHERE pg_backend_pid() = {connection.get_server_pid()}")
    return status == "SELECT 0"


def _literal(text: str) -> str:
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"
