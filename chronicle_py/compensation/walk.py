"""The reverse walk: one try at every undo that is due."""

import logging
from typing import Any

from pydantic_core import to_json

from chronicle_py.clock import to_millis
from chronicle_py.compensation.plan import Debt, debts, in_undo_order, state_with
from chronicle_py.definition.route import Undo
from chronicle_py.errors import CompensationRejected, Failure, describe, is_any
from chronicle_py.reporting import EffectReader, effect_cases, saga_error
from chronicle_py.retry import PATIENT
from chronicle_py.runtime.calls import call_back, call_method, in_lanes, saga_for
from chronicle_py.runtime.hooks import owe_hook
from chronicle_py.runtime.session import Session
from chronicle_py.runtime.turn import Draft, Turn
from chronicle_py.stored.codec import MAX_VALUE_BYTES
from chronicle_py.stored.entries import Entry, effect_key, undo_key
from chronicle_py.stored.envelope import context_of
from chronicle_py.stored.history import SETTLED, WITH_A_PERSON, History, Logged
from chronicle_py.stored.record import Record
from chronicle_py.views import AttentionReason, CompensationStatus, SagaState

logger = logging.getLogger("chronicle_py")


async def walk(session: Session) -> None:
    history = await session.journal.whole_history()
    owed = debts(history, session.definition)
    tried: set[int] = set()
    for members in in_undo_order(owed):
        tried.update(debt.effect.sequence for debt in members)
        due = []
        for debt in members:
            await session.make_room()
            if _is_due(session, debt):
                due.append(debt)
        if due:
            await _undo_together(session, history, due)
    _conclude(session, history, [debt for debt in owed if debt.effect.compensation not in SETTLED], tried)


def _conclude(session: Session, history: History, owed: list[Debt], tried: set[int]) -> None:
    record, now = session.record, session.engine.now()
    times = [effect.due for effect, _ in owed if effect.due is not None and effect.sequence in tried]
    record.undo_due = min(times, default=None)
    record.cases = tuple(effect_cases(history)[: Record.CASES_KEPT])
    state = state_with(owed)
    if state is not record.state:
        record.enter(state, now)
        if state is SagaState.REJECTED:
            failed = history.effects.get(record.failed)
            owe_hook(session, "on_compensated", history.origin(failed) if failed else {}, now)
    session.dirty = True


def _is_due(session: Session, debt: Debt) -> bool:
    """Hands to a person what the engine can't take further."""
    effect, route = debt
    if effect.compensation in WITH_A_PERSON or (effect.due is not None and effect.due > session.engine.now()):
        return False
    if route.undo is None:
        failure = "UnreadableSaga", f"This code has no compensation for {effect.name}"
        _hand_over(session, effect, AttentionReason.UNDO_FAILED, failure)
    elif effect.awaiting:
        failure = "TimeoutError", f"{route.undo.name} was not confirmed by its deadline"
        _hand_over(session, effect, AttentionReason.UNDO_UNCONFIRMED, failure)
    elif route.undo.needs_result and effect.result is None:
        failure = "ResultUnknown", f"{route.undo.name} requires a result, and the handler did not return one"
        _hand_over(session, effect, AttentionReason.RESULT_UNKNOWN, failure)
    elif effect.undo_tries - effect.undo_failures >= PATIENT.attempts:
        failure = (
            "Interrupted",
            f"{route.undo.name} was cut short {PATIENT.attempts} times; it may crash its process",
        )
        _hand_over(session, effect, AttentionReason.UNDO_FAILED, failure)
    else:
        return True
    return False


def _hand_over(session: Session, effect: Logged, reason: AttentionReason, failure: Failure) -> None:
    logger.error("%s %r: effect %d needs a person: %s", *session.key, effect.sequence, failure[1])
    entry: Entry = {"kind": "undo_decided", "of": effect.sequence, "reason": reason, "error": failure}
    entry["compensation"] = CompensationStatus.MANUAL_RESOLUTION_REQUIRED
    session.journal.log(entry, session.engine.now())


