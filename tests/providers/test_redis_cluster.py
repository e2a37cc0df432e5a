"""The Redis store on a cluster of three."""

from contextlib import aclosing
from uuid import uuid4

import pytest
from redis.asyncio import RedisCluster as ClusterClient

from chronicle_py.errors import StoreError
from chronicle_py.provider import Query, StateRecord, Write
from chronicle_py.testing.conformance import StoreConformance
from chronicle_redis import RedisStore
from tests.servers.redis import RedisCluster

RECORDS = [
    StateRecord("Order", f"{number:03}", f"v{number}", b"\xff", "pending", 1, 2) for number in range(600)
]


@pytest.fixture(scope="module")
def cluster():
    with RedisCluster() as cluster:
        yield cluster


@pytest.fixture
def store(cluster):
    return RedisStore(cluster.url, namespace=uuid4().hex)


class TestOnACluster(StoreConformance):
    pass


async def test_sagas_spread_evenly_over_the_nodes_on_a_users_client(cluster):
    client = ClusterClient("127.0.0.1", cluster.nodes[0].port, decode_responses=True, max_connections=1)
    async with aclosing(client):
        store = RedisStore(client, namespace="{spread}")
        await store.open()
        assert all(await store.commit([Write(record, None) for record in RECORDS]))
        assert await store.repository.find(Query(["Order"], limit=1000)) == RECORDS
    assert all(160 < len(node.call("KEYS", "*spread*:state:*")) < 240 for node in cluster.nodes)


async def test_a_store_follows_its_slots_to_another_node():
    with RedisCluster() as cluster:
        store = RedisStore(cluster.url)
        await store.open()
        try:
            await store.commit([Write(record, None) for record in RECORDS])
            move_a_slot(*cluster.nodes)
            newer = [record._replace(version=f"{record.version}+", wake_at=3) for record in RECORDS]
            assert all(await store.commit(list(map(Write, newer, RECORDS))))
            assert await store.repository.find(Query(["Order"], limit=1000)) == newer
        finally:
            await store.close()


def move_a_slot(source, target, bystander):
    slot = source.call("CLUSTER", "KEYSLOT", source.call("KEYS", "*:state:*")[0])
    source_id, target_id = source.call("CLUSTER", "MYID"), target.call("CLUSTER", "MYID")
    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    keys = source.call("CLUSTER", "GETKEYSINSLOT", slot, 10**6)
    source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *keys)
    for node in (target, source, bystander):
        node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)


async def test_one_volatile_primary_is_enough_to_be_refused(cluster):
    node = cluster.nodes[2]
    node.call("CONFIG", "SET", "appendfsync", "everysec")
    try:
        with pytest.raises(StoreError, match=f"{node.port}.*appendfsync is everysec"):
            await RedisStore(cluster.url).open()
    finally:
        node.call("CONFIG", "SET", "appendfsync", "always")


async def test_a_plain_url_for_a_cluster_names_the_right_scheme(cluster):
    with pytest.raises(StoreError, match=r"redis\+cluster://"):
        await RedisStore(cluster.nodes[0].url).open()
