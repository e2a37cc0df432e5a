"""Runs one story under every fault, and then every pair."""

import inspect
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from chronicle_py import Saga, SagaContext, SagaUsageError, SagaView
from chronicle_py.testing.faults import ALL_FAULTS, FaultKind, Schedule, extensions, from_text, to_text
from chronicle_py.testing.story import MOMENTS, Failing, Story, StoryHarness

World = TypeVar("World")

_TIMELINE_LINES = 60


@dataclass
class Report:
    runs: int = 0
    """How many schedules were tried, the one with no fault included."""
    stopped: str | None = None
    """The bound at which it had to stop, if any."""

    @property
    def complete(self) -> bool:
        return self.stopped is None

    def __str__(self) -> str:
        return f"{self.runs:,} runs passed" + ("" if self.complete else f", but {self.stopped}")


async def explore(
    saga: type[Saga[Any]],
    messages: Iterable[object],
    *,
    world: Callable[[], World],
    check: Callable[[World, SagaView], object],
    factory: Callable[[World], Saga[Any]] | None = None,
    publisher: Callable[[World, Any, SagaContext], object] | None = None,
    faults: Iterable[FaultKind] = ALL_FAULTS,
    fail: Failing = (),
    fail_undo: Failing = (),
    depth: int = 2,
    max_runs: int = 20_000,
    replay: str | None = None,
) -> Report:
    """Raises `AssertionError` with the shortest schedule of up to `depth` faults that fails `check`.

    Among `messages`, a timedelta lets time pass, and a (message, context) pair sets a context.
    """
    kinds = [faults] if isinstance(faults, str) else [*faults]
    if unknown := set(kinds) - set(ALL_FAULTS):
        raise SagaUsageError(f"There is no fault {min(unknown)!r}; the kinds are {', '.join(ALL_FAULTS)}")
    if depth < 0 or max_runs < 1:
        raise SagaUsageError("`depth` must be from 0, and `max_runs` from 1")
    story, report = Story(messages, fail, fail_undo), Report()
    story_faults = story.faults(kinds)
    build: Callable[[World], Saga[Any]] = factory or saga

    async def run(schedule: Schedule) -> int:
        fakes = world()
        build(fakes)  # The engine would take a failure to build for a transient one, and go on.
        send = None if publisher is None else partial(publisher, fakes)
        async with StoryHarness(saga, factory=lambda _: build(fakes), publisher=send) as harness:
            if not await story.play(harness, schedule):
                report.stopped = f"a saga still had work due after {MOMENTS} wake-ups, and was checked then"
            views = await harness.views()
            if not views and not schedule:
                raise SagaUsageError(f"The story starts no {saga.name}, so there is nothing to check")
            for view in views:
                await _check(partial(check, fakes, view), view, schedule, harness.script.timeline)
        report.runs += 1
        return harness.script.writes

    first = () if replay is None else from_text(replay, story_faults)
    waiting: deque[Iterable[Schedule]] = deque([[first]])
    with _engine_log_muted() if replay is None else nullcontext():
        while waiting:
            for schedule in waiting.popleft():
                if report.runs == max_runs:
                    report.stopped = f"it stopped at max_runs, among the schedules of {_count(schedule)}"
                    return report
                writes = await run(schedule)
                if replay is None and len(schedule) < depth:
                    waiting.append(extensions(schedule, writes, story_faults, kinds))
    return report


async def _check(
    check: Callable[[], object], view: SagaView, schedule: Schedule, timeline: list[str]
) -> None:
    try:
        verdict = check()
        if inspect.isawaitable(verdict):
            verdict = await verdict
        if verdict is False:
            raise AssertionError("the check returned False")
    except Exception as error:
        left_out = len(timeline) - _TIMELINE_LINES
        lines = [
            f"The check failed with {_count(schedule)}{':' if schedule else '.'}",
            *(f"  {number}. {fault.in_words()}" for number, fault in enumerate(schedule, 1)),
            "What happened:",
            *(f"  {line}" for line in timeline[:_TIMELINE_LINES]),
            *([f"  and {left_out} more"] if left_out > 0 else []),
            f"{view.saga} {view.saga_id!r} was then {view.state or 'not started'}, and the check raised "
            f"{type(error).__name__}: {error}",
            f'To run only this schedule, add replay="{to_text(schedule)}"',
        ]
        raise AssertionError("\n".join(lines)) from error


def _count(schedule: Schedule) -> str:
    return {0: "no fault", 1: "1 fault"}.get(len(schedule), f"{len(schedule)} faults")


@contextmanager
def _engine_log_muted() -> Iterator[None]:
    """Hundreds of runs' worth of expected errors would bury the one that matters."""

    def mute(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("chronicle_py")
    logger.addFilter(mute)
    try:
        yield
    finally:
        logger.removeFilter(mute)