async def _undo_together(session: Session, history: History, due: list[Debt]) -> None:
    lanes = min(due[0].effect.entry.get("limit", 1), len(due))
    if lanes == 1:
        for debt in due:
            await _undo(session, history, debt, None)
    else:
        # One copy of the data for all, or they would overwrite each other's changes.
        shared = Draft(session.definition.data, session.journal.data)
        await in_lanes(due, lanes, lambda debt: _undo(session, history, debt, shared))


async def _undo(session: Session, history: History, debt: Debt, shared: Draft | None) -> None:
    effect, route = debt
    undo, journal, life = route.undo, session.journal, session.record.life
    assert undo is not None
    message = route.codec.read(effect.payload, f"The logged {effect.name}")
    result = effect.result and route.results.read(effect.result, f"The result of {effect.name}")
    started: Entry = {"kind": "undo_started", "of": effect.sequence}
    if undo.mark.service is not None:
        started["service"] = undo.mark.service
    journal.log(started, session.engine.now())
    await (session.save() if shared is None else session.save_with_others())

    origin = history.origin(effect)
    keys = undo_key(life, effect.sequence, effect.times_doubted), effect_key(life, effect.sequence)
    error = saga_error(session.record, session.errors)
    context = context_of(origin, session.saga_id, keys[0], effect.undo_attempts, error, keys[1])
    turn = Turn(session, "undo", shared or Draft(session.definition.data, journal.data), origin)
    try:
        turn.value = await call_method(saga_for(turn), undo, message, context, result)
    except Exception as raised:
        session.raise_if_cancelled(raised)
        turn.error = raised
    finally:
        turn.over = True
    await session.make_room()
    if turn.error is None:
        try:
            turn.commit(turn.draft.freeze(), session.engine.now())
        except Exception as unstorable:
            turn.error = unstorable
    if turn.error is None:
        _log_return(session, effect, undo, turn.value)
    else:
        await _report_failure(session, effect, undo, turn.error)
    if shared is not None:
        session.save_soon()


def _log_return(session: Session, effect: Logged, undo: Undo, evidence: Any) -> None:
    now = session.engine.now()
    entry: Entry = {"kind": "undo_returned", "of": effect.sequence}
    if undo.mark.confirmed_by and evidence is not False:
        entry["due"] = now + to_millis(undo.mark.deadline)
    else:
        entry["compensation"] = CompensationStatus.COMPENSATED
    session.journal.log(entry, now, _as_evidence(evidence))


def _as_evidence(value: Any) -> bytes:
    """An undo that worked must not count as failed for the shape of what it returned."""
    try:
        raw = to_json(value, by_alias=False, inf_nan_mode="strings", bytes_mode="base64", fallback=repr)
    except Exception:
        return to_json(f"(a {type(value).__name__} that has no JSON form)")
    return raw if len(raw) <= MAX_VALUE_BYTES else to_json(f"(a {type(value).__name__} of over 2 MiB)")


async def _report_failure(session: Session, effect: Logged, undo: Undo, error: Exception) -> None:
    engine = session.engine
    now, retry, failures = engine.now(), undo.mark.retry or PATIENT, effect.undo_failures + 1
    entry: Entry = {"kind": "undo_failed", "of": effect.sequence, "error": describe(error)}
    if is_any(error, (CompensationRejected,)):
        entry["compensation"] = CompensationStatus.COMPENSATION_REJECTED
        entry["reason"] = AttentionReason.UNDO_REJECTED
    elif retry.allows(error, failures):
        entry["due"] = now + to_millis(retry.pause(failures, engine.clock.jitter()))
    else:
        entry["compensation"] = CompensationStatus.MANUAL_RESOLUTION_REQUIRED
        entry["reason"] = AttentionReason.UNDO_FAILED
    session.journal.log(entry, now)
    session.remember("undo", effect.sequence, error)
    logger.error("%s %r: %s failed for effect %d", *session.key, undo.name, effect.sequence, exc_info=error)
    if (listener := engine.settings.on_compensation_error) is not None:
        await session.save()
        history = await session.journal.whole_history()
        reader = EffectReader(session.definition, session.record, history, session.errors)
        try:
            await call_back(engine, session, listener, reader.effect(effect), error)
        except Exception:
            logger.exception("on_compensation_error raised")
