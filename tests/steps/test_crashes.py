"""A real process is killed in the middle of a saga of steps."""

import itertools

import pytest

from tests.operations.rig import LEASE
from tests.steps.trip import Plan, Trip

EFFECTS = ["flight", "insurance", "payment", "room 0", "room 1", "room 2"]


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("ending", ["completed", "rejected"])
async def test_a_kill_at_each_write_repeats_only_what_was_in_flight(durable_rig, world, ending, moment):
    app = await durable_rig.start(Trip)
    if ending == "rejected":
        world.fail("insurance", landed=True)
        world.fail("payment", ValueError("declined"))

    for write in itertools.count(1):
        world.clear()
        id = str(write)
        if not durable_rig.in_child(Trip, Plan(id=id), message_id="m", kill=(moment, write)):
            break
        at_the_crash, calls_before = await app.view(id), world.calls()
        effects = at_the_crash.effects if at_the_crash else []
        ended = {each.effect_key for each in effects if each.status in ("succeeded", "failed")}
        ended |= {each.compensation_key for each in effects if each.compensation == "compensated"}
        logged = {key for each in effects for key in (each.effect_key, each.compensation_key)}
        assert {call.key for call in calls_before} <= logged, write

        await app.after(LEASE + 1)
        result = await app.send(Plan(id=id), message_id="m")

        assert (result.state, result.outcome) == (ending, "duplicate" if at_the_crash else "handled"), write
        calls = world.calls()
        repeated = [
            call for call in calls[len(calls_before) :] if call.name in {c.name for c in calls_before}
        ]
        assert len(repeated) <= Plan().limit, write
        assert all(call.attempt == 2 and call.key not in ended for call in repeated), write
        assert len({call.key for call in calls}) == len({call.name for call in calls}), write
        going_back = [call.undoes is not None for call in calls]
        assert going_back == sorted(going_back), write
        assert world.standing == (EFFECTS if ending == "completed" else []), write
        insurance = "INSURANCE" if ending == "completed" else "none"
        assert result.data.lines == ["FLIGHT", "ROOM 0", "ROOM 1", "ROOM 2", insurance], write

        await app.after(hours=1)
        cut_off = ending == "rejected" and any(c.name == "insurance" and c.attempt > 1 for c in calls)
        assert world.tried()[len(calls) :] == ["undo insurance"] * cut_off, "only it gets a second look"
    assert write > (7 if ending == "completed" else 11)


@pytest.mark.parametrize("last_call", ["room 4", "undo room 7"])
async def test_a_group_keeps_its_cap_after_a_crash(durable_rig, world, last_call):
    world.fail("payment")
    assert durable_rig.in_child(Trip, Plan(nights=12, limit=3), kill_after=last_call)
    crowd = world.crowd(last_call[:-2], 3)
    view = await (await durable_rig.recover(Trip)).view()

    assert (view.state, world.standing, crowd.peak) == ("rejected", [], 3)
    assert world.tried()[-1] == "undo flight"
    assert [each.evidence for each in view.effects if each.name == "Room"] == [f"ROOM {n}" for n in range(12)]


async def test_a_member_in_flight_beside_a_failed_one_is_not_stranded_by_a_crash(durable_rig, world):
    world.fail("room 0")
    assert durable_rig.in_child(Trip, Plan(nights=6), kill_after="room 1")
    view = await (await durable_rig.recover(Trip)).view()
    assert (view.state, world.standing, set(world.tried("room"))) == ("rejected", [], {"room 0", "room 1"})
