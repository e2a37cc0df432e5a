"""What an operator can do to a saga. Each act takes the lock, and is logged with who and why."""

from collections.abc import Awaitable, Callable

from chronicle_py.compensation import rejection
from chronicle_py.compensation.plan import debts
from chronicle_py.definition.table import Definition
from chronicle_py.errors import SagaNotFound, SagaRejected, SagaUsageError
from chronicle_py.operations.reading import view_of
from chronicle_py.pipeline import aftermath
from chronicle_py.pipeline.advance import advance
from chronicle_py.pipeline.initializer import START_PATIENCE
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.hooks import replace_hook
from chronicle_py.runtime.outbox import skip_to
from chronicle_py.runtime.session import Session
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.history import SETTLED, WITH_A_PERSON, History
from chronicle_py.stored.record import AT_ONCE, UNWINDING, Outbox, Setback
from chronicle_py.views import CompensationStatus, EffectStatus, SagaState, SagaView

MAX_TEXT = 4000

Change = Callable[[Session], Awaitable[None]]


def describe_act(
    action: str, by: str | None, note: str | None, sequence: int | None = None, detail: str | None = None
) -> Entry:
    entry: Entry = {"kind": "act", "name": action}
    for what, text in ("by", by), ("note", note), ("reason or owner", detail):
        if text is not None and not (isinstance(text, str) and len(text) <= MAX_TEXT):
            raise SagaUsageError(f"An operator's {what} must be text of up to {MAX_TEXT:,} characters")
    if by:
        entry["by"] = _valid_unicode(by)
    if note:
        entry["note"] = _valid_unicode(note)
    if detail:
        entry["detail"] = _valid_unicode(detail)
    if sequence is not None:
        if type(sequence) is not int:
            raise SagaUsageError(f"A sequence is a whole number, not {sequence!r}")
        entry["of"] = sequence
    return entry


