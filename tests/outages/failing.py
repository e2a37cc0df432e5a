"""A saga for each kind of call that can keep failing."""

from chronicle_py import SagaContext
from tests.operations.shop import Book, Cancel, Charge, Order, Placed, Shipped
from tests.steps.trip import Plan, Trip


class Mailing(Order):
    async def on_completed(self, context: SagaContext) -> None:
        await self.world.do("mail", context)


WORK = {
    "handler": (Order, [Placed(), Book()], "carrier", "handler_failing", "pending"),
    "step": (Trip, [Plan()], "payment", "handler_failing", "completed"),
    "hook": (Mailing, [Placed(), Shipped()], "mail", "hook_failing", "completed"),
    "undo": (Order, [Placed(), Charge(), Cancel()], "undo p1", "undo_failing", "rejected"),
}


class Failing:
    """A saga of which one call fails."""

    def __init__(self, rig, kind):
        self.saga, self._messages, self.call, self.reason, self.healed = WORK[kind]
        self._rig = rig

    async def start(self, error):
        self._rig.world.fail(self.call, error)
        self.app = await self._rig.start(self.saga)
        await self.app.send(*self._messages)
        return self.app

    async def follow(self):
        """The times of the worker's attempts, until it gives up."""
        times, view = [], await self.app.view()
        while view.wake_at:
            times.append(view.wake_at.timestamp())
            view = await self.app.after(times[-1] - self.app.clock.now() + 0.001)
        return times
