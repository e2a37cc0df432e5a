"""Stage 3: make the message durable, run its handler, and record how that ended."""

import logging
import math

from chronicle_py.compensation.rejection import reject
from chronicle_py.errors import StepFailed, StepsChanged, UnstorableValue, describe
from chronicle_py.runtime.attempts import Job, attempt
from chronicle_py.runtime.hooks import owe_hook
from chronicle_py.runtime.session import Session
from chronicle_py.runtime.turn import Turn
from chronicle_py.stored.record import COMPLETED, PENDING, Setback
from chronicle_py.views import Outcome

logger = logging.getLogger("chronicle_py")


async def process(session: Session, job: Job) -> None:
    await session.save()
    turn = await attempt(session, job, session.journal.data)
    if turn.calls:
        await session.make_room()

    # Nothing below suspends, so the record and the log change as one.
    record, now = session.record, session.engine.now()
    error = turn.rejection or turn.error
    if turn.interruption is None and error is None and turn.recorded and max(turn.recorded) > turn.calls:
        turn.interruption = StepsChanged("The handler returned without asking for steps that it ran before")
    if turn.interruption is not None:
        return _interrupt(session, job, turn.interruption, now)

    result, data = None, session.journal.data
    if turn.has_result:
        try:
            result = job.store_result(turn.value)[0]
        except UnstorableValue as unstorable:
            error = error or unstorable
    try:
        data, keeps_messages = turn.draft.freeze(), error is None or turn.rejection is not None
    except UnstorableValue as unstorable:
        logger.error("%s %r keeps its last good data: %s", *session.key, unstorable)
        error, keeps_messages = error or unstorable, turn.rejection is not None
    if error is not None and turn.rejection is None and record.state is COMPLETED:
        for failed in _culprits(error):  # Or every resume would only replay their failures.
            session.journal.log(
                {"kind": "setback", "of": failed.sequence, "error": describe(failed.error)}, now
            )
        return _interrupt(session, job, error, now)

    if not keeps_messages:
        turn.outgoing = ()
    if turn.saga is not None:
        _note_value(session, turn)
    turn.commit(data, now)
    record.end_running()
    session.report(job.sequence, Outcome.HANDLED)
    if error is not None:
        job.log_failure(turn, error, now, result)
        culprit = next((failed.sequence for failed in _culprits(error)), job.sequence)
        return reject(session, error, culprit, job.origin, now)
    job.log_success(session, result or b"", now)
    if turn.completed and record.state is PENDING:
        _complete(session, job, now)
    return None


def _complete(session: Session, job: Job, now: int) -> None:
    session.record.enter(COMPLETED, now)
    session.record.reset("timers")
    session.transitions += (COMPLETED,)
    owe_hook(session, "on_completed", job.origin, now)


def _interrupt(session: Session, job: Job, error: Exception, now: int) -> None:
    record = session.record
    logger.warning("%s %r: %s was interrupted, and is parked", *session.key, job.route.name, exc_info=error)
    job.log_setback(session, error)
    record.steps_changed = isinstance(error, StepsChanged)
    setback = Setback.after(record.setback, describe(error), now, session.engine.clock.jitter())
    record.setback = setback._replace(stuck=True) if record.steps_changed else setback
    record.setback_attempt, record.harmless_attempts = job.attempts, job.harmless_attempts
    session.report(job.sequence, Outcome.PARKED, error)


def _culprits(error: BaseException) -> list[StepFailed]:
    """The failed steps that the handler let escape."""
    if isinstance(error, BaseExceptionGroup):
        return [failed for member in error.exceptions for failed in _culprits(member)]
    return [error] if isinstance(error, StepFailed) else []


def _note_value(session: Session, turn: Turn) -> None:
    saga, turn.saga = turn.saga, None
    try:
        stated = saga.business_value()
        value = None if stated is None else float(stated)
    except Exception:
        logger.exception("%s %r: business_value failed", *session.key)
    else:
        session.record.value = value if value is not None and math.isfinite(value) else None
