"""librdkafka's mock cluster, which speaks Kafka's protocol, in a process of its own.

Set CHRONICLE_TEST_KAFKA to a real broker's `host:port`, and `kafka_server()` gives that instead.
"""

import ctypes
import json
import os
import subprocess
import sys
from contextlib import nullcontext
from importlib.metadata import files
from types import SimpleNamespace

REAL = os.environ.get("CHRONICLE_TEST_KAFKA")
BROKERS = 3


def kafka_server():
    return nullcontext(SimpleNamespace(url=REAL)) if REAL else MockKafka()


class MockKafka:
    """It makes topics on demand, with four partitions, and keeps the last 5 MB of each in memory."""

    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)
        self.url = self.process.stdout.readline().strip()
        assert self.url, "The mock cluster did not start"
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def call(self, function, *arguments):
        """A function of rdkafka_mock.h, without its prefix and its first argument."""
        print(json.dumps([function, *arguments]), file=self.process.stdin, flush=True)
        assert self.process.stdout.readline(), f"{function} ended the mock cluster"

    def set_reachable(self, reachable):
        for broker in range(1, BROKERS + 1):
            self.call("broker_set_up" if reachable else "broker_set_down", broker)


def _serve():
    [path] = (each for each in files("confluent-kafka") if each.match("*libs/librdkafka*"))
    library = ctypes.CDLL(str(path.locate()))
    for function in library.rd_kafka_conf_new, library.rd_kafka_new, library.rd_kafka_mock_cluster_new:
        function.restype = ctypes.c_void_p
    library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
    settings = ctypes.c_void_p(library.rd_kafka_conf_new())
    library.rd_kafka_conf_set(settings, b"log_level", b"3", None, 0)
    handle = ctypes.c_void_p(library.rd_kafka_new(0, settings, None, 0))
    cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(handle, BROKERS))
    library.rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, 0)
    print(library.rd_kafka_mock_cluster_bootstraps(cluster).decode(), flush=True)
    for line in sys.stdin:
        function, *arguments = json.loads(line)
        given = (each.encode() if isinstance(each, str) else ctypes.c_long(each) for each in arguments)
        getattr(library, f"rd_kafka_mock_{function}")(cluster, *given)
        print(flush=True)


if __name__ == "__main__":
    _serve()
