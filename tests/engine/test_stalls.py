"""A real process is stopped in a handler until its lease has run out, and then goes on."""

import os
import signal

import pytest

from chronicle_py import SagaBusy, TransientError
from tests.engine.orders import Cancelled, Noted, Paid, Placed, Shop
from tests.engine.processes import exit_code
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
