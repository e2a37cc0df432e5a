"""A saga with one flaw for each of the audit's checks, each on an order of its own."""

from dataclasses import replace

from chronicle_py import SagaContext, TransientError, starts
from tests.soak.orders import Accepted, Order, Placed, Story

FLAWS = {
    "missing": 0,
    "stranded": 1,
    "twice": 2,
    "rekeyed": 9,
    "outbox": 4,
    "stuck": 6,
    "lost": 17,
    "misjudged": 19,
}
hoard = []


class FlawedOrder(Order):
    name = "Order"

    def has(self, flaw):
        return int(self.id) == FLAWS[flaw]

    def resolve_id(self, message, context):
        return (
            "elsewhere"
            if (message.order, context.message_id) == (FLAWS["lost"], "Packed-17")
            else message.order
        )

    @starts
    async def place(self, message: Placed, context: SagaContext):
        hoard.append(b"x" * 2**20)
        if self.has("stuck"):
            raise TransientError
        if self.has("misjudged"):
            self.reject("for no reason")
        if self.has("outbox"):
            self.publish(Accepted(message.order))
        await super().place(message)

    async def apply(self, effect, context, fails=False):
        if self.has("missing"):
            return context.effect_key
        if self.has("twice"):
            await super().apply(effect, replace(context, attempt=1))
            context = replace(context, attempt=1)
        return await super().apply(effect, context, fails)

    async def undo(self, effect, context, result):
        if self.has("rekeyed"):
            await super().undo(effect, replace(context, effect_key="another"), None)
        if not self.has("stranded"):
            await super().undo(effect, context, result)


class FlawedStory(Story):
    saga = FlawedOrder
