import pytest

from chronicle_py import AttentionReason
from chronicle_py.rules.admission import START_PATIENCE
from chronicle_py.rules.entries import Act, Started
from chronicle_py.rules.machine import KEYS_IN_RECORD
from chronicle_py.rules.record import Case, Request
from tests.rules.desk import FACT, HOUR, NOTE, PASSING, PAY, SECOND, START, Book, Desk, message, timer

HOOKS = "on_completed", "on_rejected", "on_compensated"


@pytest.mark.parametrize(
    "event",
    [
        lambda desk: desk.handle(NOTE),
        lambda desk: desk.park(NOTE),
        lambda desk: desk.complete(),
        lambda desk: desk.reject(),
        lambda desk: desk.machine.commit(b'{"n":1}', None, desk.now),
        lambda desk: desk.machine.appraise(5.0),
        lambda desk: desk.machine.leave_request(Request(Act("retry"))),
    ],
)
def test_it_knows_when_there_is_something_to_write(desk, event):
    desk.write()
    desk.machine.commit(desk.machine.data, None, desk.now)
    assert not desk.machine.changed
    event(desk)
    assert desk.machine.changed


def test_a_lock_that_was_never_released_has_to_be_written_over(desk):
    desk.write(holder="dead")
    assert desk.machine.crashed and desk.machine.changed


def test_entries_are_numbered_and_kept_until_they_are_written(desk):
    assert [desk.receive(NOTE) for _ in range(3)] == [1, 2, 3]
    size = desk.machine.unwritten_bytes
    desk.machine.written(2)
    assert ([line.sequence for line in desk.machine.unwritten], desk.machine.unwritten_bytes) == (
        [3],
        size // 3,
    )
    desk.machine.written(3)
    assert (desk.machine.unwritten, desk.machine.unwritten_bytes) == ([], 0)


def test_the_first_keys_are_in_the_record_and_the_rest_in_the_log(desk):
    keys = [f"key {number}" for number in range(KEYS_IN_RECORD + 2)]
    for key in keys:
        desk.handle(NOTE, key)
    assert [*desk.record.seen] == keys[:-2]
    assert [line.key for line in desk.machine.unwritten if line.key] == keys[-2:]


def test_a_parked_message_leaves_the_inbox_when_it_begins(desk):
    first, second = desk.park(NOTE), desk.park(PAY)
    begun = desk.machine.begin(Started(NOTE.name, replaces=first), b"{}", "key", desk.now)
    assert [each.sequence for each in desk.record.inbox.parked] == [second]
    assert (desk.record.running.sequence, [*desk.history.effects]) == (begun, [second, begun])


def test_messages_wait_a_week_for_a_start_and_no_longer_once_it_has_come():
    desk = Desk(started=False)
    desk.park(NOTE)
    desk.now += HOUR
    desk.park(NOTE)
    assert desk.write() == ("unstarted", START, START + START_PATIENCE)
    desk.machine.wait_for_start(None, desk.now)
    assert desk.write() == ("unstarted+attention", desk.now, None)
    desk.machine.start(b"{}", desk.now)
    assert desk.write() == ("pending", desk.now, desk.now)


def test_timers_are_kept_in_order_and_a_time_that_has_passed_is_now(desk):
    desk.handle(NOTE, timers=[timer(after=HOUR), timer(at=START + SECOND), timer(at=START - HOUR)])
    assert [each.at - START for each in desk.record.timers] == [0, SECOND, HOUR]
    desk.handle(NOTE, cancelled={desk.record.timers[0].sequence})
    assert desk.write() == ("pending", START, START + SECOND)


def test_a_locked_saga_has_no_time_of_its_own_to_wake(desk):
    desk.handle(NOTE, timers=[timer(after=HOUR)])
    assert desk.write(holder="me")[2] is None


