"""Throttles follow the harness's clock."""

from datetime import timedelta
from itertools import pairwise

import pytest

from chronicle_py import Saga, Throttle, compensates, handles, starts
from chronicle_py.testing import Crashed, SagaHarness, sleep
from tests.load.rig import Fail, Go, Part


def charges(throttle, note):
    class Payment(Saga):
        correlate_by = "id"

        @starts(throttle=throttle)
        async def charge(self, message: Go) -> None:
            note(self.id)

        @compensates(throttle=throttle)
        async def refund(self, message: Go) -> None:
            note(f"refund {self.id}")

        @handles
        async def fail(self, message: Fail) -> None:
            self.reject("failed")

    return Payment


async def test_parked_messages_run_as_the_clock_moves_and_an_undo_first():
    calls = []
    async with SagaHarness(charges(Throttle("cards", rate=2, per=60), calls.append)) as harness:
        outcomes = [(await harness.send(Go(id=id)))[0].outcome for id in "abcde"]
        await harness.send(Fail(id="a"))
        assert outcomes == ["handled"] * 2 + ["parked"] * 3
        await harness.advance(59)
        assert calls == ["a", "b"]
        await harness.advance(2)
        assert calls[2:] == ["refund a", "c"]
        assert await harness.settle()
        assert calls[4:] == ["d", "e"]


async def test_a_short_wait_passes_inside_the_call():
    times = []
    async with SagaHarness(
        charges(Throttle("cards", rate=1), lambda _: times.append(harness.now))
    ) as harness:
        assert [(await harness.send(Go(id=id)))[0].outcome for id in "abc"] == ["handled"] * 3
    assert all(
        timedelta(seconds=1) < late - early < timedelta(seconds=1.1) for early, late in pairwise(times)
    )


async def test_steps_take_turns():
    class Batch(Saga):
        correlate_by = "id"

        @starts(timeout=100)
        async def go(self, message: Go) -> None:
            await self.run_all([Part(number=number) for number in range(6)])
            self.complete()

        @handles(throttle=Throttle("two", concurrency=2))
        async def part(self, step: Part) -> None:
            await sleep(60)

    async with SagaHarness(Batch) as harness:
        began = harness.now
        [result] = await harness.send(Go(id="a"))
        assert (result.state, harness.now - began) == ("completed", timedelta(minutes=3))


async def test_a_restart_keeps_the_rate_and_frees_the_slots():
    calls = []
    async with SagaHarness(
        charges(Throttle("cards", concurrency=1, rate=2, per=600), calls.append)
    ) as harness:
        await harness.send(Go(id="a"))
        await harness.restart()
        harness.crash_in(Go)
        with pytest.raises(Crashed):
            await harness.send(Go(id="b"))
        await harness.restart()
        assert calls == ["a", "b"]
        await harness.advance(600)
        assert calls == ["a", "b", "b"]