def _valid_unicode(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


async def act(
    engine: Engine, saga: str, saga_id: str, definition: Definition | None, entry: Entry, change: Change
) -> SagaView:
    async def action(session: Session) -> None:
        if session.journal.stored is None or session.record.purged:
            raise SagaNotFound(f"There is no {saga} with the id {saga_id!r}")
        session.journal.log(entry.copy(), engine.now())
        await change(session)
        if definition is not None:
            await advance(session)

    session = Session(engine, saga, saga_id, definition)
    await aftermath.run_guarded(session, action)
    view = session.journal.stored and await view_of(engine, session.journal.stored)
    if view is None:
        raise SagaNotFound(f"{saga} {saga_id!r} has ended, and was purged")
    return view


async def assign(session: Session, owner: str | None) -> None:
    session.record.owner = _valid_unicode(owner) if owner else None


async def reject(session: Session, reason: str | Exception) -> None:
    record, journal = session.record, session.journal
    if record.state is SagaState.COMPLETED:
        raise SagaUsageError(f"{session.key[0]} {session.saga_id!r} has completed, and can't be rejected")
    if record.state in UNWINDING:
        return
    error = reason if isinstance(reason, Exception) else SagaRejected(reason)
    now, interrupted = session.engine.now(), record.running
    if record.state is None:
        journal.data = session.definition.new_data()
    if interrupted:
        _end_interrupted(session, EffectStatus.INTERRUPTED)
    rejection.reject(session, error, interrupted, {}, now)


def _end_interrupted(session: Session, status: EffectStatus) -> None:
    """It may have taken effect, so a rejection undoes it, now or later."""
    record, now = session.record, session.engine.now()
    setback = record.setback or Setback.cut_short(None, now)
    entry: Entry = {"kind": "ended", "of": record.running, "status": status, "error": setback.error}
    if record.harmless_attempts == record.attempts:
        entry["proof"] = "no_effect"
    session.journal.log(entry, now)
    record.end_running()


async def retry(session: Session) -> None:
    """Try now, and with fresh patience, whatever is stuck or backing off."""
    record, now = session.record, session.engine.now()
    if record.state in UNWINDING:
        _reopen_undos(session, await session.journal.whole_history(), now)
    if record.never_started:
        record.never_started, record.start_by = False, now + START_PATIENCE
    if record.setback is not None:
        record.setback = record.setback._replace(since=now, failures=0, due=AT_ONCE, stuck=False)
    record.hooks = tuple(hook._replace(setback=None) for hook in record.hooks)
    if record.outbox is not None and record.outbox.sender is None:
        record.outbox = record.outbox._replace(due=AT_ONCE)


def _reopen_undos(session: Session, history: History, now: int) -> None:
    for effect in history.effects.values():
        if effect.compensation in WITH_A_PERSON or (effect.due is not None and not effect.awaiting):
            session.journal.log({"kind": "undo_reopened", "of": effect.sequence}, now)
        elif (
            effect.undecided
            and (late := rejection.late_policy(session.definition.route_named(effect.name))) != "ask"
        ):
            entry: Entry = {"kind": "ended", "of": effect.sequence, "status": EffectStatus.IGNORED}
            session.journal.log(entry | {"late": late} if late else entry, now)
    session.record.undo_due = AT_ONCE
    _restate(session, history, now)


def _restate(session: Session, history: History, now: int) -> None:
    """The walk settles the state when it ends; until then the saga must not look finished."""
    if debts(history, session.definition) and session.record.state is SagaState.REJECTED:
        session.record.enter(SagaState.COMPENSATING, now)


async def resolve(session: Session, sequence: int) -> None:
    if not await _settle(session, sequence, CompensationStatus.COMPENSATED):
        raise await _nothing_to_do(session, sequence, "resolve")


async def accept(session: Session, sequence: int) -> None:
    if not (
        await _set_aside(session, sequence)
        or await _settle(session, sequence, CompensationStatus.ACCEPTED_RESIDUAL_EFFECT)
    ):
        raise await _nothing_to_do(session, sequence, "accept")


async def _settle(session: Session, sequence: int, status: CompensationStatus) -> bool:
    if session.record.state not in UNWINDING:
        return False
    effect = (await session.journal.whole_history()).effects.get(sequence)
    if effect is None or effect.compensation in SETTLED:
        return False
    if not (effect.undecided or effect.owes(session.definition.route_named(effect.name).undo_kind)):
        return False
    session.record.undo_due, now = AT_ONCE, session.engine.now()
    session.journal.log({"kind": "undo_decided", "of": sequence, "compensation": status}, now)
    return True


async def _set_aside(session: Session, sequence: int) -> bool:
    record = session.record
    if sequence and sequence == record.running:
        _end_interrupted(session, EffectStatus.SET_ASIDE)
        return True
    if any(parked.position == sequence for parked in record.inbox):
        record.inbox = tuple(parked for parked in record.inbox if parked.position != sequence)
        if not record.inbox:
            record.reset("start_by", "never_started")
    elif any(hook.position == sequence for hook in record.hooks):
        replace_hook(record, sequence, None)
    elif record.outbox is None or not await _skip_unsent(session, record.outbox, sequence):
        return False
    session.journal.log(
        {"kind": "ended", "of": sequence, "status": EffectStatus.SET_ASIDE}, session.engine.now()
    )
    return True


async def _skip_unsent(session: Session, outbox: Outbox, sequence: int) -> bool:
    if not outbox.first <= sequence <= outbox.last or sequence in outbox.skipped:
        return False
    if (await session.journal.entry(sequence))[0]["kind"] != "published":
        return False
    due = AT_ONCE if outbox.sender is None else outbox.due
    session.record.outbox = outbox._replace(skipped=(*outbox.skipped, sequence), due=due)
    if sequence == outbox.first:
        skip_to(session.record, sequence + 1)
    return True


async def _nothing_to_do(session: Session, sequence: int, action: str) -> SagaUsageError:
    effect = (await session.journal.whole_history()).effects.get(sequence)
    if effect is None:
        why = "the saga has no open effect of that number"
    elif effect.compensation is not None:
        why = f"it is already {effect.compensation}"
    else:
        state = session.record.state or "unstarted"
        why = f"no undo is owed for it (it is {effect.status}, and the saga is {state})"
    return SagaUsageError(f"Can't {action} effect {sequence} of {session.key[0]} {session.saga_id!r}: {why}")