@pytest.mark.parametrize(("end", "hook"), [(Desk.complete, "on_completed"), (Desk.reject, "on_rejected")])
def test_an_end_drops_the_timers_keeps_the_outbox_and_owes_its_hook(end, hook):
    desk = Desk(Book(hooks=HOOKS))
    desk.handle(NOTE, timers=[timer(after=HOUR)], published=[message()])
    end(desk)
    assert (desk.record.timers, desk.record.outbox.name) == ((), "Told")
    assert [each.name for each in desk.record.hooks] == [hook]


def test_a_rejected_saga_takes_no_new_timer(desk):
    desk.reject()
    desk.handle(NOTE, timers=[timer(after=HOUR)])
    assert desk.record.timers == ()


def test_a_rejection_treats_each_parked_message_as_late(desk):
    parked = [desk.park(kind) for kind in (NOTE, PASSING, FACT, PAY)]
    desk.reject()
    desk.settle()
    assert [desk.history.effects[each].late for each in parked] == [None, None, "undo", "ask"]
    assert (desk.record.inbox, desk.record.state, desk.reasons()) == (None, "compensating", ["late_message"])


def test_a_late_fact_reopens_a_rejected_saga_and_its_hook_is_owed_again():
    desk = Desk(Book(hooks=["on_compensated"]))
    desk.reject()
    desk.settle()
    desk.arrive_late(NOTE)
    assert desk.record.state == "rejected"
    fact = desk.arrive_late(FACT)
    assert desk.record.state == "compensating"
    desk.undo(fact)
    first, second = (
        line.entry.seed for line in desk.machine.unwritten if line.entry.__struct_config__.tag == "hook"
    )
    assert (desk.record.state, first != second) == ("rejected", True)


def test_a_completed_saga_ignores_a_late_fact(desk):
    desk.complete()
    sequence = desk.arrive_late(FACT)
    assert (desk.record.state, desk.machine.outcomes[sequence][0]) == ("completed", "ignored")


def test_the_version_counts_states_acts_and_cases_and_nothing_else(desk):
    def bumps(event):
        before = desk.record.version
        event()
        desk.write()
        return desk.record.version - before

    overdue = AttentionReason.OVERDUE
    assert bumps(lambda: desk.handle(NOTE, published=[message()], timers=[timer(after=1)])) == 0
    assert bumps(lambda: desk.park(NOTE)) == 0
    assert bumps(lambda: desk.machine.act(Act("assign", detail="night shift"), desk.now)) == 1
    assert bumps(lambda: desk.machine.flag(overdue, [Case(overdue, desk.now, 1)])) == 1
    assert bumps(lambda: desk.machine.flag(overdue, [Case(overdue, desk.now + 1, 1)])) == 0
    assert bumps(lambda: desk.machine.flag(overdue, [])) == 1
    assert bumps(desk.complete) == 1


def test_a_person_is_told_once_for_as_long_as_the_saga_needs_one(desk):
    overdue = AttentionReason.OVERDUE
    desk.machine.flag(overdue, [Case(overdue, START, 1)])
    desk.write()
    assert desk.record.unheard == START
    desk.machine.note_alerted()
    desk.now += HOUR
    desk.machine.flag(overdue, [Case(overdue, desk.now, 1), Case(overdue, desk.now, 2)])
    assert (desk.write()[:2], desk.record.unheard) == (("pending+attention", START), None)


def test_a_log_that_is_ahead_of_its_record_is_skipped_and_needs_a_person(desk):
    desk.handle(NOTE)
    desk.machine.skip_gap(9, desk.now)
    assert (desk.receive(NOTE), desk.record.gaps, desk.reasons()) == (10, ((3, 9),), ["log_disagrees"])


def test_a_tombstone_keeps_how_the_saga_ended_and_asks_about_late_facts(desk):
    desk.handle(NOTE, "key")
    desk.reject()
    desk.settle()
    desk.machine.bury()
    record = desk.record
    assert (record.purged, record.state, record.seen, record.length) == (True, "rejected", ("key",), 0)
    assert desk.machine.data == b"null"
    desk.machine.revive("second life", desk.book, desk.now)
    sequence = desk.arrive_late(FACT)
    assert (desk.record.life, desk.history.effects[sequence].late) == ("second life", "ask")
