"""The five questions of an on-call team."""

import asyncio
from datetime import timedelta
from decimal import Decimal

import pytest

from chronicle_py import CompensationRejected, TransientError
from tests.operations.shop import (
    Book,
    Cancel,
    Charge,
    Order,
    Placed,
    RefundByReceipt,
    RefundConfirmed,
    RefundOnce,
    Shipped,
)


async def cancel(app, id, *messages, total=None):
    await app.send(Placed(id=id, total=total), *(each(id=id) for each in messages), Cancel(id=id))


async def test_which_sagas_are_compensating_by_age_and_value(rig, world, clock):
    app = await rig.start(RefundOnce)
    world.fail("undo p1")
    world.fail("undo carrier")
    for id, total, message in ("old", 10.5, Book), ("with a person", 900, Charge), ("new", None, Book):
        await cancel(app, id, message, total=total)
        clock.advance(60)
    await cancel(app, "settled", total=5)
    await app.send(Placed(id="pending", total=7))

    stats = await app.stats()
    assert [
        (each.saga_id, (stats.at - each.rejected_at).seconds, each.value) for each in stats.compensating
    ] == [
        ("old", 180, 10.5),
        ("with a person", 120, 900),
        ("new", 60, None),
    ]
    assert (await app.stats("Another")).compensating == []


class Priced(Order):
    def business_value(self):
        return Decimal(100) / Decimal(self.data.total)


async def test_a_business_value_may_be_a_decimal_and_its_failure_harms_no_saga(rig):
    app = await rig.start(Priced)
    await app.send(Placed(total=8))
    assert (await app.send(Placed(total=0))).state == "pending"
    assert [each.value for each in await app.find()] == [12.5]


async def test_how_often_undos_are_retried_by_service_and_error_class(rig, world):
    app = await rig.start(Order)
    world.fail("undo p1", TimeoutError(), times=3)
    await cancel(app, "1", Charge)
    await cancel(app, "2", Charge)
    await app.after(1)
    await app.after(2)
    world.fail("undo p1", ConnectionError(), times=2)
    world.fail("undo carrier", TimeoutError(), times=1)
    await cancel(app, "3", Charge, Book)
    await app.after(1)

    assert [(each.service, each.error, each.count) for each in (await app.stats()).undo_retries] == [
        ("payments", "TimeoutError", 3),
        ("payments", "ConnectionError", 2),
        ("Book", "TimeoutError", 1),
    ]
    await app.after(days=2)
    assert (await app.stats()).undo_retries == []
    assert len((await app.stats(window=timedelta(days=3))).undo_retries) == 3


async def test_which_effects_are_in_doubt(rig, world):
    app, confirming = await rig.start(RefundByReceipt), await rig.start(RefundConfirmed)
    world.fail("timed out", landed=True)
    world.fail("interrupted", TransientError(), landed=True)
    world.fail("undo unanswered", TimeoutError(), landed=True)
    world.fail("undo refused", CompensationRejected())
    await cancel(confirming, "unconfirmed", Charge)
    await confirming.after(days=7)
    await cancel(confirming, "requested", Charge)
    for id in "timed out", "interrupted", "sound":
        await app.send(Placed(id=id), Charge(id=id, payment=id))
    for id in "unanswered", "refused":
        await app.send(Placed(id=id), Charge(id=id, payment=id), Cancel(id=id))

    doubts = {each.saga_id: each for each in (await app.stats()).in_doubt}
    assert set(doubts) == {"timed out", "interrupted", "unanswered", "unconfirmed"}
    assert doubts["timed out"].effect_key == world.calls("timed out")[0].key

    world.mend()
    await app.resolve(RefundByReceipt, "timed out", doubts["timed out"].sequence)
    await app.after(1)
    assert [each.saga_id for each in (await app.stats()).in_doubt] == ["unconfirmed"]


async def test_which_cases_need_a_person_and_who_owns_each(rig, world, clock):
    app = await rig.start(RefundOnce)
    world.fail("undo p1")
    await cancel(app, "owned", Charge)
    await app.assign(RefundOnce, "owned", "payments team")
    clock.advance(1)
    await app.send(Placed(id="late"), Cancel(id="late"), Book(id="late"))
    await app.send(Placed(id="fine"))

    cases = (await (await rig.start()).stats()).needs_person
    assert [(each.saga_id, each.owner, each.attention[0].reason) for each in cases] == [
        ("owned", "payments team", "undo_failed"),
        ("late", None, "late_message"),
    ]


async def test_how_long_it_takes_from_a_failure_to_a_safe_end(rig, world, clock):
    app = await rig.start(RefundOnce)
    assert (await app.stats()).recovery.median is None
    world.fail("undo p1")
    for id in "1", "2", "3", "still open":
        await app.send(Placed(id=id), Charge(id=id))
    clock.advance(hours=5)
    await app.send(*(Cancel(id=id) for id in ("1", "2", "3", "still open")))
    world.mend()
    for id, pause in ("1", 10), ("2", 20), ("3", 570):
        clock.advance(pause)
        await app.retry(RefundOnce, id)

    recovery = (await app.stats()).recovery
    assert (recovery.count, recovery.median.seconds, recovery.p95.seconds) == (3, 30, 600)
    assert recovery.longest == timedelta(minutes=10)
    assert (await app.stats(window=60)).recovery.count == 1


async def test_store_reads_do_not_grow_with_finished_history(rig, world, clock):
    app = await rig.start(RefundOnce, metered=True)
    world.fail("undo p1")
    await cancel(app, "open", Charge)

    async def reads_with_more(count, label, last):
        ids = [f"{label} {number}" for number in range(count)]
        await asyncio.gather(*(app.send(Placed(id=id), last(id=id)) for id in ids))
        return await reads()

    async def reads():
        before = app.meter.reads
        assert len((await app.stats()).compensating) == 1
        return app.meter.reads - before

    alone = await reads()
    assert await reads_with_more(20, "completed", Shipped) == alone
    sampled = await reads_with_more(201, "rejected", Cancel)
    assert await reads_with_more(20, "also rejected", Cancel) == sampled
    assert (await app.stats()).sampled
    clock.advance(days=2)
    assert await reads() == alone


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
async def test_a_business_value_that_is_no_finite_number_clears_the_last_one(rig, value):
    class Revalued(Order):
        def business_value(self):
            return value if self.data.total is None else self.data.total

    app = await rig.start(Revalued)
    await app.send(Placed(total=5), Placed())
    assert (await app.view()).value is None
