"""What the harness learns of a call from the engine itself, beyond what an `Activity` tells."""

from collections.abc import Awaitable, Sequence
from typing import Any, TypeVar

from chronicle_py import Activity, Step
from chronicle_py.runtime import visit as visits
from chronicle_py.runtime.turn import Turn
from chronicle_py.saga import StepRunner

T = TypeVar("T")


def turn_of(activity: Activity) -> Turn | None:
    """The host of the saga whose handler or step is about to be called."""
    visit = visits.current.get()
    if visit is None or activity.kind not in ("message", "step"):
        return None
    turn: Turn = next(each for each in reversed(visit.turns) if each.call.message is activity.message)
    return turn


class WatchedSteps:
    """Takes the place of a handler's step runner, to tell when the handler is waiting for its steps."""

    def __init__(self, turn: Turn) -> None:
        self.awaited = 0
        self._runner: StepRunner = turn.runner
        turn.runner = self

    async def run(self, step: Step[T], optional: bool) -> T | None:
        return await self._await(self._runner.run(step, optional))

    async def run_all(self, steps: Sequence[Step[T]], limit: int, fail_fast: bool) -> list[T]:
        return await self._await(self._runner.run_all(steps, limit, fail_fast))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._runner, name)

    async def _await(self, steps: Awaitable[T]) -> T:
        self.awaited += 1
        try:
            return await steps
        finally:
            self.awaited -= 1
