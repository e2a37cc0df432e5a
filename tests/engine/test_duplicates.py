"""Telling a redelivery from a new message."""

import asyncio

import pytest

from chronicle_py import TransientError, handles
from tests.engine.orders import AuditSaga, Cancelled, Noted, OrderSaga, Paid, Placed, Shipped, redecorated
from tests.engine.tapping import Meter

ByNote = redecorated("note", handles(dedupe_by="note"))


@pytest.mark.parametrize("last", [Noted(), Shipped(), Cancelled()], ids=["pending", "completed", "rejected"])
async def test_a_handled_message_is_a_duplicate_in_any_state_and_process(start, world, clock, last):
    shop, other, messages = await start(), await start(), [Placed(), Paid(), last]
    ended = [await shop.send(message, "m-1") for message in messages][-1]
    before = world.names()
    clock.advance(days=3650)

    again = [await other.send(message, "m-1") for message in messages]

    assert [(each.outcome, each.state, each.data) for each in again] == [
        ("duplicate", ended.state, ended.data)
    ] * 3
    assert world.names() == before


async def test_a_duplicate_is_known_by_type_id_and_saga_and_not_by_content(shop):
    await shop.send(Placed(), "m-1")

    assert (await shop.send(Placed(note="edited"), "m-1")).outcome == "duplicate"
    assert (await shop.send(Placed(), "m-2")).outcome == "handled"
    assert (await shop.send(Paid(), "m-1")).outcome == "handled"
    assert (await shop.send(Placed(order_id="o-2"), "m-1")).outcome == "handled"


async def test_a_parked_message_is_a_duplicate_before_and_after_the_start(shop, world):
    outcomes = [(await shop.send(message, "m")).outcome for message in (Paid(), Paid(), Placed(), Paid())]

    assert outcomes == ["parked", "duplicate", "handled", "duplicate"]
    assert world.names() == ["reserve", "charge"]


async def test_copies_that_race_through_several_coordinators_are_handled_once(start, world):
    shops = [await start(), await start()]

    results = await asyncio.gather(*(shop.send(Placed(), "m-1") for shop in shops * 3))

    assert sorted(result.outcome for result in results) == ["duplicate"] * 5 + ["handled"]
    assert world.names() == ["reserve"]


@pytest.mark.parametrize("started", [True, False], ids=["handled", "parked"])
async def test_every_message_of_a_long_saga_stays_a_duplicate(start, world, started):
    shop, other = await start(), await start()
    if started:
        await shop.send(Placed(), "start")
    for number in range(24):
        await shop.send(Noted(note=number), number)
        assert (await shop.send(Noted(note=number), number)).outcome == "duplicate"
    await shop.send(Placed(), "start")

    assert {(await other.send(Noted(), number)).outcome for number in range(24)} == {"duplicate"}
    assert world.notes() == list(range(24))


async def test_a_message_on_a_long_saga_costs_two_writes_where_the_store_checks_keys(start, store):
    shop = await start(tap=(meter := Meter()), worker=False)
    await shop.send(Placed())
    for number in range(20):
        await shop.send(Noted(), number)
    meter.operations.clear()

    assert (await shop.send(Noted(), "new")).outcome == "handled"

    checks_keys = getattr(store, "refuses_taken_keys", False)
    assert meter.operations == ["commit"] * 2 if checks_keys else "lookup" in meter.operations


@pytest.mark.parametrize(
    "then", [None, Shipped(), Cancelled(), Paid()], ids=["idle", "done", "undone", "held"]
)
async def test_a_duplicate_on_a_long_saga_leaves_no_trace(shop, world, then):
    await shop.send(Placed())
    for number in range(20):
        await shop.send(Noted(note=number), number)
    world.script("charge", TransientError())
    if then is not None:
        await shop.send(then, "then")
    before, effects = await shop.view(), world.names()

    assert (await shop.send(Noted(), 19)).outcome == "duplicate"

    after = await shop.view()
    assert (len(after.effects), after.updated_at, world.names()) == (
        len(before.effects),
        before.updated_at,
        effects,
    )


@pytest.mark.parametrize("earlier", [0, 20])
async def test_an_interrupted_message_resumes_on_redelivery(shop, world, earlier):
    for number in range(earlier):
        await shop.send(Noted(), number)
    world.script("charge", TransientError())
    await shop.send(Paid(), "m-1")
    await shop.send(Placed())

    assert [(await shop.send(Paid(), "m-1")).outcome for _ in range(2)] == ["handled", "duplicate"]
    assert [context.attempt for context in world.contexts("charge")] == [1, 2]


