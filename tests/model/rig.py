"""The real engine, with a saga that does as its messages say, and processes that can hang."""

import asyncio
import itertools
from collections import defaultdict

from pydantic import BaseModel

from chronicle_py import (
    CompensationRejected,
    MemoryStore,
    Retry,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaStore,
    StoreError,
    TransientError,
    compensates,
    handles,
    starts,
)
from tests.model import messages
from tests.model.messages import Alarm, Hold, Leg, Note, Pay, Released, Ship, Start, Told
from tests.model.model import Stalled
from tests.support import ManualClock

RETRY = Retry(attempts=messages.UNDO_TRIES)


class Declined(Exception): ...


class Tags(BaseModel):
    tags: list[str] = []


class Puppet(Saga[Tags]):
    publishes = (Told,)

    def __init__(self, rig):
        self.rig = rig

    @starts(no_effect=Declined)
    async def start(self, message: Start, context: SagaContext) -> str:
        return await self.obey(message, context)

    @handles(no_effect=Declined)
    async def obey(self, message: Pay | Ship | Hold | Note | Alarm | Leg, context: SagaContext) -> str:
        await self.rig.call(context, "do", message.tag)
        if not isinstance(message, Leg):
            self.data.tags.append(message.tag)
            self.publish(Told(tag=message.tag))
            for leg in message.legs:
                assert await self.run(leg) == leg.tag
        if context.attempt <= message.flaky:
            raise TransientError
        match message.then:
            case "complete":
                self.complete()
            case "reject":
                self.reject("as told")
            case "raise":
                raise ValueError
            case "decline":
                raise Declined
            case "schedule":
                self.schedule(messages.alarm_for(message), after=messages.TIMER)
            case "unschedule":
                self.unschedule(Alarm)
        return message.tag

    @compensates(retry=RETRY, late=False)
    async def undo(self, message: Start | Leg, context: SagaContext, result: str | None):
        self.data.tags.append(f"-{message.tag}")
        await self.rig.call(context, "undo", message.tag, result == message.tag)
        if message.undo_refuses and context.attempt == 1:
            raise CompensationRejected
        if context.attempt <= message.undo_fails:
            raise OSError

    @compensates(retry=RETRY, late=True)
    async def refund(self, message: Pay, context: SagaContext, result: str | None):
        await self.undo(message, context, result)

    @compensates(retry=RETRY)
    async def recall(self, message: Ship, context: SagaContext, result: str):
        await self.undo(message, context, result)

    @compensates(retry=RETRY, late=False, confirmed_by=Released, match="tag", deadline=messages.DEADLINE)
    async def release(self, message: Hold, context: SagaContext, result: str | None):
        await self.undo(message, context, result)


def losing_replies(write, every):
    count = itertools.count(1)

    async def call(writes):
        outcomes = await write(writes)
        if next(count) % every == 0:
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
        self.keys = defaultdict(list)
        self.published = {}
        self.stall_in = None
        self.stalled = []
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
        return task

    async def call(self, context, kind, tag, *has_result):
        keys = self.keys[kind, tag]
        if context.effect_key not in keys:
            assert not any(context.effect_key in others for others in self.keys.values())
            keys.append(context.effect_key)
        if kind == "undo":
            assert self.keys["do", tag] in ([], [context.forward_key])
            self.calls.append((kind, tag, context.attempt, *has_result, len(keys)))
        else:
            assert len(keys) == 1
            self.calls.append((kind, tag, context.attempt))
        if self.stall_in is not None:
            self.stall_in -= 1
            if self.stall_in < 0:
                self.stall_in, self.resume = None, asyncio.Event()
                self.hung.set()
                await self.resume.wait()

    async def publish(self, message, context):
        self.published.setdefault(context.message_id, message.tag)
