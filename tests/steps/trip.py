"""A trip made of a sequence, a group and an optional step."""

from pydantic import BaseModel

from chronicle_py import SagaContext, Step, compensates, handles, starts
from tests.operations.shop import Connected, Message


class Booking(BaseModel):
    reference: str


class Flight(Step[Booking]):
    route: str = "flight"


class Room(Step[Booking]):
    night: int


class Insure(Step[Booking]): ...


class Pay(Step[int]): ...


class Plan(Message):
    nights: int = 3
    limit: int = 2
    fail_fast: bool = True


class Abandon(Message): ...


class SoldOut(Exception): ...


class Agency(Connected):
    """The steps and their undos. Each undo's evidence is the result that it was given."""

    async def take(self, name, context):
        await self.world.do(name, context)
        return Booking(reference=name.upper())

    async def give_back(self, name, context, result):
        await self.world.undo(name, context)
        return result and result.reference

    @handles
    async def fly(self, step: Flight, context: SagaContext) -> Booking:
        return await self.take(step.route, context)

    @compensates
    async def unfly(self, step: Flight, context: SagaContext, result: Booking | None) -> str | None:
        return await self.give_back(step.route, context, result)

    @handles(no_effect=SoldOut)
    async def room(self, step: Room, context: SagaContext) -> Booking:
        return await self.take(f"room {step.night}", context)

    @compensates
    async def unroom(self, step: Room, context: SagaContext, result: Booking | None) -> str | None:
        return await self.give_back(f"room {step.night}", context, result)

    @handles
    async def insure(self, step: Insure, context: SagaContext) -> Booking:
        return await self.take("insurance", context)

    @compensates
    async def uninsure(self, step: Insure, context: SagaContext, result: Booking | None) -> str | None:
        return await self.give_back("insurance", context, result)

    @handles
    async def pay(self, step: Pay, context: SagaContext) -> int:
        await self.world.do("payment", context)
        return 250

    @handles
    async def abandon(self, message: Abandon) -> None:
        self.reject("abandoned")

    def note(self, *bookings):
        self.data.lines += [booking.reference if booking else "none" for booking in bookings]


class Trip(Agency):
    @starts
    async def plan(self, message: Plan) -> None:
        self.note(await self.run(Flight()))
        self.note(
            *await self.run_all(rooms(message.nights), limit=message.limit, fail_fast=message.fail_fast)
        )
        self.note(await self.run(Insure(), optional=True))
        self.data.total = await self.run(Pay())
        self.complete()


def planning(body, base=Agency, **options):
    """A saga whose start handler is `body(saga)`. All have one name, like versions of one class."""

    class Planned(base):
        name = "Trip"

        @starts(**options)
        async def plan(self, message: Plan, context: SagaContext) -> None:
            self.context = context
            await body(self)

    return Planned


def rooms(count):
    return [Room(night=night) for night in range(count)]
