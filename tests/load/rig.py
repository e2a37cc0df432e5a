"""A service whose calls can be held, and the messages of the sagas that call it."""

import asyncio
import threading
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, Step, handles, starts
from chronicle_py.testing.clock import FakeClock
from tests.support import eventually

DAY = 86_400

in_memory = pytest.mark.parametrize("store_spec", ["memory"], indirect=True)
"""For what the store has no part in."""


class Message(BaseModel):
    id: str


class Go(Message): ...


class Next(Message):
    number: int = 0


class Fail(Message): ...


class Arm(Message):
    after: float = 0


class Out(Message): ...


class Tick(BaseModel): ...


class Part(Step[None]):
    number: int = 0


class Clock(FakeClock):
    def __init__(self):
        super().__init__(datetime.now(UTC))

    def advance(self, seconds):
        self.move_to(self.millis + int(seconds * 1000))


class Service:
    """Each call hangs until `open`, or until it is `let_go` by its name."""

    def __init__(self):
        self.began = []
        self.running = Counter()
        self.peak = 0
        self._lock = threading.Lock()
        self._is_open = False
        self._exits = {}

    async def call(self, name):
        with self._under_way(name, ended := asyncio.Event()):
            await ended.wait()

    def call_blocking(self, name):
        with self._under_way(name, ended := threading.Event()):
            assert ended.wait(60)

    def let_go(self, name):
        self._exits[name].pop().set()

    def open(self):
        with self._lock:
            self._is_open = True
            for events in self._exits.values():
                while events:
                    events.pop().set()
        return self

    async def has_begun(self, count):
        await eventually(lambda: len(self.began) >= count, f"call number {count}")

    @contextmanager
    def _under_way(self, name, ended):
        with self._lock:
            self._exits.setdefault(name, []).append(ended)
            self.began.append(name)
            self.running[name] += 1
            self.peak = max(self.peak, self.running.total())
            if self._is_open:
                ended.set()
        try:
            yield
        finally:
            with self._lock:
                self.running[name] -= 1


class Bystander(Saga):
    correlate_by = "id"

    @starts
    async def arm(self, message: Arm) -> None:
        self.schedule(Tick(), after=message.after)

    @handles
    async def tick(self, message: Tick) -> None:
        self.complete()


async def bystander_fires(coordinator, id="bystander"):
    await send(coordinator, Arm(id=id))
    await completed(coordinator, Bystander, id)


async def send(coordinator, message):
    [result] = await coordinator.process(message, SagaContext(message_id=repr(message)))
    return result


def send_each(coordinator, kind, count):
    return asyncio.gather(*(send(coordinator, kind(id=str(number))) for number in range(count)))


async def completed(coordinator, saga, *ids):
    for id in ids:
        assert (await coordinator.wait(saga, id, timeout=60)).state == "completed"


def waiting_for(coordinator, throttle):
    """How many calls wait for the throttle in this process, which nothing public tells."""
    share = coordinator._engine().throttles.get(throttle.name)
    return share._stock.waiting() if share else 0


def shares_known_to(coordinator, throttle):
    """What the throttle's record said of each process, when this one last saw it."""
    share = coordinator._engine().throttles.get(throttle.name)
    return share._permits.shares.values() if share else ()


async def until_waiting(coordinator, throttle, count):
    await eventually(lambda: waiting_for(coordinator, throttle) == count, f"{count} waiting")


async def until_quiet(meter):
    """Until the store has had no call but the worker's searches for a while. It never comes if work spins."""

    async def is_quiet():
        meter.operations.clear()
        await asyncio.sleep(0.5)
        return set(meter.operations) == {"find"}

    await eventually(is_quiet, "quiet")