async def test_dedupe_by_takes_the_id_from_a_field(start, world):
    shop = await start(ByNote)
    await shop.send(Placed())

    for note, message_id in ("a", "m-1"), ("a", "m-2"), ("a", None), ("b", "m-1"), (0, None), (0, None):
        await shop.send(Noted(note=note), message_id)

    assert world.notes() == ["a", "b", 0]


async def test_a_message_whose_dedupe_field_is_empty_is_not_mistaken_for_another(start, world):
    shop = await start(ByNote)
    await shop.send(Placed())

    for note, message_id in (7, "1"), (None, "2"), (None, "7"), (None, "7"):
        await shop.send(Noted(note=note), message_id)

    assert [context.message_id for context in world.contexts("note")] == ["1", "2", "7"]


async def test_with_no_id_each_call_is_a_new_message(shop, world):
    await shop.send_all(Noted(), Noted(), Placed(), Noted())
    await asyncio.gather(shop.send(Noted()), shop.send(Noted()))

    assert len({context.effect_key for context in world.contexts("note")}) == 5


async def test_with_no_id_a_call_that_returned_parked_is_not_redelivered(shop, world):
    world.script("charge", TransientError())

    await shop.send_all(Placed(), Paid(), Paid())

    assert world.effects("o-1") == ["reserve", "charge", "charge"]


@pytest.mark.parametrize("finished_by_worker", [False, True])
async def test_with_no_id_the_equal_of_a_cancelled_call_counts_once_as_its_redelivery(
    start, world, clock, finished_by_worker
):
    shop, other = await start(), await start()
    await shop.send(Placed())
    await world.gate("charge").cancel(shop.send(Paid(note={"a": 1, "b": 2})))
    await shop.stop()
    if finished_by_worker:
        clock.advance(minutes=1)
        await other.run_due()

    redelivered = await other.send(Paid(note={"b": 2, "a": 1}))
    assert redelivered.outcome == ("duplicate" if finished_by_worker else "handled")
    assert world.effects("o-1") == ["reserve", "charge"]

    assert (await other.send(Paid(note={"a": 1, "b": 2}))).outcome == "handled"
    assert world.effects("o-1") == ["reserve", "charge", "charge"]


async def test_with_no_id_a_different_message_is_not_taken_for_the_redelivery(shop, world):
    await shop.send(Placed())
    await world.gate("note").cancel(shop.send(Noted(note=1)))

    outcomes = [(await shop.send(Noted(note=note))).outcome for note in (2, 1)]

    assert (outcomes, world.notes()) == (["handled", "duplicate"], [1, 1, 2])


async def test_with_no_id_a_saga_that_finished_knows_the_redelivery_that_another_needs(start, world):
    shop, gate = await start(OrderSaga, AuditSaga), world.gate("charge")
    world.always("charge", lambda saga: saga.name == "AuditSaga" and gate(saga))
    await shop.process(Placed())
    sending = await gate.hold(shop.process(Paid()))
    await shop.assign(OrderSaga, "o-1", "waits for the lock")

    sending.cancel()
    await asyncio.wait([sending])
    gate.opened.set()
    results = await shop.process(Paid())

    assert [(each.outcome, each.data.done) for each in results] == [
        ("duplicate", ["reserve", "charge"]),
        ("handled", ["reserve", "charge"]),
    ]


async def test_an_empty_text_is_no_id_and_no_dedupe_value(start, world):
    shop = await start(ByNote)
    await shop.send(Placed())

    for message_id in None, None, "", "":
        await shop.send(Noted(note=""), message_id)

    assert world.notes() == [""] * 4


async def test_with_no_id_a_call_whose_hook_raised_is_known_to_any_process_and_only_once(start, world):
    shop, other = await start(), await start()
    await shop.send(Placed())
    with pytest.raises(ZeroDivisionError):
        await shop.send(Shipped(), on_completed=lambda message, context: 1 / 0)
    await shop.run_due()

    outcomes = [(await each.send(Shipped())).outcome for each in (other, shop)]

    assert outcomes == ["duplicate", "ignored"]


async def test_with_no_id_redeliveries_that_another_saga_keeps_failing_take_effect_once(start, world):
    class Lost(AuditSaga):
        def resolve_id(self, message, context):
            raise LookupError("no such order")

    healthy, shop = await start(), await start(OrderSaga, Lost)
    await healthy.send(Placed())

    for note in 1, 2, 1, 2, 1:
        with pytest.raises(LookupError):
            await shop.process(Noted(note=note))
    await shop.run_due()
    outcomes = [(await healthy.send(Noted(note=note))).outcome for note in (1, 2, 1)]

    assert (outcomes, world.notes()) == (["duplicate", "duplicate", "handled"], [1, 2, 1])
