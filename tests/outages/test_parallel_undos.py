"""Undos that run side by side, each on its own copy of the data."""

import asyncio

from chronicle_py import Saga, SagaContext, compensates, handles, starts
from tests.operations.shop import Book, Cancel, Charge, Order, Placed
from tests.steps.trip import Abandon, Booking, Plan, Room, Trip, rooms
from tests.support import eventually


class Eager(Order):
    @compensates(independent=True)
    async def release(self, message: Placed, context: SagaContext) -> None:
        await self.world.undo("stock", context)


async def cancelling(rig, saga):
    app = await rig.start(saga)
    await app.send(Placed(), Charge(), Book())
    return app, asyncio.create_task(app.send(Cancel()))


async def test_an_independent_undo_does_not_wait_for_its_turn_and_is_stored_at_once(rig, world):
    slow = world.hold("undo carrier")
    app, running = await cancelling(rig, Eager)

    async def is_released():
        return (await app.effect("Placed")).compensation == "compensated"

    await eventually(is_released)
    assert world.tried("undo") == ["undo stock"]
    slow.opened.set()
    assert ((await running).state, world.tried("undo")[1:]) == ("rejected", ["undo carrier", "undo p1"])


async def test_the_walk_does_not_wait_for_an_independent_undo_and_is_stored_meanwhile(rig, world):
    slow = world.hold("undo stock")
    app, running = await cancelling(rig, Eager)

    async def is_refunded():
        return (await app.effect("Charge")).compensation == "compensated"

    await eventually(is_refunded)
    assert (await app.view()).state == "compensating"
    slow.opened.set()
    assert ((await running).state, world.standing) == ("rejected", [])


async def test_after_still_holds_an_independent_undo(rig, world):
    class Held(Order):
        @compensates(independent=True, after=[Charge])
        async def unbook(self, message: Book, context: SagaContext) -> None:
            await self.world.undo("carrier", context)

    world.fail("undo p1", times=1)
    app, running = await cancelling(rig, Held)
    assert ((await running).state, world.standing) == ("compensating", ["carrier", "p1"])
    assert ((await app.after(1)).state, world.tried()[-2:]) == ("rejected", ["undo p1", "undo carrier"])


async def test_an_undo_that_loses_a_race_for_the_data_runs_again_under_its_key(rig, world):
    class Noting(Order):
        @compensates(independent=True)
        async def release(self, message: Placed, context: SagaContext) -> None:
            self.data.lines.append("released")
            self.notify("released")
            await self.world.undo("stock", context)

    slow = world.hold("undo stock")
    app, running = await cancelling(rig, Noting)

    async def is_refunded():
        return (await app.view()).data.lines

    await eventually(is_refunded)
    slow.opened.set()
    assert (await running).data.lines == ["refunded p1", "released"]
    assert ([call.attempt for call in world.calls("undo stock")], len(world.applied("undo stock"))) == (
        [1, 2],
        1,
    )
    await app.run_due()
    assert world.sent == ["released"]


def counting(nights):
    """The undos of these nights change the data before their calls."""

    class Counting(Trip):
        @compensates
        async def unroom(self, step: Room, context: SagaContext) -> None:
            if step.night in nights:
                self.data.lines.append(f"freed {step.night}")
            await self.world.undo(f"room {step.night}", context)

    return Counting


def freed(view):
    return sorted(int(line.split()[1]) for line in view.data.lines if line.startswith("freed"))


async def test_a_group_whose_undos_change_the_data_goes_one_at_a_time(rig, world):
    app, crowd = await rig.start(counting(range(6))), world.crowd("undo room", 1)
    world.fail("payment")
    world.fail("undo room 5", times=1)
    assert freed(await app.send(Plan(nights=6, limit=6))) == [0, 1, 2, 3, 4]
    assert (freed(await app.after(1)), crowd.peak, len(world.calls("undo room"))) == ([*range(6)], 1, 7)


async def test_changes_made_side_by_side_each_count_once_and_a_failed_one_never(rig, world):
    app, crowd = await rig.start(counting(range(8))), world.crowd("undo room", 4, scouts=1)
    world.fail("payment")
    world.fail("undo room 6")
    result = await app.send(Plan(nights=9, limit=4))
    assert (freed(result), crowd.peak, world.standing) == ([0, 1, 2, 3, 4, 5, 7], 4, ["room 6"])
    assert len(world.calls("undo room")) == 9 + 2, "of three that raced, two ran again"
    world.mend()
    assert freed(await app.after(1)) == [*range(8)]


class Bare(Saga):
    correlate_by = "id"

    def __init__(self, world):
        self.world = world

    @starts
    async def plan(self, message: Plan) -> None:
        await self.run_all(rooms(message.nights))

    @handles
    async def abandon(self, message: Abandon) -> None:
        self.reject()

    @handles
    async def room(self, step: Room) -> Booking:
        return Booking(reference="R")

    @compensates
    async def unroom(self, step: Room, context: SagaContext) -> None:
        await self.world.undo(f"room {step.night}", context)


async def test_with_no_data_a_groups_undos_all_start_at_once(rig, world):
    crowd = world.crowd("undo room", 5)
    assert ((await (await rig.start(Bare)).send(Plan(nights=5), Abandon())).state, crowd.peak) == (
        "rejected",
        5,
    )
