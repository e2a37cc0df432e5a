"""`reject` and `assign` reach a saga whose lock another process has."""

import asyncio
import sys
from contextlib import suppress
from contextvars import Context

import pytest

from chronicle_py import ActRefused, Retry, SagaContext, handles
from tests.operations.shop import Book, Order, Placed
from tests.steps.trip import Booking, Flight, Pay, Plan, Trip, planning
from tests.support import ROOT, eventually


async def held(rig, saga, call, *messages):
    """The task of a process that has reached the call, and the call's gate."""
    app, gate = await rig.start(saga), rig.world.hold(call)
    running = asyncio.create_task(app.send(*messages))
    await gate.reached.wait()
    return running, gate


async def ask_to_reject(rig, saga):
    view = await (await rig.start(saga, lock_timeout=0)).reject(saga, "1", "cancelled", by="support")
    assert view.state == "pending", "the request is stored, and the call is left to end"


async def test_no_step_starts_after_it_and_what_ran_is_undone(rig, world):
    running, gate = await held(rig, Trip, "room 0", Plan(limit=1))
    await ask_to_reject(rig, Trip)
    gate.opened.set()
    result = await running
    assert (result.outcome, result.state, str(result.error)) == ("handled", "rejected", "cancelled")
    assert world.tried() == ["flight", "room 0", "undo room 0", "undo flight"]
    view = await (await rig.start(Trip)).view()
    assert ([(act.action, act.by) for act in view.acts], view.wake_at) == ([("reject", "support")], None)


@pytest.mark.parametrize("same_process", [True, False])
async def test_it_waits_for_the_call_and_gives_the_rejected_saga(rig, world, same_process):
    app, gate = await rig.start(Trip), world.hold("flight")
    running = asyncio.create_task(app.send(Plan()))
    await gate.reached.wait()
    operator, version = app if same_process else await rig.start(Trip), (await app.view()).version
    rejecting = asyncio.create_task(operator.reject(Trip, "1", "cancelled"))

    async def is_stored():
        return (await app.view()).version > version

    await eventually(is_stored)
    gate.opened.set()
    assert ((await rejecting).state, (await running).state) == ("rejected", "rejected")
    assert world.tried() == ["flight", "undo flight"]


async def test_a_group_starts_no_more_and_its_running_members_end_first(rig, world):
    slow = world.hold("room 0")
    running, gate = await held(rig, Trip, "room 1", Plan(nights=9, fail_fast=False))
    await ask_to_reject(rig, Trip)
    gate.opened.set()
    await eventually(lambda: world.tried("room"))
    assert world.tried("undo") == []
    slow.opened.set()
    assert ((await running).state, world.tried("room"), world.standing) == (
        "rejected",
        ["room 1", "room 0"],
        [],
    )


async def test_a_handler_cannot_swallow_it(rig, world):
    async def plan(saga):
        for step in Flight(), Pay(), Pay():
            with suppress(Exception):
                await saga.run(step, optional=True)
        saga.complete()

    running, gate = await held(rig, saga := planning(plan), "flight", Plan())
    await ask_to_reject(rig, saga)
    gate.opened.set()
    assert ((await running).state, world.tried()) == ("rejected", ["flight", "undo flight"])


class Insistent(Order, Trip):
    @handles(retry=Retry(attempts=9))
    async def book(self, message: Book, context: SagaContext) -> None:
        await self.world.do("carrier", context)

    @handles(retry=Retry(attempts=9))
    async def fly(self, step: Flight, context: SagaContext) -> Booking:
        return await self.take("flight", context)


@pytest.mark.parametrize(("call", "message"), [("carrier", Book()), ("flight", Plan())])
async def test_no_retry_follows_a_pause_in_which_it_came(rig, world, clock, call, message):
    clock.sleep = lambda seconds: asyncio.create_task(ask_to_reject(rig, Insistent), context=Context())
    world.fail(call, landed=True)
    result = await (await rig.start(Insistent)).send(Placed(), message)
    assert (result.state, world.tried()) == ("rejected", ["stock", call, f"undo {call}", "undo stock"])


async def test_a_handler_that_starts_no_more_steps_commits_and_is_then_undone(rig, world):
    running, gate = await held(rig, Order, "stock", Placed(total=5))
    await ask_to_reject(rig, Order)
    gate.opened.set()
    assert (await running).outcome == "handled"
    result = await (await rig.start(Order)).send(Book())
    assert (result.state, result.data.total, world.tried()) == ("rejected", 5, ["stock", "undo stock"])


async def test_it_is_refused_if_that_handler_completes_the_saga(rig, world):
    running, gate = await held(rig, Trip, "payment", Plan())
    app = await rig.start(Trip)
    version = (await app.view()).version
    rejecting = asyncio.create_task(app.reject(Trip, "1", "too late"))

    async def is_stored():
        return (await app.view()).version > version

    await eventually(is_stored)
    gate.opened.set()
    with pytest.raises(ActRefused, match="completed"):
        await rejecting
    assert ((await running).state, world.tried("undo"), (await app.view()).acts) == ("completed", [], [])


async def test_assign_waits_for_no_handler_and_disturbs_none(rig, world):
    running, gate = await held(rig, Trip, "flight", Plan())
    app = await rig.start(Trip)
    assert (await app.assign(Trip, "1", "support")).owner == "support"
    gate.opened.set()
    assert ((await running).state, (await app.view()).owner) == ("completed", "support")


async def test_a_request_outlives_the_process_that_had_the_lock(durable_rig, world):
    assert durable_rig.in_child(Trip, Plan(limit=1), kill_after="room 0")
    await ask_to_reject(durable_rig, Trip)
    view = await (await durable_rig.recover(Trip)).view()
    assert (view.state, world.tried()) == ("rejected", ["flight", "room 0", "undo room 0", "undo flight"])


REJECT = """
import asyncio, sys
from chronicle_py import SagaCoordinator
from tests.servers import make_store
from tests.steps.trip import Trip

async def main():
    options = dict(factory=lambda saga: saga(None), publisher=print, worker=False, lock_timeout=0)
    async with SagaCoordinator([Trip], store=make_store(sys.argv[1]), **options) as coordinator:
        await coordinator.reject(Trip, "1", "cancelled")

asyncio.run(main())
"""


async def test_it_comes_from_a_real_process(durable_rig, world):
    running, gate = await held(durable_rig, Trip, "flight", Plan())
    operator = await asyncio.create_subprocess_exec(sys.executable, "-c", REJECT, durable_rig.spec, cwd=ROOT)
    assert await operator.wait() == 0
    gate.opened.set()
    assert ((await running).state, world.tried()) == ("rejected", ["flight", "undo flight"])
