"""This process's share of a throttle, and the calls that wait for it."""

import asyncio
import logging
from collections import deque
from contextlib import suppress

from chronicle_py.clock import to_millis
from chronicle_py.errors import StoreError, UnreadableSaga
from chronicle_py.provider.records import StateRecord, Write
from chronicle_py.rules.labels import RESERVED
from chronicle_py.rules.permits import Claim, Limits, Permits, Trade, trade
from chronicle_py.runtime.engine import Engine
from chronicle_py.throttle import Throttle

logger = logging.getLogger("chronicle_py")

NAME = RESERVED + "throttles"

_SHORTEST_GAP = 0.01
_POLL = 0.05
"""Seconds between looks, while other processes hold what this one waits for, or may want what it holds."""


class Permit:
    """A slot, if the throttle has a concurrency, and a token until the call starts."""

    __slots__ = ("_has_slot", "_has_token", "_lent", "_over", "_share")

    def __init__(self, share: "ThrottleShare") -> None:
        self._share = share
        self._has_slot = self._has_token = True
        self._over = False
        self._lent = 0

    def spend(self, at: int) -> None:
        if self._has_token:
            self._has_token = False
            self._share.spend(at)

    def release(self) -> None:
        self._share.give_back(self._has_slot, self._has_token)
        self._has_slot = self._has_token = False
        self._over = True

    def lend(self) -> None:
        self._lent += 1
        self._share.give_back(self._has_slot, False)
        self._has_slot = False

    async def take_back(self, *, wait: bool) -> None:
        self._lent -= 1
        if wait and not (self._lent or self._over):
            await self._share.wait(urgent=True, token=False)
            if self._has_slot or self._lent or self._over:
                self._share.give_back(True, False)
            else:
                self._has_slot = True


