"""`python -m tests.formats.record FOLDER` plays the stories on each store, and dumps what is stored.

Run it once for each new format, with the release that brings it.
"""

import asyncio
import itertools
import json
import logging
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from chronicle_py import SagaContext
from tests.formats.dumps import IN_FILES, ON_SERVERS
from tests.formats.rentals import Rental, World, rental_coordinator
from tests.formats.sagas import STORED_AT
from tests.formats.stories import STORIES
from tests.formats.views import plain
from tests.servers import make_store
from tests.servers.mongo import MongoServer
from tests.servers.postgres import PostgresServer
from tests.servers.redis import RedisServer
from tests.support import ManualClock

SERVERS = {"postgres": PostgresServer, "redis": RedisServer, "mongo": MongoServer}


class Desk:
    """One process, which looks after one rental."""

    def __init__(self, spec, rental, now):
        self.id, self.spec, self.store = rental, spec, make_store(spec)
        self.world, self.clock = World(), ManualClock()
        self.faults, self.clock.time = self.world.faults, now
        self.coordinator = rental_coordinator(self.store, self.world, self.clock)
        self.message_ids = itertools.count(1)
        self.calls_under_way = []

    def another_process(self, saga=Rental):
        return rental_coordinator(make_store(self.spec), World(), self.clock, saga)

    async def send(self, *kinds, **fields):
        for kind in kinds:
            context = SagaContext(
                message_id=f"m{next(self.message_ids)}", originator="desk", metadata={"branch": "Łódź"}
            )
            await self.coordinator.process(kind(rental=self.id, **fields), context)

    async def act(self, action, *arguments):
        await getattr(self.coordinator, action)(Rental, self.id, *arguments, by="on-call", note="ticket 7")

    async def purge(self):
        await self.coordinator.purge(Rental, self.id)

    async def wait(self, times=1, **span):
        for _ in range(times):
            await self.coordinator.run_due()
            self.clock.advance(**span)
        await self.coordinator.run_due()

    async def die_in(self, name, call):
        """Leave the call hanging, which to the store is the same as a crash."""
        self.faults[name] = asyncio.Event()
        self.calls_under_way.append(asyncio.create_task(call))
        await self.world.held_up.wait()
        return self.calls_under_way[-1]


async def record(database, folder):
    """Returns the views. A story ends before the one ahead of it begins, so it finds no other's work due."""
    writers, now = itertools.count(0xC0FFEE0000000001), STORED_AT
    async with AsyncExitStack() as stack:
        # So that every store has the same keys.
        stack.enter_context(patch("secrets.token_hex", lambda size: f"{next(writers):x}"))
        for story, seconds in STORIES.items():
            now -= seconds
            desk = Desk(database.spec, story.__name__, now)
            await desk.coordinator.start()
            stack.push_async_callback(desk.coordinator.stop, grace=0)
            stack.callback(lambda calls=desk.calls_under_way: [call.cancel() for call in calls])
            await story(desk)
        database.dump(folder)
        async with Desk(database.spec, "", STORED_AT).coordinator as reader:
            return {story.__name__: plain(await reader.inspect(Rental, story.__name__)) for story in STORIES}


async def record_all(folder):
    views = []
    for kind in IN_FILES.values():
        with TemporaryDirectory() as files:
            views.append(await record(kind(Path(files)), folder))
    for name, kind in ON_SERVERS.items():
        with SERVERS[name]() as server:
            views.append(await record(kind(server), folder))
    assert all(each == views[0] for each in views), "The stores show different things"
    lines = [f"{json.dumps(rental)}: {json.dumps(view)}" for rental, view in views[0].items()]
    (folder / "views.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    logging.disable()
    asyncio.run(record_all(Path(sys.argv[1])))
