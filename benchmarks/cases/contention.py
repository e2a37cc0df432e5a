"""Many callers on one saga id."""

import asyncio
import time

from benchmarks.cases.long_log import Meter, Usage
from benchmarks.cases.support import Team, send
from benchmarks.workload import Figures, Stopwatch, require
from chronicle_py import SagaCoordinator

Turns = list[tuple[int, float]]
"""For each of a caller's messages, the saga's count after it and the seconds that it took."""


async def call_for(url: str, seconds: float, callers: int) -> list[Turns]:
    async def caller() -> Turns:
        turns: Turns = []
        while (started := time.perf_counter()) < end or not turns:
            result = await send(coordinator, Usage(account="hot", number=len(turns)))
            turns.append((result.data.count, time.perf_counter() - started))
        return turns

    async with SagaCoordinator([Meter], store=url) as coordinator:
        await Team.meet()
        end = time.perf_counter() + seconds
        answers = await asyncio.gather(*(caller() for _ in range(callers)))
        await Team.meet()
    return answers


async def hot_saga(url: str, seconds: float, callers: int = 64, processes: int = 1) -> Figures:
    """Each caller sends its next message as soon as the last is answered."""
    team = Team(processes, call_for, url, seconds * 2, callers // processes)
    await Team.meet()
    stopwatch = Stopwatch()
    await Team.meet()
    per_second = stopwatch.per(1)["rate"]
    by_caller: list[Turns] = [turns for answer in await team.answers() for turns in answer]
    counts, waits = zip(*(turn for turns in by_caller for turn in turns), strict=True)
    require("The counts that callers saw", sorted(counts), list(range(1, len(counts) + 1)))
    return {
        "rate": len(counts) * per_second,
        "longest_wait_ms": max(waits) * 1000,
        "mean_wait_ms": sum(waits) / len(waits) * 1000,
    }
