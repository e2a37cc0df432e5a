"""What this process holds of a throttle, and the calls that wait for it."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from chronicle_py.rules.permits import Claim, Limits

RESUMING, UNDOS, OTHERS = range(3)
"""The queues, in the order that they are served. A call that resumes has spent its token already."""


class Stock:
    def __init__(self, limits: Limits, now: Callable[[], int], changed: Callable[[], None]) -> None:
        self.slots = self.busy = 0
        self.tokens: list[int] = []
        """From when each can be spent, soonest first."""
        self.promised = 0
        self.spent: list[int] = []
        self.valid_until = 0
        self.served = 0
        """How many slots have ever been taken."""
        self.loop = asyncio.get_running_loop()
        self._limits = limits
        self._token = int(limits.tokens is not None)
        self._now = now
        self._ripening: asyncio.TimerHandle | None = None
        self._changed = changed
        self._queues: tuple[deque[asyncio.Future[None]], ...] = deque(), deque(), deque()

    def waiting(self, up_to: int = OTHERS) -> int:
        return sum(map(len, self._queues[: up_to + 1]))

    @property
    def lacks_slots(self) -> bool:
        return self._limits.slots is not None and self.busy >= self.slots

    def claim(self, expected: int) -> Claim:
        """While undos wait it asks for them alone, so that its other calls get no precedence by it."""
        urgent = self.waiting(UNDOS)
        return Claim(
            self.busy,
            self.promised,
            self.spent[:],
            urgent or self.waiting(),
            urgent > 0,
            0 if urgent else expected,
        )

    def take(self) -> bool:
        return not self.waiting() and self._take(self._token)

    async def wait(self, queue: int) -> None:
        self._queues[queue].append(granted := self.loop.create_future())
        self._serve()
        try:
            await granted
        except BaseException:
            if granted.cancel() or granted.cancelled():
                with suppress(ValueError):
                    self._queues[queue].remove(granted)
                self._serve()
            else:
                self.give_back(slot=True, token=queue != RESUMING)
            raise

    def spend(self, at: int) -> None:
        if self._token:
            self.promised -= 1
            self.spent.append(at)
            self._changed()

    def give_back(self, *, slot: bool, token: bool) -> None:
        self.busy -= slot
        if token and self._token:
            self.promised -= 1
            self.tokens.insert(0, 0)
        self._serve()

    def overdraw(self) -> None:
        """Count a call that goes on without waiting for a slot."""
        self.busy += 1
        self._changed()

    def grant(self) -> None:
        for index, queue in enumerate(self._queues):
            while queue and (queue[0].done() or self._take(0 if index == RESUMING else self._token)):
                if not (granted := queue.popleft()).done():
                    granted.set_result(None)
        if (
            self.tokens
            and self._ripening is None
            and self.waiting()
            and (left := self.tokens[0] - self._now()) > 0
        ):
            self._ripening = self.loop.call_later(left / 1000, self._ripened)

    def _ripened(self) -> None:
        self._ripening = None
        self._serve()

    def _serve(self) -> None:
        self.grant()
        self._changed()

    def _take(self, tokens: int) -> bool:
        now = self._now()
        if (
            self.lacks_slots
            or now >= self.valid_until
            or (tokens and not (self.tokens and self.tokens[0] <= now))
        ):
            return False
        self.busy += 1
        self.served += 1
        del self.tokens[:tokens]
        self.promised += tokens
        return True


class Permit:
    """A slot, and a token until the call starts."""

    __slots__ = ("_has_slot", "_has_token", "_lent", "_over", "stock")

    def __init__(self, stock: Stock) -> None:
        self.stock = stock
        self._has_slot = self._has_token = True
        self._over = False
        self._lent = 0

    def spend(self, at: int) -> None:
        if self._has_token:
            self._has_token = False
            self.stock.spend(at)

    def release(self) -> None:
        self.stock.give_back(slot=self._has_slot, token=self._has_token)
        self._has_slot = self._has_token = False
        self._over = True

    def lend(self) -> None:
        self._lent += 1
        self._drop_slot()

    async def take_back(self, *, wait: bool) -> None:
        """A call that is being cancelled can't wait, but its slot is counted in case it goes on."""
        self._lent -= 1
        try:
            if wait and self._needs_slot():
                await self.stock.wait(RESUMING)
                if self._needs_slot():
                    self._has_slot = True
                else:
                    self.stock.give_back(slot=True, token=False)
        finally:
            if self._needs_slot():
                self._has_slot = True
                self.stock.overdraw()

    def _needs_slot(self) -> bool:
        return not (self._has_slot or self._lent or self._over)

    def _drop_slot(self) -> None:
        if self._has_slot:
            self._has_slot = False
            self.stock.give_back(slot=True, token=False)
