"""Paths that a short random run may miss, taken by the engine and the model together."""

import logging
from contextlib import closing

import pytest

from tests.model.messages import Charge, Gift, Note, Pay, Tally, Webhook
from tests.model.test_model import HOUR, EngineAgainstModel

PLAIN = {"legs": []}


class Both:
    """Compares the two after each rule."""

    def __init__(self, machine):
        self.machine, self.model = machine, machine.model

    def __getattr__(self, name):
        def take(**arguments):
            getattr(self.machine, name)(**arguments)
            self.machine.the_engine_agrees()

        return take

    def tell(self, kind, **orders):
        self.send(kind=kind, orders=PLAIN | orders, after=0)

    def tags(self, kind):
        return [call[1] for call in self.model.calls if call[0] == kind]


@pytest.fixture(params=[False, True], ids=["one store", "split store"])
def both(request, caplog):
    caplog.set_level(logging.CRITICAL, "chronicle_py")
    machine = EngineAgainstModel()
    machine.begin(split=request.param, lose_every=3)
    with closing(machine.rig):
        machine.start(orders=PLAIN)
        yield Both(machine)


@pytest.mark.parametrize(
    "failing", [{"flaky": 99}, {"undo_fails": 99, "then": "reject"}], ids=["handler", "undo"]
)
def test_an_outage_is_tried_for_23_hours_and_then_only_when_asked(both, failing):
    both.tell(Gift, outage=True, **failing)
    both.wait(seconds=300, times=5)
    both.wait(seconds=7 * HOUR, times=3)
    assert both.model.life.cases() == [("Gift1", True)]
    both.wait(seconds=300, times=24)
    assert both.model.life.cases() == [("Gift1", False)]
    both.retry()
    assert both.model.life.cases() == [("Gift1", False)]


def test_an_outage_of_a_step_heals_across_a_crash(both):
    both.tell(Tally, legs=[{}, {"flaky": 7, "outage": True}])
    both.wait(seconds=300, times=5)
    both.hang_in_a_later_call(calls=0)
    both.wait(seconds=300, times=1)
    assert both.model.abandoned
    both.wait(seconds=300, times=2)
    assert (both.model.life.data, both.model.life.cases()) == (["Start0", "Tally1"], [])


def test_a_second_look_holds_up_a_purge(both):
    both.tell(Pay, flaky=1, outage=True, undo_finds_nothing=1)
    both.reject(after=0)
    both.purge(forget=False)
    both.wait(seconds=300, times=2)
    assert both.tags("undo") == ["Pay1", "Start0", "Pay1"]
    both.purge(forget=False)
    assert both.model.tombstone


def test_a_retrys_count_and_pause_survive_restarts_and_redeliveries(both):
    both.tell(Charge, flaky=99, outage=True)
    for _ in range(4):
        both.restart()
        both.redeliver(number=0, after=300)
    assert (both.tags("do").count("Charge1"), both.model.life.state) == (3, "rejected")


@pytest.mark.parametrize("kind", [Pay, Tally])
def test_reject_stops_a_handler_before_its_next_step(both, kind):
    orders = {"legs": [{}, {}], "then": "complete"}
    both.reject_from_another_process_during_a_call(kind=kind, orders=orders, calls=kind is Pay)
    tag = f"{kind.__name__}1"
    assert both.tags("undo") == [f"{tag}.0", tag, "Start0"]


def test_an_independent_undo_does_not_wait_for_one_that_hangs(both):
    both.tell(Gift)
    both.tell(Pay)
    both.hang_in_a_later_call(calls=0)
    both.reject(after=0)
    assert (both.tags("undo"), len(both.model.independent_calls)) == (["Pay2"], 1)


def test_a_message_waits_for_its_association_and_is_handled_once(both):
    both.tell(Webhook)
    both.tell(Note, associates=True)
    both.redeliver(number=1, after=0)
    assert both.tags("do") == ["Start0", "Note2", "Webhook1"]
