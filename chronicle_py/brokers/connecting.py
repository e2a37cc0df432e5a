"""A FastStream broker's connection and address."""

import asyncio
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from chronicle_py.brokers.decoding import Source

Connection = TypeVar("Connection", covariant=True)


class Broker(Protocol[Connection]):
    specification: Any

    async def connect(self) -> Connection: ...


_CONNECTING: WeakKeyDictionary[Broker[Any], asyncio.Lock] = WeakKeyDictionary()


async def connect(broker: Broker[Connection]) -> Connection:
    """FastStream would open a connection for each of several first callers."""
    async with _CONNECTING.get(broker) or _CONNECTING.setdefault(broker, asyncio.Lock()):
        return await broker.connect()


def source_of(broker: Broker[Any], system: str, destination: str, group: str | None = None) -> Source:
    """For spans, with the first of the broker's addresses."""
    first = broker.specification.url[0].rpartition("@")[2].rpartition("//")[2].partition(",")[0]
    try:
        address = urlsplit(f"//{first}")
        return Source(system, destination, group, address.hostname, address.port)
    except ValueError:  # `specification_url` may be any text.
        return Source(system, destination, group)
