"""The one way into compensation, and what becomes of messages that find a saga ended."""

import logging
from typing import Literal

from chronicle_py.definition.route import Route
from chronicle_py.errors import describe
from chronicle_py.runtime.hooks import owe_hook
from chronicle_py.runtime.session import Session
from chronicle_py.stored.entries import Entry
from chronicle_py.stored.record import AT_ONCE, UNWINDING
from chronicle_py.views import EffectStatus, Outcome, SagaState

logger = logging.getLogger("chronicle_py")


def reject(session: Session, error: Exception, failed: int, origin: Entry, now: int) -> None:
    record = session.record
    logger.warning("%s %r was rejected", *session.key, exc_info=error)
    record.enter(SagaState.COMPENSATING, now)
    record.error = describe(error)
    record.failed = failed
    record.rejected_at = now
    record.undo_due = AT_ONCE
    session.remember("saga", 0, error)
    session.transitions += (SagaState.REJECTED,)
    for parked in record.inbox:
        pass_over(session, session.definition.route_named(parked.name), parked.position, now)
    record.reset("inbox", "timers", "start_by", "never_started")
    owe_hook(session, "on_rejected", origin, now)


def pass_over(session: Session, route: Route, position: int, now: int) -> None:
    """Close a received message that no handler will see. After a rejection it may be a fact to undo."""
    record = session.record
    if route.handler is None:
        session.journal.log({"kind": "ended", "of": position, "status": EffectStatus.UNMATCHED}, now)
        session.report(position, Outcome.HANDLED)
        return
    logger.info("%s %r ignored a %s, as the saga is %s", *session.key, route.name, record.state)
    entry: Entry = {"kind": "ended", "of": position, "status": EffectStatus.IGNORED}
    if record.state in UNWINDING and (late := late_policy(route)):
        entry["late"] = late
        record.undo_due = AT_ONCE
        if late == "undo" and record.state is SagaState.REJECTED:
            record.enter(SagaState.COMPENSATING, now)
    session.journal.log(entry, now)
    session.report(position, Outcome.IGNORED)


def late_policy(route: Route) -> Literal["undo", "ask"] | None:
    if route.undo is None or route.undo.mark.late is False:
        return None
    return "undo" if route.undo.mark.late else "ask"
