"""The order saga on other libraries, and the floor: its durable writes on the bare drivers."""

import sqlite3
from contextlib import closing


def sqlite_file(url: str) -> str:
    """The URL's file, switched to WAL as Chronicle's is. SQLite's default is `synchronous=FULL`."""
    path = url.removeprefix("sqlite:///")
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    return path