class ThrottleShare:
    def __init__(self, engine: Engine, throttle: Throttle) -> None:
        self._engine = engine
        self._name = throttle.name
        self._limits = Limits(throttle.concurrency, throttle.rate, to_millis(throttle.per))
        self._slots = self._busy = 0
        self._idle_tokens = self._held_tokens = 0
        self._spent: list[int] = []
        self._valid_until = 0
        self._queues: tuple[deque[asyncio.Future[None]], ...] = deque(), deque(), deque()
        """Calls that resume and need no token, then undos, then the rest."""
        self._stored: StateRecord | None = None
        self._permits = Permits()
        self._stirred = asyncio.Event()
        self._trading: asyncio.Task[None] | None = None
        self._failing = False

    async def acquire(self, *, urgent: bool, patience: float | None) -> Permit | None:
        """None if that would take over `patience` seconds."""
        if self.take():
            return Permit(self)
        if patience is None:
            await self.wait(urgent=urgent)
        elif not patience or self._would_wait(urgent) > patience:
            return None
        else:
            try:
                async with self._engine.clock.timeout(patience):
                    await self.wait(urgent=urgent)
            except TimeoutError:
                return None
        return Permit(self)

    def take(self) -> bool:
        return not any(self._queues) and self._take(token=True)

    async def wait(self, *, urgent: bool, token: bool = True) -> None:
        queue = self._queues[0 if not token else 1 if urgent else 2]
        queue.append(granted := self._engine.loop.create_future())
        self._serve()
        try:
            await granted
        except BaseException:
            if granted.cancel() or granted.cancelled():
                with suppress(ValueError):
                    queue.remove(granted)
            else:
                self.give_back(True, token)
            raise

    def spend(self, at: int) -> None:
        if self._limits.tokens is not None:
            self._held_tokens -= 1
            self._spent.append(at)
            self._stir()

    def give_back(self, slot: bool, token: bool) -> None:
        self._busy -= slot
        if token and self._limits.tokens is not None:
            self._held_tokens -= 1
            self._idle_tokens += 1
        if slot or token:
            self._serve()

    async def close(self) -> None:
        """Give everything back, so that nobody has to sit out the lease."""
        if self._trading is not None:
            self._trading.cancel()
            await asyncio.wait([self._trading])
            with suppress(StoreError, UnreadableSaga, TimeoutError):
                async with asyncio.timeout(1):
                    await self._trade(closing=True)

    def _take(self, token: bool) -> bool:
        limits = self._limits
        token = token and limits.tokens is not None
        if (limits.slots is not None and self._busy >= self._slots) or (token and not self._idle_tokens):
            return False
        if self._engine.now() >= self._valid_until:
            return False
        self._busy += 1
        self._idle_tokens -= token
        self._held_tokens += token
        return True

    def _serve(self) -> None:
        self._grant()
        self._stir()

    def _grant(self) -> None:
        for index, queue in enumerate(self._queues):
            while queue and (queue[0].done() or self._take(token=index > 0)):
                if not (granted := queue.popleft()).done():
                    granted.set_result(None)

    def _stir(self) -> None:
        self._stirred.set()
        if self._trading is None and not self._engine.storage.closed:
            self._trading = self._engine.spawn(self._keep_trading(), daemon=True)

    def _would_wait(self, urgent: bool) -> float:
        """Seconds, at the least, by what is known of the rate."""
        limits, now = self._limits, self._engine.now()
        if limits.tokens is None:
            return 0
        ahead = len(self._queues[1]) + (0 if urgent else len(self._queues[2]))
        rounds, place = divmod(ahead, limits.tokens)
        cooling = [(ready, count) for ready, count in self._permits.cooling if ready > now]
        place -= limits.tokens - sum(count for _, count in cooling)
        ready = now
        for time, count in cooling:
            if place >= 0:
                ready, place = time, place - count
        return (ready - now + rounds * limits.period) / 1000

    async def _keep_trading(self) -> None:
        try:
            while any(self._queues) or self._busy or self._slots or self._idle_tokens or self._spent:
                self._stirred.clear()
                try:
                    await self._trade()
                except (StoreError, UnreadableSaga) as error:
                    if not self._failing:
                        logger.error(
                            "The throttle %r can't use the store, and keeps trying: %s", self._name, error
                        )
                    self._failing = True
                    await asyncio.sleep(0.5)
                else:
                    self._failing = False
                    await self._rest()
        finally:
            self._trading = None

    async def _rest(self) -> None:
        engine, waits = self._engine, any(self._queues)
        has_spare = self._idle_tokens or self._slots > self._busy
        contends = waits and any(name != engine.storage.writer for name in self._permits.shares)
        cooling = self._permits.cooling if waits and not self._idle_tokens else ()
        alarm = engine.spawn(self._stir_at(cooling[0][0]), daemon=True) if cooling else None
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL if contends or has_spare else engine.settings.lease / 6):
                    await self._stirred.wait()
        finally:
            if alarm is not None:
                alarm.cancel()
        # A trade that can't gain anything only keeps the record fresh, and need not be prompt.
        starved = any(self._queues) and (not waits or self._limits.tokens is not None)
        if waits or not starved:
            await asyncio.sleep(_SHORTEST_GAP if starved else _POLL)

    async def _stir_at(self, time: int) -> None:
        await self._engine.clock.sleep(max(time - self._engine.now(), 1) / 1000)
        self._stirred.set()

    async def _trade(self, closing: bool = False) -> None:
        engine, storage = self._engine, self._engine.storage
        spent = self._spent[:]
        while True:
            await self._read()
            now, waiting = engine.now(), sum(map(len, self._queues))
            # A few more than are waiting, so that calls in a row need no trade each.
            ahead = 0 if closing else min(len(spent), (self._limits.tokens or 0) // 10)
            wants_slots = self._busy + waiting if self._limits.slots is not None else 0
            wants_tokens = min(waiting, 2 * self._limits.slots) if self._limits.slots is not None else waiting
            wants_tokens = wants_tokens + ahead if self._limits.tokens is not None else 0
            held = self._held_tokens + len(self._spent) - len(spent)
            claim = Claim(self._busy, held, spent, wants_slots, wants_tokens, any(self._queues[:2]))
            deal = trade(self._permits, self._limits, storage.writer, claim, engine.lease, now)
            # What is given up can't be used from here on, and what is gained only once it is written.
            self._slots, self._idle_tokens = min(self._slots, deal.slots), min(self._idle_tokens, deal.tokens)
            kept = self._held_tokens + self._idle_tokens + len(self._spent)
            if self._says_nothing_new(deal, now):
                break
            body = storage.format.encode_note(NAME, self._name, deal.permits)
            record = StateRecord(NAME, self._name, storage.token(), body, "throttle", 0, None)
            if await storage.writes.submit(Write(record, self._stored)):
                self._permits, self._valid_until = deal.permits, now + engine.lease
                break
        self._slots = deal.slots
        self._idle_tokens += held + deal.tokens + len(spent) - kept if self._limits.tokens is not None else 0
        del self._spent[: len(spent)]
        self._grant()

    async def _read(self) -> None:
        storage = self._engine.storage
        self._stored = stored = await storage.read((NAME, self._name))
        self._permits = Permits() if stored is None else storage.format.decode_note(stored, Permits)[0]

    def _says_nothing_new(self, deal: Trade, now: int) -> bool:
        """Whether the record, whose lease is still fresh, already says what the trade came to."""
        me = self._engine.storage.writer
        before, after = self._permits.shares.get(me), deal.permits.shares.get(me)
        if before is None or after is None or self._spent:
            return before is after and not self._spent
        same = (before.slots, before.tokens, before.urgent) == (after.slots, after.tokens, after.urgent)
        same_wants = (before.wants_slots > before.slots, before.wants_tokens > 0)
        fresh = min(before.until, self._valid_until) - now > self._engine.lease * 3 // 4
        return same and fresh and same_wants == (after.wants_slots > after.slots, after.wants_tokens > 0)
