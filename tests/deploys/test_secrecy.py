"""With a cipher, nothing of the user's reaches the store, the log or the spans in the clear."""

import logging
import re
from contextlib import suppress

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel

from chronicle_py import (
    ActRefused,
    AesCipher,
    CompensationRejected,
    Saga,
    SagaContext,
    Step,
    compensates,
    handles,
    starts,
)
from chronicle_py.runtime.digests import association_digests, timer_digests
from chronicle_py.telemetry import Telemetry
from tests.deploys.bank import Message, logged_text, send

KINDS = """message data large_data step result evidence metadata originator published published_metadata timer
    timer_key association parked submitted undelivered handler_error step_error undo_error hook_error
    send_error reason operators_reason note by requested_note"""
VALUE = 8675309.25


def secret(kind):
    assert kind in KINDS.split()
    return f"SECRET-{kind}."


class Text(Message):
    text: str = ""


class Began(Text): ...


class Stumbled(Text): ...


class Declined(Text): ...


class Reminded(Text): ...


class Told(Text): ...


class Hooked(BaseModel):
    charge: str


class Charge(Step[str]):
    text: str


class Notes(BaseModel):
    text: str = ""


class Private(Saga[Notes]):
    correlate_by = "account"
    publishes = (Told,)

    def __init__(self, bank):
        self.bank = bank

    def business_value(self):
        return VALUE

    @starts
    async def begin(self, message: Began):
        self.data.text = secret("large_data") * 5000 if self.id == "large" else secret("data")
        await self.run(Charge(text=secret("step")))
        await self.run(Charge(text="fails"), optional=True)
        self.publish(Told(text=secret("published")), metadata={"to": secret("published_metadata")})
        self.schedule(Reminded(text=secret("timer")), after=86400, key=secret("timer_key"))
        self.associate("charge", secret("association"))

    @handles
    async def charge(self, step: Charge) -> str:
        if step.text == "fails":
            raise ValueError(secret("step_error"))
        return secret("result")

    @compensates
    async def refund(self, step: Charge, result: str | None):
        if result is None:
            raise CompensationRejected(secret("undo_error"))
        return secret("evidence")

    @handles
    async def stumble(self, message: Stumbled):
        raise ConnectionError(secret("handler_error"))

    @handles
    async def decline(self, message: Declined):
        await self.bank.meanwhile()
        self.reject(secret("reason"))

    @handles
    async def remind(self, message: Reminded): ...

    @handles(associated_by="charge")
    async def hear(self, message: Hooked): ...

    async def on_rejected(self, context):
        raise ValueError(secret("hook_error"))


async def refuse_to_send(message, context):
    raise ConnectionError(secret("send_error"))


@pytest.fixture
def play(start, contents, bank, clock, caplog):
    """Runs a story that has every kind of secret. Gives what was stored, what was told, and the views."""

    async def play(**options):
        caplog.set_level(logging.DEBUG, "chronicle_py")
        provider, spans = TracerProvider(), InMemorySpanExporter()
        provider.add_span_processor(SimpleSpanProcessor(spans))
        options |= {"publisher": refuse_to_send, "observer": Telemetry(tracer_provider=provider)}
        coordinator, operator = await start(Private, **options), await start(Private, **options)
        context = SagaContext(originator=secret("originator"), metadata={"card": secret("metadata")})
        for account in "a", "large":
            await coordinator.process(Began(account=account, text=secret("message")), context)
        await coordinator.process(Hooked(charge=secret("association")))
        await coordinator.process(Hooked(charge=secret("undelivered")))
        await send(coordinator, Stumbled(account="large"))
        await send(coordinator, Reminded(account="large", text=secret("parked")))
        await coordinator.submit(Reminded(text=secret("submitted")))
        await coordinator.run_due()

        bank.meanwhile = lambda: operator.assign(Private, "a", "desk", note=secret("requested_note"))
        await send(coordinator, Declined())
        for _ in range(6):
            clock.advance(minutes=4)
            await coordinator.run_due()
        reason, by, note = map(secret, ("operators_reason", "by", "note"))
        views = [await coordinator.reject(Private, "large", reason, by=by, note=note)]
        with suppress(ActRefused):
            await coordinator.retry(Private, "a", by=by)
        views.append(await coordinator.inspect(Private, "a"))
        told = logged_text(caplog) + "".join(span.to_json() for span in spans.get_finished_spans())
        return repr(contents.ever_written), told, repr(views)

    return play


def kinds_in(text):
    return set(re.findall(r"SECRET-(\w+)\.", text))


def guessable_digests():
    return [
        *association_digests(b"", "Private", "charge", secret("association")),
        *association_digests(b"", "Private", "charge", secret("undelivered")),
        *timer_digests(b"", secret("timer_key")),
    ]


async def test_without_a_cipher_the_story_stores_every_kind_of_secret(play):
    stored, told, _ = await play()
    assert kinds_in(stored) == set(KINDS.split())
    assert all(each in stored for each in [str(VALUE), *guessable_digests()])
    assert {"handler_error", "undo_error", "hook_error", "send_error", "reason"} <= kinds_in(told)


async def test_with_a_cipher_it_stores_and_tells_none_and_shows_them_to_who_has_the_key(play):
    stored, told, shown = await play(cipher=AesCipher([b"k" * 32]))
    assert kinds_in(stored + told) == set()
    assert [each for each in [str(VALUE), *guessable_digests()] if each in stored + told] == []
    assert "ConnectionError" in told and "undo Charge" in told
    assert set(KINDS.split()) - kinds_in(shown) == {"timer", "timer_key", "published_metadata", "undelivered"}
