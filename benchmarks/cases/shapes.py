"""Large messages, many classes, many calls at once, and many sagas one after another."""

import random
import subprocess
import sys
import time
from statistics import median
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, create_model

from benchmarks.cases.support import Errand, Memory, Request, process_rate, run_errands, send
from benchmarks.workload import Figures, Stopwatch, for_each, require
from chronicle_py import Saga, SagaCoordinator, SagaState, handles, starts

LINES_IN_A_KILOBYTE = 10


class Line(BaseModel):
    sku: str
    description: str
    quantity: int


class Basket(BaseModel):
    lines: list[Line] = []


class Quoted(Request, Basket): ...


class Accepted(Request, Basket): ...


class Quote(Saga[Basket]):
    correlate_by = "key"

    @starts
    async def quote(self, message: Quoted) -> None:
        self.data.lines = message.lines

    @handles
    async def accept(self, message: Accepted) -> None:
        if message.lines == self.data.lines:
            self.complete()


async def payload(url: str, seconds: float, kilobytes: int = 100) -> Figures:
    """Messages and data that are lists of 100-byte models, one message at a time."""
    lines = [
        Line(sku=uuid4().hex[:25], description=uuid4().hex, quantity=random.randint(100, 999))
        for _ in range(kilobytes * LINES_IN_A_KILOBYTE)
    ]
    async with SagaCoordinator([Quote], store=url) as coordinator:
        messages, end, stopwatch = 0, time.perf_counter() + seconds, Stopwatch()
        while not messages or time.perf_counter() < end:
            await send(coordinator, Quoted(key=(key := uuid4().hex), lines=lines))
            result = await send(coordinator, Accepted(key=key, lines=lines))
            require("The quote", result.state, SagaState.COMPLETED)
            messages += 2
        figures = stopwatch.per(messages)
    return figures | {"us_per_kb": figures["us"] / kilobytes}


def saga_of(name: str, kinds: list[type[Request]]) -> type[Saga[Any]]:
    def handler_of(kind: type[Request]) -> object:
        async def handler(self: Saga[Any], message: Request) -> None:
            self.complete()

        handler.__annotations__["message"] = kind
        return starts(handler)

    return type(name, (Saga,), {"correlate_by": "key"} | {f"on_{k.__name__}": handler_of(k) for k in kinds})


async def dispatch(url: str, sagas: int = 200, types: int = 2000, messages: int = 6000) -> Figures:
    """Messages spread evenly over that many types, which are spread evenly over that many sagas."""
    kinds = [create_model(f"Message{number}", __base__=Request) for number in range(types)]
    classes = [saga_of(f"Saga{number}", kinds[number::sagas]) for number in range(sagas)]

    async def deliver(number: int) -> None:
        result = await send(coordinator, kinds[number % types](key=uuid4().hex))
        require("A saga", (result.saga, result.state), (f"Saga{number % types % sagas}", SagaState.COMPLETED))

    async with SagaCoordinator(classes, store=url) as coordinator:
        await for_each(range(max(types, messages // 3)), deliver)
        return await for_each(range(messages), deliver)


async def burst(url: str, calls: int = 10_000) -> Figures:
    """That many calls of `process` at once."""
    async with SagaCoordinator([Errand], store=url) as coordinator:
        usual = await process_rate(coordinator, calls)
        with Memory() as memory:
            figures = await run_errands(coordinator, calls, in_flight=calls)
    return {**figures, **memory.per(calls), **usual}


async def endurance(url: str, sagas: int = 1_000_000) -> Figures:
    """A consumer's memory over the first tenth of that many sagas, and over the rest."""
    async with SagaCoordinator([Errand], store=url) as coordinator:
        with Memory() as early:
            first = await run_errands(coordinator, sagas // 10, in_flight=256)
        with Memory() as late:
            rest = await run_errands(coordinator, sagas - sagas // 10, in_flight=256)
    return {"early_mb": early.peak, "peak_mb": late.peak, "early_rate": first["rate"], **rest}


def start_up(url: str, times: int = 3) -> Figures:
    """Importing the library, and importing what it can't do without, each in new interpreters."""

    def cost_ms(code: str) -> float:
        timed = f"import time\nstarted = time.perf_counter()\n{code}\nprint(time.perf_counter() - started)"
        # With -E, no variable can keep a checkout from having bytecode, as an installed package has.
        return float(subprocess.check_output([sys.executable, "-E", "-c", timed])) * 1000

    cost_ms("import chronicle_py")
    least = "import anyio, pydantic\nclass Model(pydantic.BaseModel):\n    field: int"
    ours, theirs = zip(*((cost_ms("import chronicle_py"), cost_ms(least)) for _ in range(times)), strict=True)
    return {"import_ms": median(ours), "least_ms": median(theirs)}
