import ast
import itertools
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest

from chronicle_py import SagaState, rules
from chronicle_py.rules.record import Rejection
from chronicle_py.rules.states import TRANSITIONS, Event, ForbiddenTransition
from tests.rules.desk import FAILURE, START, Desk

ALLOWED = {
    (None, "start"): "pending",
    (None, "reject"): "compensating",
    ("pending", "complete"): "completed",
    ("pending", "reject"): "compensating",
    ("completed", "reject"): "compensating",
    ("compensating", "hand over"): "compensation_failed",
    ("compensating", "settle"): "rejected",
    ("compensation_failed", "reopen"): "compensating",
    ("compensation_failed", "settle"): "rejected",
    ("rejected", "reopen"): "compensating",
}
PAIRS = [*itertools.product([None, *SagaState], get_args(Event))]


def desk_in(state):
    desk = Desk(started=False)
    desk.record.state = state
    desk.now += 1
    return desk


def test_the_table_has_these_transitions_and_no_others():
    assert TRANSITIONS == ALLOWED


@pytest.mark.parametrize(("state", "event"), PAIRS)
def test_a_pair_is_taken_if_it_is_in_the_table_and_else_changes_nothing(state, event):
    desk = desk_in(state)
    record = desk.record
    if (state, event) in ALLOWED:
        desk.machine._enter(event, desk.now)
        assert (record.state, record.since, record.version) == (ALLOWED[state, event], desk.now, 1)
    else:
        with pytest.raises(ForbiddenTransition, match=f"{state or 'unstarted'} can't {event}"):
            desk.machine._enter(event, desk.now)
        assert (record.state, record.since, record.version) == (state, START, 0)


@pytest.mark.parametrize(
    ("state", "event"),
    [pair for pair in PAIRS if pair not in ALLOWED and pair[1] in ("start", "complete", "reject")],
)
def test_the_machines_events_keep_to_the_table(state, event):
    desk = desk_in(state)
    happen = {"start": lambda: desk.machine.start(b"{}", 0), "complete": desk.complete, "reject": desk.reject}
    with pytest.raises(ForbiddenTransition):
        happen[event]()
    assert (desk.record.state, desk.record.rejection, desk.machine.unwritten) == (state, None, [])


@pytest.mark.parametrize("state", [None, SagaState.PENDING, SagaState.COMPLETED])
@pytest.mark.parametrize("goal", [SagaState.COMPENSATING, SagaState.COMPENSATION_FAILED, SagaState.REJECTED])
def test_undos_cannot_move_a_saga_that_was_not_rejected(state, goal):
    desk = desk_in(state)
    desk.record.rejection = Rejection(FAILURE, START)
    plan = SimpleNamespace(state=lambda: goal, cases=lambda: ((), 0), next_due=lambda: None)
    with pytest.raises(ForbiddenTransition):
        desk.machine.settle(desk.book, plan, desk.now)
    assert desk.record.state == state


@pytest.mark.parametrize("path", sorted(Path(rules.__file__).parent.glob("*.py")), ids=lambda path: path.name)
def test_no_rule_awaits_or_reads_a_clock(path):
    nodes = [*ast.walk(ast.parse(path.read_text()))]
    assert not [each for each in nodes if isinstance(each, ast.Await | ast.AsyncFunctionDef)]
    imported = {name.name for each in nodes if isinstance(each, ast.Import) for name in each.names}
    imported |= {each.module for each in nodes if isinstance(each, ast.ImportFrom)}
    assert not imported & {"asyncio", "time", "datetime", "random", "secrets", "threading"}
