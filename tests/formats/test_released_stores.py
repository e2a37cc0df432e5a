"""Each store, as release 0.1.0 left it after the stories in `stories.py`. Never change the dumps."""

import json
import re
from itertools import chain

import pytest

from chronicle_py import SagaContext
from tests.formats import rentals as r
from tests.formats.conftest import FORMAT_1
from tests.formats.rentals import Rental, World, rental_coordinator
from tests.formats.sagas import STORED_AT
from tests.formats.views import cut_to, plain
from tests.servers import make_store
from tests.support import ManualClock

VIEWS = json.loads((FORMAT_1 / "views.json").read_text())

RECORD_FIELDS = """format life created updated since state purged length holder types seen unreturned running
    running_key attempts harmless_attempts setback setback_attempt steps_changed inbox timers start_by
    never_started error failed rejected_at undo_due cases hooks outbox unreadable owner value"""
ENTRY_FIELDS = """kind at writer of name message_id originator metadata trace key undo replaces parent call
    member size limit status returned error proof rejects late compensation reason due service
    by note detail"""
ENTRY_KINDS = """received scheduled started resumed setback ended undo_started undo_failed undo_returned
    undo_decided undo_reopened doubted published hook act"""

# Each call is its name, the end of its key, and its attempt. A hook that was not yet owed has a new key.
NEW_HOOK = ("on_compensated", None, 1)
RESUMED = {
    "no_id": [("charge", "3", 2)],
    "dead_in_a_handler": [("charge", "3", 2)],
    "dead_in_a_step": [("fit seat", "8", 2)],
    "dead_in_an_undo": [("refund charge-1", "5-u", 2), ("cancel policy 42", "3-u", 1), NEW_HOOK],
    "dead_in_a_hook": [("on_completed", "5", 2)],
    "dead_in_a_send": [("announce 1", "2", 1), ("announce 2", "3", 1)],
    "hook_failing": [("on_rejected", "5", 2)],
    "reopened": [("refund charge-1", "3-u", 3), NEW_HOOK],
    "late": [("return tip", "11-u", 2), NEW_HOOK],
    "doubted": [("refund None", "3-u1", 3), NEW_HOOK],
    "unreadable": [("charge", "3", 2)],
    "outbox_stuck": [("announce 2", "3", 7), ("announce 4", "5", 1)],
}
RETRIED = {
    "steps_changed": [("fit seat", "8", 2)],
    "with_a_person": [("refund charge-1", "3-u", 2), NEW_HOOK],
    "refused": [("repay deposit", "3-u", 2)],
    "handler_stuck": [("charge", "3", 6)],
    "hook_stuck": [("on_completed", "5", 6)],
    "undo_exhausted": [("refund charge-1", "3-u", 22), NEW_HOOK],
    "unconfirmed": [("repay deposit", "3-u", 2)],
}


@pytest.fixture
def world():
    return World()


@pytest.fixture
def clock():
    clock = ManualClock()
    clock.time = STORED_AT + 60
    return clock


@pytest.fixture
async def coordinator(released_store, world, clock):
    async with rental_coordinator(make_store(released_store), world, clock) as coordinator:
        yield coordinator


def old_key(rental, end):
    return VIEWS[rental]["effects"][0]["effect_key"].removesuffix("1") + end


def assert_calls(world, expected):
    made = {
        rental: [
            (name, None if name == NEW_HOOK[0] else each.effect_key, each.attempt) for name, each in calls
        ]
        for rental, calls in world.calls.items()
    }
    assert made == {
        rental: [(name, end and old_key(rental, end), attempt) for name, end, attempt in calls]
        for rental, calls in expected.items()
    }
    for _, context in chain(*world.calls.values()):
        forward_key, is_undo, _ = context.effect_key.partition("-u")
        assert not is_undo or context.forward_key == forward_key


async def states_of(coordinator, *rentals):
    return [(await coordinator.inspect(Rental, rental)).state for rental in rentals]


@pytest.mark.parametrize("dump", ["sqlite.sql", "postgres.sql", "redis.jsonl", "mongo.jsonl", "split-*.sql"])
def test_a_dump_holds_every_field_and_every_kind_of_entry(dump):
    text = "".join(path.read_text() for path in FORMAT_1.glob(dump)).replace('\\"', '"')
    assert {*RECORD_FIELDS.split(), *ENTRY_FIELDS.split()} <= set(re.findall(r'"(\w+)":', text))
    assert set(ENTRY_KINDS.split()) == set(re.findall(r'"kind":"(\w+)"', text))


