"""Keeps sagas in Redis: one server or a cluster, from 7.0 on."""

from chronicle_py.provider import driver_from_extra

with driver_from_extra("redis"):
    from chronicle_redis.store import RedisStore

__all__ = ["RedisStore"]
