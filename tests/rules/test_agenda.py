from msgspec.structs import replace

from chronicle_py.rules import agenda
from chronicle_py.rules.entries import Act
from chronicle_py.rules.record import Backoff, Forwarding, Request
from tests.rules.desk import FAILURE, HOUR, MINUTE, NOTE, PAY, SECOND, START, Book, Desk, message, timer


def tasks(desk):
    return sorted((task.kind, task.name) for task in agenda.tasks(desk.record))


def next_waiting(desk, newest_timer=10**6):
    waiting = agenda.next_waiting(desk.record, desk.now, newest_timer)
    return waiting and waiting.sequence


def test_a_saga_at_rest_has_no_task_and_no_case(desk):
    desk.handle(PAY)
    assert (tasks(desk), desk.reasons(), agenda.wake_at(desk.record, desk.now)) == ([], [], None)


def test_each_kind_of_work_is_a_task_under_its_name():
    desk = Desk(Book(hooks=["on_completed"]))
    desk.handle(PAY, published=[message()], timers=[timer(after=HOUR)], associated={"digest": True})
    assert tasks(desk) == [("handler", "Note"), ("other", ""), ("send", "Told")]
    desk.machine.index_associations()
    desk.complete()
    assert tasks(desk) == [("hook", "on_completed"), ("send", "Told")]


def test_a_saga_never_wakes_in_the_past(desk):
    desk.handle(NOTE, timers=[timer(after=HOUR)])
    assert [agenda.wake_at(desk.record, START + hours * HOUR) - START for hours in (0, 2)] == [HOUR, 2 * HOUR]


def test_parked_messages_and_timers_wait_behind_an_interrupted_message(desk):
    desk.handle(NOTE, timers=[timer(after=SECOND)])
    desk.begin(PAY)
    desk.park(NOTE)
    desk.machine.back_off(Backoff(FAILURE, START, 1, START + HOUR))
    assert (tasks(desk), desk.write()[2]) == ([("handler", "Pay")], START + HOUR)


def test_a_request_wakes_a_saga_that_was_given_up(desk):
    desk.begin(PAY)
    desk.machine.back_off(Backoff(FAILURE, START, 9, None, flagged=START))
    assert desk.write() == ("pending+attention", START, None)
    desk.machine.leave_request(Request(Act("retry")))
    assert desk.write()[2] == START


def test_parked_messages_and_due_timers_go_in_order_of_time(desk):
    desk.handle(NOTE, timers=[timer(after=MINUTE)])
    alarm = desk.record.timers[0].sequence
    assert next_waiting(desk) is None
    early = desk.park(NOTE)
    desk.now += HOUR
    late = desk.park(NOTE)
    for expected in early, alarm, late:
        assert next_waiting(desk) == expected
        desk.machine.take_waiting(expected)
    assert (desk.record.inbox, desk.record.timers) == (None, ())


def test_a_timer_that_this_visit_made_waits_for_the_next(desk):
    desk.handle(NOTE, timers=[timer(after=0)])
    alarm = desk.record.timers[0].sequence
    assert (next_waiting(desk, alarm - 1), next_waiting(desk, alarm)) == (None, alarm)


def test_undos_wait_for_the_first_try_at_on_rejected_but_only_a_minute():
    desk = Desk(Book(hooks=["on_rejected"]))
    desk.reject()
    assert agenda.undo_due(desk.record) == START + MINUTE
    [hook] = desk.record.hooks
    desk.machine.change_hook(hook.sequence, replace(hook, attempts=1))
    assert agenda.undo_due(desk.record) <= START


def test_a_saga_is_aged_by_its_oldest_case():
    desk = Desk(Book(hooks=["on_completed"]))
    desk.handle(NOTE, published=[message()])
    desk.complete()
    [hook], outbox = desk.record.hooks, desk.record.outbox
    failing = Backoff(FAILURE, START, 1, START + HOUR)
    desk.machine.change_outbox(replace(outbox, backoff=failing))
    assert desk.write()[:2] == ("completed", START)
    desk.machine.change_outbox(replace(outbox, backoff=replace(failing, flagged=START + MINUTE)))
    desk.machine.change_hook(
        hook.sequence, replace(hook, backoff=Backoff(FAILURE, START, 9, None, START + HOUR))
    )
    cases = {(case.reason, case.retrying) for case in agenda.cases(desk.record)}
    assert cases == {("hook_failing", False), ("publish_failing", True)}
    assert desk.write()[:2] == ("completed+attention", START + MINUTE)


def test_a_placeholder_has_undeliverable_messages_and_is_emptied_by_their_going():
    desk = Desk(started=False)
    desk.machine.forward(Forwarding(("digest",), due=None))
    sequence = desk.park(NOTE)
    desk.machine.wait_for_start(None, desk.now)
    assert desk.reasons() == ["undeliverable"]
    desk.machine.take_waiting(sequence)
    assert desk.write() == ("emptied", START, None)
