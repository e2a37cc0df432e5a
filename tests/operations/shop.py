"""An order saga, which tests subclass to change one rule at a time."""

from pydantic import BaseModel

from chronicle_py import Retry, Saga, SagaContext, compensates, handles, starts

ONCE = Retry(attempts=1)


class Message(BaseModel):
    id: str = "1"


class Placed(Message):
    total: float | None = None


class Charge(Message):
    payment: str = "p1"


class Book(Message): ...


class Cancel(Message): ...


class Shipped(Message): ...


class Notice(Message):
    text: str


class Receipt(BaseModel):
    charge: str


class Notes(BaseModel):
    total: float | None = None
    lines: list[str] = []


class Connected(Saga[Notes]):
    correlate_by = "id"
    publishes = (Notice,)

    def __init__(self, world):
        self.world = world

    def notify(self, text):
        self.publish(Notice(id=self.id, text=text))


class Order(Connected):
    @starts
    async def reserve(self, message: Placed, context: SagaContext) -> None:
        self.data.total = message.total
        await self.world.do("stock", context)

    @compensates(service="warehouse")
    async def release(self, message: Placed, context: SagaContext) -> None:
        await self.world.undo("stock", context)

    @handles
    async def charge(self, message: Charge, context: SagaContext) -> Receipt:
        await self.world.do(message.payment, context)
        return Receipt(charge=f"ch-{message.payment}")

    @compensates(service="payments")
    async def refund(self, message: Charge, context: SagaContext) -> str:
        self.data.lines.append(f"refunded {message.payment}")
        await self.world.undo(message.payment, context)
        return f"re-{message.payment}"

    @handles
    async def book(self, message: Book, context: SagaContext) -> None:
        await self.world.do("carrier", context)

    @compensates
    async def unbook(self, message: Book, context: SagaContext) -> None:
        await self.world.undo("carrier", context)

    @handles
    async def cancel(self, message: Cancel) -> None:
        self.reject("cancelled")

    @handles
    async def shipped(self, message: Shipped) -> None:
        self.complete()

    def business_value(self):
        return self.data.total


class RefundOnce(Order):
    @compensates(retry=ONCE, service="payments")
    async def refund(self, message: Charge, context: SagaContext) -> None:
        await self.world.undo(message.payment, context)


class RefundByReceipt(Order):
    @compensates
    async def refund(self, message: Charge, context: SagaContext, result: Receipt) -> None:
        await self.world.undo(message.payment, context)


class Answer(Message):
    payment: str = "p1"


class RefundAccepted(Answer): ...


class RefundFailed(Answer): ...


class RefundConfirmed(Order):
    @compensates(confirmed_by=RefundAccepted, failed_by=RefundFailed, match="payment")
    async def refund(self, message: Charge, context: SagaContext) -> str:
        await self.world.undo(message.payment, context)
        return "requested"


class UndoesLateCharges(Order):
    name = "Order"

    @compensates(late=True)
    async def refund(self, message: Charge, context: SagaContext) -> None:
        await self.world.undo(message.payment, context, of=message.payment)


def names(effects):
    return [effect.name for effect in effects]


def reasons(view):
    return [case.reason for case in view.attention]
