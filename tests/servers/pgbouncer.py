"""A throwaway PgBouncer, in transaction mode."""

from tests.servers.postgres import PostgresServer
from tests.servers.server import Server, find_program

HOW_TO_GET_IT = "apt-get install pgbouncer, or micromamba create -p .servers -c conda-forge pgbouncer"


class PgBouncer(Server):
    """It has two sessions for each database, and hands them out in turn."""

    user = PostgresServer.user  # It refuses to run as root too.

    def __init__(self, server):
        super().__init__()
        self.server = server

    @property
    def url(self):
        return self.reroute(self.server.url)

    def reroute(self, url):
        """The server's URL, through this pooler."""
        return url.replace(f":{self.server.port}/", f":{self.port}/")

    def prepare(self):
        (self.folder / "users.txt").write_text('"chronicle" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            "[databases]\n"
            f"* = host=127.0.0.1 port={self.server.port}\n"
            "[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users.txt\n"
            "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
        )

    def command(self):
        return [find_program("pgbouncer", HOW_TO_GET_IT), "pgbouncer.ini"]
