"""Runs the handler of a message or a step, with its retries in place."""

import asyncio
from typing import Any

from chronicle_py.definition.route import Handler, Route
from chronicle_py.errors import SagaBusy, StoreError, UnreadableSaga, describe, is_any
from chronicle_py.runtime.calls import call_method, saga_for
from chronicle_py.runtime.session import Session
from chronicle_py.runtime.turn import Draft, Turn
from chronicle_py.stored.entries import Entry, effect_key
from chronicle_py.stored.envelope import context_of
from chronicle_py.stored.history import Logged
from chronicle_py.views import EffectStatus

_NEVER_REJECT = (StoreError, SagaBusy, UnreadableSaga)
"""What a handler gets from a coordinator that it calls itself."""


class Job:
    """A logged message or step, whose next attempt is logged too."""

    def __init__(self, route: Route, sequence: int, origin: Entry, payload: bytes, message: Any) -> None:
        assert route.handler is not None
        self.route = route
        self.handler: Handler = route.handler
        self.sequence = sequence
        self.origin = origin
        self.payload = payload
        self.message = message
        self.attempts = 1
        self.harmless_attempts = 0

    @classmethod
    def start(
        cls,
        session: Session,
        route: Route,
        entry: Entry,
        payload: bytes,
        message: Any,
        now: int,
        key: str | None = None,
    ) -> "Job":
        entry["kind"] = "started"
        return cls(route, log_message(session, route, entry, payload, now, key), entry, payload, message)

    def resume(self, session: Session) -> None:
        self.attempts += 1
        session.journal.log({"kind": "resumed", "of": self.sequence}, session.engine.now())
        if not self.route.is_step:
            session.record.attempts = self.attempts

    def log_setback(self, session: Session, error: Exception) -> None:
        session.journal.log(
            {"kind": "setback", "of": self.sequence, "error": describe(error)}, session.engine.now()
        )

    def log_success(self, session: Session, result: bytes, now: int) -> None:
        entry: Entry = {
            "kind": "ended",
            "of": self.sequence,
            "status": EffectStatus.SUCCEEDED,
            "returned": True,
        }
        session.journal.log(entry, now, result)

    def log_failure(self, turn: Turn, error: Exception, now: int, result: bytes | None = None) -> None:
        """`result` is given if the handler returned, and failed only afterwards."""
        entry: Entry = {
            "kind": "ended",
            "of": self.sequence,
            "status": EffectStatus.FAILED,
            "error": describe(error),
        }
        if result is None and not turn.follows_doubt:
            if is_any(error, self.handler.mark.no_effect):
                entry["proof"] = "no_effect"
            elif turn.declined:
                entry["proof"] = "declined"
        if turn.rejection is not None and self.route.is_step:
            entry["rejects"] = True
        turn.session.remember("handler", self.sequence, error)
        if result is None:
            turn.session.journal.log(entry, now)
        else:
            entry["returned"] = True
            turn.session.journal.log(entry, now, result)

    def store_result(self, value: Any) -> tuple[bytes, Any]:
        if value is None and self.route.may_return_none:
            return b"null", None
        return self.route.results.store(value, f"The result of {self.handler.name}")


def log_message(
    session: Session, route: Route, entry: Entry, payload: bytes, now: int, key: str | None
) -> int:
    record, has_undo = session.record, route.undo_kind is not None
    entry["name"] = route.name
    if route.undo_kind is not None:
        entry["undo"] = route.undo_kind
    if record.types.get(route.name) is not has_undo:
        record.types = {**record.types, route.name: has_undo}
    return session.journal.log(entry, now, payload, key)


async def attempt(session: Session, job: Job, data: bytes | Draft) -> Turn:
    """Call the handler, whose attempt is durable already, and return the turn of its last attempt."""
    handler, route = job.handler, job.route
    retry = handler.mark.retry
    message, failures = job.message, 0
    session.ran.append(job.sequence)
    while True:
        draft, follows_doubt = Draft(session.definition.data, data), job.harmless_attempts < job.attempts - 1
        turn = Turn(session, "step" if route.is_step else "message", draft, job.origin, follows_doubt)
        if session.definition.has_steps and not route.is_step:
            await _prepare_for_steps(turn, job)
        try:
            saga = saga_for(turn)
        except Exception as error:
            turn.interruption = error
            job.harmless_attempts += 1
            return turn
        context = context_of(
            job.origin, session.saga_id, effect_key(session.record.life, job.sequence), job.attempts
        )
        try:
            turn.value = await call_method(saga, handler, message, context)
        except Exception as error:
            session.raise_if_cancelled(error)
            turn.error = error
        finally:
            turn.over = True
        if turn.misuse is not None:
            turn.error = turn.misuse
        if session.definition.states_value and not route.is_step:
            turn.saga = saga
        if session.threads and not route.is_step:
            await session.threads_ended()
        if turn.fault is not None:
            raise turn.fault
        if turn.interruption is not None or (turn.error is None and turn.rejection is None):
            return turn
        failure = turn.rejection or turn.error
        assert failure is not None
        if is_any(failure, handler.mark.no_effect):
            job.harmless_attempts += 1
        if turn.rejection is not None:
            return turn
        failures += 1
        if retry is None or not is_any(failure, retry.on) or is_any(failure, _NEVER_REJECT):
            if is_any(failure, session.definition.transient + _NEVER_REJECT):
                turn.interruption = failure
            return turn
        if failures >= retry.attempts:
            return turn
        job.log_setback(session, failure)
        clock = session.engine.clock
        await clock.sleep(retry.pause(failures, clock.jitter()))
        job.resume(session)
        await session.save()
        message = route.codec.copy(job.payload)


async def _prepare_for_steps(turn: Turn, job: Job) -> None:
    turn.task = asyncio.current_task()
    turn.sequence = job.sequence
    if job.attempts > 1:
        recorded: dict[int, dict[int, Logged]] = {}
        for step in (await turn.session.journal.fold(job.sequence)).steps.get(job.sequence, ()):
            if step.status is not EffectStatus.IGNORED:
                recorded.setdefault(step.entry["call"], {})[step.entry.get("member", 0)] = step
        turn.recorded = recorded
