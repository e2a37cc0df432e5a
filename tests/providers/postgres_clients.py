"""Each client that can lend the store its transaction, behind one interface.

A synchronous one works on a thread of its own, as it would in an application.
"""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

import asyncpg
import django.conf
import django.db
import psycopg
import sqlalchemy
from sqlalchemy import orm
from sqlalchemy.ext import asyncio as alchemy_async


class Client:
    """`handle` is what an application passes as its transaction. `execute` takes SQL."""

    def __init__(self, handle, execute, commit=None, rollback=None, thread=None):
        self.handle, self._execute, self._thread = handle, execute, thread
        self._commit = commit or (lambda: execute("COMMIT"))
        self._rollback = rollback or (lambda: execute("ROLLBACK"))

    async def call(self, function, *arguments):
        if self._thread is None:
            return await function(*arguments)
        answer = await asyncio.wrap_future(self._thread.submit(function, *arguments))
        assert not inspect.isawaitable(answer)
        return answer

    def insert(self, store, *records):
        return self.call(store.repository.insert_in, self.handle, records)

    def execute(self, sql):
        return self.call(self._execute, sql)

    def commit(self):
        return self.call(self._commit)

    def rollback(self):
        return self.call(self._rollback)


async def _asyncpg(kind, url, autocommit, stack, thread):
    if kind == "asyncpg":
        connection = await asyncpg.connect(url)
        stack.push_async_callback(connection.close)
    else:
        pool = await stack.enter_async_context(asyncpg.create_pool(url, min_size=1))
        connection = await stack.enter_async_context(pool.acquire())
    if not autocommit:
        await connection.execute("BEGIN")
        stack.push_async_callback(connection.execute, "ROLLBACK")
    return Client(connection, connection.execute)


async def _psycopg(kind, url, autocommit, stack, thread):
    options = {"autocommit": autocommit, "row_factory": psycopg.rows.dict_row}
    if kind == "psycopg":
        connection = psycopg.connect(url, cursor_factory=psycopg.RawCursor, **options)
        stack.callback(connection.close)
    else:
        connection, thread = await psycopg.AsyncConnection.connect(url, **options), None
        stack.push_async_callback(connection.close)
    return Client(connection, connection.execute, connection.commit, connection.rollback, thread)


async def _sqlalchemy(kind, url, autocommit, stack, thread):
    options = {"poolclass": sqlalchemy.NullPool, "isolation_level": "AUTOCOMMIT" if autocommit else None}
    if "async" in kind:
        engine = alchemy_async.create_async_engine(url.replace("://", "+asyncpg://"), **options)
        sessions, thread = alchemy_async.async_sessionmaker(engine), None
        scoped = alchemy_async.async_scoped_session(sessions, lambda: "one scope")
        handle = (
            await engine.connect() if "connection" in kind else scoped if "scoped" in kind else sessions()
        )
    else:
        engine = sqlalchemy.create_engine(url.replace("://", "+psycopg://"), **options)
        sessions = orm.sessionmaker(engine)
        scoped = orm.scoped_session(sessions)
        handle = engine.connect() if "connection" in kind else scoped if "scoped" in kind else sessions()
    client = Client(
        handle, lambda sql: handle.execute(sqlalchemy.text(sql)), handle.commit, handle.rollback, thread
    )
    stack.push_async_callback(client.call, handle.close)
    return client


def configure_django(url):
    if not django.conf.settings.configured:
        django.conf.settings.configure(
            LOGGING_CONFIG=None, DATABASES={"default": {"ENGINE": "django.db.backends.postgresql"}}
        )
        django.setup()
    parts = urlsplit(url)
    django.db.connections.settings["default"].update(
        HOST=parts.hostname, PORT=parts.port, USER=parts.username, NAME=parts.path[1:]
    )


async def _django(kind, url, autocommit, stack, thread):
    configure_django(url)
    proxy = django.db.connection

    def execute(sql):
        with proxy.cursor() as cursor:
            cursor.execute(sql)

    handle = proxy if kind == "django" else thread.submit(lambda: django.db.connections["default"]).result()
    client = Client(handle, execute, lambda: proxy.commit(), lambda: proxy.rollback(), thread)
    await client.call(lambda: proxy.set_autocommit(autocommit))
    stack.push_async_callback(client.call, lambda: proxy.close())
    return client


CLIENTS = {
    **dict.fromkeys(["asyncpg", "asyncpg pool"], _asyncpg),
    **dict.fromkeys(["psycopg", "psycopg async"], _psycopg),
    **dict.fromkeys(["django", "django by alias"], _django),
    **{
        f"sqlalchemy {way}{what}": _sqlalchemy
        for way in ("", "async ")
        for what in ("session", "scoped session", "connection")
    },
}


@asynccontextmanager
async def client_of(kind, url, *, autocommit=False):
    with ThreadPoolExecutor(1) as thread:
        async with AsyncExitStack() as stack:
            yield await CLIENTS[kind](kind, url, autocommit, stack, thread)
