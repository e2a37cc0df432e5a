"""The least that a durable saga can cost: two writes a message, shared among sagas, and no engine.

Each message is encoded, claimed with a compare-and-set, and committed with another and a log entry.
Nothing is looked up, deduplicated or undone, and the message is a little shorter than an order.
"""

import asyncio
import itertools

from pydantic import BaseModel

from benchmarks.peers.bare_drivers import DRIVERS, Driver, Write
from benchmarks.workload import WARM_UP_SHARE, Figures, Order, drive, ledger, require

MESSAGES = 3


class Message(BaseModel):
    order_id: str
    amount: int
    items: list[str]


class Data(BaseModel):
    done: list[str] = []


class Floor:
    def __init__(self, driver: Driver, in_flight: int) -> None:
        self._driver = driver
        # In order within each lane, which is kinder to an index than the orders' own random ids.
        self._keys = (f"order-{lane}-{count}" for count in itertools.count() for lane in range(in_flight))
        self._writes: list[Write] = []
        self._waiters: list[asyncio.Future[None]] = []
        self._committing: asyncio.Task[None] | None = None

    async def run(self, order: Order) -> bool:
        key, stored = next(self._keys), b"{}"
        for version in range(1, 2 * MESSAGES, 2):
            message = Message(order_id=key, amount=100, items=["a", "b", "c"]).model_dump_json().encode()
            await self._write((key, version, stored + message, None))
            data = Data.model_validate_json(stored)
            data.done.append("step")
            stored = data.model_dump_json().encode()
            await self._write((key, version + 1, stored, message))
        return True

    def _write(self, write: Write) -> asyncio.Future[None]:
        waiter = asyncio.get_running_loop().create_future()
        self._writes.append(write)
        self._waiters.append(waiter)
        self._committing = self._committing or asyncio.create_task(self._commit())
        return waiter

    async def _commit(self) -> None:
        while self._writes:
            writes, waiters, self._writes, self._waiters = self._writes, self._waiters, [], []
            try:
                await self._driver.commit(writes)
            except Exception as error:
                for waiter in waiters:
                    waiter.set_exception(error)
            else:
                for waiter in waiters:
                    waiter.set_result(None)
        self._committing = None


async def floor(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """The order saga's durable writes on the bare driver."""
    async with DRIVERS[url.partition(":")[0]](url) as driver:
        run = Floor(driver, in_flight).run
        await drive(run, in_flight, seconds * WARM_UP_SHARE)
        figures = await drive(run, in_flight, seconds)
        require("Log entries", await driver.count_log(), MESSAGES * len(ledger.completed))
    return figures
