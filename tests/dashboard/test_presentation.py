from datetime import timedelta

import pytest

from chronicle_py import Saga, SagaCoordinator, SagaUsageError, Step, compensates, handles, starts
from chronicle_py.presentation.signals import Bar, signals
from chronicle_py.presentation.text import lines, one_line, parse_duration, span, unescaped, visible
from chronicle_py.presentation.timeline import timeline
from tests.cli.shop import Message, OrderPlaced


@pytest.mark.parametrize(
    ("typed", "hours"),
    [
        *[("30d", 720), ("30D", 720), ("12h", 12), (" 1h30m ", 1.5), ("1.5 hours", 1.5), ("0", 0)],
        *[("2 weeks, 1 day", 360), ("90 Min", 1.5), ("3600s", 1), ("P30D", 720), ("pt1h30m", 1.5)],
    ],
)
def test_durations_are_read_as_people_type_them(typed, hours):
    assert parse_duration(typed) == timedelta(hours=hours)


@pytest.mark.parametrize(
    "typed", ["", "30", "6M", "6mo", "5ms", "-1d", "1d 12", "1,5h", "1e3s", "d", "P", "-P1D", "9" * 30 + "d"]
)
def test_a_duration_that_could_be_misread_is_refused(typed):
    with pytest.raises(SagaUsageError, match="is not a duration"):
        parse_duration(typed)


@pytest.mark.parametrize(
    ("seconds", "text"), [(-5, "0ms"), (0.25, "250ms"), (59, "59s"), (3605, "1h"), (100_000, "1d 3h")]
)
def test_a_span_is_given_in_its_two_largest_units(seconds, text):
    assert span(timedelta(seconds=seconds)) == text


def test_only_what_cannot_be_seen_is_escaped():
    assert visible("żółć 注文 \x00\r\x7f\u200b\u2028\udc80") == "żółć 注文 \\x00\\r\\x7f\\u200b\\u2028\\udc80"


@pytest.mark.parametrize("text", ["山田\u3000太郎", "12\xa0000\u202f€", "می\u200cروم", "👩\u200d💻"])
def test_spaces_and_joiners_are_part_of_the_text(text):
    assert visible(text) == text


def test_what_is_shown_can_be_typed_back():
    text = "a\x00\t\n\x9b\u202e\U000e0001注"
    assert unescaped(visible(text)) == text


def test_line_ends_in_prose_are_layout():
    assert lines("no\r\n\tfunds\x1b") == ["no", "    funds\\x1b"]
    assert one_line("no\r\n\n\tfunds\n") == "no funds"


async def test_signals_count_cases_by_owner_and_by_age_with_their_value(coordinator, stick, clock):
    await stick("old", 100)
    clock.advance(hours=2)
    for number in range(6):
        await stick(f"new-{number}", 10)
        await coordinator.assign("OrderSaga", f"new-{number}", f"team-{number}")
    by_owner, by_age, *_ = signals(await coordinator.stats())
    assert (by_owner.figure, by_owner.bars[-1]) == ("7", Bar("3 others", 3))
    assert [bar for bar in by_age.bars if bar.size] == [Bar("under 15m", 6, "60"), Bar("1h to 1d", 1, "100")]


class Book(Step[None]):
    pass


class Cancelled(Message):
    pass


class Trip(Saga):
    correlate_by = "order_id"

    @starts
    async def plan(self, message: OrderPlaced):
        await self.run(Book())
        self.reject("too dear")

    @handles
    async def book(self, step: Book): ...

    @compensates(confirmed_by=Cancelled)
    async def cancel(self, step: Book): ...


async def test_an_undo_is_not_shown_as_done_until_it_is_confirmed(clock):
    async with SagaCoordinator([Trip], store="memory://", clock=clock) as coordinator:
        await coordinator.process(OrderPlaced(order_id="a"))
        waiting = timeline(await coordinator.inspect(Trip, "a"))
        clock.advance(1)
        await coordinator.process(Cancelled(order_id="a"))
        confirmed = timeline(await coordinator.inspect(Trip, "a"))
    assert [(each.subject, each.what) for each in waiting] == [
        ("OrderPlaced", "started"),
        ("Book", "succeeded"),
        ("OrderPlaced", "failed"),
        ("Book", "undo returned"),
    ]
    assert (confirmed[-1].subject, confirmed[-1].what) == ("Book", "undone")
