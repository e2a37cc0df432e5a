"""Steps: messages that a handler hands to its own saga and waits for."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from chronicle_py.definition.route import Route
from chronicle_py.errors import (
    LockLost,
    SagaUsageError,
    StepFailed,
    StepsChanged,
    StoreError,
    UnreadableSaga,
    UnstorableValue,
    revive,
)
from chronicle_py.runtime.attempts import Job, attempt
from chronicle_py.runtime.calls import in_lanes
from chronicle_py.runtime.turn import Turn
from chronicle_py.step import Step
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.history import Logged
from chronicle_py.views import EffectStatus

T = TypeVar("T")

_FAULTS = (StoreError, LockLost, UnreadableSaga)
_MISTAKES = (SagaUsageError.__name__, UnstorableValue.__name__)
"""Faults in a step's code, which `optional` must not hide. By name, so that stand-ins count too."""


@dataclass(slots=True)
class _Member:
    step: Step[Any]
    route: Route
    payload: bytes
    copy: Any
    logged: Logged | None = None
    result: Any = None
    failure: StepFailed | None = None


async def run_step(turn: Turn, step: Step[T], optional: bool) -> T | None:
    try:
        [member] = _begin_call(turn, [step], None)
        if not _replay(turn, member):
            job = await _start(turn, member, {"parent": turn.sequence, "call": turn.calls})
            await turn.session.save()
            await _finish(turn, member, job)
    except _FAULTS as fault:
        turn.fault = fault
    _raise_if_over(turn)
    if member.failure is None:
        result: T = member.result
        return result
    if optional and type(member.failure.error).__name__ not in _MISTAKES:
        return None
    raise member.failure


async def run_group(turn: Turn, steps: Sequence[Step[T]], limit: int, fail_fast: bool) -> list[T]:
    if not isinstance(limit, int) or limit < 1:
        raise SagaUsageError(f"The limit of `run_all` must be a whole number from 1, not {limit!r}")
    try:
        members = _begin_call(turn, steps, len(steps))
        await _run_members(turn, members, limit, fail_fast)
    except _FAULTS as fault:
        turn.fault = fault
    _raise_if_over(turn)
    failures = [member.failure for member in members if member.failure is not None]
    if len(failures) > 1:
        raise ExceptionGroup(f"{len(failures)} steps failed", failures)
    if failures:
        raise failures[0]
    return [member.result for member in members]


async def _run_members(turn: Turn, members: list[_Member], limit: int, fail_fast: bool) -> None:
    session = turn.session
    unfinished = [index for index, member in enumerate(members) if not _replay(turn, member)]
    failed = any(member.failure for member in members)
    first_wave = set(unfinished[:limit])

    def holds_back(member: _Member) -> bool:
        """A step that was in flight runs again even after a failure, to learn how it ended."""
        over = turn.interruption is not None or turn.rejection is not None
        return over or (failed and fail_fast and member.logged is None)

    async def run(index: int) -> None:
        nonlocal failed
        member = members[index]
        if holds_back(member):
            return
        place: Entry = {"parent": turn.sequence, "call": turn.calls, "member": index}
        job = await _start(turn, member, place | {"size": len(members), "limit": limit})
        await session.save_with_others()
        if member.logged is None and index not in first_wave and holds_back(member):
            withdrawn: Entry = {"kind": "ended", "of": job.sequence, "status": EffectStatus.IGNORED}
            session.journal.log(withdrawn, session.engine.now())
            return
        await _finish(turn, member, job)
        failed = failed or member.failure is not None

    await in_lanes(unfinished, min(limit, len(unfinished)), run)


