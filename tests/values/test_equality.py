"""Values are compared by value: not by their dumps, and not by what their own `__eq__` says."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel, Field, PlainSerializer, PlainValidator, create_model

from chronicle_py import UnstorableValue
from chronicle_py.stored.codec import Codec, plain_json, same_value
from chronicle_py.stored.messages import MessageCodec
from tests.values.releases import reread, stored
from tests.values.test_defaults import Sealed

NINE = datetime(2030, 1, 1, 9, tzinfo=ZoneInfo("Europe/Oslo"))


class Agreeable(BaseModel, frozen=True):
    detail: Any = None

    def __eq__(self, other):
        return True

    def __hash__(self):
        return 0


@dataclass
class Entity:
    id: int
    detail: Any = field(compare=False)


class Row(BaseModel):
    cells: list[int]


class Money:
    def __init__(self, cents, currency="NOK"):
        self.cents, self.currency = cents, currency

    def __eq__(self, other):
        return self.cents == other.cents


Cents = Annotated[
    Money,
    PlainValidator(lambda cents: cents if isinstance(cents, Money) else Money(cents)),
    PlainSerializer(lambda money: money.cents),
]

LOSSY = {
    "model": (Agreeable, Agreeable(detail=(1, 2))),
    "model as Any": (Any, {"key": Agreeable()}),
    "set of models": (set[Agreeable], {Agreeable(detail=(1, 2))}),
    "dataclass": (list[Entity], [Entity(1, Decimal(1))]),
    "other class": (Cents, Money(5, "EUR")),
    "long list": (list[Row], [Row(cells=[1])] * 20 + [Row.model_construct(cells=(1,))]),
}


@pytest.mark.parametrize(("annotation", "value"), LOSSY.values(), ids=LOSSY)
def test_a_loss_that_a_users_eq_overlooks_is_refused(annotation, value):
    with pytest.raises(UnstorableValue, match="part"):
        stored(create_model("Holder", part=annotation)(part=value))


def test_a_class_that_equals_nothing_is_stored():
    @dataclass(eq=False)
    class Unique:
        id: int

    assert [each.id for each in Codec(set[Unique]).store({Unique(1)}, "It")[1]] == [1]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (Agreeable(detail=1), Agreeable(detail=2), False),
        ([Entity(1, "a")], [Entity(1, "b")], False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
        ({"a": 1}, {"b": 1}, False),
        ([1], (1,), False),
        (Money(1), None, False),
        ({"\ud83d"}, {"a"}, False),
        (Decimal("1.0"), Decimal("1.00"), True),
        (NINE, NINE.astimezone(UTC), False),
        (NINE, NINE.astimezone(ZoneInfo("Europe/Berlin")), False),
        (NINE, NINE.astimezone(timezone(timedelta(hours=1))), True),
    ],
)
def test_same_value(one, other, same):
    assert (same_value(one, other), same_value(other, one)) == (same, same)


class Wallet(BaseModel):
    card: Sealed
    amount: Decimal = Decimal("1.0")
    recent: dict[str, int] = {"a": 1, "b": 2}
    anything: Any = 1


def test_data_that_was_only_read_is_unchanged_despite_a_nonce():
    codec, raw = Codec(Wallet), stored(Wallet(card="4111"))

    assert codec.dump(codec.load(raw)) != raw
    assert codec.store(codec.load(raw), "It", before=raw)[0] is raw


@pytest.mark.parametrize(
    ("name", "value"),
    [("card", "4112"), ("amount", Decimal("1.00")), ("recent", {"b": 2, "a": 1}), ("anything", True)],
)
def test_any_change_that_a_handler_could_see_is_stored(name, value):
    codec, raw = Codec(Wallet), stored(Wallet(card="4111"))
    data = codec.load(raw)
    setattr(data, name, value)

    assert repr(codec.load(codec.store(data, "It", before=raw)[0])) == repr(data)


def test_a_set_in_another_processs_order_is_unchanged():
    codec = Codec(create_model("Tags", tags=set[int]))

    for raw in b'{"tags":[1,2]}', b'{"tags":[2,1]}':
        assert codec.store(codec.load(raw), "It", before=raw)[0] is raw


def test_a_decimal_that_was_given_as_a_number_is_unchanged():
    kind = create_model("Total", total=(Decimal, 0))
    codec, raw = Codec(kind), stored(kind())

    assert codec.store(codec.load(raw), "It", before=raw)[0] is raw


def test_data_in_an_older_shape_is_stored_anew():
    codec = Codec(create_model("Grown", __base__=Wallet, shard=(int, Field(default_factory=lambda: 7))))
    raw = stored(Wallet(card="4111"))

    assert plain_json(codec.store(codec.load(raw), "It", before=raw)[0])["shard"] == 7


def test_unset_fields_stay_unset_despite_a_nonce():
    assert reread(Wallet(card="4111"), Wallet, MessageCodec).model_fields_set == {"card"}
