"""Messages that come before a saga's start, or after its end."""

import pytest

from chronicle_py import CompensationRejected, TransientError, handles
from tests.engine.orders import (
    Cancelled,
    Noted,
    OrderSaga,
    Paid,
    Placed,
    Shipped,
    redecorated,
    statuses,
)

AfterCare = redecorated("note", handles(after_completion=True))


async def test_a_second_start_message_is_handled_by_the_saga_that_exists(start):
    await (await start()).send(Placed())

    assert (await (await start()).send(Placed())).data.done == ["reserve", "reserve"]


async def test_early_messages_are_handled_after_the_start_in_order_of_arrival(start, world, clock):
    one, other = await start(), await start()
    for number, shop in enumerate([one, other, one]):
        result = await shop.send(Noted(note=number))
        clock.advance(-1)
        assert (result.outcome, result.state, result.data) == ("parked", None, None)
    assert world.calls == []
    assert statuses(await one.view()) == [("Noted", "parked")] * 3

    result = await other.send(Placed())

    assert (result.outcome, result.data.done) == ("handled", ["reserve", "note", "note", "note"])
    assert world.notes() == [0, 1, 2]


async def test_a_parked_message_can_end_the_saga_and_those_behind_it_are_ignored(shop, world):
    result = await shop.send_all(Shipped(), Noted(), Placed())

    assert (result.state, world.names()) == ("completed", ["reserve", "ship"])
    assert ("Noted", "ignored") in statuses(await shop.view())


async def test_seven_days_with_no_start_need_attention_until_the_start_comes(shop, clock):
    await shop.send(Paid())
    clock.advance(days=6, hours=23)
    await shop.send(Noted())
    await shop.run_due()
    assert not (await shop.view()).needs_attention

    clock.advance(hours=1)
    await shop.run_due()
    assert [each.saga_id for each in await shop.find(needs_attention=True)] == ["o-1"]
    assert (await shop.wait(OrderSaga, "o-1", timeout=0)).state is None

    assert (await shop.send(Placed())).data.done == ["reserve", "charge", "note"]
    assert not (await shop.view()).needs_attention


async def test_if_missing_ignore_opts_out_of_parking(start, world):
    shop = await start(redecorated("note", handles(if_missing="ignore")))

    assert (await shop.send(Noted(note="early"))).outcome == "ignored"
    assert await shop.view() is None
    await shop.send_all(Placed(), Noted(note="in time"))

    assert world.notes() == ["in time"]


@pytest.mark.parametrize(
    ("last", "undo", "state"),
    [
        (Shipped(), None, "completed"),
        (Cancelled(), None, "rejected"),
        (Cancelled(), OSError(), "compensating"),
        (Cancelled(), CompensationRejected(), "compensation_failed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_an_ended_saga_runs_no_handler_and_keeps_the_message(shop, world, last, undo, state):
    world.always("release", undo)
    await shop.send_all(Placed(), last)
    before = world.names()

    results = [await shop.send(message, "late") for message in (Noted(note="kept"), Shipped())]

    assert [(each.outcome, each.state) for each in results] == [("ignored", state)] * 2
    assert (await shop.send(Noted(), "late")).outcome == "duplicate"
    assert world.names() == before
    kept = (await shop.view()).effects[-2]
    assert (kept.message, kept.status, kept.message_id) == (Noted(note="kept"), "ignored", "late")


async def test_an_after_completion_handler_runs_on_a_completed_saga_but_not_a_rejected_one(start, world):
    shop = await start(AfterCare)

    completed = await shop.send_all(Placed(), Shipped(), Noted(note="kept"))
    rejected = await shop.send_all(*(kind(order_id="o-2") for kind in (Placed, Cancelled, Noted)))

    assert (completed.outcome, completed.state) == ("handled", "completed")
    assert (completed.data.done, rejected.outcome) == (["reserve", "ship", "note"], "ignored")
    assert world.notes() == ["kept"]


async def test_an_exception_after_completion_is_transient(start, world, clock):
    shop = await start(AfterCare)
    world.script("note", KeyError("bug"))

    result = await shop.send_all(Placed(), Paid(), Shipped(), Noted())
    assert (result.outcome, result.state, type(result.error)) == ("parked", "completed", KeyError)
    clock.advance(minutes=1)
    await shop.run_due()

    assert (await shop.view()).data.done == ["reserve", "charge", "ship", "note"]
    assert world.effects("o-1") == ["reserve", "charge", "ship", "note"]


async def test_an_explicit_reject_unwinds_a_completed_saga(start, world):
    shop = await start(AfterCare)
    world.script("note", lambda saga: saga.reject("returned"))

    result = await shop.send_all(Placed(), Paid(), Shipped(), Noted())

    assert (result.state, world.names()[-2:]) == ("rejected", ["refund", "release"])


@pytest.mark.parametrize("days", [1, 8])
@pytest.mark.parametrize("ending", ["start", "reject"])
async def test_the_wait_for_a_start_leaves_nothing_for_the_worker_or_a_person(
    shop, world, clock, days, ending
):
    await shop.send(Noted())
    clock.advance(days=days)
    await shop.run_due()

    await (shop.send(Placed()) if ending == "start" else shop.reject(OrderSaga, "o-1", "gave up"))
    assert (await shop.view()).wake_at is None
    world.always("charge", TransientError())
    if ending == "start":
        assert (await shop.send_all(Paid(), Noted())).outcome == "parked"

    assert not (await shop.view()).needs_attention
