"""Calls that have run for so long that a person should know."""

from chronicle_py.rules.patience import PATIENCE
from chronicle_py.rules.record import Case
from chronicle_py.runtime.turn import Turn
from chronicle_py.runtime.visit import Visit
from chronicle_py.views import AttentionReason


def review(visit: Visit) -> bool:
    """Bring the saga's overdue cases in line with the calls under way. True if that changed them."""
    now, before = visit.engine.now(), visit.record.cases
    late: list[Turn] = [turn for turn in visit.turns if _has_run_for(turn, now) >= PATIENCE]
    if late or before:
        visit.machine.flag(AttentionReason.OVERDUE, [_case(turn, now) for turn in late[:20]])
    return visit.record.cases != before


def _has_run_for(turn: Turn, now: int) -> float:
    waited = turn.stopwatch.waited * 1000 if turn.stopwatch else 0
    turn.first_seen = turn.first_seen or turn.began or now
    return now - turn.first_seen - waited


def _case(turn: Turn, now: int) -> Case:
    call = turn.call
    error = "Overdue", f"{call.method.name} has run for over a quarter of an hour"
    service = getattr(call.method.mark, "service", None)
    return Case(AttentionReason.OVERDUE, now, call.sequence, call.entry.name, error, service=service)
