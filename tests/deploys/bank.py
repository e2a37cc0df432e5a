"""An account whose every call is kept, with its key."""

import logging
from collections import defaultdict, namedtuple

from pydantic import BaseModel

from chronicle_py import Saga, SagaContext, Step, compensates, handles, starts

Call = namedtuple("Call", "name value key")


class Message(BaseModel):
    account: str = "a"


class Opened(Message): ...


class Paid(Message):
    cents: int
    note: str = ""


class Closed(Message): ...


class Refused(Message): ...


class Due(Message):
    cents: int


class Receipt(Message):
    cents: int


class Fee(Step[None]):
    cents: int


class Balance(BaseModel):
    cents: int = 0


class Bank:
    def __init__(self):
        self.calls = []
        self.faults = defaultdict(list)
        """By a call's name, what its next attempts raise."""

    def call(self, name, value, context):
        if self.faults[name]:
            raise self.faults[name].pop(0)
        self.calls.append(Call(name, value, context.effect_key))

    async def publish(self, message, context):
        self.call("send", getattr(message, "cents", None), context)

    def values(self, name):
        return [call.value for call in self.calls if call.name == name]

    def take(self):
        calls, self.calls = self.calls, []
        return calls


class Base(Saga[Balance]):
    name = "Account"
    correlate_by = "account"
    publishes = (Receipt,)

    def __init__(self, bank):
        self.bank = bank

    @starts
    async def open(self, message: Opened): ...

    @handles
    async def close(self, message: Closed):
        self.complete()

    @handles
    async def refuse(self, message: Refused):
        self.reject("refused")


class Account(Base):
    name = "Account"

    @handles
    async def pay(self, message: Paid, context: SagaContext):
        self.bank.call("pay", message.cents, context)
        self.data.cents += message.cents

    @compensates(late=True)
    async def refund(self, message: Paid, context: SagaContext):
        self.bank.call("refund", message.cents, context)


async def send(coordinator, message, message_id=None):
    [result] = await coordinator.process(message, SagaContext(message_id=message_id))
    return result


async def reasons(coordinator, saga_id="a"):
    return [case.reason for case in (await coordinator.inspect("Account", saga_id)).attention]


def logged_text(caplog):
    """All that a handler could print, tracebacks included."""
    return "\n".join(map(logging.Formatter().format, caplog.records))
