"""Turns stored records and folded logs into what callers see. No I/O."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from chronicle_py.clock import to_datetime
from chronicle_py.context import Metadata
from chronicle_py.definition.table import Definition
from chronicle_py.errors import Failure, UnreadableSaga, revive
from chronicle_py.stored.codec import plain_json
from chronicle_py.stored.entries import Entry, effect_key, undo_key
from chronicle_py.stored.history import SETTLED, WITH_A_PERSON, History, Logged
from chronicle_py.stored.record import UNWINDING, Case, Record
from chronicle_py.views import AttentionReason, CompensationStatus, Effect, EffectStatus, Event

LiveErrors = Mapping[tuple[str, int], Exception]

_UNRETURNED = (EffectStatus.FAILED, EffectStatus.INTERRUPTED, EffectStatus.SET_ASIDE)


def saga_error(record: Record, live: LiveErrors | None = None) -> Exception | None:
    return _exception(record.error, live, "saga", 0)


def effect_cases(history: History) -> list[Case]:
    return [
        Case(effect.reason or AttentionReason.LATE_MESSAGE, effect.sequence, effect.name, effect.undo_error)
        for effect in history.effects.values()
        if effect.undecided or effect.compensation in WITH_A_PERSON
    ]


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
        record, sequence = self._record, logged.sequence
        origin = self._history.origin(logged)
        status, compensation = logged.status, logged.compensation
        if status is EffectStatus.RUNNING and record.holder is None:
            status = EffectStatus.INTERRUPTED
        if compensation is None and record.state in UNWINDING and logged.owes(logged.entry.get("undo")):
            compensation = CompensationStatus.COMPENSATION_PENDING
        undo_error = _exception(logged.undo_error, self._live, "undo", sequence)
        may_have_run = status in _UNRETURNED and logged.attempts > 0 and not (logged.result or logged.proof)
        undo_unsure = logged.undo_unanswered or logged.reason is AttentionReason.UNDO_UNCONFIRMED
        still_open = compensation not in SETTLED and (
            compensation is not None or record.state not in UNWINDING
        )
        return Effect(
            sequence=sequence,
            name=logged.name,
            message=self.message(logged.name, logged.payload),
            result=logged.result and self.message(logged.name, logged.result, result=True),
            status=status,
            compensation=compensation,
            attempts=logged.attempts,
            error=_exception(logged.error, self._live, "handler", sequence) or undo_error,
            effect_key=effect_key(record.life, sequence),
            in_doubt=still_open
            and (
                may_have_run or (undo_unsure and compensation is not CompensationStatus.COMPENSATION_REJECTED)
            ),
            message_id=origin.get("message_id"),
            originator=origin.get("originator"),
            metadata=Metadata(origin.get("metadata", ())),
            parent=logged.entry.get("parent"),
            compensation_key=undo_key(record.life, sequence, logged.times_doubted)
            if logged.undo_attempts
            else None,
            compensation_attempts=logged.undo_attempts,
            compensation_error=undo_error,
            awaiting_confirmation=logged.awaiting,
            due_at=optional_time(logged.due),
            evidence=logged.evidence and self._evidence(logged.name, logged.evidence),
            service=logged.service,
            started_at=to_datetime(logged.entry["at"]),
            ended_at=optional_time(logged.ending["at"] if logged.ending else None),
            settled_at=optional_time(logged.settled_at),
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
    what: str = entry["kind"]
    if what == "ended":
        what = entry["status"].value
    elif what == "undo_decided":
        what = entry["compensation"].value
    return Event(to_datetime(entry["at"]), what, revive(entry["error"]) if "error" in entry else None)
