"""The worker beside work that can't go on, its memory under large sagas, and a shared throttle."""

import asyncio
import bisect
import time
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from benchmarks.cases.backlogs import PROBES, Batch, Due, Reminders, arrivals, give_out
from benchmarks.cases.support import DAY, PATIENCE, Later, Memory, Request, Team, send
from benchmarks.workload import Figures, Stopwatch, for_each, require
from chronicle_py import Clock, Saga, SagaContext, SagaCoordinator, Throttle, compensates, handles, starts

TEAM = 4
_CALM = 0.15
"""The share of a core under which the worker is taken to have been through its backlog."""

hung: list[str] = []


async def hang(name: str) -> None:
    hung.append(name)
    await asyncio.Event().wait()


class Chore(BaseModel):
    key: str


class Sending(Saga):
    correlate_by = "key"
    publishes = (Request,)

    @starts
    async def begin(self, message: Chore) -> None:
        self.publish(Request(key=self.id))


class Undoing(Saga):
    correlate_by = "key"
    hangs = False

    @starts
    async def begin(self, message: Chore) -> None:
        raise ValueError

    @compensates
    async def undo(self, message: Chore) -> None:
        if not self.hangs:
            raise ConnectionError
        await hang(self.id)


class Throttled(Saga):
    correlate_by = "key"

    @starts(throttle=Throttle("weekly", rate=1, per=7 * DAY))
    async def begin(self, message: Chore) -> None: ...


class Plain(BaseModel):
    text: str = ""


class WithCoupon(Plain):
    coupon: str | None = None


def release_with(data: type[Plain]) -> type[Saga[Any]]:
    class Versioned(Saga[data]):  # type: ignore[valid-type]
        correlate_by = "key"

        @starts
        async def begin(self, message: Chore) -> None:
            self.data = WithCoupon(coupon="SPRING")
            self.schedule(Due(number=0), after=60)

        @handles
        async def due(self, message: Due) -> None: ...

    return Versioned


OBSTACLES: dict[str, tuple[type[Saga[Any]], type[Saga[Any]]]] = {
    "hung sends": (Sending, Sending),
    "hung undos": (Undoing, Undoing),
    "throttled messages": (Throttled, Throttled),
    "unreadable sagas": (release_with(WithCoupon), release_with(Plain)),
}
"""The class that leaves the work, and the one that meets it."""


class Soon(Clock):
    """Late enough for a first retry, and too early for a day-old key to be given up."""

    def now(self) -> float:
        return time.time() + 3600


async def leave_chores(url: str, kind: int, count: int) -> None:
    async def refuse(message: Request, context: SagaContext) -> None:
        raise ConnectionError

    saga, _ = [*OBSTACLES.values()][kind]
    async with SagaCoordinator([saga], store=url, publisher=refuse, worker=False) as coordinator:
        await for_each(range(count), lambda _: send(coordinator, Chore(key=uuid4().hex)), 512)


async def beside_waiting(url: str, seconds: float, kind: int = 0, count: int = 10_000) -> Figures:
    """How late timers are while a worker meets the work, and what that costs once it waits."""

    async def publish(message: Request, context: SagaContext) -> None:
        await hang(message.key)

    await Team(1, leave_chores, url, kind, count).answers()
    (_, saga), due, Undoing.hangs = [*OBSTACLES.values()][kind], [], True
    coordinator = SagaCoordinator([saga, Reminders], store=url, publisher=publish, clock=Soon())
    await coordinator.start()
    try:
        async with asyncio.timeout(PATIENCE):
            while len(due) < PROBES // 4 or await _share_of_a_core(0.25) > _CALM:
                due.append(time.time() + 0.1)
                await send(coordinator, Batch(key=uuid4().hex, numbers=[len(due) - 1], after=0.1))
        await arrivals.wait_for(len(due))
        idle = await _share_of_a_core(max(seconds * 8, 1))
        waiting = await _count_with_work(coordinator, saga)
    finally:
        await coordinator.stop(grace=0)
    arrivals.check(len(due))
    require("The sagas that still wait", waiting, count - (saga is Throttled))
    require("The calls that hang", len(hung), min(count, 64) if saga in (Sending, Undoing) else 0)
    return {
        "idle_percent": 100 * idle,
        "late_ms": 1000 * max(at - due[number] for number, at in arrivals.seen),
    }


async def _share_of_a_core(seconds: float) -> float:
    stopwatch = Stopwatch()
    await asyncio.sleep(seconds)
    used = stopwatch.per(1)
    return used["cpu_us"] / used["us"]


async def _count_with_work(coordinator: SagaCoordinator, saga: type[Saga[Any]]) -> int:
    cursor, count = None, 0
    while True:
        page = await coordinator.find(saga, has_work=True, limit=1000, cursor=cursor)
        count += len(page)
        if (cursor := page.cursor) is None:
            return count


class Large(Saga[Plain]):
    correlate_by = "key"

    @starts
    async def plan(self, message: Batch) -> None:
        self.data.text = uuid4().hex * 6250
        self.schedule(Due(number=message.numbers[0]), after=DAY)

    @handles
    async def remind(self, message: Due) -> None:
        require("The data's length", len(self.data.text), 200_000)
        await asyncio.sleep(0.2)
        arrivals.note(message.number)


async def leave_large_sagas(url: str, count: int) -> None:
    async with SagaCoordinator([Large], store=url, worker=False) as coordinator:
        await give_out(coordinator, count, 1, in_flight=16)


async def large_backlog(url: str, count: int = 1000) -> Figures:
    """Sagas of 200 KB whose timers are all due, and whose handlers take a fifth of a second."""
    await Team(1, leave_large_sagas, url, count).answers()
    with Memory() as memory:
        async with SagaCoordinator([Large], store=url, clock=Later()):
            await arrivals.wait_for(count)
    arrivals.check(count)
    return memory.per(count)


def _paced(rate: int, note: Callable[[float], object]) -> type[Saga[Any]]:
    class Paced(Saga):
        correlate_by = "key"

        @starts(throttle=Throttle("paced", rate=rate))
        async def begin(self, message: Chore) -> None:
            note(time.time())
            self.complete()

    return Paced


async def press_on_throttle(url: str, rate: int, seconds: float) -> list[float]:
    """Each process keeps more callers waiting than its share of the rate can serve in a moment."""
    starts: list[float] = []
    async with SagaCoordinator([_paced(rate, starts.append)], store=url) as coordinator:

        async def lane() -> None:
            while time.time() < end:
                await send(coordinator, Chore(key=uuid4().hex))

        await Team.meet()
        end = time.time() + seconds
        await asyncio.gather(*(lane() for _ in range(max(min(rate // TEAM, 32), 1))))
    return starts


async def shared_throttle(url: str, seconds: float, rate: int = 20) -> Figures:
    """The most starts in any second, and the rate kept up after the first burst, as shares of `rate`."""
    span = max(round(seconds * 6), 2)
    team = Team(TEAM, press_on_throttle, url, rate, span + 1.5)
    await Team.meet()
    answers = await team.answers()
    times = sorted(at for starts in answers for at in starts)
    most = max(bisect.bisect_right(times, at + 1) - index for index, at in enumerate(times))
    require("The limit held", most <= rate, True)
    # The time from one start to the `rate`-th after it gives the rate, wherever the bursts fall.
    uses = [
        (early, late)
        for early, late in zip(times, times[rate:], strict=False)
        if late <= times[0] + span + 1.5
    ]
    cycle = sum(late - early for early, late in uses) / len(uses)
    return {"most": most / rate, "reached": 1 / cycle, "least_share": min(map(len, answers)) / len(times)}
