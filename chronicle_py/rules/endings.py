"""How a call of users' code ends, which ending prevails, and what it means for the saga."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from msgspec import Struct

from chronicle_py.errors import SagaBusy, StepFailed, StoreError, UnreadableSaga, is_any
from chronicle_py.rules.outages import is_outage
from chronicle_py.rules.policy import Policy, Rulebook

LONG_PAUSE = 60
"""Seconds. For a pause of this length the saga's lock is released."""

_NEVER_REJECT = (StoreError, SagaBusy, UnreadableSaga)
"""What a handler gets from a coordinator that it calls itself."""


class Returned(Struct, frozen=True):
    rank: ClassVar[int] = 0
    value: Any = None


class Failed(Struct, frozen=True):
    """The code raised."""

    rank: ClassVar[int] = 1
    error: Exception
    timed_out: bool = False
    outage: bool = False
    """A step's outage, which its handler may pass over."""


class Rejected(Struct, frozen=True):
    rank: ClassVar[int] = 2
    error: Exception
    declined: bool = True
    """The code itself called `reject()`, rather than one of its steps or an operator."""
    value: Any = None
    """What it went on to return, if it swallowed the exception."""


class Interrupted(Struct, frozen=True):
    """Nothing that it asked for counts, and it runs again."""

    rank: ClassVar[int] = 3
    error: Exception
    heals: bool = False
    cut_off: bool = False
    harmless: bool = False
    """The code never started."""
    pause: float | None = None
    """Seconds until the next attempt, if a `retry` says so."""
    in_place: bool = False
    """The pause is short enough to keep the lock."""


Ending = Returned | Failed | Rejected | Interrupted


def prevailing(standing: Ending | None, later: Ending) -> Ending:
    """Code can swallow an exception, but not the ending that it stood for."""
    if standing is None or later.rank > standing.rank:
        return later
    if isinstance(standing, Rejected) and isinstance(later, Returned):
        return Rejected(standing.error, standing.declined, later.value)
    if isinstance(standing, Interrupted) and isinstance(later, Interrupted):
        return later if (later.pause or 0) > (standing.pause or 0) else standing
    return standing


def was_cut_off(ending: Ending) -> bool:
    """Whether the call got no answer, so that its effect may still be on its way."""
    if isinstance(ending, Failed | Rejected):
        return (isinstance(ending, Failed) and ending.timed_out) or _got_no_answer(ending.error)
    return isinstance(ending, Interrupted) and ending.cut_off


def _got_no_answer(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return any(map(_got_no_answer, error.exceptions))
    return is_outage(error)


def heals(error: Exception, rulebook: Rulebook, step_outages: Sequence[StepFailed] = ()) -> bool:
    """Whether waiting may cure it: it is transient, an outage, or one of `step_outages`."""
    if is_any(error, rulebook.transient + _NEVER_REJECT):
        return True
    if isinstance(error, ExceptionGroup):
        return all(heals(member, rulebook, step_outages) for member in error.exceptions)
    if escaped := [*escaped_from(error, step_outages)]:
        return not isinstance(error, rulebook.fatal) or error in escaped
    return is_outage(error, rulebook.fatal)


def judge(
    failed: Failed,
    policy: Policy,
    rulebook: Rulebook,
    failures: int,
    jitter: float,
    *,
    is_step: bool = False,
    step_outages: Sequence[StepFailed] = (),
) -> Failed | Interrupted:
    """What a handler's exception means, given the `failures` that its `retry` has counted so far."""
    error, retry, cut_off = failed.error, policy.retry, was_cut_off(failed)
    if retry is not None and is_any(error, retry.on) and not is_any(error, _NEVER_REJECT):
        if failures + 1 >= retry.attempts:
            return failed
        in_place = retry.pause(failures + 1, 1) < LONG_PAUSE
        return Interrupted(error, cut_off=cut_off, pause=retry.pause(failures + 1, jitter), in_place=in_place)
    if is_any(error, rulebook.transient + _NEVER_REJECT):
        return Interrupted(error, heals=True, cut_off=cut_off)
    if failed.timed_out or not heals(error, rulebook, step_outages):
        return failed
    return Failed(error, outage=True) if is_step else Interrupted(error, heals=True, cut_off=cut_off)


def escaped_from(error: BaseException, failures: Sequence[StepFailed]) -> Iterator[StepFailed]:
    """Those of the steps' failures that the error is, holds, or was raised from."""
    by_error = {id(each): failure for failure in failures for each in (failure, failure.error)}
    unseen, seen = [error], set()
    while unseen and by_error:
        if id(each := unseen.pop()) in by_error:
            yield by_error[id(each)]
        elif id(each) not in seen:
            seen.add(id(each))
            if isinstance(each, BaseExceptionGroup):
                unseen += reversed(each.exceptions)
            elif each.__cause__ is not None:
                unseen.append(each.__cause__)
