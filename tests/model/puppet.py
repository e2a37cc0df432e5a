"""A saga that does as its messages say."""

from pydantic import BaseModel

from chronicle_py import (
    CompensationRejected,
    Retry,
    Saga,
    SagaContext,
    TransientError,
    compensates,
    handles,
    starts,
)
from tests.model import messages
from tests.model.messages import (
    Alarm,
    Charge,
    Gift,
    Hold,
    Leg,
    Note,
    Pay,
    Released,
    Ship,
    Start,
    Tally,
    Told,
    Webhook,
)

RETRY = Retry(attempts=messages.UNDO_TRIES)
SLOW_RETRY = Retry(messages.HANDLER_TRIES, messages.RETRY_PAUSE, on=(TransientError, ConnectionError))


class Declined(Exception): ...


class Tags(BaseModel):
    tags: list[str] = []


class Puppet(Saga[Tags]):
    publishes = (Told,)

    def __init__(self, rig):
        self.rig = rig

    @starts(no_effect=Declined)
    async def start(self, message: Start, context: SagaContext) -> str:
        return await self.obey(message, context)

    @handles(no_effect=Declined, retry=SLOW_RETRY)
    async def charge(self, message: Charge, context: SagaContext) -> str:
        return await self.obey(message, context)

    @handles(no_effect=Declined, associated_by="code")
    async def hear(self, message: Webhook, context: SagaContext) -> str:
        return await self.obey(message, context)

    @handles(no_effect=Declined)
    async def obey(self, message: Pay | Ship | Hold | Gift | Note | Alarm | Leg, context: SagaContext) -> str:
        await self.rig.call(context, "do", message.tag)
        return await self.tally(message, context)

    @handles(no_effect=Declined, pure=True)
    async def tally(self, message: Tally, context: SagaContext) -> str:
        if not isinstance(message, Leg):
            self.data.tags.append(message.tag)
            self.publish(Told(tag=message.tag))
            if message.associates is not None:
                (self.associate if message.associates else self.dissociate)("code", messages.CODE)
            for leg in message.legs:
                assert await self.run(leg) == leg.tag
        if context.attempt <= message.flaky:
            raise ConnectionError if message.outage else TransientError
        match message.then:
            case "complete":
                self.complete()
            case "reject":
                self.reject("as told")
            case "raise":
                raise ValueError
            case "decline":
                raise Declined
            case "schedule":
                self.schedule(messages.alarm_for(message), after=messages.TIMER)
            case "unschedule":
                self.unschedule(Alarm)
        return message.tag

    @compensates(retry=RETRY, late=False)
    async def undo(self, message: Start | Leg | Tally, context: SagaContext, result: str | None):
        finds_it = context.attempt > message.undo_finds_nothing
        if isinstance(message, Gift):
            self.rig.independent_calls.append(
                self.rig.describe(context, "undo", message.tag, result == message.tag)
            )
        else:
            self.data.tags += [f"-{message.tag}"] * finds_it
            await self.rig.call(context, "undo", message.tag, result == message.tag)
        if message.undo_refuses and context.attempt == 1:
            raise CompensationRejected
        if context.attempt <= message.undo_fails:
            raise ConnectionError if message.outage else OSError
        return finds_it if isinstance(message, Gift | Hold) else None

    @compensates(retry=RETRY, late=True)
    async def refund(self, message: Pay, context: SagaContext, result: str | None):
        return await self.undo(message, context, result)

    @compensates(retry=RETRY)
    async def recall(self, message: Ship, context: SagaContext, result: str):
        return await self.undo(message, context, result)

    @compensates(retry=RETRY, late=False, confirmed_by=Released, match="tag", deadline=messages.DEADLINE)
    async def release(self, message: Hold, context: SagaContext, result: str | None):
        return await self.undo(message, context, result)

    @compensates(late=False)
    async def credit(self, message: Charge, context: SagaContext, result: str | None):
        return await self.undo(message, context, result)

    @compensates(late=False, independent=True)
    async def take_back(self, message: Gift, context: SagaContext, result: str | None):
        return await self.undo(message, context, result)
