"""The methods by which a test tells the harness what is to go wrong."""

from typing import Any

from chronicle_py import Saga, SagaUsageError, outline
from chronicle_py.clock import Duration, to_millis, to_seconds
from chronicle_py.testing.clock import FakeClock
from chronicle_py.testing.script import Mishap, Script

SagaType = type[Saga[Any]]


class Planning:
    def __init__(self, sagas: list[SagaType], clock: FakeClock) -> None:
        self._sagas = sagas
        self._clock = clock
        self._script = Script(clock)

    def fail(
        self,
        message_type: type,
        error: Exception | None = None,
        *,
        times: int | None = None,
        after: bool = False,
    ) -> None:
        """Make a handler or step raise, always or so many times: instead of running, or `after` it ran."""
        self._plan(Mishap(message_type, False, "after" if after else "before", error, times))

    def fail_undo(
        self,
        message_type: type,
        error: Exception | None = None,
        *,
        times: int | None = None,
        after: bool = False,
    ) -> None:
        """As `fail`, for the undo of a message or step."""
        self._plan(Mishap(message_type, True, "after" if after else "before", error, times))

    def outage(self, message_type: type, lasting: Duration, *, after: bool = False) -> None:
        """Make a handler or step raise `ConnectionError` for a while: instead of running, or `after`."""
        self._plan(outage_of(message_type, False, after, lasting, self._clock.millis))

    def outage_in_undo(self, message_type: type, lasting: Duration, *, after: bool = False) -> None:
        """As `outage`, for the undo of a message or step."""
        self._plan(outage_of(message_type, True, after, lasting, self._clock.millis))

    def land_late(self, message_type: type) -> None:
        """Have the next call of a handler or step time out, and its code run after its undo has looked."""
        self._plan(Mishap(message_type, False, "late"))

    def crash_in(self, message_type: type, *, times: int = 1) -> None:
        """Crash once a handler or step has run, before that is recorded. The call raises `Crashed`."""
        self._plan(Mishap(message_type, False, "crash", times=times))

    def crash_in_undo(self, message_type: type, *, times: int = 1) -> None:
        """As `crash_in`, for the undo of a message or step."""
        self._plan(Mishap(message_type, True, "crash", times=times))

    def heal(self) -> None:
        """Call off the failures, outages and crashes that are still to come."""
        self._script.mishaps.clear()

    def _plan(self, mishap: Mishap) -> None:
        message_type, in_undo = mishap.message_type, mishap.in_undo
        handlers = [each for saga in self._sagas for each in outline(saga) if each.undo or not in_undo]
        if not isinstance(message_type, type) or not any(
            issubclass(message_type, each.message_type) or issubclass(each.message_type, message_type)
            for each in handlers
        ):
            known = ", ".join(each.message_type.__name__ for each in handlers) or "none"
            what = "an undo" if in_undo else "a handler"
            raise SagaUsageError(f"{message_type!r} is not a class that has {what}; those are: {known}")
        if mishap.times is not None and mishap.times < 1:
            raise SagaUsageError(f"`times` must be from 1, not {mishap.times!r}")
        self._script.mishaps.append(mishap)


def outage_of(
    message_type: type, in_undo: bool, after: bool, lasting: Duration, began: int | None = None
) -> Mishap:
    millis = to_millis(to_seconds(lasting, "The length of an outage", SagaUsageError, zero=False))
    return Mishap(message_type, in_undo, "after" if after else "before", None, None, millis, began)
