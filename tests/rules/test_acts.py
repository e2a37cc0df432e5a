import pytest

from chronicle_py import ActRefused, CompensationRejected
from chronicle_py.rules import acts, agenda, handling
from chronicle_py.rules.endings import Interrupted
from chronicle_py.rules.entries import Act
from chronicle_py.rules.record import Forwarding, Request
from tests.rules.desk import HOLD, HOUR, NOTE, PAY, Book, Desk, message

REJECT = Request(Act("reject", by="day shift"), ("SagaRejected", "cancelled"))


def plan_of(desk):
    return desk.plan() if desk.record.rejection else None


def grant(desk, request):
    acts.grant(desk.machine, desk.book, plan_of(desk), request, None, desk.now)


def retry(desk, *only):
    grant(desk, Request(Act("retry"), sequences=only or None))


def assign(owner):
    return Request(Act("assign", by="day shift", detail=owner))


def settle(desk, name, sequence):
    acts.settle(desk.machine, desk.history, plan_of(desk), Act(name, sequence, "day shift"), desk.now)


def is_refused(desk, words, act, *arguments):
    """And leaves no trace."""
    desk.write()
    with pytest.raises(ActRefused, match=words):
        act(desk, *arguments)
    return not desk.machine.changed


@pytest.fixture
def stuck(desk):
    """Two effects whose undos are with a person."""
    sequences = desk.handle(PAY), desk.handle(PAY)
    desk.reject()
    for sequence in sequences:
        desk.undo(sequence, CompensationRejected())
    return sequences


def test_reject_ends_the_interrupted_message_and_owes_its_undo(desk):
    sequence = desk.begin(PAY)
    grant(desk, REJECT)
    record = desk.record
    assert (record.state, record.running, record.rejection.error) == ("compensating", None, REJECT.error)
    assert [each.sequence for each in desk.plan().take_due(desk.now)] == [sequence]


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (Desk.complete, "has completed"),
        (Desk.reject, "already rejected"),
        (lambda desk: desk.machine.leave_request(REJECT), "already rejected"),
        (lambda desk: desk.machine.forward(Forwarding(("digest",))), "accept those"),
    ],
)
def test_reject_is_refused_when_there_is_nothing_to_reject(desk, event, words):
    event(desk)
    assert is_refused(desk, words, grant, REJECT)


def test_a_stored_rejection_waits_for_the_handler_and_loses_to_a_completion(desk):
    desk.machine.receive_requests([assign("night shift"), REJECT], desk.now)
    assert (desk.record.owner, desk.record.state) == ("night shift", "pending")
    assert handling.asked_to_reject(desk.record) == REJECT
    desk.complete()
    acts.grant_requests(desk.machine, desk.book, None, desk.now)
    assert (desk.record.state, desk.record.requests) == ("completed", ())
    assert [act.name for act in desk.history.acts] == ["assign"]


def test_assign_is_refused_if_it_changes_nothing_even_by_a_stored_request(desk):
    assert is_refused(desk, "assigned to nobody", grant, assign(None))
    desk.machine.leave_request(assign("night shift"))
    assert is_refused(desk, "assigned to night shift", grant, assign("night shift"))


def test_a_stale_version_is_refused_with_who_did_what(desk):
    seen = acts.version_of(desk.record)
    acts.check_version(desk.record, desk.history.acts, seen)
    grant(desk, assign("night shift"))
    desk.machine.leave_request(REJECT)
    with pytest.raises(ActRefused, match="day shift assigned it to night shift; day shift rejected it"):
        acts.check_version(desk.record, desk.history.acts, seen)


def test_the_version_never_comes_back_to_one_that_was_shown(desk):
    versions = [acts.version_of(desk.record)]
    desk.machine.leave_request(Request(Act("retry")))
    versions.append(acts.version_of(desk.record))
    acts.grant_requests(desk.machine, desk.book, None, desk.now)
    assert versions[0] < versions[1] <= acts.version_of(desk.record)


def test_retry_is_refused_when_nothing_is_failing(desk):
    sequence = desk.handle(HOLD)
    assert is_refused(desk, "Nothing is failing", retry)
    desk.reject()
    desk.undo(sequence)
    assert is_refused(desk, "Nothing is failing", retry)


@pytest.mark.parametrize("pause", [None, 3600])
def test_retry_makes_an_interrupted_message_due(desk, pause):
    desk.begin(PAY)
    handling.interrupt(desk.machine, Interrupted(ValueError(), pause=pause), PAY, True, desk.now, 1)
    assert desk.write()[2] > desk.now
    retry(desk)
    assert desk.write()[2] == desk.now


def test_retry_reopens_the_chosen_undos_whose_cases_keep_their_age(desk, stuck):
    [first, _] = agenda.cases(desk.record)
    desk.now += HOUR
    retry(desk, stuck[0])
    assert [each.sequence for each in desk.plan().take_due(desk.now)] == [stuck[0]]
    desk.undo(stuck[0], CompensationRejected())
    assert first in agenda.cases(desk.record)


def test_resolve_and_accept_settle_an_undo_once(desk, stuck):
    settle(desk, "resolve", stuck[0])
    settle(desk, "accept", stuck[1])
    desk.settle()
    assert [desk.history.effects[each].undo.status for each in stuck] == [
        "compensated",
        "accepted_residual_effect",
    ]
    assert (desk.record.state, desk.reasons()) == ("rejected", [])
    assert is_refused(desk, "already resolved by day shift", settle, "accept", stuck[0])


@pytest.mark.parametrize("name", ["resolve", "accept"])
def test_an_effect_that_owes_no_undo_cannot_be_settled(desk, name):
    paid, noted = desk.handle(PAY), desk.handle(NOTE)
    assert is_refused(desk, "no undo is owed", settle, name, paid)
    desk.reject()
    assert is_refused(desk, "no undo is owed", settle, name, noted)
    assert is_refused(desk, "no open effect", settle, name, 99)


@pytest.mark.parametrize("name", ["resolve", "accept"])
def test_settling_cancels_a_second_look_and_retry_leaves_it(desk, name):
    sequence = desk.fail(PAY, cut_off=True)
    desk.reject()
    desk.undo(sequence)
    assert is_refused(desk, "Nothing is failing", retry)
    settle(desk, name, sequence)
    desk.settle()
    assert desk.write()[::2] == ("rejected", None)


def test_accept_sets_aside_whatever_waits():
    desk = Desk(Book(hooks=["on_completed"]))
    desk.handle(NOTE, published=[message()])
    desk.complete()
    record = desk.record
    for sequence in desk.begin(PAY), desk.park(NOTE), record.hooks[0].sequence, record.outbox.first:
        assert is_refused(desk, "Can't resolve", settle, "resolve", sequence)
        settle(desk, "accept", sequence)
        assert is_refused(desk, "already accepted", settle, "accept", sequence)
    assert desk.write()[::2] == ("completed", None)
