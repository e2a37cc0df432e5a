"""An order that is driven by messages, and a trip that is made of steps."""

from pydantic import BaseModel

from chronicle_py import Retry, Saga, SagaContext, Step, compensates, handles, starts
from chronicle_py.demo.services import AIRLINE, CARS, HOTEL, Card, Receipt, Refused, Services

ROOMS_AT_ONCE = 2


class OrderPlaced(BaseModel):
    order_id: str
    units: int


class PaymentDue(BaseModel):
    order_id: str
    amount: int
    card: Card = "good"


class OrderPacked(BaseModel):
    order_id: str
    address: str


class OrderData(BaseModel):
    amount: int | None = None


class DemoOrder(Saga[OrderData]):
    correlate_by = "order_id"

    @starts
    async def reserve(self, message: OrderPlaced, context: SagaContext) -> None:
        Services(context).reserve(message.units, key=context.effect_key)

    @compensates(service="stock")
    async def release(self, message: OrderPlaced, context: SagaContext) -> None:
        Services(context).release_if_held(context.forward_key, key=context.effect_key)

    @handles(timeout=0.5)
    async def charge(self, message: PaymentDue, context: SagaContext) -> Receipt:
        self.data.amount = message.amount
        return await Services(context).charge(message.amount, message.card, key=context.effect_key)

    @compensates(service="payments", retry=Retry(attempts=3, delay=0.1))
    async def refund(self, message: PaymentDue, context: SagaContext, result: Receipt | None) -> None:
        payments = Services(context)
        # With no result the handler didn't return, and the money may or may not have moved.
        if receipt := result or payments.find_unrefunded(context.forward_key):
            payments.refund(receipt, message.card, key=context.effect_key)

    @handles
    async def ship(self, message: OrderPacked, context: SagaContext) -> None:
        Services(context).ship(message.address, key=context.effect_key)
        self.complete()

    def business_value(self) -> int | None:
        return self.data.amount


class PlanTrip(BaseModel):
    trip_id: str
    nights: int


class BookFlight(Step[str]):
    pass


class BookRoom(Step[str]):
    night: int


class HireCar(Step[str]):
    pass


class DemoTrip(Saga):
    correlate_by = "trip_id"

    @starts
    async def plan(self, message: PlanTrip) -> None:
        await self.run(BookFlight())
        await self.run_all([BookRoom(night=n + 1) for n in range(message.nights)], limit=ROOMS_AT_ONCE)
        await self.run(HireCar())
        self.complete()

    @handles
    async def book_flight(self, step: BookFlight, context: SagaContext) -> str:
        return Services(context).book(AIRLINE, "the flight", key=context.effect_key)

    @compensates(service="airline")
    async def cancel_flight(self, step: BookFlight, context: SagaContext) -> None:
        Services(context).cancel_if_booked(AIRLINE, "the flight", context.forward_key, key=context.effect_key)

    @handles
    async def book_room(self, step: BookRoom, context: SagaContext) -> str:
        return Services(context).book(HOTEL, f"night {step.night}", key=context.effect_key)

    @compensates(service="hotel")
    async def cancel_room(self, step: BookRoom, context: SagaContext) -> None:
        hotel = Services(context)
        await hotel.wait_at_hotel_desk()
        hotel.cancel_if_booked(HOTEL, f"night {step.night}", context.forward_key, key=context.effect_key)

    @handles(no_effect=Refused)
    async def hire_car(self, step: HireCar, context: SagaContext) -> str:
        return Services(context).book(CARS, "a car", key=context.effect_key)
