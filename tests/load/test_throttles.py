"""A throttle covers every way in which code is called, and loses no permit and no message."""

import asyncio

import pytest

from chronicle_py import Retry, Saga, SagaContext, SagaDefinitionError, Throttle, compensates, handles, starts
from tests.engine.tapping import Outage
from tests.load.rig import (
    Fail,
    Go,
    Message,
    Next,
    Part,
    Tick,
    completed,
    in_memory,
    send,
    send_each,
    shares_known_to,
    until_waiting,
    waiting_for,
)
from tests.support import eventually

ONE = Throttle("one", concurrency=1)


class Timed(Message): ...


class Stepped(Message): ...


class Plain(Message): ...


def payments(service, throttle, **options):
    class Payment(Saga):
        correlate_by = "id"

        @starts(throttle=throttle, **options)
        async def charge(self, message: Go) -> None:
            await service.call(f"charge {self.id}")

        @compensates(throttle=throttle)
        async def refund(self, message: Go) -> None:
            await service.call(f"refund {self.id}")

        @handles(throttle=throttle)
        async def top_up(self, message: Next) -> None:
            await service.call(f"top up {message.number}")

        @handles
        async def fail(self, message: Fail) -> None:
            self.reject("failed")

        @starts
        async def plan(self, message: Timed) -> None:
            self.schedule(Tick(), after=0)

        @handles(throttle=throttle)
        async def tick(self, message: Tick) -> None:
            await service.call(f"tick {self.id}")

        @starts(**options)
        async def split(self, message: Stepped) -> None:
            await self.run_all([Part(number=number) for number in range(3)])
            self.complete()

        @handles(throttle=throttle)
        async def part(self, step: Part) -> None:
            await service.call(f"part {step.number}")

        @starts(throttle=throttle)
        def plain(self, message: Plain) -> None:
            service.call_blocking(f"plain {self.id}")

    return Payment


async def test_one_limit_covers_handlers_timers_steps_threads_mail_and_undos(start, service):
    two = Throttle("two", concurrency=2)
    coordinator = await start(payments(service, two))
    paying = asyncio.create_task(send(coordinator, Go(id="a")))
    await service.has_begun(1)
    service.let_go("charge a")
    await paying

    messages = Fail(id="a"), Go(id="b"), Timed(id="c"), Stepped(id="d"), Plain(id="e")
    calls = asyncio.gather(*(send(coordinator, each) for each in messages), coordinator.submit(Go(id="f")))
    await service.has_begun(3)
    await until_waiting(coordinator, two, 6)
    for count in range(3, 10):
        await service.has_begun(count)
        service.let_go(service.began[count - 2])
    service.open()
    await calls

    parts = {"part 0", "part 1", "part 2"}
    assert set(service.began) == {"charge a", "refund a", "charge b", "tick c", "plain e", "charge f", *parts}
    assert service.peak == 2


async def test_a_message_that_would_wait_long_is_parked_at_once_and_keeps_its_place(start, service, clock):
    coordinator = await start(payments(service.open(), hourly := Throttle("hourly", rate=1, per=3600)))
    messages = Go(id="a"), Next(id="a", number=1), Next(id="a", number=2), Fail(id="a")
    outcomes = [(await send(coordinator, each)).outcome for each in messages]
    assert outcomes == ["handled", "parked", "parked", "parked"]

    for count in 1, 2, 3:
        await until_waiting(coordinator, hourly, 1)
        assert len(service.began) == count
        clock.advance(3601)
        await service.has_begun(count + 1)
    assert service.began == ["charge a", "top up 1", "top up 2", "refund a"]


async def test_behind_a_hung_call_one_message_waits_and_the_next_ones_park_at_once(start, service, clock):
    coordinator = await start(payments(service, ONE))
    hung = asyncio.create_task(send(coordinator, Go(id="hung")))
    await service.has_begun(1)
    first = asyncio.create_task(send(coordinator, Go(id="a")))
    await until_waiting(coordinator, ONE, 1)
    clock.advance(3)
    assert (await first).outcome == "parked"
    for number in range(3):
        assert (await send(coordinator, Next(id="a", number=number))).outcome == "parked"

    service.open()
    await hung
    await service.has_begun(5)
    assert service.began == ["charge hung", "charge a", "top up 0", "top up 1", "top up 2"]


@in_memory
async def test_a_caller_does_not_stay_for_a_long_line_of_parked_messages(start, service, clock):
    coordinator = await start(payments(service.open(), slow := Throttle("slow", rate=1, per=2)), worker=False)
    for number in range(10):
        await send(coordinator, Next(id="a", number=number))
    starting = asyncio.create_task(send(coordinator, Go(id="a")))
    await service.has_begun(1)
    await until_waiting(coordinator, slow, 1)
    clock.advance(2.1)
    await starting
    assert service.began == ["charge a", "top up 0"]


