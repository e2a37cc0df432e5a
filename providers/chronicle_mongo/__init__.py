"""Keeps sagas in MongoDB: standalone, replica set or sharded."""

from chronicle_py.provider import driver_from_extra

with driver_from_extra("mongo"):
    from chronicle_mongo.store import MongoStore

__all__ = ["MongoStore"]
