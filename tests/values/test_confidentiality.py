"""No error quotes a value, in its text or through the exceptions chained to it."""

from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, create_model
from pydantic_core import PydanticCustomError, PydanticKnownError, to_json

from chronicle_py import UnreadableSaga, UnstorableValue
from chronicle_py.stored.codec import Codec

CARD = "4111111111111111"


def raising(make):
    def refuse(value):
        raise make(value)

    return refuse


def refused_with(make):
    return Annotated[str, AfterValidator(raising(make))]


class Visa(BaseModel):
    kind: Literal["visa"]


class Amex(BaseModel):
    kind: Literal["amex"]


class Open(BaseModel, extra="allow"): ...


MISSHAPEN = {
    "a key": (dict[str, int], {CARD: "x"}),
    "a bad key": (dict[UUID, int], {CARD: 1}),
    "a tag": (Annotated[Visa | Amex, Field(discriminator="kind")], {"kind": CARD}),
    "a type": (list[int], CARD),
}
UNSTORABLE = MISSHAPEN | {
    "a validator's words": (refused_with(ValueError), CARD),
    "an assertion": (refused_with(AssertionError), CARD),
    "another exception": (refused_with(KeyError), CARD),
    "a custom error": (refused_with(lambda card: PydanticCustomError(card, card)), CARD),
    "a borrowed type": (refused_with(lambda card: PydanticCustomError("missing", card)), CARD),
    "a filled blank": (refused_with(lambda card: PydanticKnownError("greater_than", {"gt": card})), CARD),
    "a key that changes": (dict[int, Any], {int(CARD): (1, 2)}),
    "an extra field": (Open, Open(**{CARD: (1, 2)})),
    "a serialiser": (Annotated[str, PlainSerializer(raising(ValueError))], CARD),
}


def assert_discreet(error, name="part"):
    assert name in str(error)
    assert (CARD[:8] in repr(error), error.__cause__, error.__context__) == (False, None, None)


@pytest.mark.parametrize("before", [None, b'{"part":null}'])
@pytest.mark.parametrize(("annotation", "value"), UNSTORABLE.values(), ids=UNSTORABLE)
def test_a_refusal_names_no_value(annotation, value, before):
    kind = create_model("Holder", part=annotation | None)

    with pytest.raises(UnstorableValue) as raised:
        Codec(kind).store(kind.model_construct(part=value), "It", before=before)

    assert_discreet(raised.value, "KeyError" if "KeyError" in str(raised.value) else "part")


@pytest.mark.parametrize(("annotation", "value"), MISSHAPEN.values(), ids=MISSHAPEN)
def test_an_unreadable_value_is_not_quoted(annotation, value):
    codec, raw = Codec(create_model("Holder", part=annotation)), to_json({"part": value})

    for load in codec.load, lambda raw: codec.read(raw, "It"):
        with pytest.raises(UnreadableSaga) as raised:
            load(raw)
        assert_discreet(raised.value)


def test_the_keys_on_the_way_to_a_dropped_field_are_not_quoted():
    with pytest.raises(UnreadableSaga) as raised:
        Codec(dict[str, Visa]).read(to_json({CARD: {"kind": "visa", "part": 1}}), "It")

    assert_discreet(raised.value)


def test_a_failed_dump_quotes_nothing():
    kind = create_model("Holder", part=UNSTORABLE["a serialiser"][0])

    with pytest.raises(UnstorableValue) as raised:
        Codec(kind).dump(kind(part=CARD))

    assert_discreet(raised.value)
