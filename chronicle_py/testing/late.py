"""Effects that land late: calls that timed out, and whose code runs when nobody waits for it any more."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from chronicle_py import Activity
from chronicle_py.rules.endings import Failed
from chronicle_py.runtime.invoke import built, call_method
from chronicle_py.runtime.turn import Turn
from chronicle_py.testing.clock import FakeClock, without_delay
from chronicle_py.testing.script import Script

_AFTER_UNDO = 1000
_WITHOUT_UNDO = 3600 * 1000


@dataclass(eq=False)
class _OnItsWay:
    activity: Activity
    turn: Turn
    """One of its own, so that nothing that the code changes or asks for is committed."""
    due: int


class LateEffects:
    """They are in the world outside, so they outlive crashes."""

    def __init__(self, clock: FakeClock, script: Script, factory: Callable[[Any], Any] | None) -> None:
        self._clock = clock
        self._script = script
        self._factory = factory
        self._on_their_way: list[_OnItsWay] = []

    @property
    def next_due(self) -> int | None:
        return min((each.due for each in self._on_their_way), default=None)

    def cut_off_if_due(self, activity: Activity, turn: Turn) -> None:
        """Raises the attempt's timeout."""
        if (mishap := self._script.take(activity, "late")) is None:
            return
        error, retry = TimeoutError("made to time out before its code ran"), turn.call.method.mark.retry
        if retry is not None and retry.allows(error, activity.context.attempt):
            mishap.times = 1
        apart = Turn(turn.visit, turn.call, turn.base)
        apart.data = deepcopy(turn.data)
        self._on_their_way.append(_OnItsWay(activity, apart, self._clock.millis + _WITHOUT_UNDO))
        turn.insist(Failed(error, timed_out=True))
        raise error

    def note_undone(self, forward_key: str) -> None:
        for each in self._on_their_way:
            if each.activity.context.effect_key == forward_key:
                each.due = min(each.due, self._clock.millis + _AFTER_UNDO)

    async def land(self) -> None:
        """Run the code of those whose time has come."""
        while due := [each for each in self._on_their_way if each.due <= self._clock.millis]:
            self._on_their_way.remove(due[0])
            try:
                with without_delay():
                    await self._run(due[0].turn)
            except Exception as error:
                self._script.note(due[0].activity, f"landed late, and raised {error!r}")
            else:
                self._script.note(due[0].activity, "landed late")

    async def _run(self, turn: Turn) -> None:
        saga_type = turn.visit.definition.saga
        try:
            async with built(self._factory(saga_type) if self._factory else saga_type(), saga_type) as saga:
                if inspect.isawaitable(work := call_method(turn, saga)):
                    await work
        finally:
            turn.over = True
