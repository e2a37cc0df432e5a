"""A named time zone comes back as that zone."""

from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta, timezone
from typing import Annotated, Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import pytest
from pydantic import AfterValidator, BaseModel, PlainSerializer, RootModel, create_model, model_validator

from chronicle_py import UnreadableSaga
from chronicle_py.stored.codec import Codec, plain_json
from chronicle_py.stored.messages import MessageCodec
from tests.values.releases import reread, stored

OSLO, BERLIN = ZoneInfo("Europe/Oslo"), ZoneInfo("Europe/Berlin")
MORNING = datetime(2030, 3, 15, 9, tzinfo=OSLO)

MOMENTS = {
    "named": MORNING,
    "repeated hour, first": datetime(2030, 10, 27, 2, 30, tzinfo=OSLO),
    "repeated hour, second": datetime(2030, 10, 27, 2, 30, tzinfo=OSLO, fold=1),
    "skipped hour": datetime(2030, 3, 31, 2, 30, tzinfo=OSLO),
    "naive fold": datetime(2030, 10, 27, 2, 30, fold=1),
    "time": time(9, tzinfo=OSLO),
    "time with fold": time(2, 30, tzinfo=OSLO, fold=1),
}

Moment = datetime | time
Item = TypeVar("Item")


class Frozen(BaseModel, frozen=True):
    at: Moment
    name: str = ""


@dataclass(frozen=True, slots=True)
class Slotted:
    at: Moment


class Span(NamedTuple):
    at: Moment


class Open(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, Moment]


PLACES = {
    "alone": (Moment, lambda at: at),
    "model": (Frozen, lambda at: Frozen(at=at)),
    "dataclass": (Slotted, Slotted),
    "named tuple": (Span, Span),
    "root model": (RootModel[Moment], RootModel[Moment]),
    "extra field": (Open, lambda at: Open(at=at)),
    "list of tuples": (list[tuple[int, Moment]], lambda at: [(1, at)]),
    "deque": (deque[Moment], lambda at: deque([at])),
    "key and value": (dict[Moment, Moment], lambda at: {at: at}),
    "set": (set[Moment], lambda at: {at}),
    "set of models": (frozenset[Frozen], lambda at: frozenset({Frozen(at=at)})),
}


@pytest.mark.parametrize("moment", MOMENTS.values(), ids=MOMENTS)
@pytest.mark.parametrize(("annotation", "place"), PLACES.values(), ids=PLACES)
def test_a_zone_and_a_fold_come_back_from_anywhere(annotation, place, moment):
    codec, value = Codec(annotation), place(moment)

    raw, copy = codec.store(value, "It")

    loaded = [copy, codec.load(raw), codec.read(raw, "It"), codec.load(codec.dump(value))]
    assert [*map(repr, loaded)] == [repr(value)] * 4
    assert "Oslo" not in str(plain_json(raw))


def test_days_are_added_on_the_wall_clock():
    assert (reread(Frozen(at=MORNING), Frozen, MessageCodec).at + timedelta(days=30)).hour == 9
    assert (reread(Frozen(at=MORNING), Frozen).at + timedelta(days=30)).utcoffset() == timedelta(hours=2)


def test_one_instant_keeps_each_of_its_zones():
    zones = [OSLO, timezone(timedelta(hours=1)), BERLIN, UTC]
    kind = create_model("Trip", times=list[datetime], stops=set[Frozen])
    stops = {Frozen(at=time(9, tzinfo=zone), name=zone.key) for zone in (OSLO, BERLIN)}

    trip = reread(kind(times=[MORNING.astimezone(zone) for zone in zones], stops=stops), kind)

    assert [getattr(each.tzinfo, "key", None) for each in trip.times] == [OSLO.key, None, BERLIN.key, None]
    assert [stop.at.tzinfo.key == stop.name for stop in trip.stops] == [True, True]


def test_a_change_of_zone_alone_is_a_change():
    codec, raw = Codec(Frozen), stored(Frozen(at=MORNING))

    assert codec.store(Frozen(at=MORNING), "It", before=raw)[0] is raw
    assert (
        codec.load(codec.store(Frozen(at=MORNING.astimezone(BERLIN)), "It", before=raw)[0]).at.tzinfo
        is BERLIN
    )


def test_validators_see_the_zone():
    def needs_name(at):
        assert isinstance(at.tzinfo, ZoneInfo)
        return at

    kind = create_model("Local", at=Annotated[datetime, AfterValidator(needs_name)])

    assert reread(kind(at=MORNING), kind).at.tzinfo is OSLO


def test_a_zone_outlives_a_serialiser_that_keeps_only_the_instant():
    kind = create_model("Stamped", at=Annotated[datetime, PlainSerializer(datetime.timestamp)])

    assert repr(reread(kind(at=MORNING), kind).at) == repr(MORNING)


def test_a_zone_outlives_the_renaming_of_its_field():
    class Renamed(BaseModel):
        starts: datetime

        @model_validator(mode="before")
        @classmethod
        def rename(cls, fields):
            return {"starts": fields.get("starts") or fields["at"]}

    assert reread(Frozen(at=MORNING), Renamed).starts.tzinfo is OSLO


def test_a_zone_that_this_machine_lacks_is_not_replaced_by_an_offset():
    raw = stored(Frozen(at=MORNING)).replace(b"Europe/Oslo", b"Europe/Atlantis")

    with pytest.raises(UnreadableSaga, match="time zone database"):
        Codec(Frozen).read(raw, "It")


def test_a_generic_dataclass_keeps_a_zone_in_one_of_its_uses():
    @dataclass
    class Box(Generic[Item]):
        item: Item

    kind = create_model("Boxes", first=Box[int], time=Box[datetime], last=Box[str])

    assert reread(kind(first=Box(1), time=Box(MORNING), last=Box("a")), kind).time.item.tzinfo is OSLO
