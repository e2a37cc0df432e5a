"""The worker's poll is cheap beside an open transaction, and misses nothing."""

import json
import random

import pytest

from chronicle_postgres import PostgresStore, floors
from chronicle_postgres.wakes import NOTES_KEPT
from chronicle_py.provider import Query, Write
from chronicle_py.testing.conformance.samples import a_record, create, successor, swap
from tests.providers.helpers import opened
from tests.servers.postgres import connected


@pytest.fixture
def url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture
async def store(url, monkeypatch):
    monkeypatch.setattr(floors, "monotonic", lambda: 0)
    async with opened(PostgresStore(url, timeout=60)) as store:
        yield store


def poll(store, now):
    return store.repository.find(Query(["Order", "Other"], latest=now))


async def pages_read_by(store, query):
    database, pages = store.repository.connection, []
    fetch = database.fetch

    async def explain_and_fetch(statement, *arguments):
        [[plan]] = await fetch(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}", *arguments)
        work = json.loads(plan)[0]["Plan"]
        pages.append(work["Shared Hit Blocks"] + work["Shared Read Blocks"])
        return await fetch(statement, *arguments)

    database.fetch = explain_and_fetch
    try:
        return await store.repository.find(query), sum(pages)
    finally:
        del database.fetch


async def use_up_transactions(admin, count):
    await admin.execute("SET synchronous_commit = off")
    await admin.execute(
        f"DO $$ BEGIN FOR i IN 1..{count} LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$"
    )


@pytest.mark.parametrize("holder", ["SELECT pg_current_xact_id()", "SELECT FROM chronicle_format"])
async def test_an_idle_poll_does_not_visit_the_dead_rows_that_a_transaction_keeps(url, store, holder):
    async with connected(url) as other, other.transaction(isolation="repeatable_read"):
        await other.execute(holder)
        for now in range(1000, 6000, 1000):
            leased = [a_record(f"{now}-{n}", body=bytes(200), wake_at=now + n % 900) for n in range(1000)]
            await create(store, *leased)
            await store.commit([Write(successor(each)._replace(wake_at=None), each) for each in leased])
            assert await poll(store, now + 999) == []
        _, from_the_start = await pages_read_by(store, Query(["Order", "Other"], earliest=1, latest=7000))
        found, idle = await pages_read_by(store, Query(["Order", "Other"], latest=7000))
    assert found == []
    assert idle < 20 < 200 < from_the_start


async def test_a_poll_finds_whatever_any_writer_made_due_in_any_order(url, store):
    chance, stored, uncommitted, now = random.Random(0), {}, [], 1000
    async with opened(PostgresStore(url)) as writer, connected(url) as application:
        for turn in range(400):
            saga, wake_at = chance.choice(["Order", "Other"]), max(0, now + chance.randint(-1500, 50))
            record = a_record(str(turn), saga=saga, wake_at=wake_at)
            match chance.choice(["write", "move", "insert", "commit", "finish", "finish", "finish"]):
                case "write":
                    await create(writer, stored.setdefault(record[:2], record))
                case "move" if stored:
                    old = chance.choice([*stored.values()])
                    stored[old[:2]] = successor(old)._replace(wake_at=wake_at)
                    assert await swap(writer, stored[old[:2]], old)
                case "insert":
                    if not uncommitted:
                        await application.execute("BEGIN")
                    await writer.repository.insert_in(application, [record])
                    uncommitted.append(record)
                case "commit" if uncommitted:
                    await application.execute("COMMIT")
                    stored |= {each[:2]: each for each in uncommitted}
                    uncommitted = []
                case "finish" if stored:
                    await writer.repository.delete([stored.pop(chance.choice([*stored]))])
            now += chance.randint(-10, 30)
            due = [each for each in stored.values() if each.wake_at <= now]
            assert await poll(store, now) == sorted(due, key=Query([]).place)


async def test_old_notes_are_deleted_and_a_poll_that_missed_them_starts_over(url, store):
    assert await poll(store, 1000) == []
    async with opened(PostgresStore(url)) as other, connected(url) as admin, connected(url) as slow:
        async with slow.transaction():
            await other.repository.insert_in(slow, [record := a_record(wake_at=7)])
            await create(other, a_record("later", wake_at=9000))
            await use_up_transactions(admin, NOTES_KEPT + 1)
            assert await poll(store, 1000) == []
        assert await poll(other, 1000) == [record]
        assert await admin.fetch("SELECT FROM chronicle_wakes") == []
    assert await poll(store, 1000) == [record]


async def test_a_row_that_came_without_a_note_is_found_within_a_minute(url, store, monkeypatch):
    await create(store, record := a_record(wake_at=9000))
    assert await poll(store, 1000) == []
    async with connected(url) as admin:
        await admin.execute("UPDATE chronicle_state SET wake_at = 7")
    monkeypatch.setattr(floors, "monotonic", lambda: 60)
    assert await poll(store, 1000) == [record._replace(wake_at=7)]


async def test_a_search_for_one_label_or_hundreds_seeks_among_very_many(url, store):
    async with connected(url) as admin:
        await admin.execute(r"""
            INSERT INTO chronicle_state SELECT n, NULL, 'default\377~link\377' || n::text::bytea,
                'default\377~link\377', n::text::bytea, n, 'label ' || n, repeat('x', 300)::bytea
            FROM generate_series(1, 60000) n""")
    await store.repository.find(Query(["~link"], ["warm up"]))
    for count in (1, 300):
        labels = [f"label {n * 100}" for n in range(1, count + 1)]
        found, pages = await pages_read_by(store, Query(["~link"], labels, limit=10))
        assert [each.label for each in found] == labels[:10]
        assert pages < 5 * count + 100, "the table has 3,000 pages"
