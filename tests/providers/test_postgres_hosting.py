"""The store behind a pooler, on a standby, on a shared pool, and with few permissions."""

import asyncio
import subprocess
import sys

import asyncpg
import pytest

from chronicle_postgres import PostgresStore
from chronicle_py.errors import StoreError
from chronicle_py.provider import Query, Write
from chronicle_py.testing.conformance.samples import a_record, create, current, history, successor
from tests.formats.conftest import FORMAT_1
from tests.formats.dumps import Postgres
from tests.providers.helpers import a_write, opened, searches
from tests.servers import free_port
from tests.servers.pgbouncer import PgBouncer
from tests.servers.postgres import PostgresServer, Standby, connected
from tests.support import doc_blocks, eventually

DUE = Query(["Order"], latest=5000)


@pytest.fixture(scope="module")
def server():
    """Roles belong to a whole server, and these would change what other tests' stores grant."""
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="module")
def pooler(server):
    with PgBouncer(server) as pooler:
        yield pooler


async def make_every_call(store, name="1"):
    write = a_write(name)
    record, [entry] = successor(write.record)._replace(wake_at=7), write.entries
    assert await store.commit([write]) == [True]
    assert await store.commit([Write(record, write.record, [second := entry._replace(position=2, key="k")])])
    await store.log.append([third := entry._replace(position=3)])
    assert await current(store, record) == [record]
    assert record in await store.repository.find(DUE)
    for query, _ in searches():
        await store.repository.find(query._replace(descending=not query.descending))
    assert await store.repository.names() == ["Order"]
    assert await history(store, entry.stream) == [entry, second, third]
    assert await store.log.lookup([(entry.stream, "k")]) == [2]
    await store.log.delete([entry.stream])
    await store.repository.delete([record])


def listed_by_the_command(url):
    command = [sys.executable, "-m", "chronicle_py", "list", "--store", url]
    return subprocess.check_output(command, text=True)


async def with_released_sagas(server):
    database = Postgres(server)
    await database.restore(FORMAT_1)
    return database.spec


@pytest.mark.parametrize("options", ["", "?pgbouncer=true", "?schema=shop&options=-c%20work_mem%3D7MB"])
async def test_it_works_behind_pgbouncer_and_leaves_nothing_in_its_sessions(server, pooler, options):
    direct = server.new_database()
    url = pooler.reroute(direct)
    async with connected(direct) as admin:
        await admin.execute("CREATE SCHEMA shop")
        async with opened(PostgresStore(url + options, timeout=60)) as store:
            await asyncio.gather(*(make_every_call(store, str(number)) for number in range(12)))
            async with connected(url, statement_cache_size=0) as application, application.transaction():
                await store.repository.insert_in(application, [record := a_record(wake_at=7)])
            assert await store.repository.find(DUE) == [record]
        schema = "shop" if "shop" in options else "public"
        assert await admin.fetchval(f"SELECT count(*) FROM {schema}.chronicle_state") == 1
    left = (
        "SELECT name FROM pg_settings WHERE source = 'session' UNION SELECT name FROM pg_prepared_statements"
    )
    async with connected(url, statement_cache_size=0) as other:
        for _ in range(2):
            assert {name for (name,) in await other.fetch(left)} <= {"application_name", "client_encoding"}


async def test_a_direct_connection_keeps_its_statements_prepared(server):
    async with opened(PostgresStore(server.url)) as store:
        assert await store.repository.connection.fetch("SELECT FROM pg_prepared_statements")


async def test_the_command_reads_through_pgbouncer(server, pooler):
    assert "Rental" in listed_by_the_command(pooler.reroute(await with_released_sagas(server)))


async def test_a_reader_takes_a_standby_only_if_it_asks_for_one_or_there_is_no_primary(server):
    url = await with_released_sagas(server)
    async with opened(PostgresStore(url)) as store:
        await create(store, record := a_record(wake_at=7))
    with Standby(server) as standby:
        alone = url.replace(f":{server.port}/", f":{standby.port}/")
        both = url.replace("@", f"@127.0.0.1:{standby.port},")
        for where, port in [
            (alone, standby.port),
            (alone.replace("@", f"@127.0.0.1:{free_port()},"), standby.port),
            (both, server.port),
            (both + "?target_session_attrs=prefer-standby", standby.port),
        ]:
            async with opened(PostgresStore(where), create=False) as reader:
                assert await reader.repository.find(DUE) == [record]
                assert (await reader.repository.connection.fetch("SELECT inet_server_port()"))[0][0] == port
        async with opened(PostgresStore(alone), create=False) as reader:
            with pytest.raises(StoreError, match="read-only"):
                await reader.commit([a_write("2")])
        with pytest.raises(StoreError, match="primary"):
            await PostgresStore(alone).open()
        assert "Rental" in listed_by_the_command(alone)


