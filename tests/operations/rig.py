"""Coordinators on one store, one world and one clock, in this process or in one that gets killed."""

import pickle
import signal
from contextlib import AsyncExitStack

from chronicle_py import SagaContext, SagaCoordinator
from chronicle_py.provider import AtomicStore
from tests.operations.world import die
from tests.servers import make_store

LEASE = 600
"""So long that it is never renewed during a test, and runs out only when the clock is moved."""


class App(SagaCoordinator):
    """Adds short forms for the first saga class, and the id "1" that messages have by default."""

    def __init__(self, sagas, *, clock, **options):
        super().__init__(sagas, clock=clock, **options)
        self.clock = clock
        self.saga = sagas[0] if sagas else None

    async def send(self, *messages, **context):
        for message in messages:
            [result] = await self.process(message, SagaContext(**context))
        return result

    async def view(self, id="1"):
        return await self.inspect(self.saga, id)

    async def effect(self, name, id="1"):
        [effect] = [each for each in (await self.view(id)).effects if each.name == name]
        return effect

    async def after(self, seconds=0, **parts):
        """The view once time has passed and the worker has done what fell due."""
        self.clock.advance(seconds, **parts)
        await self.run_due()
        return await self.view()

    async def lose_patience(self):
        await self.run_due()
        for _ in range(5):
            view = await self.after(minutes=4)
        return view

    async def time_until_attention(self):
        """Follows the worker's own schedule."""
        began = self.clock.now()
        view = await self.after()
        while not view.needs_attention and self.clock.now() - began < 3600:
            view = await self.after(view.wake_at.timestamp() - self.clock.now() + 0.001)
        return self.clock.now() - began


class Meter:
    """Watches a store's calls. `kill` is ("before" or "after", the number of a write)."""

    def __init__(self, store, kill=None):
        self.writes = self.reads = self.largest_record = 0
        self._kill = kill
        if isinstance(store, AtomicStore):
            store.commit = self._writing(store.commit, records=True)
        else:
            store.repository.write = self._writing(store.repository.write, records=True)
            store.log.append = self._writing(store.log.append, records=False)
        self.commits = 0
        for half, method in (store.repository, "read"), (store.repository, "find"), (store.log, "read"):
            setattr(half, method, self._reading(getattr(half, method)))

    def _writing(self, write, records):
        async def watched(batch):
            self.writes += 1
            number = self.writes
            if records:
                self.commits += 1
                self.largest_record = max(self.largest_record, *(len(each.record.body) for each in batch))
            if self._kill == ("before", number):
                die()
            answer = await write(batch)
            if self._kill == ("after", number):
                die()
            return answer

        return watched

    def _reading(self, read):
        async def watched(request):
            answer = await read(request)
            self.reads += len(answer)
            return answer

        return watched


class Rig(AsyncExitStack):
    def __init__(self, spec, world, clock, nursery=None):
        super().__init__()
        self.spec, self.world, self.clock, self._nursery = spec, world, clock, nursery
        self._memory = make_store(spec) if spec == "memory://" else None

    async def start(self, *sagas, metered=False, kill=None, **options):
        """Each coordinator has its own connections, as it would in another process."""
        store = self._memory or make_store(self.spec)
        meter = Meter(store, kill) if metered or kill else None
        defaults = {"clock": self.clock, "worker": False, "lease": LEASE, "publisher": self.world.publish}
        app = App(sagas, store=store, factory=lambda saga: saga(self.world), **defaults | options)
        app.meter = meter
        return await self.enter_async_context(app)

    def in_child(self, saga, *messages, kill_after=None, kill=None, **context):
        """Process the messages and what is due in another process. True if that was killed."""
        job = self.spec, self.world, self.clock, saga, messages, context, kill_after, kill
        pickle.dump(job, self._nursery.stdin)
        self._nursery.stdin.flush()
        status = int(self._nursery.stdout.readline())
        assert status in (0, -signal.SIGKILL), "the child failed; see its traceback"
        return status != 0

    async def recover(self, *sagas):
        """A new coordinator, once a dead one's lease has run out and the worker has taken over."""
        app = await self.start(*sagas)
        await app.after(LEASE + 1)
        return app