@pytest.mark.parametrize("elsewhere", [False, True], ids=["in one process", "in another"])
async def test_an_undo_goes_before_handlers_that_have_waited_longer(start, service, clock, elsewhere):
    saga = payments(service, ONE)
    coordinator = await start(saga)
    undoer = await start(saga) if elsewhere else coordinator
    paying = asyncio.create_task(send(coordinator, Go(id="paid")))
    await service.has_begun(1)
    service.let_go("charge paid")
    await paying
    charges = send_each(coordinator, Go, 4)
    await service.has_begun(2)
    await until_waiting(coordinator, ONE, 3)
    undo = asyncio.create_task(send(undoer, Fail(id="paid")))
    await until_waiting(undoer, ONE, 1 if elsewhere else 4)
    await eventually(lambda: any(share.urgent for share in shares_known_to(undoer, ONE)))
    clock.advance(1)

    service.let_go(service.began[1])
    await service.has_begun(3)
    assert service.began[2] == "refund paid"
    service.open()
    await asyncio.gather(charges, undo)
    assert service.peak == 1


@in_memory
async def test_a_step_waits_in_place_and_that_is_not_its_handlers_time(start, service, clock):
    coordinator = await start(saga := payments(service, ONE, timeout=10))
    hung = asyncio.create_task(send(coordinator, Plain(id="hung")))
    await service.has_begun(1)
    stepping = asyncio.create_task(send(coordinator, Stepped(id="a")))
    await until_waiting(coordinator, ONE, 3)
    clock.advance(3600)
    await coordinator.run_due()
    assert (await coordinator.inspect(saga, "a")).attention == []

    service.open()
    await hung
    assert (await stepping).state == "completed"


async def test_cancelled_callers_leave_every_permit_behind(start, service):
    coordinator = await start(
        payments(service, both := Throttle("both", concurrency=2, rate=4)), worker=False
    )
    calls = [asyncio.create_task(send(coordinator, Go(id=str(number)))) for number in range(6)]
    await service.has_begun(2)
    await until_waiting(coordinator, both, 4)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)

    later = asyncio.gather(send(coordinator, Go(id="x")), send(coordinator, Go(id="y")))
    await service.has_begun(4)
    service.open()
    await later
    assert sorted(service.began[2:]) == ["charge x", "charge y"]


async def test_a_duplicate_spends_no_token(start, service):
    coordinator = await start(payments(service.open(), Throttle("two", rate=2, per=3600)))
    await send(coordinator, Go(id="a"))
    for _ in range(3):
        assert (await send(await start(*coordinator.sagas.values()), Go(id="a"))).outcome == "duplicate"
    assert (await send(coordinator, Go(id="b"))).outcome == "handled"
    assert (await send(coordinator, Go(id="c"))).outcome == "parked"


@in_memory
async def test_each_retry_takes_a_permit_of_its_own(start, clock):
    attempts = []

    class Flaky(Saga):
        correlate_by = "id"

        @starts(throttle=Throttle("hourly", rate=1, per=3600), retry=Retry(attempts=2, delay=0))
        async def go(self, message: Go, context: SagaContext) -> None:
            attempts.append((context.attempt, clock.millis))
            if context.attempt == 1:
                raise ValueError
            self.complete()

    coordinator = await start(Flaky)
    sending = asyncio.create_task(send(coordinator, Go(id="a")))
    await eventually(lambda: clock.advance(0.001) or sending.done())
    clock.advance(3601)
    await completed(coordinator, Flaky, "a")
    [(_, first), (attempt, second)] = attempts
    assert (attempt, second - first > 3_600_000) == (2, True)


async def test_nothing_starts_while_the_store_is_down_and_calls_go_on_afterwards(start, service):
    coordinator = await start(payments(service.open(), ONE), tap=(outage := Outage()), worker=False)
    outage.down = True
    call = asyncio.create_task(send(coordinator, Go(id="a")))
    await eventually(lambda: outage.refused > 2)
    assert service.began == []
    outage.down = False
    assert (await call).outcome == "handled"


async def test_stopping_gives_the_share_back_and_starts_nothing_that_waited(start, service):
    coordinator = await start(saga := payments(service, ONE))
    await send_each(coordinator, Timed, 3)
    await service.has_begun(1)
    await until_waiting(coordinator, ONE, 2)
    stopping = asyncio.create_task(coordinator.stop(grace=600))
    await asyncio.sleep(0)
    service.open()
    await stopping
    assert len(service.began) == 1

    successor = await start(saga)
    await service.has_begun(3)
    assert waiting_for(successor, ONE) == 0


@in_memory
async def test_stopping_does_not_sit_out_its_grace_for_throttled_work(start, service):
    coordinator = await start(payments(service.open(), hourly := Throttle("hourly", rate=1, per=3600)))
    await send_each(coordinator, Go, 3)
    await until_waiting(coordinator, hourly, 2)
    await asyncio.wait_for(coordinator.stop(grace=3600), 60)
    assert len(service.began) == 1


@pytest.mark.parametrize(
    "limits",
    [{}, {"rate": 0}, {"rate": 0.5}, {"concurrency": True}, {"concurrency": -1}, {"rate": 1, "per": 0}],
)
def test_limits_that_mean_nothing_are_refused(limits):
    with pytest.raises(SagaDefinitionError, match="throttle"):
        Throttle("payments", **limits)
