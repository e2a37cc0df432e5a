"""A throwaway MongoDB, standalone or as a replica set."""

import time
from contextlib import suppress

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from tests.servers.server import START_TIMEOUT, Server, ServerGroup, find_program

HOW_TO_GET_IT = "micromamba create -p .servers -c conda-forge mongodb"


class MongoServer(Server):
    def __init__(self, *options):
        super().__init__()
        self.options = options

    @property
    def url(self):
        return f"mongodb://127.0.0.1:{self.port}/sagas"

    def command(self):
        return [
            find_program("mongod", HOW_TO_GET_IT),
            *("--bind_ip=127.0.0.1", f"--port={self.port}", "--nounixsocket", "--dbpath=."),
            *("--wiredTigerCacheSizeGB=0.5", "--setParameter=enableTestCommands=1"),
            "--setParameter=diagnosticDataCollectionEnabled=false",
            *self.options,
        ]

    def call(self, *command, **options):
        with MongoClient(self.url, directConnection=True) as client:
            return client.admin.command(*command, **options)


class MongoReplicaSet(ServerGroup):
    """Members that all hold data."""

    def __init__(self, members=3):
        super().__init__([MongoServer("--replSet=sagas", "--oplogSize=200") for _ in range(members)])

    @property
    def hosts(self):
        return [f"127.0.0.1:{node.port}" for node in self.nodes]

    @property
    def url(self):
        return f"mongodb://{','.join(self.hosts)}/sagas?replicaSet=sagas"

    def join(self):
        members = [{"_id": number, "host": host} for number, host in enumerate(self.hosts)]
        settings = {"electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 200}
        self.nodes[0].call("replSetInitiate", {"_id": "sagas", "members": members, "settings": settings})

    def wait_until_ready(self):
        self.primary()

    def primary(self):
        """The member that takes writes, once there is one."""
        deadline = time.monotonic() + START_TIMEOUT
        while time.monotonic() < deadline:
            for node in self.nodes:
                with suppress(PyMongoError):
                    if node.process.poll() is None and node.call("hello")["isWritablePrimary"]:
                        return node
            time.sleep(0.05)
        raise RuntimeError("The replica set elected no primary")

    def step_down(self):
        """Have the primary hand over to another member."""
        self.primary().call("replSetStepDown", 10, secondaryCatchUpPeriodSecs=9)


class OneNodeReplicaSet(MongoReplicaSet):
    """The smallest deployment that has transactions."""

    def __init__(self):
        super().__init__(members=1)
