"""Which exceptions are outages."""

import asyncio
import errno
import http.client
import socket
import sqlite3
import ssl
import urllib.error

import asyncpg
import httpx
import psycopg
import pymongo.errors
import pymysql
import pytest
import redis.exceptions
import sqlalchemy
import sqlalchemy.exc

from chronicle_py import SagaRejected
from chronicle_py.rules.outages import is_outage


def stand_in(module, *names, base=Exception):
    """An error of a client that the tests don't install. `names` go from its base class down."""
    for name in names:
        base = type(name, (base,), {"__module__": module})
    return base("stand-in")


def caused(error, cause):
    error.__cause__ = cause
    return error


def wrapped(driver_error):
    """As SQLAlchemy raises it."""
    return caused(sqlalchemy.exc.OperationalError("SELECT 1", {}, driver_error), driver_error)


REQUEST = httpx.Request("GET", "http://127.0.0.1")

OUTAGES = [
    ConnectionResetError(),
    BrokenPipeError(),
    TimeoutError(),
    MemoryError(),
    socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"),
    OSError(errno.EHOSTUNREACH, "No route to host"),
    OSError(errno.ENETDOWN, "Network is down"),
    OSError("Multiple exceptions: [Errno 111] Connect call failed, [Errno 111] Connect call failed"),
    urllib.error.URLError(ConnectionRefusedError()),
    urllib.error.URLError(ssl.SSLEOFError()),
    http.client.IncompleteRead(b"ab", 97),
    asyncio.IncompleteReadError(b"ab", 99),
    httpx.ConnectError(""),
    httpx.ReadTimeout(""),
    httpx.PoolTimeout(""),
    httpx.RemoteProtocolError("Server disconnected"),
    sqlalchemy.exc.TimeoutError(),
    sqlalchemy.exc.DBAPIError("SELECT 1", {}, Exception(), connection_invalidated=True),
    wrapped(psycopg.OperationalError("server closed the connection")),
    wrapped(pymysql.OperationalError(2013, "Lost connection")),
    pymysql.OperationalError(2003, "Can't connect"),
    asyncpg.ConnectionDoesNotExistError(""),
    asyncpg.CannotConnectNowError(""),
    asyncpg.TooManyConnectionsError(""),
    asyncpg.InterfaceError("connection is closed"),
    psycopg.errors.AdminShutdown(),
    psycopg.errors.ConnectionTimeout(),
    redis.exceptions.ConnectionError(),
    redis.exceptions.TimeoutError(),
    redis.exceptions.BusyLoadingError(),
    pymongo.errors.AutoReconnect(),
    pymongo.errors.ServerSelectionTimeoutError(),
    pymongo.errors.WaitQueueTimeoutError(""),
    stand_in("aiohttp.client_exceptions", "ClientError", "ClientConnectionError", "ServerDisconnectedError"),
    stand_in("requests.exceptions", "RequestException", "ConnectionError", base=OSError),
    stand_in("requests.exceptions", "RequestException", "Timeout", "ReadTimeout", base=OSError),
    stand_in("botocore.exceptions", "BotoCoreError", "ConnectionError", "EndpointConnectionError"),
    stand_in("botocore.exceptions", "BotoCoreError", "HTTPClientError", "ReadTimeoutError"),
    type("GatewayDown", (httpx.ConnectError,), {})(""),
    caused(RuntimeError(), caused(ValueError(), ConnectionError())),
    ExceptionGroup("", [TimeoutError(), ConnectionError()]),
]

OTHERS = [
    ValueError(),
    FileNotFoundError(errno.ENOENT, "No such file"),
    OSError(["an errno", "that has no hash"], ""),
    urllib.error.URLError("unknown url type"),
    urllib.error.HTTPError("", 503, "Service Unavailable", {}, None),
    httpx.HTTPStatusError("", request=REQUEST, response=httpx.Response(503)),
    httpx.UnsupportedProtocol(""),
    sqlalchemy.exc.IntegrityError("INSERT", {}, Exception()),
    wrapped(pymysql.OperationalError(4025, "CONSTRAINT `stock_left` failed")),
    pymysql.OperationalError(1644, "Raised by a trigger"),
    asyncpg.UniqueViolationError(""),
    asyncpg.InterfaceError("the server expects 2 arguments"),
    psycopg.errors.CheckViolation(),
    redis.exceptions.ResponseError(),
    pymongo.errors.DuplicateKeyError(""),
    stand_in("aiohttp.client_exceptions", "ClientError", "ClientResponseError"),
    stand_in("requests.exceptions", "RequestException", "HTTPError", base=OSError),
    stand_in("botocore.exceptions", "ClientError"),
    stand_in("shop.errors", "ConnectionError"),
    caused(SagaRejected("gave up"), ConnectionError()),
    ExceptionGroup("", [TimeoutError(), ValueError()]),
]


def name_of(error):
    return f"{type(error).__module__}.{type(error).__name__}"


@pytest.mark.parametrize("error", OUTAGES, ids=name_of)
def test_an_outage_is_one_unless_it_is_fatal(error):
    assert is_outage(error)
    assert not is_outage(error, fatal=(type(error),))


@pytest.mark.parametrize("error", OTHERS, ids=name_of)
def test_an_answer_or_a_mistake_is_no_outage(error):
    assert not is_outage(error)


def test_an_error_that_only_follows_an_outage_or_causes_itself_is_none():
    error = ValueError()
    error.__context__ = ConnectionError()
    assert not is_outage(error)
    assert not is_outage(caused(error, error))


def test_a_locked_sqlite_database_is_an_outage_and_a_missing_table_is_not(tmp_path):
    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path}/shop.db", connect_args={"timeout": 0})
    with engine.connect() as connection:
        with pytest.raises(sqlalchemy.exc.OperationalError, match="no such table") as missing:
            connection.exec_driver_sql("SELECT * FROM stock")
        other = sqlite3.connect(tmp_path / "shop.db")
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(sqlalchemy.exc.OperationalError, match="locked") as locked:
            connection.exec_driver_sql("CREATE TABLE stock (n)")
        other.close()
    engine.dispose()
    assert (is_outage(missing.value), is_outage(locked.value)) == (False, True)


async def by_httpx(port):
    async with httpx.AsyncClient(trust_env=False) as client:
        await client.get(f"http://127.0.0.1:{port}")


async def by_asyncpg(port):
    await asyncpg.connect(host="127.0.0.1", port=port)


async def by_psycopg(port):
    await psycopg.AsyncConnection.connect(host="127.0.0.1", port=port)


async def by_sqlalchemy(port):
    sqlalchemy.create_engine(f"mysql+pymysql://shop@127.0.0.1:{port}/shop").connect()


async def by_redis(port):
    redis.Connection(host="127.0.0.1", port=port).connect()


async def by_pymongo(port):
    with pymongo.MongoClient("127.0.0.1", port, serverSelectionTimeoutMS=1) as client:
        client.admin.command("ping")


@pytest.mark.parametrize("call", [by_httpx, by_asyncpg, by_psycopg, by_sqlalchemy, by_redis, by_pymongo])
async def test_what_a_client_raises_when_its_server_is_down_is_an_outage(call):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(check=is_outage):
            await call(deaf.getsockname()[1])
