"""`inspect`, `wait` and `find`."""

import asyncio
from datetime import timedelta

import pytest

from chronicle_py import SagaState, SagaUsageError, TransientError, starts
from tests.operations.shop import (
    Book,
    Cancel,
    Charge,
    Connected,
    Order,
    Placed,
    Receipt,
    RefundConfirmed,
    RefundOnce,
    Shipped,
)


async def test_inspect_can_tell_a_customer_that_a_refund_is_requested(rig, clock):
    app = await rig.start(RefundConfirmed)
    assert await app.view() is None
    await app.send(Placed(total=40), Charge(), Cancel())
    view, refund = await app.view(), await app.effect("Charge")
    assert (view.state, str(view.error), view.needs_attention) == ("compensating", "cancelled", False)
    assert (view.data.total, view.value) == (40, 40)
    assert (refund.awaiting_confirmation, refund.evidence, refund.settled_at) == (True, "requested", None)
    assert refund.due_at.timestamp() == clock.now() + 7 * 86400


async def test_inspect_gives_an_auditor_keys_attempts_evidence_and_times(rig, world, clock):
    app, began = await rig.start(Order), clock.now()
    world.fail("p1", TransientError("busy"), times=1)
    world.fail("undo p1", ConnectionError("reset"), times=1)
    await app.send(Placed())
    await app.send(Charge(), message_id="m-2", originator="checkout", metadata={"tenant": "acme"})
    await app.after(10)
    clock.advance(10)
    await app.send(Cancel())
    view, charge = await app.after(10), await app.effect("Charge")

    def seconds(*times):
        return [time.timestamp() - began for time in times]

    assert (charge.message, charge.result, charge.evidence) == (Charge(), Receipt(charge="ch-p1"), "re-p1")
    assert (charge.message_id, charge.originator, charge.metadata) == ("m-2", "checkout", {"tenant": "acme"})
    assert [call.key for call in world.calls("p1")] == [charge.effect_key] * charge.attempts
    assert [call.key for call in world.calls("undo p1")] == [charge.compensation_key] * 2
    assert (charge.compensation_attempts, charge.service, charge.in_doubt) == (2, "payments", False)
    assert seconds(charge.started_at, charge.ended_at, charge.settled_at) == [0, 10, 30]
    assert seconds(view.created_at, view.rejected_at, view.since, view.updated_at) == [0, 20, 30, 30]
    failures = [(*seconds(event.at), str(event.error)) for event in charge.events if event.error]
    assert failures == [(0, "busy"), (20, "reset")]


async def test_inspect_shows_work_under_way_with_no_lock_and_no_saga_class(rig, world):
    app, reader = await rig.start(Order), await rig.start()
    gate = world.hold("undo p1")
    cancelling = asyncio.create_task(app.send(Placed(), Charge(), Book(), Cancel()))
    await gate.reached.wait()
    view = await reader.inspect("Order", "1")
    gate.opened.set()
    await cancelling

    assert view.state == "compensating"
    assert [(each.name, each.compensation, each.compensation_attempts) for each in view.effects] == [
        ("Placed", "compensation_pending", 0),
        ("Charge", "compensation_pending", 1),
        ("Book", "compensated", 1),
        ("Cancel", None, 0),
    ]
    assert (view.effects[1].result, view.data) == ({"charge": "ch-p1"}, {"total": None, "lines": []})


async def test_wait_returns_when_another_process_completes_the_saga(rig):
    app, other = await rig.start(Order), await rig.start(Order)
    waiting = asyncio.create_task(other.wait(Order, "1", timeout=timedelta(minutes=1)))
    await app.send(Placed(), Shipped())
    assert (await waiting).state == "completed"


async def test_wait_outlasts_a_pending_saga_and_an_undo_that_is_being_retried(rig, world):
    app = await rig.start(Order)
    world.fail("undo stock", times=1)
    for message, state in (Placed(), "pending"), (Cancel(), "compensating"):
        await app.send(message)
        with pytest.raises(TimeoutError, match=state):
            await app.wait(Order, "1", timeout=0.01)
    await app.after(1)
    assert (await app.wait(Order, "1")).state == "rejected"


