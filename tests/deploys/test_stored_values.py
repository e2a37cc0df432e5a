"""What was accepted stays usable, all the way through a saga."""

import asyncio
from datetime import UTC, datetime, timedelta
from secrets import token_hex
from typing import Annotated
from zoneinfo import ZoneInfo

import pytest
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer

from chronicle_py import InvalidMessage, Saga, SagaContext, Step, compensates, handles, starts
from tests.deploys.bank import Account, Base, Fee, Message, Opened, Paid, Receipt, logged_text, send

CARD = "4111111111111111"
OSLO = ZoneInfo("Europe/Oslo")


class Plain:
    name = "Account"
    correlate_by = "account"
    __init__ = Base.__init__


async def test_values_that_a_rule_now_refuses_are_still_fired_sent_undone_and_acted_on(start, bank, clock):
    def in_the_future(time):
        if time <= clock.now():
            raise ValueError("has passed")
        return time

    Future = Annotated[float, AfterValidator(in_the_future)]

    class Held(Message):
        until: Future

    class Expired(Held): ...

    class Hold(Step[Held]):
        until: Future

    class Data(BaseModel):
        until: Future | None = None
        expired: bool = False

    class Holding(Plain, Saga[Data]):
        name = "Account"
        publishes = (Held,)

        @starts
        async def begin(self, message: Held):
            self.data.until = (await self.run(Hold(until=message.until))).until
            self.schedule(Expired(until=message.until), after=120)
            self.publish(message)

        @handles
        async def hold(self, step: Hold) -> Held:
            return Held(until=step.until)

        @compensates
        async def release(self, step: Hold, result: Held, context: SagaContext):
            self.bank.call("release", (step.until, result.until), context)

        @handles
        async def expire(self, message: Expired):
            self.data.expired = True

    until = clock.now() + 60
    bank.faults["send"].append(ConnectionError())
    await send(first := await start(Holding), message := Held(until=until))
    await first.run_due()
    clock.advance(minutes=3)

    await (later := await start(Holding)).run_due()
    await later.assign(Holding, "a", "desk")
    view = await later.reject(Holding, "a", "cancelled")
    assert (view.state, view.data.until, view.data.expired, view.read_error) == (
        "rejected",
        until,
        True,
        None,
    )
    assert [call[:2] for call in bank.calls] == [("send", None), ("release", (until, until))]
    with pytest.raises(InvalidMessage):
        await send(later, message)


async def test_nine_in_oslo_is_nine_after_the_clocks_change(start, bank):
    class Booked(Message):
        at: datetime

    class Data(BaseModel):
        at: datetime | None = None

    class Booking(Plain, Saga[Data]):
        name = "Account"

        @starts
        async def book(self, message: Booked):
            self.data.at = message.at

        @compensates
        async def unbook(self, message: Booked, context: SagaContext):
            for at in message.at, self.data.at:
                self.bank.call("rebook", (at + timedelta(days=30)).astimezone(OSLO).hour, context)

    await send(await start(Booking), Booked(at=datetime(2027, 3, 15, 9, tzinfo=OSLO)))
    await (await start(Booking)).reject(Booking, "a", "moved")
    assert bank.values("rebook") == [9, 9]


async def test_a_serialiser_with_a_nonce_changes_neither_data_nor_steps(start, bank, clock):
    Masked = Annotated[
        str,
        PlainSerializer(lambda text: f"{token_hex(4)}:{text}"),
        BeforeValidator(lambda text: text.rpartition(":")[2]),
    ]

    class Data(BaseModel):
        card: Masked = "card"

    class Check(Step[None]):
        card: Masked

    class Masking(Plain, Saga[Data]):
        name = "Account"

        @starts
        async def begin(self, message: Opened):
            await self.run(Check(card=self.data.card))
            await self.run_all([Check(card=self.data.card), Check(card="other")])
            await self.run(Fee(cents=1))
            self.complete()

        @handles
        async def check(self, step: Check | Fee, context: SagaContext) -> None:
            self.bank.call(type(step).__name__, self.data.card, context)

    bank.faults["Fee"].append(ConnectionError())
    await send(await start(Masking), Opened(), 1)
    assert (await send(await start(Masking), Opened(), 1)).state == "completed"
    assert (bank.values("Check"), bank.values("Fee")) == (["card"] * 3, ["card"])


async def test_a_validators_words_reach_no_error_log_or_record(start, contents, caplog):
    def check(card):
        if card:
            raise ValueError(f"{card} is not a card of ours")
        return card

    class Data(BaseModel):
        card: Annotated[str, AfterValidator(check)] = ""

    class Careless(Plain, Saga[Data]):
        name = "Account"

        @starts
        async def begin(self, message: Opened):
            self.data.card = CARD

    coordinator = await start(Careless)
    result = await send(coordinator, Opened())
    error = str((await coordinator.inspect(Careless, "a")).error)
    assert (result.state, "'card'" in error, "'card'" in caplog.text) == ("rejected", True, True)
    assert CARD not in f"{error} {result.error!r} {logged_text(caplog)} {contents.ever_written}"


async def test_a_redelivery_with_no_id_is_known_by_what_its_sender_set(start, bank):
    class Stamped(Paid):
        received_at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    charged = asyncio.Event()

    class Hanging(Account):
        name = "Account"

        @handles
        async def pay(self, message: Stamped, context: SagaContext):
            self.bank.call("pay", message.cents, context)
            if not charged.is_set():
                charged.set()
                await asyncio.Event().wait()

        @compensates
        async def refund(self, message: Stamped): ...

    stopped = await start(Hanging)
    await send(stopped, Opened())
    call = asyncio.create_task(send(stopped, Stamped(cents=5)))
    await charged.wait()
    await stopped.stop(grace=0)
    await asyncio.gather(call, return_exceptions=True)

    await send(restarted := await start(Hanging), Stamped(cents=5))
    await send(restarted, Stamped(cents=5))
    first, again, new = bank.calls
    assert first.key == again.key != new.key


@pytest.mark.parametrize("elsewhere", [False, True], ids=["same process", "another process"])
async def test_an_accepted_message_whose_send_has_not_begun_is_not_sent(start, elsewhere):
    class Announcing(Base):
        name = "Account"

        @starts
        async def open(self, message: Opened):
            for cents in 1, 2, 3:
                self.publish(Receipt(cents=cents))

    sent, began, may_end = [], asyncio.Event(), asyncio.Event()

    async def publish(message, context):
        sent.append(message.cents)
        began.set()
        await may_end.wait()

    sender = await start(Announcing, publisher=publish)
    operator = await start(Announcing, publisher=publish) if elsewhere else sender
    await send(sender, Opened())
    await began.wait()
    await operator.accept(Announcing, "a", (await operator.inspect(Announcing, "a")).unsent[1].sequence)
    may_end.set()
    await sender.run_due()
    assert (sent, (await sender.inspect(Announcing, "a")).unsent) == ([1, 3], [])
