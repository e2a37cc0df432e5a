"""The engine against the model. CHRONICLE_MODEL_EXAMPLES=5000 makes a longer run, with a new seed."""

import logging
import os
from contextlib import closing, suppress

import pytest
from hypothesis import HealthCheck, Phase, assume, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from chronicle_py import ActRefused, LockLost, SagaBusy, SagaContext
from tests.model.messages import Hold, Leg, Note, Pay, Released, Ship, Start
from tests.model.model import Model, Stalled
from tests.model.rig import Puppet, Rig

ID = "s"
LONGER = int(os.environ.get("CHRONICLE_MODEL_EXAMPLES") or 0)

ENDS = ["return"] * 6 + ["schedule"] * 3 + ["unschedule", "complete", "reject", "raise", "decline"]
TROUBLE = {
    "flaky": st.sampled_from([0, 0, 0, 1, 2]),
    "undo_fails": st.sampled_from([0, 0, 1, 2, 3]),
    "undo_refuses": st.sampled_from([False] * 5 + [True]),
}
LEGS = st.fixed_dictionaries({"then": st.sampled_from(["return"] * 5 + ["raise", "decline"]), **TROUBLE})
ORDERS = st.fixed_dictionaries({"then": st.sampled_from(ENDS), "legs": st.lists(LEGS, max_size=2), **TROUBLE})
PICK = st.integers(0, 11)


def pick(choices, number):
    return choices[number % len(choices)]


def when_free(condition):
    """With no live lease, and nothing left over from a dead one."""
    return precondition(lambda self: not self.model.abandoned and condition(self.model))


def end_of(action, *arguments):
    try:
        return action(*arguments)
    except Stalled:
        return "stalled"
    except SagaBusy:
        return "busy"
    except ActRefused:
        return "refused"


