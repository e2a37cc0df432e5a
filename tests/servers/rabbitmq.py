"""A throwaway RabbitMQ."""

import shutil

from tests.servers.server import Server, find_program, free_port

HOW_TO_GET_IT = "apt-get install rabbitmq-server"
DEBIAN = "/usr/lib/rabbitmq/bin"
"""The script on Debian's PATH switches to another user."""
LOOPBACK_ONLY = "-kernel inet_dist_use_interface {127,0,0,1}"
NO_SPINNING = "+S 1:1 +SDcpu 1:1 +SDio 1 +sbwt none +sbwtdcpu none +sbwtdio none"
"""By default, Erlang takes minutes to start on a busy machine."""


class RabbitServer(Server):
    """The settings are those of the `rabbit` application, as Erlang terms."""

    def __init__(self, **settings):
        super().__init__()
        self.settings = {"tcp_listeners": f'[{{"127.0.0.1", {self.port}}}]', **settings}

    @property
    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}/"

    def prepare(self):
        terms = ", ".join(f"{{{name}, {value}}}" for name, value in self.settings.items())
        (self.folder / "advanced.config").write_text(f"[{{rabbit, [{terms}]}}].")
        (self.folder / "plugins").write_text("[].")

    def command(self):
        program = shutil.which("rabbitmq-server", path=DEBIAN) or find_program(
            "rabbitmq-server", HOW_TO_GET_IT
        )
        environment = {
            "HOME": self.folder,
            "ERL_EPMD_PORT": free_port(),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": free_port(),
            "RABBITMQ_CONF_ENV_FILE": self.folder / "none",
            "RABBITMQ_CONFIG_FILE": self.folder / "none",
            "RABBITMQ_ADVANCED_CONFIG_FILE": self.folder / "advanced.config",
            "RABBITMQ_ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "RABBITMQ_MNESIA_BASE": self.folder / "data",
            "RABBITMQ_LOG_BASE": self.folder,
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{NO_SPINNING} {LOOPBACK_ONLY}",
        }
        # With a port mapper of its own, which would otherwise become a daemon and outlive the server.
        script = 'epmd & exec "$0"'
        return [
            "env",
            *(f"{name}={value}" for name, value in environment.items()),
            "sh",
            "-c",
            script,
            program,
        ]
