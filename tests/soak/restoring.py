"""A backup, and later its restore, after which the broker delivers again what was lost."""

import asyncio
from contextlib import asynccontextmanager


class Restoring:
    def __init__(self, faults, store):
        self._faults, self._store = faults, store
        self._broker, self._ledger, self._desk = faults.broker, faults.ledger, faults.desk
        self._kept = set()

    async def back_up(self):
        async with self._halted():
            await self._while_closed(self._store.back_up)
            self._kept = {*self._broker.acked}

    async def restore(self):
        broker, ledger = self._broker, self._ledger
        async with self._halted():
            await self._while_closed(self._store.restore)
            sent = dict.fromkeys(broker.deliveries[: broker.sent])
            for order in {order for order, _ in sent}:
                view = await self._desk.inspect("Order", order)
                if view is None or view.state is None:
                    ledger.started_anew.add(order)
                if view is None or view.state not in ("completed", "rejected") or view.wake_at:
                    ledger.taken_back.add(order)
            self._faults.done["sagas taken back"] = len(ledger.taken_back - ledger.started_anew)
            self._faults.done["starts lost"] = len(ledger.started_anew)
            broker.acked &= self._kept
            broker.again.clear()
            broker.again.extend(each for each in sent if each not in self._kept)

    async def _while_closed(self, copy):
        await self._desk.stop()
        await asyncio.to_thread(copy)
        await self._desk.start()

    @asynccontextmanager
    async def _halted(self):
        await self._faults.kill_all()
        yield
        await self._faults.start_all()
