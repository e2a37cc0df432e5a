"""A process is held up in a handler until its lease has run out, and then goes on."""

import asyncio
import os
import signal

import pytest

from chronicle_py import SagaBusy, Step, StoreError, TransientError, handles
from tests.engine.orders import Cancelled, Noted, OrderSaga, Paid, Placed, Shop
from tests.engine.processes import exit_code
from tests.engine.tapping import Outage
from tests.servers import make_store
from tests.support import eventually


async def stall_in(method, messages, spec, ledger, go_on):
    async def stall(saga):
        saga.data.extra = "stale"
        await eventually(go_on.exists)

    ledger.script(method, stall)
    async with Shop(ledger, store=make_store(spec)) as shop:
        await shop.send_all(*messages[:-1])
        with pytest.raises(SagaBusy, match="lease"):
            await shop.send(messages[-1], "stalled")


@pytest.fixture
def stall(durable_spec, ledger, children, clock, tmp_path):
    """Stops a child in the method, moves past its lease, and returns what lets it finish."""

    async def stall(method, *messages):
        child = children.start(stall_in, method, messages, durable_spec, ledger, tmp_path / "go on")
        await eventually(lambda: method in ledger.names())
        os.kill(child.pid, signal.SIGSTOP)
        clock.advance(minutes=5)

        async def finish():
            (tmp_path / "go on").touch()
            os.kill(child.pid, signal.SIGCONT)
            assert await exit_code(child) == 0

        return finish

    return stall


async def test_a_stalled_holders_write_is_refused(stall, survivor, ledger):
    finish = await stall("charge", Placed(), Paid())
    await survivor.send(Noted())
    before = await survivor.view()

    await finish()

    assert await survivor.view() == before
    assert before.data.done == ledger.effects("o-1") == ["reserve", "charge", "note"]
    assert (await survivor.send(Paid(), "stalled")).outcome == "duplicate"


async def test_a_holder_stalled_in_an_undo_goes_no_further(stall, survivor, ledger):
    finish = await stall("refund", Placed(), Paid(), Cancelled())
    await survivor.run_due()

    await finish()
    await survivor.run_due()

    assert ledger.names() == ["reserve", "charge", "cancel", "refund", "refund", "release"]
    view = await survivor.view()
    assert (view.state, view.data.extra) == ("rejected", None)


async def test_a_stalled_handler_changes_nothing_if_another_attempt_returned_before_the_undo(
    stall, survivor, ledger
):
    finish = await stall("charge", Placed(), Paid())
    await survivor.send(Cancelled())

    await finish()
    await survivor.run_due()

    assert ledger.names() == ["reserve", "charge", "charge", "cancel", "refund", "release"]
    assert (await survivor.view()).state == "rejected"


@pytest.mark.parametrize("other_attempt", [None, OSError(), TransientError()], ids=repr)
async def test_a_stalled_handler_that_ends_after_its_undo_is_undone_again_under_a_new_key(
    stall, survivor, ledger, other_attempt
):
    finish = await stall("charge", Placed(), Paid())
    if other_attempt:
        ledger.script("charge", other_attempt)
        await survivor.run_due()
    if (await survivor.view()).state == "pending":
        await survivor.reject("OrderSaga", "o-1", "gave up")
    assert ledger.names()[-2:] == ["refund", "release"]

    await finish()
    await survivor.run_due()

    first, again = ledger.calls_of("refund")
    assert (again.result, again.context.attempt > 1) == (None, True)
    assert again.context.effect_key != first.context.effect_key
    assert again.context.forward_key == ledger.contexts("charge")[0].effect_key
    assert ((await survivor.view()).state, len(ledger.calls_of("release"))) == ("rejected", 1)


@pytest.fixture
def outage():
    return Outage()


@pytest.fixture
async def wake(start, shop, world, clock, outage):
    """Holds another coordinator's charge past its lease, and returns what lets it end."""
    stalled, gate = await start(tap=outage), world.gate("charge")
    await stalled.send(Placed())
    sending = await gate.hold(stalled.send(Paid(), "stalled"))
    clock.advance(minutes=5)

    async def wake(error=SagaBusy):
        gate.opened.set()
        with pytest.raises(error):
            await sending

    return wake


