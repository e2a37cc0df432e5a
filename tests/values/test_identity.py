"""A message with no id is known by what its sender set."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Literal
from uuid import UUID, uuid4

import pytest
from pydantic import BaseModel, Field, create_model

from chronicle_py.stored.codec import plain_json
from chronicle_py.stored.messages import MessageCodec
from tests.values.releases import stored
from tests.values.test_defaults import Sealed


class Trace(BaseModel, frozen=True):
    id: UUID = Field(default_factory=uuid4)
    source: str = ""


class Options(BaseModel):
    gift: bool = False
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Card(BaseModel):
    kind: Literal["card"] = "card"


class Voucher(BaseModel):
    kind: Literal["voucher"] = "voucher"


class Paid(BaseModel):
    order: str = "o-1"
    reference: UUID = Field(default_factory=uuid4)
    traces: list[Trace] = Field(default_factory=list)
    seen: frozenset[Trace] = frozenset()
    options: Options = Field(default_factory=Options)
    card: Sealed = ""
    amount: Decimal = Decimal(0)
    totals: dict[str, set[int]] = {}
    method: Card | Voucher | None = None


def canonical(message):
    return MessageCodec(type(message)).canonical(stored(message, codec=MessageCodec))


def changed(change):
    change(message := Paid())
    return message


ALIKE = {
    "factories": (Paid(), Paid()),
    "nested factories": (Paid(traces=[Trace()]), Paid(traces=[Trace()])),
    "factories in a set": (Paid(seen={Trace()}), Paid(seen={Trace()})),
    "a default, spelt out": (Paid(), Paid(order="o-1", traces=[])),
    "a nonce": (Paid(card="4111"), Paid(card="4111")),
    "order": (Paid(totals={"a": {0, 8}, "b": set()}), Paid(totals={"b": set(), "a": {8, 0}})),
    "digits": (Paid(amount="1.5"), Paid(amount="1.50")),
    "a new field": (Paid(), create_model("Paid", __base__=Paid, coupon=(Decimal, 0))()),
    "a changed default": (Paid(), create_model("Paid", __base__=Paid, order=(str, "o-9"))()),
}


@pytest.mark.parametrize(("one", "other"), ALIKE.values(), ids=ALIKE)
def test_messages_whose_senders_set_the_same_values_are_one(one, other):
    assert canonical(one) == canonical(other)


def test_messages_whose_senders_set_other_values_differ():
    messages = [
        Paid(),
        Paid(order="o-2"),
        Paid(reference=UUID(int=1)),
        Paid(reference=UUID(int=2)),
        Paid(traces=[Trace(id=UUID(int=1))]),
        Paid(card="4111"),
        Paid(amount="1." + "0" * 40 + "1"),
        Paid(amount=1),
        Paid(method=Card()),
        Paid(method=Voucher()),
        changed(lambda message: message.traces.append(Trace())),
        changed(lambda message: setattr(message.options, "gift", True)),
    ]

    assert len({*map(canonical, messages)}) == len(messages)


def test_the_form_that_keys_are_derived_from_is_fixed():
    message = Paid(amount="10.50", totals={"b": {2, 1}, "a": set()}, method=Card(), options={"gift": True})

    assert canonical(message) == (
        b'{"amount":"10.5","method":{"":"Card"},"options":{"gift":true},"totals":[["a",[]],["b",[1,2]]]}'
    )


def test_a_message_of_format_1_keeps_its_unset_fields_and_its_fingerprint():
    @dataclass
    class Point:
        x: float

    codec = MessageCodec(create_model("Moved", to=Point, tags=set[str], note=(str, "")))
    raw = b'[{"to":{"x":1.0},"tags":["b","a"],"note":""},\t[["note"],{}]]'

    assert codec.read(raw, "It").model_fields_set == {"to", "tags"}
    assert plain_json(raw) == {"to": {"x": 1.0}, "tags": ["b", "a"], "note": ""}
    assert (
        codec.canonical_in_format_1(raw) == b"""[["'note'",""],["'tags'",["a","b"]],["'to'",[["'x'",1.0]]]]"""
    )


@pytest.mark.parametrize("raw", [b"", b"\xff", b"[1,\t", b"\t", b"[" * 1000])
def test_what_is_no_json_is_shown_as_text(raw):
    assert plain_json(raw) == raw.decode(errors="replace")


def test_a_stored_message_is_known_by_the_same_form_after_its_default_has_changed():
    later = MessageCodec(create_model("Paid", __base__=Paid, order=(str, "o-9")))

    assert later.canonical(stored(Paid(), codec=MessageCodec)) == canonical(Paid())
