"""A throwaway NATS with JetStream."""

from tests.servers.server import Server, find_program

HOW_TO_GET_IT = "apt-get install nats-server"


class NatsServer(Server):
    @property
    def url(self):
        return f"nats://127.0.0.1:{self.port}"

    def command(self):
        program = find_program("nats-server", HOW_TO_GET_IT)
        return [program, "--addr", "127.0.0.1", "--port", str(self.port), "--jetstream", "--store_dir", "."]
