"""One soak of one store."""

import asyncio
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import psutil

from chronicle_py import SagaCoordinator, StoreError
from chronicle_py.provider import Query
from tests.servers import make_store
from tests.soak.audit import ALLOWED_GROWTH, CHECKS, audit, memory_growth
from tests.soak.broker import Broker, shuffled_deliveries
from tests.soak.ledger import Ledger
from tests.soak.orders import MESSAGES
from tests.support import ROOT

CONSUMERS = 4


@dataclass
class Plan:
    spec: str
    messages: int
    kills: int = 0
    stalls: int = 0
    store_faults: int = 0
    store_fault: Callable[[], object] | None = None
    prefetch: int = 32
    """The deliveries that each consumer has at a time."""
    lease: float = 1
    """It must be longer than a write takes, or consumers keep taking sagas from each other."""
    seed: int = 0
    patience: float = 60
    """How long nothing may happen before the run is given up."""
    saga: str = "tests.soak.orders:Order"


@dataclass
class Outcome:
    figures: dict
    findings: dict

    def __str__(self):
        figures = ", ".join(f"{value:,} {name}" for name, value in self.figures.items())
        verdict = ", ".join(f"{len(self.findings.get(check, ()))} {check}" for check in CHECKS)
        details = [
            f"  {CHECKS[check]}: {each}" for check, found in self.findings.items() for each in found[:5]
        ]
        return "\n".join([f"{'FAILED' if self.findings else 'ok'}: {figures}; {verdict}", *details])


class Soak:
    def __init__(self, plan):
        self.plan = plan
        self.orders = -(-plan.messages // len(MESSAGES))
        self.random = Random(plan.seed)
        self.ledger = Ledger()
        self.broker = Broker(shuffled_deliveries(self.orders, self.random), self.ledger, plan.prefetch)
        self.store = make_store(plan.spec)
        self.done = Counter()
        self.memory = []
        self.stalls = []

    async def run(self):
        plan, began = self.plan, time.monotonic()
        async with SagaCoordinator([], store=self.store) as reader:
            await self._load()
            findings = await audit(reader, self.orders, self.broker, self.ledger)
        if (growth := memory_growth(self.memory)) > ALLOWED_GROWTH:
            findings["memory"] = [f"the consumer that is never killed grew by {growth:,} bytes"]
        figures = {
            "messages": len(self.broker.acked),
            "kills": self.done[self._kill],
            "stalls": self.done[self._stall],
            "store faults": self.done[self._upset_store],
            "repeated calls": self.ledger.repeats,
            "late effects": self.ledger.landed_late,
            "MiB peak": round(max((size for _, size in self.memory), default=0) / 2**20, 1),
            "MiB growth": round(growth / 2**20, 1),
            "s": round(time.monotonic() - began),
        }
        assert findings or figures["messages"] >= plan.messages
        return Outcome(figures, dict(findings))

    async def _load(self):
        plan, broker = self.plan, self.broker
        async with await asyncio.start_server(broker.serve, "127.0.0.1", 0) as server:
            arguments = server.sockets[0].getsockname()[1], plan.spec, plan.lease, plan.saga
            command = sys.executable, "-m", "tests.soak.consumer", *map(str, arguments)
            self.parent = await asyncio.create_subprocess_exec(*command, stdin=-1, cwd=ROOT)
            try:
                async with asyncio.timeout(4 * plan.patience + plan.messages / 20 + 5 * plan.kills):
                    await self._apply_faults()
                    await self._come_to_rest()
            except TimeoutError:
                broker.errors.append(
                    f"gave up after {broker.sent:,} of {len(broker.deliveries):,} deliveries"
                )
            finally:
                for stall in self.stalls:
                    stall.cancel()
                broker.close()
                self.parent.stdin.close()
                await self.parent.wait()
                await asyncio.gather(*broker.serving)

    async def _apply_faults(self):
        plan, broker = self.plan, self.broker
        self.parent.stdin.write(b"\n" * CONSUMERS)
        await self._until(lambda: len(broker.links) == CONSUMERS, patience=60)
        self.survivor = broker.links[0]
        faults = [self._kill] * plan.kills + [self._stall] * plan.stalls
        faults += [self._upset_store] * plan.store_faults
        self.random.shuffle(faults)
        stretch = len(broker.deliveries) / (len(faults) + 1)
        broker.release(int(stretch))
        for number, fault in enumerate(faults, 2):
            await self._until(lambda: broker.sent >= broker.released)
            broker.release(int(stretch * number))
            await fault()
            self.done[fault] += 1
        broker.release(len(broker.deliveries))
        await self._until(lambda: broker.drained)
        await asyncio.gather(*self.stalls)

    async def _come_to_rest(self):
        """Until the store has no work due and the ledger is quiet. The audit reports what is left."""
        heard, quiet_since = None, 0
        while True:
            if heard != self.broker.heard:
                heard, quiet_since = self.broker.heard, time.monotonic()
            quiet = time.monotonic() - quiet_since
            with suppress(StoreError):
                busy = await self.store.repository.find(Query(["Order"], limit=1)) or self.ledger.late
                if quiet > (self.plan.patience if busy else 0.5):
                    return
            await asyncio.sleep(0.1)

    async def _until(self, condition, patience=None):
        broker, heard = self.broker, None
        async with asyncio.timeout(None) as limit:
            while not (value := condition()):
                if heard != broker.heard:
                    heard = broker.heard
                    limit.reschedule(asyncio.get_running_loop().time() + (patience or self.plan.patience))
                    self._sample_memory()
                await asyncio.sleep(0.02)
        return value

    def _sample_memory(self):
        if self.broker.sent and self.survivor in self.broker.links:
            memory = psutil.Process(self.survivor.pid).memory_info()
            size = memory.rss - getattr(memory, "shared", 0)
            self.memory.append((self.broker.sent / len(self.broker.deliveries), size))

    async def _victim(self, spared):
        def candidates():
            return [link for link in self.broker.links if not link.stalled and not spared(link)]

        found = await self._until(candidates)
        return self.random.choice([link for link in found if link.unacked] or found)

    async def _kill(self):
        # Only the process that applied an effect after its undo knows of it, so no engine could mend that.
        link = await self._victim(lambda link: link is self.survivor or link in self.ledger.late.values())
        os.kill(link.pid, signal.SIGKILL)
        self.broker.drop(link)
        self.parent.stdin.write(b"\n")

    async def _stall(self):
        await self._until(lambda: sum(link.stalled for link in self.broker.links) < CONSUMERS // 2)
        link = await self._victim(lambda link: False)
        os.kill(link.pid, signal.SIGSTOP)
        link.stalled = True
        self.broker.redeliver(link)
        self.stalls.append(
            asyncio.create_task(self._resume(link, self.plan.lease * self.random.uniform(0.5, 2.5)))
        )

    async def _resume(self, link, after):
        await asyncio.sleep(after)
        os.kill(link.pid, signal.SIGCONT)
        link.stalled = False
        self.broker.release(self.broker.released)

    async def _upset_store(self):
        await asyncio.to_thread(self.plan.store_fault)


async def soak(spec, messages, **options):
    return await Soak(Plan(spec, messages, **options)).run()
