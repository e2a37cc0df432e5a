"""Throwaway stores that a soak may kill, back up and restore."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers import split_spec
from tests.servers.mongo import MongoServer
from tests.servers.postgres import PostgresServer
from tests.servers.redis import RedisServer

SERVERS = {"postgres": PostgresServer, "redis": RedisServer, "mongo": MongoServer}


class OwnStore:
    """With no `server`, its folder can be copied only while no process has it open."""

    def __init__(self, spec, folder, spare, server=None):
        self.spec = spec
        self.restart = server and server.restart
        self._folder, self._backup, self._server = Path(folder), Path(spare) / "backup", server

    def back_up(self):
        self._copy(self._folder, self._backup)

    def restore(self):
        self._copy(self._backup, self._folder)

    def _copy(self, source, target):
        if self._server:
            self._server.kill()
        shutil.rmtree(target, ignore_errors=True)
        subprocess.run(["cp", "-a", source, target], check=True)  # It keeps the files' owner.
        if self._server:
            self._server.start()


@contextmanager
def own_store(kind):
    with TemporaryDirectory(prefix="chronicle-soak-") as spare:
        if kind in SERVERS:
            with SERVERS[kind]() as server:
                yield OwnStore(server.url, server.folder, spare, server)
        else:
            (folder := Path(spare) / "live").mkdir()
            states, log = (f"sqlite:///{folder}/{name}.db" for name in ("states", "log"))
            yield OwnStore(split_spec(states, log) if kind == "split" else states, folder, spare)
