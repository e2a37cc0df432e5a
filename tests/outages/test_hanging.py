"""A call that hangs is shown to a person, and a hook that hangs holds up no undo."""

import asyncio
import threading

import pytest

from chronicle_py import SagaContext
from tests.operations.rig import App
from tests.operations.shop import Cancel, Charge, Order, Placed, reasons
from tests.operations.world import Gate
from tests.steps.trip import Plan, Trip
from tests.support import eventually

CALLS = {
    "handler": (Order, [Placed(), Charge()], "p1", ["Charge"]),
    "step": (Trip, [Plan()], "flight", ["Plan", "Flight"]),
    "undo": (Order, [Placed(), Charge(), Cancel()], "undo p1", ["Charge"]),
}


async def hanging(rig, kind, **options):
    saga, messages, call, _ = CALLS[kind]
    app, gate = await rig.start(saga, **options), rig.world.hold(call)
    running = asyncio.create_task(app.send(*messages))
    await gate.reached.wait()
    return app, gate, running


@pytest.mark.parametrize("kind", CALLS)
async def test_a_call_is_overdue_from_a_quarter_of_an_hour_until_it_ends(rig, kind):
    app, gate, running = await hanging(rig, kind, lease=3600)
    assert not (await app.after(minutes=14)).needs_attention
    view = await app.after(minutes=1)
    assert [(case.reason, case.name) for case in view.attention] == [("overdue", n) for n in CALLS[kind][3]]
    assert (await app.after(minutes=5)).attention[0].since == view.attention[0].since
    assert [each.saga_id for each in await (await rig.start()).find(needs_attention=True)] == ["1"]

    gate.opened.set()
    await running
    assert (await app.view()).attention == []


async def test_it_is_noticed_with_no_worker_and_no_call(rig, clock):
    app, gate, running = await hanging(rig, "handler", lease=0.3)
    clock.advance(minutes=15)
    [found] = await eventually(lambda: app.find(needs_attention=True))
    assert reasons(found) == ["overdue"]
    gate.opened.set()
    assert (await running).outcome == "handled"


async def test_the_case_ends_with_the_process(rig, world):
    app, _, running = await hanging(rig, "handler", lease=3600)
    assert (await app.after(minutes=15)).needs_attention
    await app.stop(grace=0)
    await asyncio.gather(running, return_exceptions=True)
    view = await (await rig.start(Order)).after(2)
    assert (view.needs_attention, world.standing) == (False, ["p1", "stock"])


async def test_a_call_whose_factory_hangs_is_overdue(store, world, clock):
    async def factory(saga):
        await gate.hold()
        return saga(world)

    gate, options = Gate(), {"publisher": world.publish, "worker": False, "lease": 3600}
    async with App([Order], store=store, clock=clock, factory=factory, **options) as app:
        running = asyncio.create_task(app.send(Placed()))
        await gate.reached.wait()
        await app.after(5)
        assert reasons(await app.after(minutes=15)) == ["overdue"]
        gate.opened.set()
        await running


@pytest.mark.parametrize("plain", [False, True])
async def test_a_hook_gets_a_minute_and_then_the_undos_go_on(rig, world, clock, plain):
    answered, limits, attempts = threading.Event(), [], []

    class Silent(Order):
        async def on_rejected(self, context: SagaContext) -> None:
            attempts.append(context.attempt)
            await eventually(answered.is_set)

    class SilentThread(Order):
        def on_rejected(self, context: SagaContext) -> None:
            attempts.append(context.attempt)
            answered.wait(60)

    def timeout(seconds):
        limits.append(seconds)
        return asyncio.timeout(None if answered.is_set() else 0.01)

    clock.timeout = timeout
    app = await rig.start(SilentThread if plain else Silent)
    result = await app.send(Placed(), Charge(), Cancel())
    assert (result.state, world.standing, limits) == ("rejected", [], [60])
    answered.set()
    assert ((await app.after(1)).wake_at, sorted(attempts)) == (None, [1, 2])
