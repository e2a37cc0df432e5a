"""What is particular to the Redis store: the servers and clients that it takes, and its cluster layout."""

import asyncio
from contextlib import aclosing, asynccontextmanager
from uuid import uuid4

import pytest
from fakeredis import FakeAsyncRedis
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as RedisConnectionError

from chronicle_py.errors import SagaUsageError, StoreError
from chronicle_py.provider import LogEntry, LogRange, Query, StateRecord, Stream, Write
from chronicle_py.testing.conformance import StoreConformance
from chronicle_py.testing.conformance.samples import create, each_with_its_own_label, query_for
from chronicle_redis import RedisStore
from chronicle_redis.store import RedisRepository
from tests.servers import Proxy
from tests.servers.redis import RedisServer


def record(saga_id, saga="Order", wake_at=5):
    return StateRecord(saga, str(saga_id), uuid4().hex, b"\xff\0not text", "pending", 1, wake_at)


@asynccontextmanager
async def opened(target, **options):
    store = RedisStore(target, **{"namespace": uuid4().hex, **options})
    await store.open()
    try:
        yield store
    finally:
        await store.close()


class TestOnFakeredis(StoreConformance):
    @pytest.fixture
    async def store(self):
        async with aclosing(FakeAsyncRedis(decode_responses=True)) as client:
            yield RedisStore(client, namespace=uuid4().hex, allow_volatile=True)


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"appendonly": "no"}, "appendonly yes"),
        ({"appendfsync": "everysec"}, "appendfsync always"),
        ({"no_appendfsync_on_rewrite": "yes"}, "no-appendfsync-on-rewrite no"),
        ({"maxmemory_policy": "allkeys-lru"}, "maxmemory-policy noeviction"),
        ({"appendonly": "no", "rename_command": "CONFIG hidden"}, "appendonly yes"),
        ({"maxmemory_policy": "allkeys-lfu", "user": "default on nopass ~* +@all -config"}, "noeviction"),
    ],
)
async def test_a_server_that_can_lose_sagas_is_refused_unless_the_risk_is_accepted(settings, fix):
    with RedisServer(**settings) as server:
        with pytest.raises(StoreError, match=rf"{fix}.*\?allow_volatile=true"):
            await RedisStore(server.url).open()
        assert server.call("DBSIZE") == 0
        async with opened(f"{server.url}?allow_volatile=true") as store:
            assert await store.commit([Write(record(1), None)]) == [True]


async def test_a_durable_server_that_forbids_config_is_accepted():
    with RedisServer(rename_command="CONFIG hidden", maxmemory_policy="volatile-lru") as server:
        async with opened(server.url) as store:
            assert await store.commit([Write(record(1), None)]) == [True]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"user": "default on nopass ~* +@all -@dangerous"}, "does not show its appendonly"),
        ({"user": "default on nopass ~* +@all -info", "appendonly": "no"}, "appendonly yes"),
        ({"user": "default on nopass ~* +@all -info", "maxmemory_policy": "allkeys-lru"}, "noeviction"),
    ],
)
async def test_a_user_who_may_not_ask_for_info_does_not_pass_unchecked(settings, cause):
    with RedisServer(**settings) as server:
        with pytest.raises(StoreError, match=rf"{cause}.*\?allow_volatile=true"):
            await RedisStore(server.url).open()
        async with opened(f"{server.url}?allow_volatile=true") as store:
            assert await store.commit([Write(record(1), None)]) == [True]


async def test_a_durable_server_that_forbids_info_is_accepted():
    with RedisServer(rename_command="INFO hidden") as server:
        async with opened(server.url) as store:
            assert await store.commit([Write(record(1), None)]) == [True]


async def test_fakeredis_needs_the_opt_out():
    async with aclosing(FakeAsyncRedis()) as client:
        with pytest.raises(StoreError, match="allow_volatile=True"):
            await RedisStore(client).open()


async def test_a_wrong_password_is_named_but_not_shown():
    with RedisServer(requirepass="right") as server:
        with pytest.raises(StoreError, match="Authentication") as raised:
            await RedisStore(server.url.replace("//", "//:s3cret@")).open()
        assert "s3cret" not in str(raised.value)


async def test_a_full_server_refuses_a_whole_write_and_still_lets_sagas_be_read_and_deleted():
    with RedisServer() as server:
        async with opened(server.url) as store:
            old, stream = record(1), Stream("Order", "1", "life")
            await store.commit([Write(old, None)])
            server.call("CONFIG", "SET", "maxmemory", "1")
            with pytest.raises(StoreError, match="maxmemory"):
                await store.commit([Write(record(1, wake_at=None), old, [LogEntry(stream, 1, b"entry")])])
            assert await store.repository.find(Query(["Order"])) == [old]
            assert await store.log.read([LogRange(stream, 1, 1)]) == [[]]
            await store.repository.delete([old])
            assert await store.repository.read([old[:2]]) == [None]


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("protocol", [2, 3])
async def test_a_users_client_may_decode_and_have_one_connection_and_is_left_open(
    redis_server, protocol, shards
):
    options = {"decode_responses": True, "protocol": protocol, "max_connections": 1}
    async with aclosing(Redis.from_url(redis_server.url, **options)) as client:
        connection = await client.client_id()
        async with opened(client, shards=shards) as store:
            records = [record(f"{number:02}") for number in range(30)]
            answers = await asyncio.gather(*(store.commit([Write(each, None)]) for each in records))
            assert answers == [[True]] * 30
            assert await store.repository.find(Query(["Order"])) == records
        assert await client.client_id() == connection


