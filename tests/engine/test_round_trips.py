"""What comes back from the store equals what went in, or it is refused by name."""

import enum
import json
import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, computed_field, create_model

from chronicle_py import InvalidMessage, Saga, compensates, starts
from chronicle_py.provider import LogRange, Stream
from chronicle_py.stored.codec import plain_json
from tests.engine.orders import Cancelled, Noted, OrderData, Paid, Placed, Receipt, Shop


class Colour(enum.Enum):
    RED = 1


class Card(BaseModel):
    kind: Literal["card"] = "card"


class Voucher(BaseModel):
    kind: Literal["voucher"] = "voucher"


class GiftReceipt(Receipt):
    giver: str = "Aunt"


@dataclass(frozen=True)
class Point:
    x: float


class Rich(BaseModel):
    model_config = ConfigDict(extra="allow")

    text: str = ""
    amount: Decimal = Decimal(0)
    big: int = 0
    moments: tuple[datetime | None, datetime | None, date | None, timedelta | None] = (None,) * 4
    reference: UUID | None = None
    colours: frozenset[Colour] = frozenset()
    points: dict[int, Point] = {}
    payment: Card | Voucher = Card()
    blob: bytes = b""
    aliased: int = Field(0, alias="Aliased")

    @computed_field
    def doubled(self) -> int:
        return self.big * 2


RICH = Rich(
    text='line\n\u2028"\\\0🧾',
    amount=Decimal("0.10"),
    big=2**80,
    moments=(
        datetime(2030, 1, 2, 3, 4, 5, 6, timezone(timedelta(hours=5, minutes=45))),
        datetime(2030, 1, 2),
        date(2030, 1, 2),
        timedelta(days=1, microseconds=1),
    ),
    reference=UUID(int=7),
    colours={Colour.RED},
    points={1: Point(0.1 + 0.2)},
    payment=Voucher(),
    blob=b"bytes",
    Aliased=3,
    unlisted="kept",
)


class PaidAbroad(Paid):
    currency: str


async def test_a_message_a_result_and_data_come_back_equal_in_another_process(start):
    undone = []

    class Keeper(Saga[Rich]):
        correlate_by = "big"

        @starts
        async def keep(self, message: Rich) -> Rich:
            self.data = message
            return message

        @compensates
        async def undo(self, message: Rich, result: Rich):
            undone.extend([message, result, self.data])

    await (await start(Keeper, factory=None)).send(RICH)
    await (await start(Keeper, factory=None)).reject(Keeper, RICH.big, "look")

    assert undone == [RICH] * 3
    assert [str(each.amount) for each in undone] == ["0.10"] * 3


async def test_a_subclass_of_a_handled_message_comes_back_as_that_subclass(start, world):
    await (await start()).send(PaidAbroad(currency="NOK"))
    await (await start()).send_all(Placed(), Cancelled())

    assert [call.message for call in world.calls if call.name in ("charge", "refund")] == [
        PaidAbroad(currency="NOK")
    ] * 2


async def test_a_handler_can_tell_the_fields_that_were_set_from_those_left_at_their_defaults(shop, world):
    """A partial update depends on it."""
    await shop.send_all(Noted(order_id="o-1"), Placed(note=None))

    given = [call.message.model_dump(exclude_unset=True) for call in world.calls]
    assert given == [{"note": None}, {"order_id": "o-1"}]


async def test_a_private_attribute_of_the_data_is_accepted_and_not_stored(start):
    class Tally(BaseModel):
        _cents: int = 0

    class Counting(Saga[Tally]):
        correlate_by = "order_id"

        @starts
        async def count(self, message: Paid):
            self.data._cents += 500

    result = await (await start(Counting, factory=None)).send(Paid())

    assert (result.state, result.error, result.data._cents) == ("pending", None, 0)


CHANGING = {
    "a subclass in a field": (Receipt, GiftReceipt(charge_id="c")),
    "a model as Any": (Any, Receipt(charge_id="c")),
    "a datetime as Any": (Any, datetime(2030, 1, 1, tzinfo=UTC)),
    "a Decimal as Any": (Any, Decimal("1.5")),
    "a tuple as Any": (Any, (1, 2)),
    "int keys as Any": (Any, {1: "one"}),
    "an object": (Any, object()),
    "infinity": (float, math.inf),
    "not a number": (float | None, math.nan),
    "bytes that are no text": (bytes, b"\xff"),
    "half a surrogate pair": (Any, "\ud83d"),
    "an ambiguous union": (str | UUID, str(UUID(int=7))),
    "a validator that is not idempotent": (Annotated[int, AfterValidator(lambda cents: cents * 100)], 1),
}


@pytest.mark.parametrize(("annotation", "value"), CHANGING.values(), ids=CHANGING)
async def test_a_message_that_would_change_is_refused_with_its_fields_name(world, annotation, value):
    kind = create_model(f"Odd{id(annotation)}{id(value)}", __base__=Placed, culprit=annotation)

    async with Shop(world, store="memory://") as shop:
        with pytest.raises(InvalidMessage, match="culprit"):
            await shop.send(kind(culprit=value))

        assert (world.calls, await shop.view()) == ([], None)


@pytest.mark.parametrize(
    ("field", "value"),
    [("extra", object()), ("extra", {1, 2}), ("done", "not a list")],
    ids=["object", "set", "type"],
)
async def test_data_that_cannot_be_stored_rejects_the_saga_on_its_last_good_data(shop, world, field, value):
    world.script("charge", lambda saga: setattr(saga.data, field, value))

    result = await shop.send_all(Placed(), Paid())

    assert (result.state, field in str(result.error)) == ("rejected", True)
    assert result.data == OrderData(done=["reserve", "refund", "release"])
    assert isinstance(world.calls_of("refund")[0].result, Receipt)


@pytest.mark.parametrize(
    ("value", "cause"),
    [(Receipt.model_construct(charge_id=7), "charge_id"), (GiftReceipt(charge_id="c"), "result")],
    ids=["wrong field", "subclass"],
)
async def test_a_result_that_cannot_be_stored_rejects_the_saga_and_is_undone(shop, world, value, cause):
    world.script("charge", lambda saga: value)

    result = await shop.send_all(Placed(), Paid())

    assert (result.state, cause in str(result.error)) == ("rejected", True)
    assert world.names() == ["reserve", "charge", "refund", "release"]


async def test_what_is_stored_is_versioned_json_that_names_no_module(store, world):
    async with Shop(world, store=store) as shop:
        await shop.send_all(Placed(), Paid(), Noted(order_id="o-1", note=None), Cancelled())
        [record] = await store.repository.read([("OrderSaga", "o-1")])
        header = json.loads(record.body.splitlines()[0])
        [entries] = await store.log.read([LogRange(Stream("OrderSaga", "o-1", header["life"]), 1, 100)])

    lines = [line for each in (record, *entries) for line in each.body.splitlines()]
    assert header["format"] == 2
    assert {"order_id": "o-1", "note": None} in [plain_json(line) for line in lines]
    assert len([json.loads(line) for line in lines]) > 2
    assert [line for line in lines if Placed.__module__.encode() in line] == []
