import pytest

from chronicle_py.rules.admission import Envelope, decide, late_rule
from chronicle_py.rules.entries import NO_ORIGIN
from tests.rules.desk import FACT, NOTE, OPEN, PASSING, PAY, SECOND, Desk, policy, timer

DROPPED = policy("Dropped", dropped_if_missing=True)
AFTERWARDS = policy("Afterwards", after_completion=True)
ANSWER = policy("Answer", handled_as=None)
KINDS = OPEN, NOTE, DROPPED, AFTERWARDS, ANSWER, PAY, FACT, PASSING


def verdict(desk, kind=NOTE, keys=("new",)):
    return decide(desk.record, kind, Envelope(b"{}", NO_ORIGIN, "seed", keys), desk.now)


def desk_after(*events):
    desk = Desk(started=False)
    steps = {"start": lambda: desk.machine.start(b"{}", desk.now), "purge": desk.machine.bury}
    for event in events:
        (steps.get(event) or getattr(desk, event))()
    return desk


@pytest.mark.parametrize(
    ("events", "verdicts"),
    [
        ("", "begin park drop park park park park park"),
        ("start", "begin begin begin begin close begin begin begin"),
        ("start complete", "close close close begin close close close close"),
        ("start reject", "close close close close close close close close"),
        ("start reject settle", "close close close close close close close close"),
        ("start complete purge", "drop drop drop drop drop drop drop drop"),
        ("start reject settle purge", "drop drop drop drop drop revive revive drop"),
    ],
)
def test_each_kind_of_message_in_each_state(events, verdicts):
    desk = desk_after(*events.split())
    assert [verdict(desk, kind) for kind in KINDS] == verdicts.split()


@pytest.mark.parametrize("later", ["", "complete", "reject", "reject settle", "reject settle bury"])
def test_a_duplicate_is_known_by_any_of_its_keys_whatever_came_later(desk, later):
    desk.handle(PAY, "former key")
    for event in later.split():
        getattr(desk.machine if event == "bury" else desk, event)()
    assert verdict(desk, PAY, ("key", "former key")) == "duplicate"
    assert verdict(desk, PAY, ()) != "duplicate"


def test_the_running_message_is_a_duplicate_even_when_its_key_is_not_in_the_record(desk):
    for number in range(20):
        desk.handle(NOTE, str(number))
    desk.begin(NOTE, "running")
    assert (verdict(desk, keys=("running",)), verdict(desk)) == ("duplicate", "park")


def test_a_message_does_not_overtake_a_parked_one(desk):
    desk.park(NOTE)
    assert verdict(desk) == "park"


def test_a_message_overtakes_a_timer_only_until_that_is_due(desk):
    desk.handle(NOTE, timers=[timer(after=SECOND)])
    desk.now += SECOND - 1
    assert verdict(desk) == "begin"
    desk.now += 1
    assert verdict(desk) == "park"


@pytest.mark.parametrize(
    ("kind", "rule", "after_purge"),
    [(NOTE, None, None), (PASSING, None, None), (PAY, "ask", "ask"), (FACT, "undo", "ask")],
)
def test_what_becomes_of_a_late_message(kind, rule, after_purge):
    assert (late_rule(kind), late_rule(kind, after_purge=True)) == (rule, after_purge)
