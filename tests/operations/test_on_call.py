"""A case's age, acts against a version, alerts, the backlog and health."""

import asyncio
from datetime import timedelta

import pytest

from chronicle_py import ActRefused, BlockingCoordinator, MemoryStore, SagaCoordinator
from tests.operations.cases import Announces, open_case
from tests.operations.shop import Cancel, Charge, Order, Placed, RefundOnce, Shipped
from tests.operations.test_ways_out import Dataless, Newer
from tests.support import eventually


@pytest.mark.parametrize("reason", ["undo_failing", "undo_failed", "handler_failing", "hook_failing"])
async def test_a_retry_that_fails_again_leaves_the_case_open_at_its_age(rig, world, clock, reason):
    case = await open_case(rig, reason)
    clock.advance(days=5)
    for call in "undo p1", "p1", "thanks":
        world.fail(call, ConnectionError())
    calls = len(world.calls())
    view = await case.app.retry(case.app.saga, "1")
    assert len(world.calls()) > calls
    assert [each.since for each in view.attention] == [view.since] == [case.attention.since]


async def test_a_late_payment_is_a_new_case_however_old_the_rejection(rig, world, clock):
    app = await rig.start(RefundOnce)
    await app.send(Placed(id="late"), Cancel(id="late"))
    clock.advance(days=30)
    world.fail("undo p1")
    await app.send(Placed(), Charge(), Cancel())
    clock.advance(60)
    await app.send(Charge(id="late"))
    found = await app.find(needs_attention=True)
    assert [(each.saga_id, clock.now() - each.since.timestamp()) for each in found] == [
        ("1", 60),
        ("late", 0),
    ]


async def test_every_reader_agrees_on_whether_a_person_is_needed(rig):
    readers = newer, older, _ = await rig.start(Newer), await rig.start(Dataless), await rig.start()
    await newer.send(Placed())
    assert (await older.view()).read_error is not None

    async def answers():
        views = [await each.inspect("Ticking", "1") for each in readers]
        counts = [len((await each.stats()).needs_person) for each in readers]
        return {*(view.needs_attention for view in views), *map(bool, counts)}

    assert await answers() == {False}
    await older.after(1)
    assert await answers() == {True}
    assert (await older.after(hours=1)).needs_attention
    assert (await older.health()).ok


async def test_an_act_on_an_old_version_is_refused_and_says_who_acted(rig, world):
    app = (await open_case(rig, "undo_failed")).app
    seen, calls = await app.view(), world.calls()
    await app.accept(app.saga, "1", 3, by="finance", expect=seen.version)
    for action, *arguments in ("retry",), ("resolve", 3), ("assign", "support"), ("reject", "fraud"):
        with pytest.raises(ActRefused, match="finance accepted effect 3"):
            await getattr(app, action)(app.saga, "1", *arguments, expect=seen.version)
    assert (len((await app.view()).acts), world.calls()) == (1, calls)


async def test_the_workers_failed_attempts_leave_the_version_alone(rig, world):
    app = (await open_case(rig, "undo_failing")).app
    world.fail("undo p1", ConnectionError())
    seen, calls = await app.view(), len(world.calls())
    assert ((await app.after(minutes=10)).version, len(world.calls())) == (seen.version, calls + 1)


async def test_several_effects_are_settled_together_or_not_at_all(rig, world):
    app = await rig.start(RefundOnce)
    world.fail("undo p1")
    await app.send(Placed(), Charge(), Charge(), Cancel())
    with pytest.raises(ActRefused, match="effect 1"):
        await app.resolve(RefundOnce, "1", [3, 1])
    assert len((await app.view()).attention) == 2
    assert (await app.resolve(RefundOnce, "1", [3, 5])).state == "rejected"


async def test_on_attention_is_told_of_each_need_and_again_if_it_fails(rig, world, caplog):
    told = []

    def page(saga):
        told.append(saga.attention[0].reason)
        if len(told) == 1:
            raise ConnectionError("the pager is down")

    app = await rig.start(RefundOnce, on_attention=page)
    world.fail("undo p1")
    await app.send(Placed(), Charge(), Cancel())
    for _ in range(3):
        await app.after(minutes=2)
    await app.accept(RefundOnce, "1", 3)
    await app.send(Charge(payment="late"))
    await app.after()
    assert told == ["undo_failed", "undo_failed", "late_message"]
    warnings = [
        each for each in caplog.records if each.levelname == "WARNING" and "needs a person" in each.message
    ]
    assert [(each.saga, each.saga_id) for each in warnings] == [("RefundOnce", "1")] * 2


async def test_the_backlog_counts_cases_unsent_messages_and_lag(rig, world, clock):
    app = await rig.start(Announces)
    world.fail("send first")
    await app.send(Placed(), Shipped())
    view = await app.lose_patience()
    clock.time = view.wake_at.timestamp() + 90
    [backlog] = await (await rig.start()).backlog()
    assert (backlog.saga, backlog.cases, backlog.unsent) == ("Announces", {"publish_failing": 1}, 2)
    assert backlog.oldest_case.total_seconds() == pytest.approx(
        clock.now() - view.since.timestamp(), abs=0.01
    )
    assert backlog.lag.total_seconds() == pytest.approx(90, abs=0.01)
    [problem] = (await app.health()).problems
    assert "no worker runs, or it is behind" in problem

    world.mend()
    await app.run_due()
    [backlog] = await app.backlog()
    assert (backlog.cases, backlog.unsent, backlog.lag, (await app.health()).ok) == ({}, 0, timedelta(), True)


async def test_health_reports_a_failing_or_silent_store_and_never_raises(monkeypatch):
    async def fail(*arguments):
        raise OSError("the disk is gone")

    async def hang(*arguments):
        await asyncio.Event().wait()

    monkeypatch.setattr("chronicle_py.desk.health.PATIENCE", 0.5)
    store = MemoryStore()
    coordinator = SagaCoordinator([Order], store=store, factory=lambda saga: saga(None), publisher=print)
    assert (await coordinator.health()).problems == ["The coordinator is not running"]
    async with coordinator:
        for fault, cause in (fail, "raised OSError"), (hang, "gave no answer"):
            monkeypatch.setattr(store.repository, "find", fault)

            async def reported(cause=cause):
                health = await coordinator.health()
                return not health.ok and cause in health.problems[0]

            await eventually(reported)


async def test_health_reports_a_worker_that_has_died(monkeypatch):
    async def die(worker):
        raise RuntimeError("a fault in the worker")

    monkeypatch.setattr("chronicle_py.runtime.worker.Worker.run", die)
    async with SagaCoordinator([Dataless], store="memory://", factory=lambda saga: saga(None)) as coordinator:
        assert "The worker has stopped" in (await coordinator.health()).problems[-1]


def test_the_blocking_coordinator_has_health_even_when_stopped():
    coordinator = BlockingCoordinator([], store="memory://")
    assert not coordinator.health().ok
    with coordinator:
        assert (coordinator.health().ok, coordinator.retry_all(), coordinator.assign_all("x")) == (True, 0, 0)
