"""A throwaway PostgreSQL."""

import os
import signal
import subprocess
from contextlib import asynccontextmanager, suppress
from uuid import uuid4

import asyncpg

from tests.servers.server import Server, find_program

HOW_TO_GET_IT = "apt-get install postgresql, or micromamba create -p .servers -c conda-forge postgresql"


@asynccontextmanager
async def connected(url, **options):
    connection = await asyncpg.connect(url, **options)
    try:
        yield connection
    finally:
        await connection.close()


class PostgresServer(Server):
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def __init__(self, **settings):
        super().__init__()
        self.settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}

    @property
    def url(self):
        return f"postgresql://chronicle@127.0.0.1:{self.port}/postgres"

    def new_database(self):
        """The URL of a database with nothing in it."""
        name = uuid4().hex
        address = ["--host=127.0.0.1", f"--port={self.port}", "--username=chronicle"]
        subprocess.run([find_program("createdb", HOW_TO_GET_IT), *address, name], check=True)
        return self.url.removesuffix("postgres") + name

    def prepare(self):
        options = ["--username=chronicle", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        command = [find_program("initdb", HOW_TO_GET_IT), *options, "data"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        return [find_program("postgres", HOW_TO_GET_IT), "-D", "data", "-p", str(self.port), *settings]

    def is_ready(self):
        with suppress(FileNotFoundError):
            lines = (self.folder / "data" / "postmaster.pid").read_text().splitlines()
            return lines[:1] == [str(self.process.pid)] and lines[-1].strip() == "ready"
        return False

    def stop(self):
        # Unlike SIGKILL, an immediate shutdown gives the shared memory back.
        if self.process and self.process.poll() is None:
            self.resume()
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()


class Standby(PostgresServer):
    """A copy of a server, which follows it."""

    def __init__(self, primary):
        super().__init__()
        self.primary = primary

    def prepare(self):
        options = ["--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
        command = [find_program("pg_basebackup", HOW_TO_GET_IT), f"--dbname={self.primary.url}", *options]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True)

    def is_ready(self):
        command = [find_program("pg_isready", HOW_TO_GET_IT), "--quiet", f"--dbname={self.url}"]
        return subprocess.run(command).returncode == 0
