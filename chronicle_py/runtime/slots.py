"""How much of each kind of work a process's worker does at once."""

import asyncio
import math
from collections import deque
from collections.abc import Hashable

Gate = Hashable
"""A kind of work: a method, a type of message to send, or one of the names below."""

SUSPECTS = "suspects"
"""Work that may be what kills the process. It goes one at a time."""
MAIL = "mail"
"""Taking submitted messages in, until their handlers start."""
FORWARDING = "forwarding"
"""Passing on what placeholders hold."""

_BYTES_OF_A_GATE = 8 * 1024 * 1024


def looking_at(saga: str) -> Gate:
    """The gate for reading sagas of one class, to learn which kind of work they have."""
    return "looking", saga


class Slots:
    """A semaphore that can be tried without waiting, and of which a large saga takes several."""

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    def weight(self, saga_bytes: int) -> int:
        return min(max(math.ceil(saga_bytes * self._size / _BYTES_OF_A_GATE), 1), self._size)

    def take(self, weight: int) -> bool:
        if self._waiting or weight > self._free:
            return False
        self._free -= weight
        return True

    async def wait(self, weight: int) -> None:
        if self.take(weight):
            return
        self._waiting.append((weight, granted := asyncio.get_running_loop().create_future()))
        try:
            await granted
        except BaseException:
            self.give_back(0 if granted.cancel() or granted.cancelled() else weight)
            raise

    def give_back(self, weight: int) -> None:
        self._free += weight
        waiting = self._waiting
        while waiting and (waiting[0][1].done() or waiting[0][0] <= self._free):
            wanted, granted = waiting.popleft()
            if not granted.done():
                self._free -= wanted
                granted.set_result(None)


class Gates(dict[Gate, Slots]):
    def __init__(self, concurrency: int) -> None:
        super().__init__({SUSPECTS: Slots(1), MAIL: Slots(128), FORWARDING: Slots(64)})
        self._concurrency = concurrency

    def __missing__(self, gate: Gate) -> Slots:
        return self.setdefault(gate, Slots(self._concurrency))