async def test_calls_get_through_while_handlers_use_up_a_shared_pool(server):
    async with asyncpg.create_pool(server.new_database(), min_size=0, max_size=3) as pool:
        finish, holding = asyncio.Event(), []

        async def handler():
            async with pool.acquire() as connection:
                holding.append(connection)
                await finish.wait()

        async with opened(PostgresStore(pool, timeout=60)) as store:
            await asyncio.gather(*(store.repository.names() for _ in range(20)))
            handlers = asyncio.gather(*(handler() for _ in range(10)))
            await eventually(lambda: len(holding) == 2)
            await asyncio.gather(*(make_every_call(store, str(number)) for number in range(5)))
            assert len(holding) == 2
            finish.set()
            await handlers
        assert pool.get_idle_size() == pool.get_size()


@pytest.mark.parametrize("start", ["new", "upgraded"])
async def test_supabases_web_roles_are_granted_nothing(server, start):
    url = server.new_database() if start == "new" else await with_released_sagas(server)
    async with connected(url) as admin:
        await admin.execute("CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE worker LOGIN")
        try:
            for kind in ("TABLES", "FUNCTIONS"):
                await admin.execute(f"""
                    ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO anon, authenticated;
                    GRANT ALL ON ALL {kind} IN SCHEMA public TO anon, authenticated""")
            await admin.execute("""
                ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO worker;
                GRANT ALL ON ALL TABLES IN SCHEMA public TO worker""")
            async with (
                opened(PostgresStore(url)),
                opened(PostgresStore(url.replace("chronicle@", "worker@"), namespace="w")) as store,
            ):
                await make_every_call(store)
            allowed = await admin.fetch("""
                SELECT has_function_privilege(who, oid, 'EXECUTE')
                FROM pg_proc, unnest('{anon,authenticated}'::text[]) who WHERE proname LIKE 'chronicle%'
                UNION SELECT has_table_privilege(who, oid, 'SELECT,INSERT,UPDATE,DELETE,TRUNCATE,TRIGGER')
                FROM pg_class, unnest('{anon,authenticated}'::text[]) who WHERE relname LIKE 'chronicle%'""")
            assert [tuple(row) for row in allowed] == [(False,)]
        finally:
            await admin.execute(
                "DROP OWNED BY anon, authenticated, worker; DROP ROLE anon, authenticated, worker"
            )


async def test_the_permissions_in_the_manual_are_enough_where_nothing_is_public(server):
    url = server.new_database()
    name = url.rpartition("/")[2]
    before, after = (block.replace("shop", f'"{name}"') for block in doc_blocks("docs/postgres.md", "sql"))

    def as_role(role):
        return url.replace("chronicle@", f"saga_{role}@")

    def store_of(role):
        return PostgresStore(as_role(role) + "?schema=sagas")

    async with connected(url) as admin:
        for role in ("owner", "worker", "reader", "submitter"):
            await admin.execute(f"CREATE ROLE saga_{role} LOGIN")
        await admin.execute(f"""
            CREATE SCHEMA sagas; REVOKE ALL ON DATABASE "{name}" FROM PUBLIC;
            ALTER DEFAULT PRIVILEGES FOR ROLE saga_owner REVOKE ALL ON FUNCTIONS FROM PUBLIC; {before}""")
        async with opened(store_of("owner")) as store:
            await make_every_call(store)
        await admin.execute(after)
    async with opened(store_of("worker")) as store, connected(as_role("submitter")) as application:
        await make_every_call(store)
        async with application.transaction():
            await store.repository.insert_in(application, [record := a_record(wake_at=7)])
    async with opened(store_of("reader"), create=False) as reader:
        assert await reader.repository.find(DUE) == await current(reader, record) == [record]
        with pytest.raises(StoreError, match="permission denied"):
            await reader.commit([a_write("2")])
