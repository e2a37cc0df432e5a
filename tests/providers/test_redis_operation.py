"""The Redis store as it is deployed: with few permissions, under other names, and out of memory."""

import asyncio
from uuid import uuid4

import pytest

from chronicle_py import SagaCoordinator, StoreError
from chronicle_py.provider import Write
from chronicle_py.testing.conformance import StoreConformance
from chronicle_py.testing.conformance.samples import a_record, create, current, successor
from chronicle_redis import RedisStore
from tests.formats.conftest import FORMAT_1
from tests.formats.dumps import Redis
from tests.formats.sagas import STORED_AT
from tests.providers.helpers import opened
from tests.servers import free_port, make_store
from tests.servers.redis import RedisCluster, RedisServer
from tests.support import ManualClock, doc_blocks


def documented_users():
    """The command that makes a user, and the one that lets it use a cluster."""
    return [block.split() for block in doc_blocks("docs/stores.md", "text") if block.startswith("ACL")]


@pytest.fixture(scope="module")
def server_url():
    with RedisServer() as server:
        server.call(*documented_users()[0])
        yield server.url.replace("/0", "/1")


@pytest.fixture(scope="module")
def cluster_url():
    with RedisCluster() as cluster:
        for node in cluster.nodes:
            for command in documented_users():
                node.call(*command)
        yield cluster.url


class TestWithTheDocumentedPermissions(StoreConformance):
    @pytest.fixture(params=["server_url", "cluster_url"])
    def store(self, request):
        url = request.getfixturevalue(request.param)
        return RedisStore(url.replace("//", "//chronicle:PASSWORD@"), namespace=uuid4().hex)


async def test_a_valkey_url_reaches_a_server_or_a_cluster(server_url, cluster_url):
    for url in server_url, cluster_url:
        async with opened(make_store(url.replace("redis", "valkey"))) as store:
            await create(store, record := a_record())
        async with opened(make_store(url)) as store:
            assert await current(store, record) == [record]


@pytest.mark.parametrize("scheme", ["valkeys", "valkeys+cluster"])
async def test_a_valkeys_url_speaks_tls(scheme):
    async def listen(reader, writer):
        first_bytes.append(await reader.read(2))
        writer.close()

    first_bytes, port = [], free_port()
    async with await asyncio.start_server(listen, "127.0.0.1", port):
        with pytest.raises(StoreError):
            await make_store(f"{scheme}://127.0.0.1:{port}").open()
    assert set(first_bytes) == {b"\x16\x03"}


@pytest.mark.parametrize("options", ["", "&retry_on_timeout=true"], ids=["plain", "with receipts"])
@pytest.mark.parametrize("forget", [False, True])
async def test_a_full_server_can_be_migrated_and_purged(options, forget):
    with RedisServer() as server:
        old = Redis(server)
        await old.restore(FORMAT_1)
        logs = len(server.call("KEYS", "*:log:*"))
        server.call("CONFIG", "SET", "maxmemory", "1")
        clock = ManualClock()
        clock.time = STORED_AT
        async with SagaCoordinator([], store=old.spec + options, clock=clock) as coordinator:
            assert await coordinator.purge(older_than=0, forget=forget) == (9 if forget else 7)
            assert await coordinator.inspect("Rental", "finished") is None
        assert len(server.call("KEYS", "*:log:*")) == logs - 7


async def test_a_full_server_takes_what_needs_no_room_and_refuses_the_rest_of_its_batch():
    with RedisServer() as server:
        async with opened(RedisStore(server.url)) as store:
            ended, leased, grown = old = [a_record(str(number), body=bytes(100)) for number in range(3)]
            await create(store, *old)
            new = [
                successor(ended),
                successor(leased)._replace(wake_at=5),
                successor(grown)._replace(body=bytes(200)),
                a_record("new"),
            ]
            server.call("CONFIG", "SET", "maxmemory", "1")
            with pytest.raises(StoreError, match=r"maxmemory\. Purge"):
                await store.commit(list(map(Write, new, [*old, None])))
            assert await current(store, *new) == [new[0], leased, grown, None]
