"""Throwaway stores, on which an acknowledged write is on disk."""

import asyncio
import pkgutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

STORES = {
    "sqlite": "SQLite",
    "postgres": "PostgreSQL",
    "redis": "Redis",
    "mongo": "MongoDB",
    "memory": "memory",
}
SERVERS: dict[str, tuple[str, dict[str, str]]] = {
    "postgres": ("tests.servers.postgres:PostgresServer", {"fsync": "on", "synchronous_commit": "on"}),
    "redis": ("tests.servers.redis:RedisServer", {"appendfsync": "always"}),
    "mongo": ("tests.servers.mongo:MongoServer", {}),  # Its clients ask for the journal.
}


class Host:
    """Where one kind of store lives: a server, if it needs one."""

    def __init__(self, store: str, server: Any) -> None:
        self._store, self._server = store, server
        self.pid: int = server.process.pid if server else 0

    @contextmanager
    def empty_store(self) -> Iterator[str]:
        """A URL. What was stored there is removed afterwards."""
        with ExitStack() as cleanup:
            match self._store:
                case "memory":
                    yield "memory://"
                case "sqlite":
                    yield f"sqlite:///{cleanup.enter_context(tempfile.TemporaryDirectory())}/sagas.db"
                case "postgres":
                    self._on_postgres("CREATE DATABASE sagas")
                    cleanup.callback(self._on_postgres, "DROP DATABASE sagas WITH (FORCE)")
                    yield self._server.url.removesuffix("postgres") + "sagas"
                case "redis":
                    cleanup.callback(self._server.call, "FLUSHALL")
                    yield self._server.url
                case "mongo":
                    cleanup.callback(self._drop_mongo_database)
                    yield self._server.url

    def version(self) -> str | None:
        if self._server is None:
            return None
        printed = subprocess.check_output([self._server.command()[0], "--version"], text=True)
        return printed.splitlines()[0].partition(" sha=")[0]

    def _on_postgres(self, statement: str) -> None:
        import asyncpg

        async def execute() -> None:
            connection = await asyncpg.connect(self._server.url)
            await connection.execute(statement)
            await connection.close()

        asyncio.run(execute())

    def _drop_mongo_database(self) -> None:
        from pymongo import MongoClient

        with MongoClient[Any](self._server.url) as client:
            client.drop_database(client.get_database())


@contextmanager
def hosting(store: str) -> Iterator[Host]:
    with ExitStack() as running:
        if store in SERVERS:
            # By name, so that a case loads no driver but its own.
            kind, settings = SERVERS[store]
            yield Host(store, running.enter_context(pkgutil.resolve_name(kind)(**settings)))
        else:
            yield Host(store, None)
