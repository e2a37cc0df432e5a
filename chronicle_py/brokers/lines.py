"""Which of the deliveries that a binding holds may run, so that each saga gets its own in order."""

import itertools
from bisect import insort
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Generic, TypeVar

from chronicle_py.brokers.decoding import Decoded, Delivery

Raw = TypeVar("Raw")
Key = tuple[str, str]
"""A saga's name and id."""

by_arrival = attrgetter("number")


@dataclass(slots=True, eq=False)
class Job(Generic[Raw]):
    """A delivery, from its arrival until it is settled."""

    raw: Raw
    number: int
    delivery: Delivery | None = None
    decoded: Decoded | None = None
    keys: tuple[Key, ...] = ()
    resting: bool = False
    """It was refused, and holds up its sagas' later messages until it is tried again."""
    dropped: bool = False
    """The broker has taken it back."""

    @property
    def size(self) -> int:
        return 0 if self.delivery is None else len(self.delivery.body)


class _Line(Generic[Raw]):
    __slots__ = ("running", "waiting")

    def __init__(self) -> None:
        self.waiting: deque[Job[Raw]] = deque()
        self.running: set[tuple[Key, ...]] = set()


class Lines(Generic[Raw]):
    """A line for each saga. Messages for the very same sagas run one at a time.

    Those that share only some of their sagas start in order but overlap, `widest` at most: else a saga that
    sees every order would have all orders take turns.
    """

    def __init__(self, widest: int) -> None:
        self.called: deque[Job[Raw]] = deque()
        """Their turn has come."""
        self.waiting: set[Job[Raw]] = set()
        self.waiting_bytes = 0
        self._widest = widest
        self._before_all = itertools.count(-1, -1)
        self._lines: dict[Key, _Line[Raw]] = {}
        self._alone: set[Key] = set()
        """Sagas with one message running and none behind it. Most are such, and lines would be garbage."""

    def join(self, job: Job[Raw]) -> bool:
        """Whether it may run at once. If not, it will be among the `called` in its turn."""
        if len(job.keys) == 1 and (key := job.keys[0]) not in self._lines and key not in self._alone:
            self._alone.add(key)
            return True
        for key in job.keys:
            self._line(key).waiting.append(job)
        self._count_in(job)
        self._call([job])
        return False

    def leave(self, job: Job[Raw]) -> None:
        """For one that was running."""
        if job.keys and job.keys[0] in self._alone:
            self._alone.remove(job.keys[0])
            return
        for key in job.keys:
            self._lines[key].running.remove(job.keys)
        self._move_up(job.keys)

    def rest(self, job: Job[Raw]) -> None:
        """Put one that was running back in its place, until `wake`."""
        job.resting = True
        self._count_in(job)
        for key in job.keys:
            self._line(key).running.remove(job.keys)
            insort(self._lines[key].waiting, job, key=by_arrival)
        self._move_up(job.keys)

    def wake(self, job: Job[Raw]) -> None:
        job.resting = False
        self._call([job])

    def behind(self, key: Key) -> Sequence[Job[Raw]]:
        """Those that wait for a saga, in order."""
        return self._line(key).waiting

    def put_first(self, job: Job[Raw]) -> None:
        """For one that is waiting."""
        job.number = next(self._before_all)
        for key in job.keys:
            self._lines[key].waiting.remove(job)
            self._lines[key].waiting.appendleft(job)
        self._call([job])

    def drop(self, unwanted: Callable[[Job[Raw]], bool]) -> None:
        """Forget some of those that are waiting or called."""
        for job in [*filter(unwanted, self.waiting)]:
            self._count_out(job)
        for job in filter(unwanted, self.called):
            for key in job.keys:
                self._lines[key].running.remove(job.keys)
        self.called = deque(job for job in self.called if not unwanted(job))
        for line in self._lines.values():
            line.waiting = deque(job for job in line.waiting if job in self.waiting)
        self._move_up([*self._lines])

    def _line(self, key: Key) -> _Line[Raw]:
        if (line := self._lines.get(key)) is None:
            line = self._lines[key] = _Line()
            if key in self._alone:
                self._alone.remove(key)
                line.running.add((key,))
        return line

    def _move_up(self, keys: Iterable[Key]) -> None:
        firsts = []
        for key in keys:
            if (line := self._lines[key]).waiting:
                firsts.append(line.waiting[0])
            elif not line.running:
                del self._lines[key]
        self._call(firsts)

    def _call(self, candidates: list[Job[Raw]]) -> None:
        for job in candidates:  # It grows as the lines move up.
            if job.resting or job not in self.waiting:
                continue
            lines = [self._lines[key] for key in job.keys]
            if all(self._admits(line, job) for line in lines):
                self._count_out(job)
                self.called.append(job)
                for line in lines:
                    line.waiting.popleft()
                    line.running.add(job.keys)
                    if line.waiting:
                        candidates.append(line.waiting[0])

    def _admits(self, line: _Line[Raw], job: Job[Raw]) -> bool:
        return line.waiting[0] is job and job.keys not in line.running and len(line.running) < self._widest

    def _count_in(self, job: Job[Raw]) -> None:
        self.waiting.add(job)
        self.waiting_bytes += job.size

    def _count_out(self, job: Job[Raw]) -> None:
        self.waiting.remove(job)
        self.waiting_bytes -= job.size
