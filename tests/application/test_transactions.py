"""`submit(transaction=...)` with each client, on real servers."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from motor.motor_asyncio import AsyncIOMotorClient
from pymongo import AsyncMongoClient, MongoClient

from chronicle_py import BlockingCoordinator, SagaCoordinator, SagaUsageError
from tests.application.accounts import Account, Noted, Opened, on_memory, pass_time, stored_mail, texts
from tests.providers.postgres_clients import CLIENTS, client_of
from tests.providers.test_mongo_transactions import done, transaction
from tests.servers import with_namespace
from tests.servers.mongo import OneNodeReplicaSet
from tests.support import eventually

every_client = pytest.mark.parametrize("kind", CLIENTS)
every_session = pytest.mark.parametrize("kind", [MongoClient, AsyncMongoClient, AsyncIOMotorClient])


@pytest.fixture(scope="module")
def database(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(scope="module")
def replica_set():
    with OneNodeReplicaSet() as server:
        yield server.url


@pytest.fixture
async def start_on(world, clock):
    """Gives a coordinator with no worker, and a blocking one on the same store."""
    async with AsyncExitStack() as started:

        async def start_on(url, worker=False):
            options = {"store": with_namespace(url), "factory": lambda saga: saga(world), "clock": clock}
            app = await started.enter_async_context(SagaCoordinator([Account], worker=worker, **options))
            return app, started.enter_context(BlockingCoordinator([Account], worker=False, **options))

        yield start_on


def submitter(kind, client, app, blocking):
    """A synchronous client submits from its own thread."""
    submit = app.submit if "async" in kind else blocking.submit
    return lambda message: client.call(lambda: submit(message, transaction=client.handle))


@every_client
async def test_only_what_is_committed_arrives(kind, database, start_on):
    app, blocking = await start_on(database)
    async with client_of(kind, database) as client:
        submit = submitter(kind, client, app, blocking)
        await submit(Opened(account="rolled back"))
        await client.rollback()
        if kind.startswith("asyncpg"):
            await client.execute("BEGIN")
        await submit(Opened())
        await client.execute("SAVEPOINT middle")
        await submit(Noted(text="undone"))
        await client.execute("ROLLBACK TO SAVEPOINT middle")
        await submit(Noted(text="kept"))
        await app.run_due()
        assert await app.find() == []
        await client.commit()
    await app.run_due()

    assert [each.saga_id for each in await app.find()] == ["a"]
    assert (await texts(app), await stored_mail(app)) == (["opened", "kept"], [])


async def stays_open_for_a_minute(app, clock, submit, commit):
    """Other messages and a timer go on meanwhile, and the worker finds the mail when it commits."""
    await app.process(Opened(remind_after=30))
    await submit(Noted(text="slow", then="complete"))
    await app.submit(Noted(text="quick"))
    await pass_time(app, clock, seconds=20, times=3)
    assert await texts(app) == ["opened", "quick", "reminder"]

    await commit()

    view = await app.wait(Account, "a", timeout=60)
    assert view.data.texts == ["opened", "quick", "reminder", "slow"]


@every_client
async def test_a_transaction_that_stays_open(kind, database, start_on, clock):
    app, blocking = await start_on(database, worker=True)
    async with client_of(kind, database) as client:
        await stays_open_for_a_minute(app, clock, submitter(kind, client, app, blocking), client.commit)


@every_session
async def test_a_mongo_transaction_that_stays_open(kind, replica_set, start_on, clock):
    app, _ = await start_on(replica_set, worker=True)
    async with transaction(kind, replica_set) as session:
        await stays_open_for_a_minute(
            app,
            clock,
            lambda message: app.submit(message, transaction=session),
            lambda: done(session.commit_transaction()),
        )


@every_session
async def test_only_what_a_mongo_session_commits_arrives(kind, replica_set, start_on):
    app, blocking = await start_on(replica_set)
    submit = blocking.submit if kind is MongoClient else app.submit
    for account, end in ("aborted", "abort_transaction"), ("a", "commit_transaction"):
        async with transaction(kind, replica_set) as session:
            await done(submit(Opened(account=account), transaction=session))
            await done(submit(Noted(account=account, text="1"), transaction=session))
            await app.run_due()
            assert await app.find() == []
            await done(getattr(session, end)())
    await app.run_due()

    assert [each.saga_id for each in await app.find()] == ["a"]
    assert await texts(app) == ["opened", "1"]


async def test_mail_that_commits_during_a_long_delivery_is_not_overtaken(database, start_on, world):
    app, _ = await start_on(database)
    gate = world.gates["opened"] = asyncio.Event()
    async with client_of("asyncpg", database) as client:
        await app.submit(Noted(text="first"), transaction=client.handle)
        for message in Opened(), *[Noted()] * 70:
            await app.submit(message)
        working = asyncio.create_task(app.run_due())
        await eventually(lambda: world.calls)
        await client.commit()
    await app.submit(Noted(text="second"))
    gate.set()
    await working

    assert [text for text in await texts(app) if text] == ["opened", "first", "second"]


async def test_what_is_no_transaction_on_the_stores_database_is_refused(database, postgres_server, start_on):
    app, blocking = await start_on(database)
    with pytest.raises(SagaUsageError):
        await app.submit(Opened(), transaction=object())
    async with client_of("asyncpg", postgres_server.url) as elsewhere:
        with pytest.raises(SagaUsageError, match="database"):
            await app.submit(Opened(), transaction=elsewhere.handle)
    async with client_of("asyncpg", database) as client:
        with pytest.raises(SagaUsageError, match="async"):
            blocking.submit(Opened(), transaction=client.handle)
        await client.commit()

    assert await stored_mail(app) == []


@on_memory
async def test_other_stores_refuse_a_transaction(app):
    with pytest.raises(SagaUsageError, match="PostgreSQL or MongoDB"):
        await app.submit(Opened(), transaction=object())