async def test_a_write_that_the_client_sends_again_is_no_conflict_even_if_overwritten_meanwhile(redis_server):
    first, second = record(1), record(1)

    class OverwriteThenRetry(Retry):
        async def call_with_retry(self, do, fail, *args, **options):
            async def overwrite(*failure):
                assert await rival.commit([Write(second, first)]) == [True]
                await fail(*failure)

            return await super().call_with_retry(do, overwrite, *args, **options)

    with Proxy(redis_server.port) as proxy:
        retrying = {"retry": OverwriteThenRetry(NoBackoff(), 1), "retry_on_error": [RedisConnectionError]}
        client = Redis(host="127.0.0.1", port=proxy.port, **retrying)
        async with (
            aclosing(client),
            opened(client, namespace="resent") as store,
            opened(redis_server.url, namespace="resent") as rival,
        ):
            await store.commit([Write(record("loads the script"), None)])
            proxy.cut_after(first.version.encode())
            assert await store.commit([Write(first, None)]) == [True]
            assert proxy.cuts == 1
            assert await store.repository.read([first[:2]]) == [second]


async def test_a_page_is_filled_when_records_change_between_its_index_and_its_read(redis_server, monkeypatch):
    async with opened(redis_server.url) as store:
        records = [record(number) for number in range(6)]
        await store.commit([Write(each, None) for each in records])

        async def change_then_read(repository, keys):
            monkeypatch.undo()
            await store.commit([Write(record(0, wake_at=None), records[0])])
            await repository.delete([records[1]])
            return await repository.read(keys)

        monkeypatch.setattr(RedisRepository, "read", change_then_read)
        assert await store.repository.find(Query(["Order"], limit=3)) == records[2:5]


async def test_an_idle_poll_scans_no_index_however_many_names_wait(redis_server):
    names = [f"Saga{number}" for number in range(200)]
    async with opened(redis_server.url) as store:
        was_due = [record("was due", name, wake_at=1) for name in names]
        await store.commit([Write(each, None) for each in was_due])
        await store.commit([Write(record(old.saga_id, old.saga, wake_at=9), old) for old in was_due])
        redis_server.call("CONFIG", "RESETSTAT")
        assert await store.repository.find(Query(names, latest=8)) == []
        calls = redis_server.call("INFO", "commandstats")
        assert calls["cmdstat_zrangebyscore"]["calls"] == 1
        assert "cmdstat_zrangebylex" not in calls


async def test_labels_are_sought_among_very_many_and_leave_nothing_behind(redis_server):
    records = each_with_its_own_label(3000)
    async with opened(redis_server.url, namespace="labelled") as store:
        await create(store, *records)
        for wanted in records[1000:1001], records[1000:1400]:
            redis_server.call("CONFIG", "RESETSTAT")
            assert await store.repository.find(query_for(wanted)) == wanted
            assert redis_server.call("INFO", "commandstats")["cmdstat_zrangebylex"]["calls"] == len(wanted)
        await store.repository.delete(records)
    left = {key.rpartition(b":")[2] for key in redis_server.call("KEYS", "chronicle:labelled:*")}
    assert left == {b"format", b"names"}


async def test_the_number_of_shards_is_fixed_when_a_store_is_made(redis_server):
    records = [record(number) for number in range(10)]
    async with opened(f"{redis_server.url}?shards=5", namespace="five") as store:
        await store.commit([Write(each, None) for each in records])
    async with opened(redis_server.url, namespace="five") as store:
        assert await store.repository.read([each[:2] for each in records]) == records
    with pytest.raises(StoreError, match="made with shards=5"):
        await RedisStore(redis_server.url, namespace="five", shards=6).open()
    with pytest.raises(SagaUsageError, match="shards must be"):
        RedisStore(f"{redis_server.url}?shards=0")


async def test_a_database_name_is_not_taken_for_database_zero(redis_server):
    with pytest.raises(StoreError, match="must be a database number"):
        await RedisStore(redis_server.url.replace("/0", "/orders")).open()


async def test_a_store_leaves_a_demoted_primary_once_its_address_leads_to_the_new_one():
    with RedisServer() as old, RedisServer() as new, Proxy(old.port) as address:
        async with opened(address.reroute(old.url)) as store:
            old.call("REPLICAOF", "127.0.0.1", new.port)
            address.server_port = new.port
            with pytest.raises(StoreError, match="read only replica"):
                await store.commit([Write(record(1), None)])
            assert await store.commit([Write(record(1), None)]) == [True]
        assert len(new.call("KEYS", "*:state:*")) == 1


async def test_a_unix_socket_url_works():
    with RedisServer(unixsocket="redis.sock") as server:
        async with opened(f"unix://{server.folder}/redis.sock") as store:
            assert await store.commit([Write(record(1), None)]) == [True]


async def test_no_reply_grows_with_the_size_of_a_log(redis_server, monkeypatch):
    stream, sizes = Stream("Order", "1", "life"), []
    entries = [LogEntry(stream, position, bytes(2**20)) for position in range(1, 21)]
    async with opened(redis_server.url) as store:
        await store.log.append(entries)
        run = store.log.connection.run

        async def measure(script, calls):
            [[reply]] = replies = await run(script, calls)
            sizes.append(sum(len(entry) for entry in reply if isinstance(entry, bytes)))
            return replies

        monkeypatch.setattr(store.log.connection, "run", measure)
        assert await store.log.read([LogRange(stream, 1, 20)]) == [entries]
    assert max(sizes) < 6 * 2**20
