"""One channel's subscription to a RabbitMQ queue, and its acknowledgements."""

import asyncio
import itertools
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from aiormq.abc import AbstractChannel, DeliveredMessage

_FIRST_DELIVERY_SECONDS = 1
_PAUSE_AFTER_STANDBY = 60


class Consumer:
    """RabbitMQ sends it `prefetch` unacknowledged deliveries at most: its window."""

    def __init__(
        self, channel: AbstractChannel, queue: str, prefetch: int, deliver: Callable[[DeliveredMessage], None]
    ) -> None:
        self.channel = channel
        self._queue, self._prefetch, self._deliver = queue, prefetch, deliver
        self._names = (f"chronicle-{number}" for number in itertools.count(1))
        self._name = next(self._names)
        self._unsettled: dict[int, str | None] = {}
        """Each delivery tag, in order, with the consumer tag that it came under."""
        self._windows: Counter[str | None] = Counter()
        self._delivered = asyncio.Event()
        self._changing = asyncio.Lock()
        self._renew_from = 0.0

    @property
    def is_lost(self) -> bool:
        return self.channel.is_closed or not self.channel.consumers  # type: ignore[attr-defined]

    @property
    def is_full(self) -> bool:
        return self._windows[self._name] >= self._prefetch

    async def subscribe(self) -> None:
        await self.channel.basic_qos(prefetch_count=self._prefetch)
        await self.channel.basic_consume(self._queue, self._on_delivery, consumer_tag=self._name)

    async def unsubscribe(self) -> None:
        self._renew_from = math.inf
        async with self._changing:
            await self.channel.basic_cancel(self._name)

    async def renew_window(self) -> bool:
        """Subscribe afresh, as a consumer's prefetch can't be raised. Says whether more has come.

        Acknowledgements wait meanwhile: with room in both windows, deliveries could come out of order.
        """
        now = asyncio.get_running_loop().time
        async with self._changing:
            if now() < self._renew_from or not self.is_full:
                return False
            if not (await self.channel.queue_declare(self._queue, passive=True)).message_count:
                return False
            fresh = next(self._names)
            self._delivered.clear()
            await self.channel.basic_consume(self._queue, self._on_delivery, consumer_tag=fresh)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._delivered.wait(), _FIRST_DELIVERY_SECONDS)
            if renewed := fresh in self._windows:
                spare, self._name = self._name, fresh
            else:
                # The queue has a single active consumer, which must stay this one.
                spare, self._renew_from = fresh, max(self._renew_from, now() + _PAUSE_AFTER_STANDBY)
            await self.channel.basic_cancel(spare)
            return renewed

    async def ack(self, finished: list[DeliveredMessage]) -> None:
        async with self._changing:
            tags = [raw.delivery_tag or 0 for raw in finished if self._forget(raw)]
            # One frame covers all that came before the oldest unfinished delivery.
            oldest = next(iter(self._unsettled), math.inf)
            if covered := max((tag for tag in tags if tag < oldest), default=0):
                await self.channel.basic_ack(covered, multiple=True, wait=False)
            for tag in tags:
                if tag > oldest:
                    await self.channel.basic_ack(tag, wait=False)

    def _forget(self, raw: DeliveredMessage) -> bool:
        if raw.channel is not self.channel:
            return False
        name = self._unsettled.pop(raw.delivery_tag or 0)
        self._windows[name] -= 1
        if not self._windows[name]:
            del self._windows[name]
        return True

    async def _on_delivery(self, raw: DeliveredMessage) -> None:
        self._unsettled[raw.delivery_tag or 0] = raw.consumer_tag
        self._windows[raw.consumer_tag] += 1
        self._delivered.set()
        if not self.channel.is_closed:
            self._deliver(raw)
