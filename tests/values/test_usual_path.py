"""Storing and loading run several times for each message, so a simple type skips needless checks."""

import gc
import sys

import pytest
from pydantic import BaseModel

from chronicle_py.stored.codec import Codec
from chronicle_py.stored.messages import MessageCodec


class Line(BaseModel):
    items: list[str]


class Order(BaseModel):
    lines: list[Line]


def functions_entered(call, *arguments):
    entered = []
    gc.disable()  # A collection would run callbacks and finalizers of its own.
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    try:
        call(*arguments)
    finally:
        sys.setprofile(None)
        gc.enable()
    return entered


@pytest.mark.parametrize("kind", [Codec, MessageCodec])
@pytest.mark.parametrize("value", [None, Line(items=["a"]), Order(lines=[Line(items=[])] * 100)])
def test_a_simple_value_is_stored_in_two_calls_and_loaded_in_one(kind, value):
    codec = kind(type(value))

    assert len(functions_entered(codec.store, value, "It")) <= 2
    assert functions_entered(codec.load, codec.dump(value)) == ["load"]