class EngineAgainstModel(RuleBasedStateMachine):
    rig = None

    @initialize(split=st.booleans(), lose_every=st.sampled_from([10**9, 1, 3]))
    def begin(self, split, lose_every):
        self.rig, self.model, self.sent = Rig(split, lose_every), Model(), []

    def teardown(self):
        if self.rig is not None:
            self.rig.close()

    @precondition(lambda self: self.model.life.state is None)
    @rule(orders=ORDERS)
    def start(self, orders):
        self.send(Start, orders, 0)

    @rule(
        kind=st.sampled_from([Pay, Pay, Ship, Hold, Note, Start]),
        orders=ORDERS,
        after=st.sampled_from([0, 0, 300]),
    )
    def send(self, kind, orders, after):
        tag = f"{kind.__name__}{len(self.sent)}"
        legs = [Leg(tag=f"{tag}.{number}", **leg) for number, leg in enumerate(orders["legs"])]
        self.sent.append(kind(**orders | {"tag": tag, "legs": legs}))
        self.redeliver(0, after)

    @precondition(lambda self: self.sent)
    @rule(number=PICK, after=st.sampled_from([0, 300]))
    def redeliver(self, number, after):
        """A message that comes `after` some time gets to the saga ahead of the worker."""
        self.pass_time(after)
        message = pick(self.sent[::-1], number)
        expected = "busy" if self.model.locked else end_of(self.model.deliver, message)
        outcome = end_of(self.process, message, message.tag)
        # A duplicate may do the worker's job on its way.
        also = "stalled" if expected == "duplicate" else None
        assert outcome in (expected, also)
        self.work()

    @rule(seconds=st.sampled_from([100, 300]))
    def wait(self, seconds):
        self.pass_time(seconds)
        self.work()

    @precondition(lambda self: self.model.stall_in is None)
    @rule(calls=st.integers(0, 3))
    def hang_in_a_later_call(self, calls):
        """It is a crash, unless the process is woken."""
        self.model.stall_in = self.rig.stall_in = calls

    @when_free(lambda model: model.stalled)
    @rule(number=PICK)
    def wake_a_process_that_lost_its_lock(self, number):
        index = number % len(self.model.stalled)
        self.model.stall_in = self.rig.stall_in = None
        self.model.wake(index)
        assert isinstance(self.rig.wake(index), LockLost | None)

    @rule()
    def restart(self):
        self.rig.restart()

    @precondition(lambda self: self.model.life.seen and self.model.life.state in (None, "pending"))
    @rule(after=st.sampled_from([0, 300]))
    def reject(self, after):
        self.pass_time(after)
        self.operate(self.model.reject, "reject", "by hand")

    @when_free(lambda model: model.with_a_person or model.life.running)
    @rule()
    def retry(self):
        self.operate(self.model.retry, "retry")

    @when_free(lambda model: model.with_a_person)
    @rule(number=PICK, act=st.sampled_from(["resolve", "accept"]))
    def settle(self, number, act):
        effect = pick(self.model.with_a_person, number)
        compensation = "compensated" if act == "resolve" else "accepted_residual_effect"
        self.operate(lambda: self.model.settle(effect, compensation), act, self.sequence(effect.message.tag))

    @when_free(lambda model: model.life.late)
    @rule(act=st.sampled_from(["resolve", "accept"]))
    def dismiss_a_late_message(self, act):
        self.operate(self.model.dismiss_late, act, self.sequence(self.model.life.late[-1]))

    @when_free(lambda model: any(each.awaiting for each in model.life.effects))
    @rule(number=PICK)
    def confirm_an_undo(self, number):
        effect = pick([each for each in self.model.life.effects if each.awaiting], number)
        self.model.settle(effect, "compensated")
        assert self.process(Released(tag=effect.message.tag), None) == "handled"

    @rule(forget=st.booleans())
    def purge(self, forget):
        life = self.model.life
        self.model.purge(forget)
        self.rig.run(self.rig.coordinator.purge(older_than=0, forget=forget))
        if life is not self.model.life:
            self.rig.keys.clear()

    @invariant()
    def the_same_code_was_called_and_the_same_messages_sent(self):
        model, published = self.model, [*self.rig.published.values()]
        assert self.rig.calls == model.calls
        assert published == model.published[: len(published) if model.abandoned else None]

    @invariant()
    def the_saga_looks_as_it_should(self):
        view, life = self.view(), self.model.life
        if not life.seen or self.model.tombstone:
            assert view is None
            return
        assert (view.data.tags if view.data else []) == life.data
        if self.model.abandoned:
            return
        assert view.state == life.state
        compensations = {
            each.message.tag: each.compensation for each in view.effects if each.name != "Released"
        }
        for effect in life.effects:
            assert compensations[effect.message.tag] == effect.compensation, effect
        tags = {each.sequence: each.message.tag for each in view.effects}
        cases = [*life.late, *(each.message.tag for each in life.effects if each.flagged)]
        assert sorted(tags[each.sequence] for each in view.attention) == sorted(cases)
        waiting = [alarm for _, alarm in life.timers] + [each for each in life.inbox if each.tag[-1] == "!"]
        assert sorted(each.message.tag for each in view.timers) == sorted(each.tag for each in waiting)

    def pass_time(self, seconds):
        self.model.pass_time(seconds)
        # A message needs attention after about a quarter of an hour of attempts, which is too loose to model.
        running = self.model.life.running
        if running is not None:
            assume(self.model.now - running.began < 840)
        self.rig.clock.advance(seconds)

    def work(self):
        self.model.work_if_free()
        with suppress(Stalled):
            self.rig.run(self.rig.coordinator.run_due())

    def process(self, message, message_id):
        [result] = self.rig.run(self.rig.coordinator.process(message, SagaContext(ID, message_id)))
        return result.outcome

    def operate(self, expectation, act, *arguments):
        expected = "busy" if self.model.locked and act != "reject" else end_of(expectation)
        end = end_of(self.rig.run, getattr(self.rig.coordinator, act)(Puppet, ID, *arguments))
        assert (end if end in ("busy", "stalled", "refused") else None) == expected
        self.work()

    def view(self):
        return self.rig.run(self.rig.coordinator.inspect(Puppet, ID))

    def sequence(self, tag):
        return next(each.sequence for each in self.view().effects if each.message.tag == tag)


@pytest.mark.timeout(120 + LONGER)
def test_the_engine_does_what_the_model_does(caplog):
    caplog.set_level(logging.CRITICAL, "chronicle_py")
    run_state_machine_as_test(
        EngineAgainstModel,
        settings=settings(
            max_examples=LONGER or 120,
            stateful_step_count=40,
            derandomize=not LONGER,
            database=None,
            phases=[Phase.generate],
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_a_process_that_wakes_after_a_purge_is_told_that_it_lost_its_lock():
    machine, orders = EngineAgainstModel(), {"then": "reject", "legs": []}
    machine.begin(split=False, lose_every=10**9)
    with closing(machine.rig):
        machine.hang_in_a_later_call(calls=0)
        machine.start(orders=orders)
        machine.model.pass_time(300)
        machine.rig.clock.advance(300)
        machine.work()
        machine.purge(forget=False)
        assert isinstance(machine.rig.wake(0), LockLost)
