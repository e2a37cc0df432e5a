"""Removing ended sagas."""

import json
from datetime import timedelta

import pytest

from chronicle_py import ChronicleError, CompensationRejected, StoreError, TransientError, handles
from chronicle_py.provider import LogRange, Stream
from tests.engine.orders import (
    Cancelled,
    HookedSaga,
    Noted,
    OrderSaga,
    Paid,
    Placed,
    Receipt,
    Shipped,
    Shop,
    redecorated,
)


async def run(shop, order_id, *kinds):
    return await shop.send_all(*(kind(order_id=order_id) for kind in kinds))


async def listed(shop):
    return {each.saga_id for each in await shop.find()}


async def test_purge_removes_only_ended_sagas_with_nothing_outstanding(start, world):
    class Publishing(redecorated("note", handles(after_completion=True), HookedSaga)):
        name = "OrderSaga"
        publishes = (Paid,)

    shop = await start(Publishing, publisher=lambda message, context: 1 / 0)
    await run(shop, "completed", Placed, Shipped)
    await run(shop, "rejected", Placed, Cancelled)
    kept = {
        "pending": ("note", None, Placed),
        "not started": ("note", None, Paid),
        "undo retrying": ("release", OSError(), Placed, Cancelled),
        "undo refused": ("release", CompensationRejected(), Placed, Cancelled),
        "hook retrying": ("on_completed", OSError(), Placed, Shipped),
        "unsent": ("ship", lambda saga: saga.publish(Paid()), Placed, Shipped),
        "interrupted": ("note", TransientError(), Placed, Shipped, Noted),
        "late payment": ("note", None, Placed, Cancelled, Paid),
    }
    for order_id, (method, behaviour, *kinds) in kept.items():
        world.script(method, behaviour)
        await run(shop, order_id, *kinds)

    assert await shop.purge(older_than=0, forget=True) == 2
    assert [await shop.purge(OrderSaga, order_id) for order_id in kept] == [0] * len(kept)
    assert await listed(shop) == set(kept)


async def test_purge_leaves_a_completed_saga_whose_handler_is_running(start, world):
    shop, gate = await start(redecorated("note", handles(after_completion=True))), world.gate("note")
    noting = await gate.hold(run(shop, "o-1", Placed, Shipped, Noted))

    assert await shop.purge(older_than=0) == 0
    gate.opened.set()
    assert (await noting).outcome == "handled"


async def test_purge_goes_by_the_time_since_a_saga_ended(shop, clock):
    await run(shop, "old", Placed, Shipped)
    await run(shop, "just ended", Placed)
    clock.advance(days=31)
    await run(shop, "just ended", Shipped)

    assert await shop.purge(older_than=timedelta(days=30)) == 1
    assert await listed(shop) == {"just ended"}


async def test_purge_takes_one_saga_and_never_everything_by_default(shop):
    for order_id in "ab":
        await run(shop, order_id, Placed, Shipped)

    with pytest.raises(ChronicleError, match="older_than"):
        await shop.purge()
    assert [await shop.purge(OrderSaga, order_id) for order_id in ("a", "a", "unknown")] == [1, 0, 0]
    assert await listed(shop) == {"b"}


async def test_a_tombstone_keeps_a_late_duplicate_from_starting_the_saga_again(start, world):
    shop, other = await start(), await start()
    await shop.send(Placed(), "m-1")
    await other.send(Shipped())
    await other.purge(older_than=0)

    late = [await shop.send(Placed(), message_id) for message_id in ("m-1", "m-2", None)]

    assert [result.outcome for result in late] == ["duplicate", "ignored", "ignored"]
    assert (world.names(), await shop.view()) == (["reserve", "ship"], None)


@pytest.mark.parametrize("tombstone_first", [False, True])
async def test_forget_lets_an_id_start_a_new_life(start, tombstone_first):
    shop, other = await start(), await start()
    await shop.send(Placed(), "m-1")
    await other.send(Shipped())
    if tombstone_first:
        await other.purge(older_than=0)
    await other.purge(older_than=0, forget=True)

    result = await shop.send(Placed(), "m-1")

    assert (result.outcome, result.data.done) == ("handled", ["reserve"])
    assert len((await shop.view()).effects) == 1


async def test_a_purge_leaves_no_payload_even_if_it_is_cut_short_and_run_again(start, store, world):
    async def no_deletes(operation, call):
        if operation == "delete":
            raise ConnectionError
        return await call()

    faulty = await start(tap=no_deletes)
    world.script("ship", lambda saga: setattr(saga.data, "extra", "private" * 1000))
    await faulty.send_all(Placed(note="private"), Shipped())
    with pytest.raises(StoreError):
        await faulty.purge(older_than=0)

    async with Shop(world, store=store) as shop:
        await shop.purge(older_than=0)
        [tombstone] = await store.repository.read([("OrderSaga", "o-1")])
        stream = Stream("OrderSaga", "o-1", json.loads(tombstone.body.splitlines()[0])["life"])
        [entries] = await store.log.read([LogRange(stream, 1, 100)])

    assert (b"private" in tombstone.body, len(tombstone.body) < 1000, list(entries)) == (False, True, [])


async def test_a_process_that_remembers_a_purged_saga_does_not_bring_its_log_back(start, world, store):
    stale, other = await start(), await start()
    world.script("charge", lambda saga: Receipt(charge_id="card " * 1000))
    await run(stale, "o-1", Placed, Paid)
    life = (await stale.view()).effects[0].effect_key.partition("-")[0]
    await other.send(Shipped())
    assert await other.purge(OrderSaga, "o-1", forget=True) == 1

    await stale.send(Noted())

    await store.open()
    try:
        assert await store.log.read([LogRange(Stream("OrderSaga", "o-1", life), 1, 99)]) == [[]]
    finally:
        await store.close()
