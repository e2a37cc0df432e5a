"""A throwaway NATS with JetStream."""

from tests.servers.server import Server, find_program

HOW_TO_GET_IT = "apt-get install nats-server"


class NatsServer(Server):
    """`settings` is the text of its configuration file."""

    def __init__(self, settings=""):
        super().__init__()
        self.settings = settings

    def prepare(self):
        (self.folder / "nats.conf").write_text(f'server_name: "n{self.port}"\n{self.settings}')

    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def command(self):
        program = find_program("nats-server", HOW_TO_GET_IT)
        address = "--addr", "127.0.0.1", "--port", str(self.port)
        return [program, *address, "--config", "nats.conf", "--jetstream", "--store_dir", "."]
