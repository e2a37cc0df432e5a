"""The real engine, with processes that can hang."""

import asyncio
import contextvars
import itertools
from collections import defaultdict

from chronicle_py import MemoryStore, SagaCoordinator, SagaStore, StoreError
from tests.model import messages
from tests.model.model import Stalled
from tests.model.puppet import Puppet
from tests.support import ManualClock

ID = "s"
TURNS_TO_REST = 50


def losing_replies(write, every):
    """To the writes of a saga, whose outcome the engine finds out without its caller's help."""
    count = itertools.count(1)

    async def call(writes):
        outcomes = await write(writes)
        if writes[0].record.saga == Puppet.name and next(count) % every == 0:
            raise StoreError("The reply was lost")
        return outcomes

    return call


class Rig:
    def __init__(self, split, lose_every):
        self.runner = asyncio.Runner()
        self.clock = ManualClock()
        self.store = store = MemoryStore()
        store.commit = losing_replies(store.commit, lose_every)
        store.repository.write = losing_replies(store.repository.write, lose_every)
        if split:
            self.store = SagaStore(store.repository, store.log)
        self.coordinators = []
        self.calls = []
        self.independent_calls = []
        self.keys = defaultdict(list)
        self.published = {}
        self.stall_in = self.reject_in = None
        self.stalled = []
        self.restart()
        self.console = self.coordinator
        """An operator's, in a process that handles no messages."""
        self.restart()

    def restart(self):
        options = {"lease": messages.LEASE, "lock_timeout": 0, "worker": False, "clock": self.clock}
        self.coordinator = SagaCoordinator(
            [Puppet], store=self.store, factory=lambda saga: saga(self), publisher=self.publish, **options
        )
        self.coordinators.append(self.coordinator)
        self.runner.run(self.coordinator.start())

    def close(self):
        with self.runner:
            self.runner.run(self._stop())

    async def _stop(self):
        for coordinator in self.coordinators:
            await coordinator.stop(grace=0)
        tasks = [task for _, task, _ in self.stalled]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def run(self, call):
        """If the call hangs in the user's code, a new process takes its place, and this raises `Stalled`."""
        self.hung = asyncio.Event()
        task = self.runner.run(self._until_done_or_hung(call))
        if self.hung.is_set():
            self.stalled.append((self.coordinator, task, self.resume))
            self.restart()
            raise Stalled
        return task.result()

    def wake(self, index):
        coordinator, task, resume = self.stalled.pop(index)

        async def finish():
            resume.set()
            [end] = await asyncio.gather(task, return_exceptions=True)
            await coordinator.run_due()
            return end

        self.coordinator = coordinator
        return self.run(finish())

    async def _until_done_or_hung(self, call):
        task, hung = asyncio.create_task(call), asyncio.create_task(self.hung.wait())
        await asyncio.wait([task, hung], return_when=asyncio.FIRST_COMPLETED)
        hung.cancel()
        for _ in range(TURNS_TO_REST * self.hung.is_set()):  # For what goes on beside the call that hangs.
            await asyncio.sleep(0)
        return task

    def describe(self, context, kind, tag, *has_result):
        keys = self.keys[kind, tag]
        if context.effect_key not in keys:
            assert not any(context.effect_key in others for others in self.keys.values())
            keys.append(context.effect_key)
        if kind == "undo":
            assert self.keys["do", tag] in ([], [context.forward_key])
            return kind, tag, context.attempt, *has_result, len(keys)
        assert len(keys) == 1
        return kind, tag, context.attempt

    async def call(self, context, kind, *details):
        self.calls.append(self.describe(context, kind, *details))
        if self.reject_in is not None and kind == "do":
            if self.reject_in == 0:
                rejecting = self.console.reject(Puppet, ID, "meanwhile")
                await asyncio.create_task(rejecting, context=contextvars.Context())
            self.reject_in -= 1
        if self.stall_in is not None:
            self.stall_in -= 1
            if self.stall_in < 0:
                self.stall_in, self.resume = None, asyncio.Event()
                self.hung.set()
                await self.resume.wait()

    async def publish(self, message, context):
        self.published.setdefault(context.message_id, message.tag)
