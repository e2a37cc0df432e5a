"""Under load from several processes. A server's SIGKILL and restart is part of every soak."""

import itertools
import time

import pytest

from tests.conftest import STORES
from tests.servers import Proxy, with_namespace
from tests.servers.mongo import MongoReplicaSet
from tests.servers.redis import RedisCluster
from tests.soak.run import soak
from tests.soak.stores import SERVERS

pytestmark = pytest.mark.timeout(300)

IN_EVERY_WRITE = b'"milestones"'


def needs(kind):
    return pytest.mark.skipif(kind not in STORES, reason=f"CHRONICLE_TEST_STORES leaves out {kind}")


async def survives(spec, store_fault, times):
    outcome = await soak(spec, 200, prefetch=8, lease=5, store_fault=store_fault, store_faults=times)
    assert not outcome.findings, str(outcome)
    assert (outcome.figures["messages"], outcome.figures["store faults"]) == (200, times)


@pytest.mark.parametrize("kind", [kind for kind in SERVERS if kind in STORES])
async def test_connections_cut_after_a_write_was_applied_lose_nothing(kind, request):
    server = request.getfixturevalue(f"{kind}_server")
    with Proxy(server.port) as proxy:

        def cut():
            before, deadline = proxy.cuts, time.monotonic() + 5
            proxy.cut_after(IN_EVERY_WRITE)
            while proxy.cuts == before and time.monotonic() < deadline:
                time.sleep(0.005)

        await survives(with_namespace(proxy.reroute(server.url)), cut, 6)
    assert proxy.cuts >= 3


@needs("redis")
async def test_a_redis_cluster_whose_nodes_are_killed_loses_nothing():
    with RedisCluster() as cluster:
        nodes = itertools.cycle(cluster.nodes)

        def restart_a_node():
            next(nodes).kill()
            cluster.start()

        await survives(cluster.url, restart_a_node, 2)
        assert all(node.call("DBSIZE") for node in cluster.nodes)


@needs("mongo")
async def test_a_mongo_primary_that_steps_down_loses_nothing():
    with MongoReplicaSet() as replicas:
        first = replicas.primary()
        await survives(replicas.url, replicas.step_down, 1)
        assert replicas.primary() is not first
