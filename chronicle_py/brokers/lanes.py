"""Works through deliveries in order, so many at a time."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

Raw = TypeVar("Raw")


class Lanes(Generic[Raw]):
    """A lane takes its next delivery the moment it has settled the last.

    With a task each, deliveries would come and go in waves that set off the garbage collector.
    """

    def __init__(self, most: int, settle: Callable[[Raw], Awaitable[None]]) -> None:
        self.waiting: deque[Raw] = deque()
        self.in_hand: dict[asyncio.Task[Any], Raw] = {}
        self.tasks: set[asyncio.Task[None]] = set()
        self.changed = asyncio.Event()
        self._most = most
        self._settle = settle
        self._closed = False

    def add(self, raw: Raw) -> None:
        self.waiting.append(raw)
        self._open_lane()

    def held(self) -> list[Raw]:
        return [*self.in_hand.values(), *self.waiting]

    def close(self) -> None:
        """Finish what is in hand, and leave the rest waiting."""
        self._closed = True
        self.changed.set()

    def _open_lane(self) -> None:
        if self.waiting and len(self.tasks) < self._most and not self._closed:
            lane = asyncio.create_task(self._work_through(), context=contextvars.Context())
            self.tasks.add(lane)
            lane.add_done_callback(self._replace)

    def _replace(self, lane: asyncio.Task[None]) -> None:
        self.tasks.remove(lane)
        self._open_lane()

    async def _work_through(self) -> None:
        lane = asyncio.current_task()
        assert lane is not None
        while self.waiting and not (self._closed or lane.cancelling()):
            raw = self.in_hand[lane] = self.waiting.popleft()
            try:
                await self._settle(raw)
            finally:
                del self.in_hand[lane]
                self.changed.set()
            if contextvars.copy_context():
                return  # What a handler or a task factory has set must not reach the next message.
