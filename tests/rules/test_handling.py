import pytest

from chronicle_py import EffectStatus, StepsChanged
from chronicle_py.rules import agenda, handling
from chronicle_py.rules.endings import Failed, Interrupted, Rejected
from tests.rules.desk import HOUR, MINUTE, PAY, SECOND, policy

OUTAGE = Interrupted(ConnectionError(), heals=True, cut_off=True)
SAFE = policy("Safe", no_effect=(KeyError,))


def interrupt(desk, ending=OUTAGE):
    handling.interrupt(desk.machine, ending, PAY, True, desk.now, 1)


def fail_until_flagged(desk, ending=OUTAGE):
    desk.begin(PAY)
    interrupt(desk, ending)
    while not desk.reasons():
        desk.now = desk.write()[2]
        assert handling.may_resume(desk.machine, desk.now)
        desk.machine.resume(desk.now)
        interrupt(desk, ending)


def ways_to_resume(desk):
    urges = {}, {"hurried": True}, {"redelivered": True}
    return [handling.may_resume(desk.machine, desk.now, **urge) for urge in urges]


@pytest.mark.parametrize(
    ("ending", "returned", "follows_doubt", "proof"),
    [
        (Failed(KeyError()), False, False, "no_effect"),
        (Failed(KeyError()), False, True, None),
        (Failed(ValueError()), False, False, None),
        (Rejected(ValueError()), False, False, "declined"),
        (Rejected(ValueError()), True, False, None),
        (Rejected(ValueError()), False, True, None),
        (Rejected(ValueError(), declined=False), False, False, None),
    ],
)
def test_a_failure_proves_that_nothing_happened_only_if_no_attempt_may_have_acted(
    ending, returned, follows_doubt, proof
):
    assert handling.failure_entry(1, ending, SAFE, returned, follows_doubt).proof == proof


def test_a_back_off_is_cut_short_by_a_later_message_or_a_redelivery(desk):
    desk.begin(PAY)
    interrupt(desk)
    assert desk.write()[::2] == ("pending+retrying", desk.now + SECOND)
    assert ways_to_resume(desk) == [False, True, True]


def test_once_it_needs_a_person_only_its_own_redelivery_hurries_it(desk):
    fail_until_flagged(desk)
    [case] = agenda.cases(desk.record)
    assert (case.reason, case.retrying) == ("handler_failing", True)
    assert ways_to_resume(desk) == [False, False, True]


def test_the_pause_of_a_retry_is_stored_and_nothing_cuts_it_short(desk):
    desk.begin(PAY)
    interrupt(desk, Interrupted(ValueError(), pause=3600))
    due = desk.write()[2]
    assert (due, desk.record.running.failures, ways_to_resume(desk)) == (desk.now + HOUR, 1, [False] * 3)
    desk.now = due
    assert ways_to_resume(desk) == [True] * 3


def test_changed_steps_need_a_person_at_once(desk):
    desk.begin(PAY)
    interrupt(desk, Interrupted(StepsChanged()))
    assert (desk.reasons(), desk.write()[2]) == (["steps_changed"], None)


def test_a_finished_step_starts_the_patience_afresh(desk):
    fail_until_flagged(desk)
    desk.machine.resume(desk.now)
    desk.machine.make_progress(desk.now)
    interrupt(desk)
    assert (desk.reasons(), desk.write()[2]) == ([], desk.now + SECOND)


def test_a_handler_that_keeps_killing_its_process_is_given_up(desk):
    desk.begin(PAY)
    for _ in range(16):
        desk.write(holder="dead")
        desk.now += MINUTE
        if resumes := handling.may_resume(desk.machine, desk.now):
            desk.machine.resume(desk.now)
    assert (resumes, desk.reasons(), desk.write()[2]) == (False, ["handler_failing"], None)


@pytest.mark.parametrize("noticed", [False, True])
def test_a_handler_that_crashed_and_is_abandoned_was_cut_off(desk, noticed):
    sequence = desk.begin(PAY)
    desk.write(holder="dead")
    if noticed:  # And then not resumed, for want of a permit.
        handling.may_resume(desk.machine, desk.now)
    handling.abandon(desk.machine, EffectStatus.INTERRUPTED, desk.now)
    assert (desk.record.running, desk.history.effects[sequence].cut_off) == (None, True)


@pytest.mark.parametrize(("harmless", "owed"), [(True, False), (False, True)])
def test_an_abandoned_handler_is_undone_unless_it_never_started(desk, harmless, owed):
    sequence = desk.begin(PAY)
    interrupt(desk, Interrupted(ValueError(), harmless=harmless))
    handling.abandon(desk.machine, EffectStatus.INTERRUPTED, desk.now)
    desk.reject()
    assert desk.plan().owes(desk.history.effects[sequence]) is owed


def test_a_message_that_is_withdrawn_before_its_first_attempt_is_late(desk):
    sequence = desk.begin(PAY)
    handling.withdraw(desk.machine, desk.now, desk.now)
    desk.reject()
    effect = desk.history.effects[sequence]
    assert (effect.status, effect.attempts, effect.late) == ("ignored", 0, "ask")
