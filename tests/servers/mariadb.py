"""A throwaway MariaDB."""

import getpass
import subprocess
from contextlib import closing, suppress
from uuid import uuid4

import pymysql

from tests.servers.server import Server, find_program

HOW_TO_GET_IT = "apt-get install mariadb-server"


class MariaDbServer(Server):
    @property
    def url(self):
        """For SQLAlchemy, once a driver and a database are added."""
        return f"mysql://root@127.0.0.1:{self.port}/"

    def new_database(self):
        """The URL of a database with nothing in it."""
        name = f"test_{uuid4().hex}"
        with closing(self._connect()) as connection:
            connection.query(f"CREATE DATABASE {name}")
        return self.url + name

    def prepare(self):
        options = [*self._options(), "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(
            [find_program("mariadb-install-db", HOW_TO_GET_IT), *options], check=True, capture_output=True
        )

    def command(self):
        address = ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        return [find_program("mariadbd", HOW_TO_GET_IT), *self._options(), *address]

    def is_ready(self):
        with suppress(pymysql.OperationalError), closing(self._connect()):
            return True
        return False

    def _options(self):
        return [
            "--no-defaults",
            *(f"--datadir={self.folder}/data", f"--tmpdir={self.folder}", f"--user={getpass.getuser()}"),
            *("--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"),
        ]

    def _connect(self):
        return pymysql.connect(host="127.0.0.1", port=self.port, user="root")