def _begin_call(turn: Turn, steps: Sequence[Step[Any]], size: int | None) -> list[_Member]:
    turn.allow("run", "message")
    _raise_if_over(turn)
    members = [_prepare(turn, step) for step in steps]
    if not members:
        return members
    if asyncio.current_task() is not turn.task:
        # It stands even if `gather` swallows it, or the saga would go on as though the steps had run.
        turn.misuse = SagaUsageError(
            "A step was started from another task, where a resumed handler could not tell it from its "
            "neighbours. To run steps side by side use `run_all`; to limit one, `@handles(timeout=...)`."
        )
        raise turn.misuse
    turn.calls += 1
    for index, logged in (turn.recorded or {}).get(turn.calls, {}).items():
        if logged.entry.get("size") != size:
            _refuse_change(turn, f"has {logged.entry.get('size', 'no')} members, but now {size or 'none'}")
        member = members[index]
        if logged.name not in member.route.names:
            _refuse_change(turn, f"was {logged.name}, but is now {member.route.name}")
        if logged.payload != member.payload and _read_step(member, logged) != member.copy:
            _refuse_change(turn, f"was a {logged.name} with other values")
        member.logged = logged
    return members


def _prepare(turn: Turn, step: Step[Any]) -> _Member:
    route = turn.session.definition.route(type(step)) if isinstance(step, Step) else None
    if route is None or route.handler is None:
        raise SagaUsageError(
            f"{turn.session.key[0]} can't run a {type(step).__name__}: a step is an instance of a "
            "subclass of Step, for which the saga has a handler"
        )
    return _Member(step, route, *route.codec.store(step, f"The step {route.name}"))


def _read_step(member: _Member, logged: Logged) -> Any:
    return member.route.codec.read(logged.payload, f"The logged step {logged.name}")


def _refuse_change(turn: Turn, difference: str) -> NoReturn:
    turn.interruption = StepsChanged(f"The handler's call number {turn.calls} for steps {difference}")
    raise turn.interruption


def _raise_if_over(turn: Turn) -> None:
    if (error := turn.fault or turn.interruption) is not None:
        raise error
    if turn.rejection is not None:
        turn.raise_rejection()


def _replay(turn: Turn, member: _Member) -> bool:
    """Take the step's end from the log, if it has one."""
    logged = member.logged
    if logged is None or logged.ending is None:
        return False
    if logged.error is None:
        member.result = member.route.results.read(logged.result or b"", f"The result of {logged.name}")
    else:
        _fail(turn, member, revive(logged.error), logged.sequence, logged.ending.get("rejects", False))
    return True


def _fail(turn: Turn, member: _Member, error: Exception, sequence: int, rejects: bool) -> None:
    member.failure = StepFailed(member.step, error, sequence)
    member.failure.__cause__ = error
    if rejects and turn.rejection is None:
        turn.rejection = member.failure


async def _start(turn: Turn, member: _Member, place: Entry) -> Job:
    session = turn.session
    await session.make_room()
    if member.logged is None:
        job = Job.start(session, member.route, place, member.payload, member.copy, session.engine.now())
    else:
        job = Job(member.route, member.logged.sequence, place, member.payload, member.copy)
        job.attempts = member.logged.attempts
        job.resume(session)
    job.origin = turn.origin
    return job


async def _finish(turn: Turn, member: _Member, job: Job) -> None:
    session = turn.session
    own = await attempt(session, job, turn.draft)
    if own.interruption is not None:
        job.log_setback(session, own.interruption)
        turn.interruption = turn.interruption or own.interruption
        return
    error, result = own.rejection or own.error, None
    if own.has_result:
        try:
            result, member.result = job.store_result(own.value)
        except UnstorableValue as unstorable:
            error = error or unstorable
        if error is None and own.draft.changed():
            error = SagaUsageError(
                f"{job.handler.name} changed `data`, which a step can't do, as it doesn't run again on a "
                "resume. Return the value, and store it in the handler that runs the step."
            )
    await session.make_room()
    if error is None:
        job.log_success(session, result or b"", session.engine.now())
    else:
        job.log_failure(own, error, session.engine.now(), result)
        _fail(turn, member, error, job.sequence, own.rejection is not None)
    session.save_soon()
