"""Records inserted through an application's own MongoDB session."""

import asyncio
import inspect
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest
from motor.motor_asyncio import AsyncIOMotorClient
from pymongo import AsyncMongoClient, MongoClient

from chronicle_mongo import MongoStore
from chronicle_py.provider import JoinsTransactions, Query, SagaUsageError, StoreError
from chronicle_py.testing.conformance.samples import a_record, create, current, successor, swap
from tests.providers.helpers import opened
from tests.servers.mongo import OneNodeReplicaSet

CLIENTS = [MongoClient, AsyncMongoClient, AsyncIOMotorClient]
RECORDS = [a_record("a\0é", saga="~Order", wake_at=5), a_record("b" * 512, saga="~Order", wake_at=6)]


@pytest.fixture(scope="module")
def server():
    with OneNodeReplicaSet() as server:
        yield server


@pytest.fixture
async def store(server):
    async with opened(MongoStore(server.url, namespace=uuid4().hex)) as store:
        yield store


async def done(reply):
    return await reply if inspect.isawaitable(reply) else reply


@asynccontextmanager
async def transaction(kind, url):
    client = kind(url)
    session = await done(client.start_session())
    try:
        await done(session.start_transaction())
        yield session
    finally:
        await done(session.end_session())
        await done(client.close())


@pytest.mark.parametrize("kind", CLIENTS)
async def test_records_exist_once_the_transaction_commits_and_are_then_like_any_other(server, store, kind):
    repository = store.repository
    assert isinstance(repository, JoinsTransactions)
    async with transaction(kind, server.url) as session:
        inserting = await asyncio.to_thread(repository.insert_in, session, RECORDS)
        assert (inserting is None) == (kind is MongoClient)
        await done(inserting)
        assert await current(store, *RECORDS) == [None, None]
        await done(session.commit_transaction())

    assert await current(store, *RECORDS) == RECORDS
    assert await repository.find(Query(["~Order"])) == RECORDS
    assert await repository.find(Query(["~Order"], ["pending"])) == RECORDS
    assert await swap(store, successor(RECORDS[0]), RECORDS[0])


@pytest.mark.parametrize("kind", CLIENTS)
async def test_an_open_transaction_holds_up_no_write_and_a_rollback_leaves_nothing(server, store, kind):
    neighbour = a_record("ab", saga="~Order", wake_at=5)
    async with transaction(kind, server.url) as session:
        await done(store.repository.insert_in(session, RECORDS))
        await create(store, neighbour)
        await done(session.abort_transaction())
    assert await current(store, *RECORDS) == [None, None]
    assert await store.repository.find(Query(["~Order"])) == [neighbour]


async def test_the_driver_can_start_a_transaction_again_and_other_faults_quote_no_data(server, store):
    def insert(session):
        attempts.append(session)
        store.repository.insert_in(session, [record])

    attempts, record = [], a_record(body=b"private")
    write_conflict = {"failCommands": ["insert"], "errorCode": 112}
    server.primary().call("configureFailPoint", "failCommand", mode={"times": 1}, data=write_conflict)
    with MongoClient(server.url) as client, client.start_session() as session:
        session.with_transaction(insert)
        assert (len(attempts), await current(store, record)) == (2, [record])
        with pytest.raises(StoreError, match="duplicate key") as raised:
            session.with_transaction(insert)
        assert "private" not in str(raised.value)


@pytest.mark.parametrize("kind", CLIENTS)
async def test_only_a_session_with_an_open_transaction_is_taken(server, store, kind):
    async with transaction(kind, server.url) as session:
        with pytest.raises(SagaUsageError, match=f"must be a client session.*{kind.__name__}"):
            store.repository.insert_in(session.client, RECORDS)
        await done(session.abort_transaction())
        with pytest.raises(SagaUsageError, match="no open transaction"):
            store.repository.insert_in(session, RECORDS)
    assert await current(store, *RECORDS) == [None, None]


async def test_a_session_on_another_deployment_is_refused_even_if_that_has_a_copy_of_the_store(server):
    with OneNodeReplicaSet() as other, MongoClient(server.url) as ours, MongoClient(other.url) as theirs:

        async def assert_refused():
            for kind in CLIENTS:
                async with transaction(kind, other.url) as session:
                    with pytest.raises(SagaUsageError, match="another MongoDB deployment"):
                        await done(store.repository.insert_in(session, RECORDS))

        async with opened(MongoStore(server.url)) as store:
            await assert_refused()
            formats = "chronicle.default.format"
            theirs.sagas[formats].insert_one(ours.sagas[formats].find_one())
            await assert_refused()


async def test_a_standalone_server_is_named(mongo_server):
    async with (
        opened(MongoStore(mongo_server.url, namespace=uuid4().hex)) as store,
        transaction(MongoClient, mongo_server.url) as session,
    ):
        with pytest.raises(SagaUsageError, match="standalone server"):
            store.repository.insert_in(session, RECORDS)


async def test_a_store_that_has_not_been_migrated_says_how_to_go_on(server):
    with MongoClient(server.url) as client:
        client.sagas["chronicle.old.format"].insert_one({"_id": "format", "version": 1})
    async with transaction(MongoClient, server.url) as session:
        async with opened(MongoStore(server.url, namespace="old"), create=False) as store:
            with pytest.raises(SagaUsageError, match="create=True"):
                store.repository.insert_in(session, RECORDS)
        async with opened(store):
            store.repository.insert_in(session, RECORDS)
            session.commit_transaction()
            assert await current(store, *RECORDS) == RECORDS
