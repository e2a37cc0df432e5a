"""Sends that hang hold up only their own type, and a message that is set aside in time is not sent."""

import asyncio

import pytest

from chronicle_py import Saga, SagaContext, Throttle, handles, starts
from tests.load.rig import Arm, Go, Next, Out, Part, completed, in_memory, send, send_each, until_waiting
from tests.support import eventually


class Announcer(Saga):
    correlate_by = "id"
    publishes = (Out, Next)

    @starts
    def go(self, message: Go) -> None:
        self.publish(Out(id=f"{self.id} first"))
        self.publish(Out(id=f"{self.id} second"))
        self.publish(Out(id=f"{self.id} third"))

    @starts
    def arm(self, message: Arm) -> None:
        self.publish(Next(id=f"{self.id} other"))


def publishing(service, plain):
    async def publish(message, context):
        await service.call(message.id)

    return (lambda message, context: service.call_blocking(message.id)) if plain else publish


@in_memory
@pytest.mark.parametrize("plain", [False, True], ids=["async", "plain"])
async def test_a_hung_type_holds_up_neither_another_type_nor_plain_handlers(start, service, plain):
    coordinator = await start(Announcer, publisher=publishing(service, plain), threads=2, concurrency=4)
    await send_each(coordinator, Go, 10)
    await service.has_begun(hung := 2 if plain else 4)
    await send(coordinator, Arm(id="a"))
    await service.has_begun(hung + 1)
    assert service.began[hung:] == ["a other"]


@pytest.mark.parametrize("elsewhere", [False, True], ids=["in this process", "in another"])
@pytest.mark.parametrize("behind", ["its saga's send", "a slot", "a thread"])
async def test_an_accepted_message_that_waited_is_not_sent(start, service, behind, elsewhere):
    options = {"a slot": {"concurrency": 1}, "a thread": {"threads": 1}}.get(behind, {})
    publisher = publishing(service, plain=behind == "a thread")
    coordinator = await start(Announcer, publisher=publisher, **options)
    operator = await start(Announcer, publisher=publisher, worker=False) if elsewhere else coordinator
    await send(coordinator, Go(id="a"))
    await service.has_begun(1)
    await send(coordinator, Go(id="b"))
    id, place, name = ("b", 0, "b first") if options else ("a", 1, "a second")
    await operator.accept(
        Announcer, id, (await operator.inspect(Announcer, id)).unsent[place].sequence, note="no"
    )

    service.open()
    await service.has_begun(5)
    await operator.run_due()
    await coordinator.run_due()
    everything = {f"{id} {which}" for id in "ab" for which in ("first", "second", "third")}
    assert sorted(service.began) == sorted(everything - {name})


@in_memory
async def test_a_send_to_a_saga_here_does_not_time_out_while_that_waits_for_a_throttle(start, clock):
    hourly, attempts = Throttle("hourly", rate=1, per=3600), []

    class Sender(Saga):
        correlate_by = "id"
        publishes = (Out,)

        @starts
        async def go(self, message: Go) -> None:
            self.publish(Out(id=self.id))

    class Receiver(Saga):
        correlate_by = "id"

        @starts
        async def out(self, message: Out, context: SagaContext) -> None:
            attempts.append(context.attempt)
            await self.run(Part(number=1))
            await self.run(Part(number=2))
            self.complete()

        @handles(throttle=hourly)
        async def part(self, step: Part) -> None:
            parts.append(step.number)

    coordinator, parts = await start(Sender, Receiver), []
    await send(coordinator, Go(id="a"))
    await eventually(lambda: parts)
    await until_waiting(coordinator, hourly, 1)
    clock.advance(600)
    await asyncio.sleep(0.05)
    clock.advance(3600)
    await completed(coordinator, Receiver, "a")
    assert attempts == [1]
