"""What the tests do with a destination on any broker."""

from contextlib import asynccontextmanager
from typing import NamedTuple
from uuid import uuid4

from tests.support import eventually


class Letter(NamedTuple):
    body: bytes
    headers: dict


class Bus:
    """One destination with a new name. `async with` opens the stranger's connection."""

    def __init__(self, url, name=None):
        self.url = url
        self.name = name or f"orders{uuid4().hex[:12]}"

    async def __aexit__(self, *_):
        await self.client.close()

    async def send_model(self, message, message_id=None):
        await self.send(message.model_dump_json().encode(), {"type": type(message).__name__}, message_id)

    async def send_in_order(self, messages):
        for message in messages:
            await self.send_model(message, uuid4().hex)

    @asynccontextmanager
    async def bound(self, coordinator, **options):
        async with self.broker() as broker, self.bind(coordinator, broker, **options) as binding:
            yield binding

    async def is_left_with(self, count):
        """Brokers take a moment to count acknowledgements."""

        async def reached():
            return await self.backlog() == count

        await eventually(reached, f"a backlog of {count}")

    async def declare(self, coordinator):
        async with self.bound(coordinator):
            pass
