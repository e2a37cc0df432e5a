import pytest
from sqlalchemy import NullPool, create_engine, make_url, text
from sqlalchemy.ext.asyncio import create_async_engine

from chronicle_py.sql import metadata
from tests.servers.mariadb import MariaDbServer

DRIVERS = {
    "postgresql": ("psycopg", "asyncpg"),
    "mysql": ("pymysql", "aiomysql"),
    "mariadb": ("pymysql", "aiomysql"),
    "sqlite": ("pysqlite", "aiosqlite"),
}


@pytest.fixture(scope="session")
def mariadb_server():
    with MariaDbServer() as server:
        yield server


@pytest.fixture(scope="module", params=DRIVERS)
def urls(request, tmp_path_factory):
    """A database's synchronous and asynchronous URLs. MariaDB answers to two of SQLAlchemy's dialects."""
    dialect = request.param
    if dialect == "sqlite":
        url = f"sqlite:///{tmp_path_factory.mktemp('once')}/shop.db?timeout=60"
    else:
        server = "postgres_server" if dialect == "postgresql" else "mariadb_server"
        url = request.getfixturevalue(server).new_database()
    return [make_url(url).set(drivername=f"{dialect}+{driver}") for driver in DRIVERS[dialect]]


@pytest.fixture
def blocking_engine(urls):
    """The database has no keys yet, and a stock of 10."""
    engine = create_engine(urls[0], poolclass=NullPool)
    metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(text("CREATE TABLE IF NOT EXISTS stock (units integer)"))
        for statement in ("DELETE FROM chronicle_once", "DELETE FROM stock", "INSERT INTO stock VALUES (10)"):
            connection.execute(text(statement))
    return engine


@pytest.fixture
def engine(urls, blocking_engine):
    return create_async_engine(urls[1], poolclass=NullPool)