async def test_every_saga_is_shown_and_listed_as_the_release_showed_it(coordinator):
    shown = {rental: plain(await coordinator.inspect(Rental, rental)) for rental in VIEWS}
    # The release listed this one as needing a person, but showed that only to code that could not read it.
    flagged = shown["unreadable"]
    assert [case["reason"] for case in flagged["attention"]] == ["unreadable"]
    assert (flagged["needs_attention"], flagged["read_error"]) == (True, None)
    flagged |= {name: VIEWS["unreadable"][name] for name in ("error", "needs_attention", "attention")}
    for rental, pinned in VIEWS.items():
        assert cut_to(shown[rental], pinned) == pinned

    kept = {rental: view for rental, view in VIEWS.items() if view}
    assert await coordinator.saga_names() == ["Rental"]
    assert {each.saga_id: each.state for each in await coordinator.find()} == {
        rental: view["state"] for rental, view in kept.items()
    }
    listed = {each.saga_id for each in await coordinator.find(needs_attention=True)}
    assert listed == {"unreadable", *(rental for rental, view in kept.items() if view["needs_attention"])}


async def test_the_worker_and_an_operators_retries_finish_the_work_under_its_old_keys(coordinator, world):
    await coordinator.run_due()
    assert world.calls.keys() >= RESUMED.keys()
    for rental in RETRIED.keys() - world.calls.keys():
        await coordinator.retry(Rental, rental)
    await coordinator.run_due()

    assert_calls(world, RESUMED | RETRIED)
    [(_, context)] = world.calls["dead_in_a_step"]
    assert (context.message_id, context.originator, context.metadata) == ("m2", "desk", {"branch": "Łódź"})
    assert (await coordinator.inspect(Rental, "handler_stuck")).data.notes == 1
    undone = [rental for rental, calls in (RESUMED | RETRIED).items() if NEW_HOOK in calls]
    assert set(await states_of(coordinator, *undone)) == {"rejected"}
    left = {each.saga_id for each in await coordinator.find(needs_attention=True)}
    assert left == {"never_started", "result_unknown", "late"}


async def test_open_cases_are_closed_by_confirmations_operators_and_starts(coordinator):
    waiting = "awaiting", "unconfirmed", "refused"
    for rental in waiting:
        await coordinator.process(r.DepositRepaid(rental=rental, deposit="d1"))
    await coordinator.resolve(Rental, "result_unknown", 3)
    await coordinator.accept(Rental, "with_a_person", 3)
    assert set(await states_of(coordinator, *waiting, "result_unknown", "with_a_person")) == {"rejected"}

    for rental, sequence in ("late", 9), ("hook_stuck", 5), ("handler_stuck", 3):
        assert not (await coordinator.accept(Rental, rental, sequence)).needs_attention
    for rental in "early", "never_started":
        await coordinator.process(r.Booked(rental=rental))
        view = await coordinator.inspect(Rental, rental)
        assert (view.state, view.data.notes, view.needs_attention) == ("pending", 1, False)


async def test_a_rejection_undoes_the_stored_effects_under_their_old_keys(coordinator, world):
    for rental in "long", "dead_in_a_step", "handler_stuck":
        await coordinator.reject(Rental, rental, "withdrawn")

    for calls in world.calls.values():
        assert calls.pop(0)[0] == "on_rejected"
    removed = [("remove seat", "8-u", 1), ("remove chains", "6-u", 1), ("remove roof box", "4-u", 1)]
    assert_calls(
        world,
        {
            "long": [("refund charge-1", "4-u", 1), NEW_HOOK],
            "dead_in_a_step": [*removed, NEW_HOOK],
            "handler_stuck": [NEW_HOOK],  # Every attempt was turned away, so no refund is owed.
        },
    )


async def test_a_stored_timer_fires_at_its_time(coordinator, world, clock):
    clock.advance(hours=23)
    await coordinator.run_due()
    assert "long" not in world.calls

    clock.advance(hours=1)
    await coordinator.run_due()
    [(name, context)] = world.calls["long"]
    assert (name, context.message_id) == ("remind", old_key("long", "2"))


async def test_stored_messages_are_known_again_even_after_a_purge(coordinator, world):
    await coordinator.process(r.Charged(rental="no_id"))
    assert_calls(world, {"no_id": RESUMED["no_id"]})

    for message, message_id in [
        (r.Booked(rental="long"), "m1"),
        (r.Noted(rental="long"), "m19"),
        (r.Noted(rental="early"), "m1"),
        (r.Deposited(rental="awaiting", deposit="d1"), "another id"),
        (r.Booked(rental="purged"), "m1"),
        (r.Booked(rental="half_purged"), "m1"),
        (r.Charged(rental="purged_after_rejection"), "m2"),
    ]:
        [result] = await coordinator.process(message, SagaContext(message_id=message_id))
        assert result.outcome == "duplicate", message

    [result] = await coordinator.process(r.Booked(rental="purged"), SagaContext(message_id="new"))
    assert result.outcome == "ignored"


async def test_a_purge_takes_what_has_ended_and_finishes_the_one_that_was_cut_short(coordinator):
    ended = {"finished", "hook_set_aside", "step_rejected", "no_effect", "settled_by_hand", "confirmed"}
    before = {each.saga_id for each in await coordinator.find()}

    assert await coordinator.purge(older_than=0) == len({*ended, "half_purged"})
    assert {each.saga_id for each in await coordinator.find()} == before - ended
