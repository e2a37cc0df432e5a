"""Messages that say how a requested undo turned out."""

import logging
from contextlib import suppress
from typing import Any

from chronicle_py.definition.route import Route, Undo
from chronicle_py.errors import InvalidMessage
from chronicle_py.ids import id_text
from chronicle_py.runtime.session import Session
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.history import History, Logged
from chronicle_py.stored.record import AT_ONCE, UNWINDING
from chronicle_py.views import AttentionReason, CompensationStatus, EffectStatus, Outcome

logger = logging.getLogger("chronicle_py")


async def answer(session: Session, route: Route, message: Any, position: int) -> None:
    record, journal = session.record, session.journal
    matched = False
    if record.state in UNWINDING:
        history = await journal.whole_history()
        for undo in route.answers:
            if effect := _waiting_for(session, history, undo, message):
                journal.log(_verdict(effect, undo, route), session.engine.now())
                record.undo_due = AT_ONCE
                matched = True
    if not matched:
        logger.warning("%s %r: a %s matches no undo that awaits one", *session.key, route.name)
    status = EffectStatus.MATCHED if matched else EffectStatus.UNMATCHED
    journal.log({"kind": "ended", "of": position, "status": status}, session.engine.now())
    session.report(position, Outcome.HANDLED)


def _verdict(effect: Logged, undo: Undo, route: Route) -> Entry:
    entry: Entry = {"kind": "undo_decided", "of": effect.sequence}
    if issubclass(route.message_type, undo.mark.failed_by):
        return entry | {
            "compensation": CompensationStatus.COMPENSATION_REJECTED,
            "reason": AttentionReason.UNDO_REJECTED,
            "error": ("CompensationRejected", f"{route.name} says that the undo failed"),
        }
    return entry | {"compensation": CompensationStatus.COMPENSATED}


def _waiting_for(session: Session, history: History, undo: Undo, message: Any) -> Logged | None:
    field, named = undo.mark.match, session.definition.route_named
    own = [each for each in history.effects.values() if named(each.name).undo is undo and each.owes("any")]
    asked = [each for each in own if _open(each, undo, message)]
    if field is None:
        # With nothing to match by, it must be plain which effect is meant.
        return asked[0] if asked and len(own) == 1 else None
    if (wanted := _comparable(getattr(message, field, None))) is None:
        return None
    matching = (each for each in asked if _value(each, named(each.name), field) == wanted)
    return min(matching, key=lambda effect: (not effect.awaiting, effect.decided), default=None)


def _open(effect: Logged, undo: Undo, message: Any) -> bool:
    """Whether the undo was asked for, and this answer could still change how it stands."""
    if effect.compensation is CompensationStatus.ACCEPTED_RESIDUAL_EFFECT:
        return effect.undo_attempts > 0 and not isinstance(message, undo.mark.failed_by)
    return effect.compensation not in (None, CompensationStatus.COMPENSATED)


def _value(effect: Logged, route: Route, field: str) -> Any:
    value = getattr(route.codec.read(effect.payload, f"The logged {effect.name}"), field, None)
    if value is None and effect.result is not None:
        result = route.results.read(effect.result, f"The result of {effect.name}")
        value = result.get(field) if isinstance(result, dict) else getattr(result, field, None)
    return _comparable(value)


def _comparable(value: Any) -> Any:
    """One service's UUID or number is another's text."""
    with suppress(InvalidMessage):
        return id_text(value, "")
    return value
