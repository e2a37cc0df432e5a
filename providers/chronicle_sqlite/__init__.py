"""Keeps sagas in a SQLite file, which the processes of one machine can share."""

from chronicle_sqlite.store import SqliteStore

__all__ = ["SqliteStore"]
