"""What a step, or its handler, may not do gets a clear error, and strands nothing."""

import asyncio

import anyio
import pytest

from chronicle_py import (
    SagaContext,
    SagaCoordinator,
    SagaDefinitionError,
    SagaUsageError,
    compensates,
    handles,
)
from tests.operations.shop import Notice, Placed
from tests.steps.trip import Abandon, Agency, Booking, Flight, Insure, Plan, Room, Trip, planning, rooms


async def with_gather(saga):
    await asyncio.gather(*map(saga.run, rooms(2)))


async def with_gather_that_returns_exceptions(saga):
    await asyncio.gather(*map(saga.run, rooms(2)), return_exceptions=True)
    saga.complete()


async def with_a_task_group(saga):
    async with asyncio.TaskGroup() as group:
        for room in rooms(2):
            group.create_task(saga.run(room))


async def with_anyio(saga):
    async with anyio.create_task_group() as group:
        group.start_soon(saga.run_all, rooms(2))


MISUSES_IN_A_HANDLER = [
    (with_gather, "run_all"),
    (with_gather_that_returns_exceptions, "run_all"),
    (with_a_task_group, "run_all"),
    (with_anyio, "run_all"),
    (lambda saga: saga.run(Placed()), "Step"),
    (lambda saga: saga.run(Room), "instance"),
    (lambda saga: saga.run_all([Room(night=0), Abandon()]), "Abandon"),
    (lambda saga: saga.run_all(rooms(2), limit=0), "limit"),
]


async def test_steps_started_side_by_side_or_wrongly_get_an_error_that_says_how(rig, world):
    async def plan(saga):
        await saga.run(Flight())
        await MISUSES_IN_A_HANDLER[int(saga.id)][0](saga)

    app = await rig.start(planning(plan))
    for id, (_, advice) in enumerate(MISUSES_IN_A_HANDLER):
        assert (await app.send(Plan(id=str(id)))).state == "rejected"
        assert advice in str((await app.view(id)).error)
    assert (world.tried("room"), world.standing) == ([], [])


MISUSES_IN_A_STEP = {
    "data": lambda saga: saga.data.lines.append("mine"),
    "publish": lambda saga: saga.publish(Notice(text="mine")),
    "schedule": lambda saga: saga.schedule(Abandon(), after=1),
    "unschedule": lambda saga: saga.unschedule(Abandon),
    "complete": lambda saga: saga.complete(),
    "run_all": lambda saga: saga.run(Room(night=0)),
}


class Overreaching(Trip):
    @handles
    async def insure(self, step: Insure, context: SagaContext) -> Booking:
        booking = await self.take("insurance", context)
        if nested := MISUSES_IN_A_STEP[self.id](self):
            await nested
        return booking


async def test_a_step_that_does_more_than_return_fails_clearly_even_if_optional(rig, world):
    app = await rig.start(Overreaching)
    for misuse in MISUSES_IN_A_STEP:
        result = await app.send(Plan(id=misuse, nights=0))
        assert (result.state, result.failed.name, result.data.lines) == ("rejected", "Insure", ["FLIGHT"])
        assert f"`{misuse}`" in str(result.error)
    await app.after(60)
    assert (world.standing, world.sent, world.tried("room")) == ([], [], [])


def test_a_handler_that_returns_another_type_than_its_step_promises_is_a_definition_error():
    class Mistyped(Trip):
        @handles
        async def insure(self, step: Insure) -> int: ...

    with pytest.raises(SagaDefinitionError, match="Booking"):
        SagaCoordinator([Mistyped], store="memory://", factory=print, publisher=print)


class Reading(Trip):
    @handles
    def insure(self, step: Insure) -> Booking:
        return Booking(reference=f"for {self.data.lines[0]}")


async def test_a_step_may_be_a_plain_function_and_read_the_handlers_data(rig):
    result = await (await rig.start(Reading)).send(Plan(nights=0))
    assert result.data.lines == ["FLIGHT", "for FLIGHT"]


class StepsWhileUnwinding(Agency):
    async def on_rejected(self, context):
        await self.run(Room(night=0))

    @compensates
    async def unfly(self, step: Flight) -> None:
        await self.run_all(rooms(2))


async def test_steps_in_a_hook_or_an_undo_get_an_error_that_an_operator_sees(rig, world):
    app = await rig.start(planning(lambda saga: saga.run(Flight()), StepsWhileUnwinding))
    result = await app.send(Plan(), Abandon())
    assert "run_all" in str(result.compensation_errors[0].error)
    [hook] = [case for case in (await app.lose_patience()).attention if case.reason == "hook_failing"]
    assert "run_all" in str(hook.error)
    assert world.tried("room") == []


async def test_a_step_started_after_its_handler_has_ended_never_runs(rig, world):
    sagas = []

    async def plan(saga):
        sagas.append(saga)

    await (await rig.start(planning(plan))).send(Plan())
    with pytest.raises(SagaUsageError, match="ended"):
        await sagas[0].run(Flight())
    assert world.tried() == []
