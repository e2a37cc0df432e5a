"""The floor's one operation on each database: a batch of compare-and-sets with their log entries."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from typing import Any, NamedTuple

from benchmarks.peers import sqlite_file

Write = tuple[str, int, bytes, bytes | None]
"""A key, its new version, its body, and a log entry if there is one."""


class Driver(NamedTuple):
    commit: Callable[[list[Write]], Awaitable[object]]
    count_log: Callable[[], Awaitable[int]]


@asynccontextmanager
async def on_sqlite(url: str) -> AsyncIterator[Driver]:
    database = sqlite3.connect(sqlite_file(url), isolation_level=None, check_same_thread=False)
    database.executescript("""
        PRAGMA synchronous=FULL;
        CREATE TABLE states (key TEXT PRIMARY KEY, version INT, body BLOB) WITHOUT ROWID;
        CREATE TABLE log (key TEXT, version INT, entry BLOB, PRIMARY KEY (key, version)) WITHOUT ROWID;
    """)
    compare_and_set = """
        INSERT INTO states VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE
        SET version = excluded.version, body = excluded.body WHERE version + 1 = excluded.version
    """

    def commit(writes: list[Write]) -> None:
        database.execute("BEGIN IMMEDIATE")
        for key, version, body, entry in writes:
            database.execute(compare_and_set, (key, version, body))
            if entry:
                database.execute("INSERT INTO log VALUES (?, ?, ?)", (key, version, entry))
        database.execute("COMMIT")

    async def count_log() -> int:
        return int(database.execute("SELECT count(*) FROM log").fetchone()[0])

    loop = asyncio.get_running_loop()
    with closing(database), ThreadPoolExecutor(1) as thread:
        yield Driver(lambda writes: loop.run_in_executor(thread, commit, writes), count_log)


@asynccontextmanager
async def on_postgres(url: str) -> AsyncIterator[Driver]:
    import asyncpg

    commit = """
        WITH batch (key, version, body, entry) AS (
            SELECT * FROM unnest($1::text[], $2::int[], $3::bytea[], $4::bytea[])
        ), stored AS (
            INSERT INTO states SELECT key, version, body FROM batch ON CONFLICT (key) DO UPDATE
            SET version = excluded.version, body = excluded.body WHERE states.version + 1 = excluded.version
            RETURNING key
        ), logged AS (
            INSERT INTO log SELECT key, version, entry FROM batch JOIN stored USING (key)
            WHERE entry IS NOT NULL
        )
        SELECT key FROM stored
    """

    async def skip_reset(_: object) -> None:
        """The pool's own reset would cost a round trip."""

    async with asyncpg.create_pool(url, min_size=8, max_size=8, reset=skip_reset) as pool:
        await pool.execute("""
            CREATE TABLE states (key text PRIMARY KEY, version int, body bytea);
            CREATE TABLE log (key text, version int, entry bytea, PRIMARY KEY (key, version));
        """)
        yield Driver(
            lambda writes: pool.fetch(commit, *zip(*writes, strict=True)),
            lambda: pool.fetchval("SELECT count(*) FROM log"),
        )


@asynccontextmanager
async def on_redis(url: str) -> AsyncIterator[Driver]:
    from redis.asyncio import Redis

    client = Redis.from_url(url)
    script = client.register_script("""
        for n = 1, #KEYS / 2 do
            local state, log = KEYS[2 * n - 1], KEYS[2 * n]
            local version, body, entry = ARGV[3 * n - 2], ARGV[3 * n - 1], ARGV[3 * n]
            if (redis.call('HGET', state, 'v') or 0) + 1 == tonumber(version) then
                redis.call('HSET', state, 'v', version, 'b', body)
                if entry ~= '' then redis.call('RPUSH', log, entry) end
            end
        end
    """)
    sum_lengths = """
        local entries = 0
        for _, log in ipairs(redis.call('KEYS', '*:log')) do entries = entries + redis.call('LLEN', log) end
        return entries
    """

    def commit(writes: list[Write]) -> Awaitable[object]:
        keys = [name for key, _, _, _ in writes for name in (key, key + ":log")]
        values = [value for _, version, body, entry in writes for value in (version, body, entry or b"")]
        return script(keys, values)

    async with client:
        yield Driver(commit, client.register_script(sum_lengths))


@asynccontextmanager
async def on_mongo(url: str) -> AsyncIterator[Driver]:
    from pymongo import AsyncMongoClient, UpdateOne

    client: AsyncMongoClient[Any] = AsyncMongoClient(url, journal=True)
    states, log = client.get_database().states, client.get_database().log

    async def commit(writes: list[Write]) -> None:
        updates = [
            UpdateOne({"_id": key, "v": version - 1}, {"$set": {"v": version, "b": body, "e": entry}}, True)
            for key, version, body, entry in writes
        ]
        await states.bulk_write(updates, ordered=False)
        if entries := [{"_id": f"{key}/{version}", "e": entry} for key, version, _, entry in writes if entry]:
            await log.insert_many(entries, ordered=False)

    async with client:
        yield Driver(commit, lambda: log.count_documents({}))


DRIVERS = {"sqlite": on_sqlite, "postgresql": on_postgres, "redis": on_redis, "mongodb": on_mongo}
