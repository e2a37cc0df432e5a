"""Turns records and folded logs into what callers see. No I/O."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from chronicle_py.clock import to_datetime
from chronicle_py.context import Metadata
from chronicle_py.definition.table import Definition
from chronicle_py.errors import Failure, UnreadableSaga, revive
from chronicle_py.rules.entries import AttemptFailed, Ended, Entry, Line, UndoDecided
from chronicle_py.rules.history import SETTLED, History, Logged
from chronicle_py.rules.keys import effect_key, undo_key
from chronicle_py.rules.record import Record
from chronicle_py.stored.codec import plain_json
from chronicle_py.stored.metadata import load_metadata
from chronicle_py.views import AttentionReason, CompensationStatus, Effect, EffectStatus, Event, SagaResult

LiveErrors = Mapping[tuple[str, int], Exception]
Snapshot = tuple[Sequence[Line], int, Record, LiveErrors]
"""A log that may grow, how much of it there was, and the record and the exceptions of that moment."""

_DID_NOT_RETURN = (EffectStatus.FAILED, EffectStatus.INTERRUPTED, EffectStatus.SET_ASIDE)


def saga_error(record: Record, live: LiveErrors | None = None) -> Exception | None:
    return _exception(record.rejection.error if record.rejection else None, live, "saga", 0)


def fill_result(
    definition: Definition, data: bytes, snapshot: Snapshot | None, result: SagaResult, field: str
) -> None:
    """Works out a field of a result when it is first read."""
    if field == "data" or snapshot is None:
        result.data = definition.data.load(data)
        return
    lines, count, record, errors = snapshot
    history = History(lines[:count])
    reader, logged = EffectReader(definition, record, history, errors), history.effects
    effects = {sequence: reader.effect(each) for sequence, each in logged.items()}
    succeeded = (each for each in effects.values() if each.status is EffectStatus.SUCCEEDED)
    undone = sorted(effects.values(), key=lambda effect: logged[effect.sequence].undo.decided)
    result.failed = effects.get(record.rejection.failed) if record.rejection else None
    result.executed = sorted(succeeded, key=lambda effect: logged[effect.sequence].ended)
    result.compensated = [each for each in undone if each.compensation is CompensationStatus.COMPENSATED]
    result.compensation_errors = [each for each in undone if each.compensation_error and not each.settled_at]


class EffectReader:
    """Gives users' types where it can, and plain JSON where it can't."""

    unreadable: UnreadableSaga | None = None
    """The first thing that the saga's class could not read."""

    def __init__(
        self, definition: Definition | None, record: Record, history: History, live: LiveErrors | None = None
    ) -> None:
        self._definition = definition
        self._record = record
        self._history = history
        self._live = live

    def message(self, name: str, payload: bytes, *, result: bool = False) -> Any:
        if self._definition is not None:
            try:
                route = self._definition.route_named(name)
                if result:
                    return route.results.read(payload, f"The result of {name}")
                return route.codec.read(payload, f"The logged {name}")
            except UnreadableSaga as error:
                self.unreadable = self.unreadable or error
        return plain_json(payload)

    def effect(self, logged: Logged) -> Effect:
        record, sequence, undo = self._record, logged.sequence, logged.undo
        origin, key = self._history.origin(logged), effect_key(record.life, sequence, logged.entry)
        status, compensation, rejection = logged.status, undo.status, record.rejection
        if status is EffectStatus.RUNNING and record.holder is None:
            status = EffectStatus.INTERRUPTED
        if compensation is None and rejection and logged.owes(logged.entry.undo, rejection.settled_to):
            compensation = CompensationStatus.COMPENSATION_PENDING
        undo_error = _exception(undo.error, self._live, "undo", sequence)
        may_have_run = (
            status in _DID_NOT_RETURN and logged.attempts > 0 and not (logged.result or logged.proof)
        )
        undo_unsure = undo.unanswered or undo.reason is AttentionReason.UNDO_UNCONFIRMED
        undo_unsure &= compensation is not CompensationStatus.COMPENSATION_REJECTED
        still_open = compensation not in SETTLED and (compensation is not None or rejection is None)
        return Effect(
            sequence=sequence,
            name=logged.name,
            message=self.message(logged.name, logged.payload),
            result=logged.result and self.message(logged.name, logged.result, result=True),
            status=status,
            compensation=compensation,
            attempts=logged.attempts,
            error=_exception(logged.error, self._live, "handler", sequence) or undo_error,
            effect_key=key,
            in_doubt=undo.looks_again or (still_open and (may_have_run or undo_unsure)),
            message_id=origin.message_id,
            originator=origin.originator,
            metadata=Metadata(load_metadata(origin.metadata)),
            parent=logged.place.parent if logged.place else None,
            compensation_key=undo_key(key, undo.times_doubted) if undo.attempts else None,
            compensation_attempts=undo.attempts,
            compensation_error=undo_error,
            awaiting_confirmation=undo.awaiting,
            due_at=optional_time(undo.due),
            evidence=undo.evidence and self._evidence(logged.name, undo.evidence),
            service=undo.service,
            started_at=to_datetime(logged.entry.at),
            ended_at=optional_time(logged.ending.at if logged.ending else None),
            settled_at=optional_time(undo.settled_at),
            events=[_event(entry) for entry in logged.trail],
        )

    def _evidence(self, name: str, raw: bytes) -> Any:
        if self._definition is not None and raw != b"null":
            with suppress(Exception):
                return self._definition.route_named(name).evidence.load(raw)
        return plain_json(raw)


def optional_time(millis: int | None) -> datetime | None:
    return None if millis is None else to_datetime(millis)


def _exception(
    failure: Failure | None, live: LiveErrors | None, what: str, sequence: int
) -> Exception | None:
    if failure is None:
        return None
    error = live.get((what, sequence)) if live else None
    return error if error is not None and type(error).__name__ == failure[0] else revive(failure)


def _event(entry: Entry) -> Event:
    match entry:
        case Ended():
            what = entry.status.value
        case UndoDecided():
            what = entry.compensation.value
        case AttemptFailed():
            what = "setback"
        case _:
            what = str(entry.__struct_config__.tag)
    error = getattr(entry, "error", None)
    return Event(to_datetime(entry.at), what, error and revive(error))
