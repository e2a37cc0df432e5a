"""Code that exits, is cancelled from within, or kills its process, harms no saga but its own."""

import asyncio
import sys
from contextvars import ContextVar

import pytest

from chronicle_py import BlockingCoordinator, SagaContext, compensates, handles, starts
from tests.operations.rig import LEASE, Rig
from tests.operations.shop import Book, Cancel, Charge, Connected, Message, Order, Placed, reasons
from tests.operations.world import die
from tests.outages.failing import WORK, Failing


@pytest.mark.parametrize("kind", WORK)
async def test_a_cancellation_that_nobody_asked_for_fails_the_attempt(rig, world, kind):
    failing = Failing(rig, kind)
    app = await failing.start(asyncio.CancelledError())
    await app.after(0.5)
    assert len(world.calls(failing.call)) == 1, "it backs off"
    await app.after(0.5)
    world.mend()
    view = await app.after(2)
    assert (view.state, view.wake_at, len(world.calls(failing.call))) == (failing.healed, None, 3)


class Exiting(Order):
    @handles
    def book(self, message: Book, context: SagaContext) -> None:
        if context.attempt == 1:
            sys.exit(1)

    @compensates
    def unbook(self, message: Book, context: SagaContext) -> None:
        if context.attempt == 1:
            sys.exit(1)


async def test_an_exit_in_a_thread_fails_the_attempt(rig):
    app = await rig.start(Exiting)
    result = await app.send(Placed(), Book())
    assert (result.outcome, type(result.error).__name__) == ("parked", "SystemExit")
    await app.after(1)
    assert (await app.send(Cancel())).state == "compensating"
    assert (await app.after(1)).state == "rejected"


@pytest.mark.parametrize("kind", WORK)
def test_an_exit_on_a_blocking_coordinators_loop_fails_the_attempt(world, clock, kind):
    saga, messages, call, _, healed = WORK[kind]
    world.fail(call, SystemExit(1), times=1)
    options = {"factory": lambda saga: saga(world), "publisher": world.publish, "worker": False}
    with BlockingCoordinator([saga], store="memory://", clock=clock, **options) as coordinator:
        for message in messages:
            coordinator.process(message)
        clock.advance(1)
        coordinator.run_due()
        assert (coordinator.inspect(saga, "1").state, len(world.calls(call))) == (healed, 2)


def test_an_exit_on_the_main_thread_ends_the_process(world, clock):
    async def main():
        async with Rig("memory://", world, clock) as rig:
            await Failing(rig, "handler").start(SystemExit(3))

    with pytest.raises(SystemExit, match="3"):
        asyncio.run(main())


tenant = ContextVar("tenant", default=None)


@pytest.mark.parametrize("plain", [False, True])
async def test_a_parked_message_does_not_get_the_context_of_the_caller_who_frees_it(rig, plain):
    seen = []

    def note(self, message: Charge) -> None:
        seen.append((message.payment, tenant.get()))

    async def note_async(self, message: Charge) -> None:
        note(self, message)

    app = await rig.start(type("Tenanted", (Order,), {"charge": handles(note if plain else note_async)}))
    await app.send(Charge(payment="early"))
    tenant.set("acme")
    await app.send(Placed(), Charge(payment="own"))
    assert seen == [("early", None), ("own", "acme")]


class Tick(Message): ...


class Crowded(Connected):
    """The saga "poison" kills its process, before any other that runs beside it can end."""

    @starts
    async def place(self, message: Placed) -> None:
        self.schedule(Tick(), after=10)

    @handles
    async def tick(self, message: Tick) -> None:
        await self.work()
        self.complete()

    async def work(self):
        await asyncio.sleep(0.02 if self.id == "poison" else 0.1)
        if self.id == "poison":
            die()


class CrowdedUndos(Crowded):
    @handles
    async def tick(self, message: Tick) -> None:
        self.reject()

    @compensates
    async def unplace(self, message: Placed) -> None:
        await self.work()


@pytest.mark.parametrize(
    ("saga", "reason", "ended"),
    [(Crowded, "handler_failing", "completed"), (CrowdedUndos, "undo_failed", "rejected")],
)
async def test_only_the_saga_that_kills_its_process_is_given_up(durable_rig, clock, saga, reason, ended):
    app = await durable_rig.start(saga)
    await app.send(*(Placed(id=id) for id in ["poison", *"12345"]))
    for _ in range(30):
        clock.advance(LEASE + 1)
        if not durable_rig.in_child(saga):
            break
    assert [(each.saga_id, reasons(each)) for each in await app.find(needs_attention=True)] == [
        ("poison", [reason])
    ]
    assert [(await app.view(id)).state for id in "12345"] == [ended] * 5