class Other(Connected):
    @starts
    async def start(self, message: Book) -> None: ...


async def test_find_filters_by_saga_state_age_and_attention(rig, world, clock):
    app, others = await rig.start(RefundOnce), await rig.start(Other)
    world.fail("undo p1")
    world.fail("undo carrier")
    world.fail("flaky", TransientError())
    stories = {
        "pending": [Placed],
        "completed": [Placed, Shipped],
        "rejected": [Placed, Cancel],
        "undoing": [Placed, Book, Cancel],
        "failed": [Placed, Charge, Cancel],
        "late": [Placed, Cancel, Charge],
        "early": [Shipped],
        "retrying": [Placed, lambda id: Charge(id=id, payment="flaky")],
    }
    for id, story in stories.items():
        await app.send(*(message(id=id) for message in story))
        clock.advance(60)
    await others.send(Book(id="other"))

    async def found(*saga, **filters):
        return [each.saga_id for each in await app.find(*saga, **filters)]

    assert await found() == [*stories, "other"]
    assert await found(RefundOnce) == await found("RefundOnce") == [*stories]
    assert await found(Other) == ["other"]
    assert await found("Unknown") == await found(state=[]) == []
    assert await found(state=SagaState.PENDING) == ["pending", "retrying", "other"]
    assert await found(state=" Rejected") == ["rejected", "late"]
    assert await found(state=["compensating", "compensation_failed"]) == ["undoing", "failed"]
    assert await found(state="unstarted") == ["early"]
    assert await found(needs_attention=True) == ["failed", "late"]
    assert await found(state="rejected", needs_attention=False) == ["rejected"]
    assert await found(has_work=True) == ["undoing", "retrying", "early"]
    assert await found(has_work=True, state="pending") == ["retrying"]
    assert await found(older_than=timedelta(seconds=390)) == ["pending", "completed"]
    assert await found(newer_than=90, newest_first=True) == ["other", "retrying"]
    assert await found(older_than=200, newer_than=330) == ["undoing", "failed"]
    assert await found(older_than=330, newer_than=200) == await found(older_than=timedelta(days=36500)) == []


async def test_a_sagas_age_is_its_time_in_its_state_whatever_else_is_written(rig, clock):
    app = await rig.start(Order)
    await app.send(Placed(), Placed(id="2"))
    clock.advance(hours=2)
    await app.send(Charge(), Shipped(id="2"))
    await app.assign(Order, "1", "someone")
    assert [each.saga_id for each in await app.find(older_than=3600)] == ["1"]


@pytest.mark.parametrize("newest_first", [False, True])
async def test_pages_list_each_saga_once_though_they_tie_and_some_leave(rig, newest_first):
    app, others = await rig.start(Order), await rig.start(Other)
    ids = ["a", "B", "10", "9", "é", "a b", "a:b", "😀"]
    await asyncio.gather(
        *(each.send(first(id=id)) for id in ids for each, first in ((app, Placed), (others, Book)))
    )

    seen, cursor = [], None
    for _ in range(4):
        page = await app.find(state="pending", limit=4, cursor=cursor, newest_first=newest_first)
        seen += [(each.saga, each.saga_id) for each in page]
        if page[-1].saga == "Order":
            await app.send(Shipped(id=page[-1].saga_id))
        cursor = page.cursor
    assert cursor is None
    assert sorted(seen) == sorted((saga, id) for saga in ("Order", "Other") for id in ids)


async def test_find_names_a_filter_that_it_cannot_use(rig):
    app = await rig.start(Order)
    for filters, cause in [
        ({"state": "stuck"}, "stuck"),
        ({"limit": 0}, "page"),
        ({"limit": 10**6}, "page"),
        ({"limit": 2.5}, "page"),
        ({"limit": "10"}, "page"),
        ({"cursor": "é?"}, "cursor"),
        ({"older_than": "1h"}, "older_than"),
        ({"newer_than": -1}, "newer_than"),
    ]:
        with pytest.raises(SagaUsageError, match=cause):
            await app.find(**filters)
