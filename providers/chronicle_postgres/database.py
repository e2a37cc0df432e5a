"""Sets the database up, and runs calls on it with a queue and a deadline."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import asyncpg

from chronicle_postgres.pool import OwnPool
from chronicle_postgres.schema import FORMAT, SCHEMA
from chronicle_py.provider import DriverErrors, SharedConnection, StoreError, check_format

if TYPE_CHECKING:
    Connection = asyncpg.Connection[asyncpg.Record]

T = TypeVar("T")

OLDEST_SERVER = 15
_SET_UP_LOCK = int.from_bytes(b"chronicl")


class Database(SharedConnection):
    def __init__(self, target: str | asyncpg.Pool[Any], namespace: str, timeout: float) -> None:
        super().__init__()
        self.prefix = namespace.encode() + b"\xff"
        self._target = target
        self._timeout = timeout
        self._errors = DriverErrors("PostgreSQL", target)
        self._pool: OwnPool | asyncpg.Pool[Any] | None = None
        self._silences = 0

    async def connect(self, *, create: bool) -> None:
        with self._errors:
            target = self._target
            self._pool = OwnPool(target, self._timeout) if isinstance(target, str) else target
        self._turns = asyncio.Semaphore(self._pool.get_max_size())
        try:
            await self._run(self._set_up, create)
        except BaseException:
            await self.disconnect()
            raise

    async def disconnect(self) -> None:
        pool, self._pool = self._pool, None
        if isinstance(pool, OwnPool):
            await pool.close()

    def fetch(self, statement: str, *arguments: object) -> Awaitable[list[asyncpg.Record]]:
        return self._run(_fetch, statement, arguments)

    async def _run(self, work: Callable[..., Awaitable[T]], *arguments: object) -> T:
        """Waiting for a turn has no deadline, but ends in failure if the server stops answering."""
        pool, silences = self._pool, self._silences
        if pool is None:
            raise StoreError(f"{self._errors.store} is not open. Start its coordinator, or call open().")
        with self._errors:
            async with self._turns:
                if self._silences != silences:
                    raise TimeoutError
                try:
                    async with asyncio.timeout(self._timeout):
                        return await _on_a_connection(pool, work, arguments)
                except TimeoutError:
                    self._silences += 1
                    if isinstance(pool, OwnPool):
                        pool.drop_idle()  # If their host has gone, each would cost another timeout.
                    raise

    async def _set_up(self, connection: Connection, create: bool) -> None:
        if (version := connection.get_server_version().major) < OLDEST_SERVER:
            raise StoreError(
                f"{self._errors.store} is version {version}; it must be {OLDEST_SERVER} or later."
            )
        if await self._has_tables(connection):
            return
        if not create:
            raise StoreError(f"{self._errors.store} does not exist: the database has no Chronicle tables.")
        async with connection.transaction(isolation="read_committed"):
            await connection.execute(f"SELECT pg_advisory_xact_lock({_SET_UP_LOCK})")
            if not await self._has_tables(connection):
                await connection.execute(SCHEMA)

    async def _has_tables(self, connection: Connection) -> bool:
        # to_regclass could answer from a cache that was filled before the lock was granted.
        if not await connection.fetchval(
            "SELECT true FROM pg_class WHERE relname = 'chronicle_format' AND pg_table_is_visible(oid)"
        ):
            return False
        found = await connection.fetchval("SELECT max(version) FROM chronicle_format")
        check_format(found, FORMAT, self._errors.store)
        return True


async def _on_a_connection(
    pool: OwnPool | asyncpg.Pool[Any], work: Callable[..., Awaitable[T]], arguments: tuple[object, ...]
) -> T:
    connection: Any = await pool.acquire()
    try:
        return await work(connection, *arguments)
    except asyncio.CancelledError:
        # Releasing it would wait for the server to confirm the cancellation, which a hung one never does.
        with suppress(asyncpg.InterfaceError):
            connection.terminate()
        raise
    finally:
        await pool.release(connection)


async def _fetch(
    connection: Connection, statement: str, arguments: tuple[object, ...]
) -> list[asyncpg.Record]:
    try:
        return await connection.fetch(statement, *arguments)
    except asyncpg.SerializationError:
        # The database defaults to a stricter isolation level, where a lost race undoes the whole batch.
        async with connection.transaction(isolation="read_committed"):
            return await connection.fetch(statement, *arguments)
