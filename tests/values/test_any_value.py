"""Whatever was accepted reads back equal, for types and values drawn at random."""

import random
from dataclasses import fields, is_dataclass, make_dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from pydantic import AfterValidator, BaseModel, create_model

from chronicle_py import UnstorableValue
from chronicle_py.stored.codec import Codec
from chronicle_py.stored.messages import MessageCodec
from tests.values.test_defaults import Sealed

ZONES = [None, UTC, timezone(timedelta(hours=1)), ZoneInfo("Europe/Oslo"), ZoneInfo("Europe/Berlin")]
DAYS = [(2030, 10, 27), (2030, 3, 31), (1999, 1, 1)]


class Rules:
    refuse = False


def moody(value):
    if Rules.refuse:
        raise ValueError
    return value


LEAVES = {
    int: [0, -1, 2**70],
    float: [0.1, 1e300, float("inf")],
    str: ["", 'a\n\t",\t\\', "🧾", "\ud83d"],
    bytes: [b"", b"\n", b"\xff"],
    Decimal: [Decimal("0.10"), Decimal("-1E+30")],
    UUID: [UUID(int=7)],
    date: [date.min, date(2030, 1, 1)],
    timedelta: [timedelta(0), timedelta(days=-1, microseconds=1)],
    datetime: [datetime(*day, 2, 30, tzinfo=zone, fold=f) for day in DAYS for zone in ZONES for f in (0, 1)],
    time: [time(9, tzinfo=zone, fold=fold) for zone in ZONES for fold in (0, 1)],
    Sealed: ["", "4111"],
    Any: [None, 1, {"a": [True]}, (1,), Decimal(1)],
}


def draw_type(rng, depth):
    """An annotation, and a function that draws a value of it."""
    shape = rng.choice(["list", "tuple", "dict", "set", "union", "model", "dataclass", "checked"])
    if depth == 0 or shape == "set":
        leaf = rng.choice([*LEAVES, datetime, datetime, time])
        if shape == "set" and leaf is not Any:
            return set[leaf], lambda: {rng.choice(LEAVES[leaf]) for _ in range(3)}
        return leaf, lambda: rng.choice(LEAVES[leaf])
    (one, draw_one), (other, draw_other) = (draw_type(rng, rng.randrange(depth)) for _ in range(2))
    match shape:
        case "list":
            return list[one], lambda: [draw_one() for _ in range(rng.randrange(4))]
        case "tuple":
            return tuple[one, other], lambda: (draw_one(), draw_other())
        case "dict":
            return dict[int, one], lambda: {rng.randrange(9): draw_one() for _ in range(2)}
        case "union":
            return list[one] | str | None, lambda: rng.choice([[draw_one()], "text", None])
        case "checked":
            return Annotated[one, AfterValidator(moody)], draw_one
        case "dataclass":
            kind = make_dataclass("Plain", [("one", one), ("other", other)])
            return kind, lambda: kind(draw_one(), draw_other())
    kind = create_model("Model", one=one, other=(other, draw_other()))
    return kind, lambda: kind.model_construct(one=draw_one(), **rng.choice([{}, {"other": draw_other()}]))


def seen(value):
    """All that a handler could see of a value, worked out without the code under test."""
    if isinstance(value, BaseModel):
        return type(value), seen(dict(sorted(vars(value).items())))
    if is_dataclass(value):
        return type(value), [seen(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, dict):
        return [(key, seen(part)) for key, part in value.items()]
    if isinstance(value, list | tuple | set):
        return type(value), (sorted if isinstance(value, set) else list)(repr(seen(part)) for part in value)
    if isinstance(value, datetime | time):
        return value.isoformat(), getattr(value.tzinfo, "key", None), value.fold
    return repr(value)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_was_accepted_reads_back_equal_and_is_stored_again_unchanged(seed, monkeypatch):
    rng, accepted = random.Random(seed), 0
    for _ in range(60):
        annotation, draw = draw_type(rng, 4)
        codec = rng.choice([Codec, MessageCodec])(annotation)
        for _ in range(5):
            monkeypatch.setattr(Rules, "refuse", False)
            value = draw()
            try:
                raw, copy = codec.store(value, "It")
            except UnstorableValue:
                continue
            accepted += 1
            assert b"\n" not in raw
            assert seen(copy) == seen(value)
            for refuse in False, True:
                monkeypatch.setattr(Rules, "refuse", refuse)
                assert seen(codec.read(raw, "It")) == seen(codec.load(raw)) == seen(value)
                assert codec.store(codec.load(raw), "It", before=raw)[0] is raw

    assert accepted > 150
