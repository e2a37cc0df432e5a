"""A release that adds a field can be rolled back while the field holds its default."""

import secrets
from dataclasses import field, make_dataclass
from decimal import Decimal
from itertools import count
from typing import Annotated

import pytest
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, create_model

from chronicle_py import UnreadableSaga
from chronicle_py.stored.codec import Codec, plain_json
from chronicle_py.stored.messages import MessageCodec
from tests.values.releases import reread, stored

Sealed = Annotated[
    str,
    PlainSerializer(lambda text: f"{secrets.token_hex(4)}:{text}"),
    BeforeValidator(lambda text: text.rpartition(":")[2]),
]


class Old(BaseModel):
    total: int


class Address(BaseModel):
    town: str = "Oslo"


def newer(annotation, default, base=Old):
    return create_model("New", __base__=base, added=(annotation, default))


ADDED = {
    "none": (str | None, None, "SAVE"),
    "text": (str, "none", ""),
    "zero for a Decimal": (Decimal, 0, Decimal(1)),
    "zero for a float": (float, 0, 0.5),
    "false": (bool | int, False, 1),
    "model": (Address, Address(), Address(town="Bergen")),
    "list": (list[int], Field(default_factory=list), [0]),
    "an empty dict from a function": (dict[str, int], Field(default_factory={}.copy), {"a": 1}),
    "set": (frozenset[str], frozenset("abcdef"), frozenset("abc")),
    "nonce": (Sealed, "none", "4111"),
}


@pytest.mark.parametrize("codec", [Codec, MessageCodec])
@pytest.mark.parametrize(("annotation", "default", "other"), ADDED.values(), ids=ADDED)
def test_old_code_drops_a_new_field_only_while_it_holds_its_default(codec, annotation, default, other):
    new = newer(annotation, default)
    untouched = new(total=1)

    for raw in stored(untouched, codec=codec), stored(reread(untouched, new)), codec(new).dump(untouched):
        assert codec(Old).read(raw, "It") == Old(total=1)
        assert "added" in plain_json(raw)
    with pytest.raises(UnreadableSaga, match="added"):
        reread(new(total=1, added=other), Old, codec)


@pytest.mark.parametrize(("annotation", "default", "other"), ADDED.values(), ids=ADDED)
def test_each_nested_value_must_hold_the_default(annotation, default, other):
    new = newer(annotation, default)
    old_cart, cart = (create_model("Cart", lines=dict[str, list[each | None]]) for each in (Old, new))

    assert reread(cart(lines={"a": [new(total=1), None]}), old_cart).lines == {"a": [Old(total=1), None]}
    with pytest.raises(UnreadableSaga, match="added"):
        reread(cart(lines={"a": [new(total=1), new(total=1, added=other)]}), old_cart)


@pytest.mark.parametrize(
    ("annotation", "factory", "given"),
    [(str, lambda: "x", {}), (int, int, {}), (Address, Address, {}), (list[int], lambda: [1], {"added": []})],
)
def test_what_a_factory_made_is_never_dropped(annotation, factory, given):
    with pytest.raises(UnreadableSaga, match="added"):
        reread(newer(annotation, Field(default_factory=factory))(total=1, **given), Old)


def test_a_factory_that_counts_is_left_alone():
    numbers = count()
    new = newer(int, Field(default_factory=lambda: next(numbers)))

    assert [reread(new(total=1), new).added for _ in range(2)] == [0, 1]


def test_the_default_of_one_class_does_not_speak_for_another():
    required = create_model("Required", total=int, added=int)
    new = create_model("Both", one=newer(int, 0), other=required)
    old = create_model("Both", one=newer(int, 0), other=Old)

    with pytest.raises(UnreadableSaga, match="added"):
        reread(new(one={"total": 1}, other={"total": 1, "added": 0}), old)


def test_dataclasses_and_models_that_forbid_extra_fields_are_rolled_back_too():
    new = make_dataclass("New", [("total", int), ("tags", list[str], field(default_factory=list))])
    old = make_dataclass("Old", [("total", int)])
    strict = create_model("Strict", total=int, __config__=ConfigDict(extra="forbid"))

    assert (reread(new(1), old), reread(new(1), strict)) == (old(1), strict(total=1))


def test_changing_a_default_does_not_change_what_is_stored():
    assert reread(newer(int, 5)(total=1), newer(int, 6)).added == 5


def test_many_instances_share_one_note():
    line = newer(str | None, None)
    lines = [line(total=1)] * 1000

    assert len(stored(lines, list[line])) < 1000 * len(b'{"total":1,"added":null},') + 100
