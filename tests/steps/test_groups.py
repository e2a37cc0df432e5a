"""`run_all`, and how a group is undone."""

import asyncio

from chronicle_py import SagaContext, StepFailed, TransientError, compensates
from tests.operations.shop import names
from tests.steps.trip import Abandon, Agency, Flight, Plan, Room, SoldOut, Trip, planning, rooms
from tests.support import eventually


async def test_results_keep_input_order_and_a_slow_member_holds_up_one_lane_only(rig, world):
    app, gate, crowd = await rig.start(Trip), world.hold("room 0"), world.crowd("room", 3)
    running = asyncio.create_task(app.send(Plan(nights=9, limit=3)))
    await eventually(lambda: len(world.calls("room")) == 8)
    gate.opened.set()
    assert (await running).data.lines[1:-1] == [f"ROOM {night}" for night in range(9)]
    assert crowd.peak == 3


async def test_fail_fast_starts_no_more_and_waits_for_those_running(rig, world):
    app, slow = await rig.start(Trip), world.hold("room 0")
    world.fail("room 1", SoldOut())
    running = asyncio.create_task(app.send(Plan(nights=6)))

    async def failure_is_stored():
        view = await app.view()
        return view and any(each.status == "failed" for each in view.effects)

    await eventually(failure_is_stored)
    assert world.tried("undo") == []
    slow.opened.set()
    result = await running

    assert world.tried() == ["flight", "room 1", "room 0", "undo room 0", "undo flight"]
    assert (type(result.error), result.failed.message) == (StepFailed, Room(night=1))
    assert [each.evidence for each in result.compensated] == ["ROOM 0", "FLIGHT"]


async def test_a_member_held_back_by_a_failure_is_neither_run_nor_undone(rig, world):
    world.fail("room 1", SoldOut())
    world.crowd("room", 2)
    app = await rig.start(Trip)
    result = await app.send(Plan(nights=6))
    assert sum(each.attempts for each in (await app.view()).effects if each.name == "Room") == 2
    assert sorted(world.tried("room")) == ["room 0", "room 1"]
    assert (world.tried("undo room"), names(result.executed)) == (["undo room 0"], ["Flight", "Room"])


async def test_without_fail_fast_all_run_and_the_error_lists_every_failure(rig, world):
    app = await rig.start(Trip)
    world.fail("room 1", SoldOut("no room on the 1st"))
    world.fail("room 4", TimeoutError("no answer for the 4th"), landed=True)
    world.fail("undo room 2")
    result = await app.send(Plan(nights=6, fail_fast=False))

    assert isinstance(result.error, ExceptionGroup)
    assert [each.step for each in result.error.exceptions] == [Room(night=1), Room(night=4)]
    assert result.failed.message == Room(night=1)
    assert sorted(each.message.night for each in result.executed[1:]) == [0, 2, 3, 5]
    assert sorted(each.message.night for each in result.compensated[:-1]) == [0, 3, 4, 5]
    assert [each.message for each in result.compensation_errors] == [Room(night=2)]
    assert world.standing == ["room 2"]
    stored = str((await app.view()).error)
    assert "no room on the 1st" in stored
    assert "no answer for the 4th" in stored


async def test_a_group_holds_its_place_in_the_walk_and_is_undone_under_its_cap(rig, world):
    app, slow = await rig.start(Trip), world.hold("undo room 7")
    crowd = world.crowd("undo room", 3, scouts=1)
    world.fail("payment")
    running = asyncio.create_task(app.send(Plan(nights=9, limit=3)))
    await eventually(lambda: len(world.calls("undo room")) == 8)
    assert world.tried("undo flight") == []
    slow.opened.set()
    result = await running

    undos = world.tried("undo")
    assert (undos[0], undos[-1], crowd.peak) == ("undo insurance", "undo flight", 3)
    assert {each.message.night: each.evidence for each in result.compensated[1:-1]} == {
        night: f"ROOM {night}" for night in range(9)
    }
    assert world.standing == []


async def test_the_worker_and_an_operator_retry_a_groups_undos_under_its_cap(rig, world):
    world.fail("payment")
    for night in range(8):
        world.fail(f"undo room {night}", times=2)
    await (await rig.start(Trip)).send(Plan(nights=9, limit=3))
    app = await rig.start(Trip)
    for again in (lambda: app.after(1)), (lambda: app.retry(Trip, "1")):
        crowd = world.crowd("undo room", 3)
        view = await again()
        assert crowd.peak == 3
    assert (view.state, world.standing, len(world.calls("undo room"))) == ("rejected", [], 25)


async def test_two_groups_are_undone_one_after_the_other_each_under_its_own_cap(rig, world):
    async def plan(saga):
        await saga.run_all([Flight(route=f"flight {leg}") for leg in range(6)], limit=3)
        await saga.run_all([])
        await saga.run_all(iter(rooms(3)), limit=1)

    crowds = world.crowd("undo room", 1), world.crowd("undo flight", 3, scouts=1)
    await (await rig.start(planning(plan))).send(Plan(), Abandon())
    assert world.tried("undo")[:3] == ["undo room 2", "undo room 1", "undo room 0"]
    assert ([crowd.peak for crowd in crowds], world.standing) == ([1, 3], [])


class Counting(Trip):
    @compensates
    async def unroom(self, step: Room, context: SagaContext) -> None:
        await self.world.undo(f"room {step.night}", context)
        self.data.lines.append(f"freed {step.night}")


async def test_members_that_change_the_data_after_their_calls_do_not_overwrite_each_other(rig, world):
    app = await rig.start(Counting)
    world.fail("payment")
    world.fail("undo room 1", times=1)
    await app.send(Plan(nights=4, limit=4))
    lines = (await app.after(1)).data.lines
    assert sorted(line for line in lines if "freed" in line) == [f"freed {night}" for night in range(4)]


async def test_an_interrupted_group_resumes_with_only_its_unfinished_members(rig, world):
    app = await rig.start(Trip)
    world.fail("room 2", TransientError(), times=1, landed=True)
    assert (await app.send(Plan(nights=7))).outcome == "parked"
    view = await app.after(1)
    assert (view.state, view.data.lines[1:-1]) == ("completed", [f"ROOM {night}" for night in range(7)])
    assert sorted(world.tried("room")) == [f"room {night}" for night in (0, 1, 2, 2, 3, 4, 5, 6)]
    assert len(world.applied("room")) == 7


class Block(planning(lambda saga: saga.run_all(rooms(int(saga.id)), limit=20), Agency)): ...


async def test_members_share_commits_and_the_state_record_does_not_grow_with_them(rig, world):
    app, largest = await rig.start(Block, metered=True), {}
    for size in 100, 400:
        app.meter.commits = app.meter.largest_record = 0
        assert (await app.send(Plan(id=str(size)), Abandon(id=str(size)))).state == "rejected"
        assert app.meter.commits < 2 * size / 5
        largest[size] = app.meter.largest_record
    # Where state and log are apart, the record carries its last few entries, whose number varies a little.
    assert largest[400] < 1.5 * largest[100]
    assert (len(world.applied("undo")), world.standing) == (500, [])


async def test_a_members_undo_is_stored_while_another_still_runs(rig, world):
    app, slow = await rig.start(Trip), world.hold("undo room 1")
    world.fail("payment")
    running = asyncio.create_task(app.send(Plan(nights=3)))
    await slow.reached.wait()

    async def undone():
        return [each for each in (await app.view()).effects if each.evidence == "ROOM 0"]

    assert [each.compensation for each in await eventually(undone)] == ["compensated"]
    slow.opened.set()
    await running
