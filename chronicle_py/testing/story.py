"""One run of a story under one schedule of faults."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

from chronicle_py import SagaContext, SagaNotFound, SagaUsageError, SagaView, StoreError
from chronicle_py.testing.faults import AT_WRITES, Fault, Schedule
from chronicle_py.testing.harness import SagaHarness
from chronicle_py.testing.script import Crashed, WriteFault

T = TypeVar("T")
Failing = Iterable[type] | Mapping[type, Exception]

MOMENTS = 100


class Delivery(NamedTuple):
    number: int
    message: object
    context: SagaContext


class Story:
    def __init__(self, events: Iterable[object], fail: Failing, fail_undo: Failing) -> None:
        self._events: list[Delivery | timedelta] = []
        self._messages = 0
        for event in events:
            self._events.append(event if isinstance(event, timedelta) else self._delivery(event))
        if not self._messages:
            raise SagaUsageError("The story has no messages")
        self._failures = {
            Fault(f"{kind}_{moment}", each.__name__): (each, errors.get(each))
            for kind, types in (("fail", fail), ("fail_undo", fail_undo))
            for errors in [types if isinstance(types, Mapping) else {}]
            for each in types
            for moment in ("before", "after")
        }

    def faults(self, kinds: Sequence[str]) -> list[Fault]:
        """Those that are known before any run."""
        counts = {"swap": self._messages - 1, "duplicate": self._messages}
        numbered = [Fault(kind, str(index + 1)) for kind in counts for index in range(counts[kind])]
        return [*(fault for fault in numbered if fault.kind in kinds), *self._failures]

    async def play(self, harness: "StoryHarness", schedule: Schedule) -> bool:
        """False if the sagas never came to rest."""
        for fault in schedule:
            if fault.kind in AT_WRITES:
                harness.script.write_faults[int(fault.target)] = cast(WriteFault, fault.kind)
            elif fault in self._failures:
                plan = harness.fail_undo if "undo" in fault.kind else harness.fail
                plan(*self._failures[fault], times=1, after=fault.kind.endswith("after"))
        for event in self._events_under(schedule):
            if isinstance(event, timedelta):
                harness.script.timeline.append(f"{event} passed")
                await harness.persist(partial(harness.advance_to, harness.now + event))
            else:
                await harness.persist(partial(harness.deliver, event))
        return await harness.persist(partial(harness.settle, moments=MOMENTS))

    def _delivery(self, event: object) -> Delivery:
        self._messages += 1
        message, context = event if isinstance(event, tuple) else (event, SagaContext())
        context = replace(context, message_id=context.message_id or f"message-{self._messages}")
        return Delivery(self._messages, message, context)

    def _events_under(self, schedule: Schedule) -> Iterator[Delivery | timedelta]:
        events = [*self._events]
        places = [index for index, event in enumerate(events) if isinstance(event, Delivery)]
        for fault in schedule:
            if fault.kind == "swap":
                one, other = places[int(fault.target) - 1], places[int(fault.target)]
                events[one], events[other] = events[other], events[one]
        for event in events:
            yield event
            if isinstance(event, Delivery) and Fault("duplicate", str(event.number)) in schedule:
                yield event


class StoryHarness(SagaHarness):
    """Adds what a broker and a process supervisor would do."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.script = self._script
        self._touched: dict[tuple[str, str], None] = {}

    async def persist(self, action: Callable[[], Awaitable[T]]) -> T:
        """Restart after each crash, and try again until the action returns."""
        while True:
            with suppress(Crashed, StoreError):
                if self._processes[-1].dead:
                    await self.restart()
                return await action()

    async def deliver(self, delivery: Delivery) -> None:
        name = type(delivery.message).__name__
        self.script.timeline.append(f"message {delivery.number}, {name}, was delivered")
        results = await self.send(delivery.message, delivery.context)
        if not results:
            raise SagaUsageError(f"The saga does not handle message {delivery.number} of the story, {name}")
        self._touched.update({(result.saga, result.saga_id): None for result in results})

    async def advance_to(self, moment: datetime) -> None:
        await self.advance(max(moment - self.now, timedelta()))

    async def views(self) -> list[SagaView]:
        views = []
        for saga, saga_id in self._touched:
            with suppress(SagaNotFound):
                views.append(await self.inspect(saga, saga_id))
        return views
