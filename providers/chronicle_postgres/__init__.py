"""Keeps sagas in PostgreSQL 15 or later."""

from chronicle_py.provider import driver_from_extra

with driver_from_extra("postgres"):
    from chronicle_postgres.store import PostgresStore

__all__ = ["PostgresStore"]
