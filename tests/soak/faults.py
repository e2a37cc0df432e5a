"""What a soak does to its consumers, its services and its store."""

import asyncio
import os
import signal
from collections import Counter
from contextlib import suppress

import psutil

from chronicle_py import StoreError
from tests.soak.restoring import Restoring

CONSUMERS = 4
SPELL = 0.7
"""Seconds for which a service misbehaves."""


class Faults:
    def __init__(self, soak):
        self.plan, self.broker, self.ledger, self.story = soak.plan, soak.broker, soak.ledger, soak.story
        self.random, self.until, self.fleet, self.desk = soak.random, soak.until, soak.fleet, soak.desk
        self.survivor = None
        """The consumer that is never killed, whose memory is watched."""
        self.stalls = []
        self.done = Counter()
        self._ambushes = 0
        self.broker.ambush = self.catch

    def in_order(self):
        plan = self.plan
        faults = (
            [self.kill] * plan.kills + [self.stall] * plan.stalls + [self.upset_store] * plan.store_faults
        )
        faults += [self.upset_service] * plan.service_faults + [self.ambush] * plan.ambushes
        faults += [self.downtime] * plan.downtimes
        self.random.shuffle(faults)
        if plan.release is not None:
            return [each for part in range(CONSUMERS) for each in (self.replace, *faults[part::CONSUMERS])]
        if plan.restores is not None:
            restoring, third = Restoring(self, plan.restores), len(faults) // 3
            faults.insert(third, restoring.back_up)
            faults.insert(min(third + 3, len(faults)), restoring.restore)
        return faults

    async def kill(self):
        self._kill(await self._victim(self._is_spared))
        self.fleet.add()
        self.done["kills"] += 1

    async def replace(self):
        """One consumer of the old release gives way to one of this code."""
        self._kill(await self._victim(lambda link: not link.is_old))
        self.fleet.add()
        await self.until(lambda: len(self.broker.links) == CONSUMERS)
        self.done["replaced"] += 1

    async def stall(self):
        await self.until(self._may_stall)
        link = await self._victim(lambda link: link.is_old)
        self._stall(link, self.plan.lease * self.random.uniform(0.5, 2.5))
        self.done["stalls"] += 1

    async def ambush(self):
        """A holder stalls with a doomed payment on its way, and is killed once that lands, after its undo."""
        self._ambushes += 1

    def catch(self, link, method, order, effect, *call):
        """Sees each call of the ledger first, and returns true to take it."""
        if not self._ambushes or (method, self.story.fate_of(order), effect) != ("apply", "decline", "Paid"):
            return False
        account = self.ledger.accounts[order][effect]
        if account.looks or link.stalled or self._is_spared(link) or not self._may_stall():
            return False
        self._ambushes -= 1
        self._stop(link)
        self.ledger.linger(link, order, effect, *call)
        self.stalls.append(asyncio.create_task(self._kill_after(link, account)))
        return True

    async def settle(self):
        """Until every consumer runs again. No ambush is sprung meanwhile."""
        self.broker.ambush = None
        await asyncio.gather(*self.stalls)
        await self.until(lambda: len(self.broker.links) == CONSUMERS)

    async def upset_service(self):
        self.broker.service = ("down", "silent", "slow")[self.done["service faults"] % 3]
        await asyncio.sleep(SPELL)
        self.broker.service = "up"
        self.done["service faults"] += 1

    async def downtime(self):
        """No consumer runs, while leases lapse, timers come due and messages are submitted."""
        broker, length = self.broker, 1.5 * self.plan.lease
        await self.settle()
        killed = [link for link in broker.links if not self._is_spared(link)]
        for link in [*broker.links]:
            self._kill(link) if link in killed else self._stall(link, length)
        backlog = [*broker.again, *broker.deliveries[broker.sent : broker.released]]
        broker.sent = broker.released
        broker.again.clear()
        await asyncio.gather(asyncio.sleep(length), *map(self._submit, backlog))
        self.fleet.add(len(killed))
        broker.ambush = self.catch
        self.done["downtimes"] += 1

    async def kill_all(self):
        await self.settle()
        await self.until(lambda: not any(map(self.ledger.depends_on, self.broker.links)))
        killed = [psutil.Process(link.pid) for link in self.broker.links]
        for link in [*self.broker.links]:
            self._kill(link)
        await self.until(lambda: all(each.status() == psutil.STATUS_ZOMBIE for each in killed))

    async def start_all(self):
        self.fleet.add(CONSUMERS)
        await self.until(lambda: len(self.broker.links) == CONSUMERS)
        self.broker.ambush = self.catch

    async def upset_store(self):
        await asyncio.to_thread(self.plan.store_fault)
        self.done["store faults"] += 1

    async def _submit(self, delivery):
        try:
            if not self.story.needs_a_start(delivery[1]):
                await self.desk.submit(*self.story.message(*delivery))
                return self.broker.acked.add(delivery)
        except StoreError:
            pass
        return self.broker.again.append(delivery)

    def _may_stall(self):
        return sum(link.stalled for link in self.broker.links) < CONSUMERS // 2

    def _is_spared(self, link):
        return link.is_old or link is self.survivor or self.ledger.depends_on(link)

    async def _victim(self, spared):
        found = await self.until(
            lambda: [each for each in self.broker.links if not (each.stalled or spared(each))]
        )
        return self.random.choice([link for link in found if link.unacked] or found)

    def _kill(self, link):
        os.kill(link.pid, signal.SIGKILL)
        self.broker.drop(link)

    async def _kill_after(self, link, account):
        # On SQLite it may have stopped with the write lock, so that nobody can get as far as the undo.
        with suppress(TimeoutError):
            async with asyncio.timeout(3 * self.plan.lease):
                await self.until(lambda: account.lingering is None)
                self.done["killed after a late effect"] += 1
        self._kill(link)
        self.fleet.add()

    def _stop(self, link):
        os.kill(link.pid, signal.SIGSTOP)
        link.stalled = True
        self.broker.redeliver(link)

    def _stall(self, link, seconds):
        self._stop(link)
        self.stalls.append(asyncio.create_task(self._resume(link, seconds)))

    async def _resume(self, link, after):
        await asyncio.sleep(after)
        os.kill(link.pid, signal.SIGCONT)
        link.stalled = False
        self.broker.release(self.broker.released)
