"""A throwaway Redis, alone or as a cluster of three."""

import time
from contextlib import suppress

import redis

from tests.servers.server import START_TIMEOUT, Server, ServerGroup, find_program, free_port

HOW_TO_GET_IT = "apt-get install redis-server, or micromamba create -p .servers -c conda-forge redis-server"
SLOTS = 16384


class RedisServer(Server):
    """Durable unless the settings, written with `_` for `-`, say otherwise."""

    def __init__(self, **settings):
        super().__init__()
        self.settings = {"appendonly": "yes", "appendfsync": "always", "save": "", **settings}

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        command = [find_program("redis-server", HOW_TO_GET_IT), "--bind", "127.0.0.1"]
        for name, value in {"port": self.port, **self.settings}.items():
            command += [f"--{name.replace('_', '-')}", *str(value).split(" ")]
        return command

    def call(self, *command):
        with redis.Redis.from_url(self.url, password=self.settings.get("requirepass")) as client:
            return client.execute_command(*command)

    def is_ready(self):
        with suppress(redis.ConnectionError):
            return self.call("PING")
        return False


class RedisCluster(ServerGroup):
    """Three primaries, each with a third of the slots."""

    def __init__(self):
        super().__init__([RedisServer(cluster_enabled="yes", cluster_port=free_port()) for _ in range(3)])

    @property
    def url(self):
        return f"redis+cluster://127.0.0.1:{self.nodes[0].port}"

    def join(self):
        for number, node in enumerate(self.nodes):
            node.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * number // 3, SLOTS * (number + 1) // 3 - 1)
            node.call("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
            for other in self.nodes[:number]:
                node.call("CLUSTER", "MEET", "127.0.0.1", other.port, other.settings["cluster_port"])

    def wait_until_ready(self):
        deadline = time.monotonic() + START_TIMEOUT
        while not all(b"cluster_state:ok" in node.call("CLUSTER", "INFO") for node in self.nodes):
            if time.monotonic() > deadline:
                raise RuntimeError("The Redis Cluster did not form")
            time.sleep(0.05)