async def test_a_saga_is_compensating_again_while_a_stalled_handler_is_undone_again(wake, shop, world, clock):
    await shop.reject("OrderSaga", "o-1", "gave up")
    gate = world.gate("refund")

    waking = await gate.hold(wake())
    view = await shop.view()
    gate.opened.set()
    await waking

    assert (view.state, view.since.timestamp()) == ("compensating", clock.now())


async def test_a_stalled_handler_that_ends_in_an_outage_is_undone_again_when_the_store_is_back(
    wake, shop, world, outage
):
    await shop.reject("OrderSaga", "o-1", "gave up")
    outage.down = True
    await wake(StoreError)
    refused = outage.refused
    await eventually(lambda: outage.refused >= refused + 2, "a refused clean-up and a refused review")
    for _ in range(500):
        await asyncio.sleep(0)
    assert outage.refused < refused + 10, "the review backs off"
    outage.down = False

    await eventually(lambda: len(world.calls_of("refund")) == 2, "the second refund")

    assert len({context.effect_key for context in world.contexts("refund")}) == 2


@pytest.mark.parametrize("reborn", [False, True], ids=["purged", "purged and started again"])
async def test_a_stalled_handler_whose_saga_was_purged_is_reported_and_undoes_nothing(
    wake, shop, world, caplog, reborn
):
    await shop.reject("OrderSaga", "o-1", "gave up")
    assert await shop.purge(older_than=0, forget=reborn) == 1
    if reborn:
        await shop.send_all(Placed(), Paid())
    before = world.names()

    await wake()

    assert "OrderSaga 'o-1' was purged while a handler stalled" in caplog.text
    assert world.names() == before


async def test_each_of_two_stalled_attempts_that_ends_after_the_undo_is_undone(
    wake, start, shop, world, clock
):
    second, gate = await start(), world.gate("charge")
    sending = await gate.hold(second.send(Paid(), "stalled"))
    clock.advance(minutes=5)
    await shop.reject("OrderSaga", "o-1", "gave up")

    await wake()
    gate.opened.set()
    with pytest.raises(SagaBusy):
        await sending

    assert len({context.effect_key for context in world.contexts("refund")}) == 3


async def test_a_failed_undo_is_tried_under_a_new_key_once_a_stalled_handler_has_ended(wake, shop, world):
    world.script("refund", TimeoutError())
    await shop.reject("OrderSaga", "o-1", "gave up")

    await wake()

    first, again = world.contexts("refund")
    assert again.effect_key != first.effect_key


async def test_a_handler_that_failed_before_its_process_stalled_is_undone_under_one_key(
    start, shop, world, clock
):
    stalled, gate = await start(), world.gate("release")
    world.script("charge", OSError())
    sending = await gate.hold(stalled.send_all(Placed(), Paid()))
    clock.advance(minutes=5)
    await shop.run_due()

    gate.opened.set()
    with pytest.raises(SagaBusy):
        await sending

    assert world.names() == ["reserve", "charge", "refund", "release", "release"]


class Look(Step[None]): ...


async def test_a_stalled_pure_step_puts_no_other_effect_in_doubt(start, world, clock):
    class Looking(OrderSaga):
        name = "OrderSaga"

        @handles
        async def note(self, message: Noted, context):
            await self.world.act(self, "note", message, context)
            if context.attempt == 1:
                await self.run(Look())
                await self.run(Look())

        @handles(pure=True)
        async def look(self, step: Look) -> None: ...

    stalled, shop = await start(Looking), await start(Looking)
    await stalled.send(Placed())
    sending = await (gate := world.gate("note")).hold(stalled.send(Noted(), "noted"))
    clock.advance(minutes=5)
    await shop.run_due()
    world.script("charge", OSError())
    await shop.send(Paid())

    gate.opened.set()
    with pytest.raises(SagaBusy):
        await sending

    assert len(world.calls_of("refund")) == 1
