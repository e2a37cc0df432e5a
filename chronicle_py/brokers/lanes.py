"""Works through deliveries in order, so many at a time."""

import asyncio
import contextvars
import itertools
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, Generic

from chronicle_py.brokers.lines import Job, Lines, Raw, by_arrival
from chronicle_py.brokers.tasks import spawn

MOST_WAITING = 20_000
MOST_WAITING_BYTES = 64 * 2**20
_REST_AFTER_CANCELLATION = 1


class Lanes(Generic[Raw]):
    """A lane takes its next delivery the moment it has settled the last, or has left it in its saga's line.

    With a task each, deliveries would come and go in waves that set off the garbage collector.
    """

    def __init__(self, most: int, attempt: Callable[[Job[Raw]], Awaitable[bool]]) -> None:
        """`attempt` says whether the job is over; if not, it has left it with `lines` or `rest`."""
        self.lines: Lines[Raw] = Lines(widest=max(most * 3 // 4, 1))
        self.in_hand: dict[asyncio.Task[Any], Job[Raw]] = {}
        self.tasks: set[asyncio.Task[None]] = set()
        self.changed = asyncio.Event()
        self._arrived: deque[Job[Raw]] = deque()
        self._numbers = itertools.count()
        self._unopened = most
        self._attempt = attempt
        self._closed = False

    def add(self, raw: Raw) -> None:
        self._arrived.append(Job(raw, next(self._numbers)))
        self._open_lane()

    def held(self) -> list[Raw]:
        """In order of arrival."""
        jobs = [*self.in_hand.values(), *self.lines.called, *self.lines.waiting, *self._arrived]
        return [job.raw for job in sorted(jobs, key=by_arrival)]

    def room(self, capacity: int) -> int:
        """For more deliveries. Those that wait for their saga take none of it, up to their own limits."""
        if len(self.lines.waiting) >= MOST_WAITING or self.lines.waiting_bytes >= MOST_WAITING_BYTES:
            return 0
        return max(capacity - len(self.in_hand) - len(self.lines.called) - len(self._arrived), 0)

    def rest(self, job: Job[Raw], delay: float) -> bool:
        """Try a job that is in hand again later, in its place. Says whether it is over instead."""
        if not job.dropped:
            self.lines.rest(job)
            asyncio.get_running_loop().call_later(delay, self._wake, job)
        return job.dropped

    def drop(self, taken_back: Callable[[Raw], bool]) -> None:
        """Forget what the broker will deliver again. An attempt that is under way is left to end."""
        self._arrived = deque(job for job in self._arrived if not taken_back(job.raw))
        self.lines.drop(lambda job: taken_back(job.raw))
        for job in self.in_hand.values():
            job.dropped = job.dropped or taken_back(job.raw)
        self._open_lane()
        self.changed.set()

    def close(self) -> None:
        """Finish what is in hand, and leave the rest waiting."""
        self._closed = True
        self.changed.set()

    def _wake(self, job: Job[Raw]) -> None:
        self.lines.wake(job)
        self._open_lane()

    def _open_lane(self) -> None:
        if self._unopened and (self.lines.called or self._arrived) and not self._closed:
            self._unopened -= 1
            lane = spawn(self._work_through())
            self.tasks.add(lane)
            lane.add_done_callback(self._replace)

    def _replace(self, lane: asyncio.Task[None]) -> None:
        self.tasks.remove(lane)
        self._unopened += 1
        self._open_lane()

    async def _work_through(self) -> None:
        lane = asyncio.current_task()
        assert lane is not None
        while (queue := self.lines.called or self._arrived) and not (self._closed or lane.cancelling()):
            job = self.in_hand[lane] = queue.popleft()
            if self.lines.called:
                asyncio.get_running_loop().call_soon(self._open_lane)  # Several were called at once.
            try:
                over = await self._attempt(job)
            except BaseException:
                over = self.rest(job, _REST_AFTER_CANCELLATION)
                raise
            finally:
                del self.in_hand[lane]
                if over:
                    self.lines.leave(job)
                self.changed.set()
            if contextvars.copy_context():
                return  # What a handler or a task factory has set must not reach the next message.
