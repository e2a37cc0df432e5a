"""One large `run_all`."""

from pydantic import BaseModel

from benchmarks.cases.support import Later, Request, send
from benchmarks.workload import Figures, Stopwatch, require
from chronicle_py import (
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaState,
    Step,
    TransientError,
    compensates,
    handles,
    open_store,
    starts,
)


class Booking(BaseModel):
    room: int


class BookRoom(Step[Booking]):
    room: int


class CallOff(Request): ...


async def step_group(url: str, members: int = 10_000) -> Figures:
    """The group runs, its handler is interrupted, another coordinator resumes it, and it is undone."""
    store = open_store(url)
    booked: list[int] = []
    cancelled: list[int] = []
    record_bytes: list[int] = []

    async def weigh_record() -> None:
        [record] = await store.repository.read([("Conference", "large")])
        record_bytes.append(len(record.body) if record else 0)

    class Conference(Saga):
        correlate_by = "key"

        @starts
        async def plan(self, message: Request, context: SagaContext) -> None:
            bookings = await self.run_all([BookRoom(room=room) for room in range(members)])
            if context.attempt == 1:
                raise TransientError
            require("Results", [booking.room for booking in bookings], list(range(members)))

        @handles
        async def book(self, step: BookRoom) -> Booking:
            booked.append(step.room)
            if step.room == members // 2:
                await weigh_record()
            return Booking(room=step.room)

        @compensates
        async def cancel(self, step: BookRoom, result: Booking) -> None:
            cancelled.append(result.room)
            if step.room == members // 2:
                await weigh_record()

        @handles
        async def call_off(self, message: CallOff) -> None:
            self.reject("called off")

    async with SagaCoordinator([Conference], store=store, worker=False) as coordinator:
        stopwatch = Stopwatch()
        await send(coordinator, Request(key="large"))
        running = stopwatch.per(members)
    async with SagaCoordinator([Conference], store=store, worker=False, clock=Later()) as coordinator:
        stopwatch = Stopwatch()
        await coordinator.run_due()
        resuming = stopwatch.per(members)
        [resumed] = await coordinator.find()
        require("The resumed saga", (resumed.state, resumed.wake_at), (SagaState.PENDING, None))
        stopwatch = Stopwatch()
        result = await send(coordinator, CallOff(key="large"))
        undoing = stopwatch.per(members)
    require("The saga", result.state, SagaState.REJECTED)
    require("Bookings", sorted(booked), list(range(members)))
    require("Cancellations", sorted(cancelled), list(range(members)))
    costs = {"run_us": running["us"], "resume_us": resuming["us"], "undo_us": undoing["us"]}
    return costs | {"record_bytes": max(record_bytes)}
