"""Throwaway stores that a soak may kill."""

from contextlib import contextmanager
from tempfile import TemporaryDirectory

from tests.servers import split_spec
from tests.servers.mongo import MongoServer
from tests.servers.postgres import PostgresServer
from tests.servers.redis import RedisServer

SERVERS = {"postgres": PostgresServer, "redis": RedisServer, "mongo": MongoServer}


@contextmanager
def own_store(kind):
    """Its spec, and what kills and restarts its server, if it has one."""
    if kind in SERVERS:
        with SERVERS[kind]() as server:
            yield server.url, server.restart
    else:
        with TemporaryDirectory(prefix="chronicle-soak-") as folder:
            states, log = (f"sqlite:///{folder}/{name}.db" for name in ("states", "log"))
            yield (split_spec(states, log) if kind == "split" else states), None
