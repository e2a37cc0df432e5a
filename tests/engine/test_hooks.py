"""The hooks passed to `process`, and a saga's own."""

import asyncio
import threading

import pytest

from chronicle_py import CompensationRejected, SagaBusy, TransientError
from tests.engine.orders import Cancelled, Gate, HookedSaga, Noted, Paid, Placed, Shipped, let_time_pass
from tests.support import eventually


@pytest.fixture
def heard():
    return []


@pytest.fixture
def hooks(heard):
    async def on_completed(message, context):
        heard.append(("completed", message, context.saga_id, context.message_id, context.error))

    def on_rejected(message, context):
        heard.append(("rejected", message, context.saga_id, context.message_id, str(context.error)))

    return {"on_completed": on_completed, "on_rejected": on_rejected}


@pytest.mark.parametrize(
    ("last", "transition", "error"), [(Shipped(), "completed", None), (Cancelled(), "rejected", "cancelled")]
)
async def test_a_callers_hook_runs_only_for_the_transition_in_its_call(
    shop, hooks, heard, last, transition, error
):
    for message, message_id in (Placed(), "m-1"), (last, "m-2"), (last, "m-2"), (last, "m-3"):
        await shop.send(message, message_id, **hooks)

    assert heard == [(transition, last, "o-1", "m-2", error)]


async def test_a_callers_hook_hears_of_a_transition_that_a_parked_message_makes_in_its_call(
    shop, hooks, heard
):
    await shop.send(Shipped(), "early", **hooks)
    await shop.send(Placed(), "start", **hooks)

    assert [each[0] for each in heard] == ["completed"]


async def test_a_callers_hook_does_not_outlive_its_call(shop, world, clock, hooks, heard):
    world.script("ship", TransientError())
    await shop.send(Placed())
    await shop.send(Shipped(), "m-2", **hooks)

    await let_time_pass(shop, clock, minutes=1)
    result = await shop.send(Shipped(), "m-2", **hooks)

    assert (result.state, heard) == ("completed", [])


async def test_a_callers_hook_runs_after_the_commit_and_not_again_if_it_is_cut_short(
    shop, world, clock, hooks, heard
):
    gate, states = Gate(), []

    async def hang(message, context):
        states.append((await shop.view()).state)
        await gate(None)

    await shop.send(Placed())
    await gate.cancel(shop.send(Cancelled(), "m-2", on_rejected=hang))
    result = await shop.send(Cancelled(), "m-2", **hooks)

    assert (states, heard) == (["compensating"], [])
    assert (result.state, world.names()) == ("rejected", ["reserve", "cancel", "release"])


@pytest.mark.parametrize("message_id", ["m-3", None])
async def test_an_exception_from_a_callers_hook_is_raised_after_compensation(shop, world, message_id):
    await shop.send_all(Placed(), Paid())

    with pytest.raises(ZeroDivisionError):
        await shop.send(Cancelled(), message_id, on_rejected=lambda message, context: 1 / 0)

    assert world.names()[-2:] == ["refund", "release"]
    assert (await shop.send(Cancelled(), message_id)).outcome == "duplicate"


async def test_a_sagas_hooks_run_whatever_caused_the_transition(start, world, clock):
    shop = await start(HookedSaga)
    world.script("ship", TransientError())
    await shop.send_all(Placed(order_id="worker"), Shipped(order_id="worker"), Placed(order_id="operator"))

    await let_time_pass(shop, clock, minutes=2)
    await shop.reject(HookedSaga, "operator", "fraud")

    assert world.names("worker") == ["reserve", "ship", "ship", "on_completed"]
    assert world.names("operator") == ["reserve", "on_rejected", "release", "on_compensated"]
    assert [str(call.context.error) for call in world.calls[-3:]] == ["fraud"] * 3


async def test_a_sagas_hook_may_publish(start, world):
    class Announcing(HookedSaga):
        publishes = (Noted,)

    sent = []
    shop = await start(Announcing, publisher=lambda message, context: sent.append(message))
    world.script("on_completed", lambda saga: saga.publish(Noted(note=saga.state.value)))

    await shop.send_all(Placed(), Shipped())
    await shop.run_due()

    assert sent == [Noted(note="completed")]


async def test_on_compensated_waits_until_every_undo_is_settled(start, world):
    shop = await start(HookedSaga)
    world.script("release", CompensationRejected())

    result = await shop.send_all(Placed(), Cancelled())
    assert (result.state, world.calls_of("on_compensated")) == ("compensation_failed", [])
    await shop.resolve(HookedSaga, "o-1", result.compensation_errors[0].sequence)

    assert len(world.calls_of("on_compensated")) == 1


async def test_a_sagas_hook_that_raises_is_retried_and_does_not_stop_compensation(start, world, clock):
    shop = await start(HookedSaga)
    world.script("on_rejected", OSError())

    result = await shop.send_all(Placed(), Cancelled())
    assert (result.state, str(result.error)) == ("rejected", "cancelled")
    await let_time_pass(shop, clock, minutes=3)

    first, second = world.contexts("on_rejected")
    assert (first.attempt, second.attempt, second.effect_key) == (1, 2, first.effect_key)
    assert (await shop.view()).data.done == ["reserve", "cancel", "release", "on_compensated", "on_rejected"]


async def test_a_sagas_hook_that_keeps_raising_needs_attention(start, world, clock):
    shop = await start(HookedSaga)
    world.always("on_completed", OSError())
    await shop.send_all(Placed(), Shipped())

    await let_time_pass(shop, clock, minutes=10)
    assert not (await shop.view()).needs_attention
    await let_time_pass(shop, clock, minutes=10)

    view = await shop.view()
    assert (view.state, view.needs_attention) == ("completed", True)


async def test_a_sagas_hook_that_is_always_cut_short_does_not_strand_the_undos(start, world, clock):
    """As when it awaits a task that something else has cancelled, or when it kills its process."""
    shop = await start(HookedSaga)
    world.always("on_rejected", asyncio.CancelledError())
    await shop.send(Placed())
    await asyncio.gather(shop.send(Cancelled()), return_exceptions=True)

    await let_time_pass(shop, clock, minutes=30)

    assert "release" in world.names()
    assert (await shop.view()).needs_attention


async def test_a_callers_hook_gets_a_key_of_its_own_and_the_handlers_very_exception(shop, world):
    contexts, error = [], OSError()
    world.always("charge", error)

    for order_id in "o-1", "o-2":
        await shop.send(Placed(order_id=order_id))
        await shop.send(
            Paid(order_id=order_id), on_rejected=lambda message, context: contexts.append(context)
        )

    assert [(context.error, context.attempt) for context in contexts] == [(error, 1)] * 2
    keys = [context.effect_key for context in contexts + [call.context for call in world.calls]]
    assert all(keys)
    assert len(set(keys)) == len(keys)


async def test_a_callers_plain_hook_keeps_the_lock_after_the_call_is_cancelled(start, shop):
    entered, leave = threading.Event(), threading.Event()
    await shop.send(Placed())
    sending = asyncio.create_task(
        shop.send(Shipped(), on_completed=lambda *_: entered.set() or leave.wait(60))
    )
    await eventually(entered.is_set)

    sending.cancel()
    await asyncio.wait([sending])

    try:
        with pytest.raises(SagaBusy):
            await (await start(lock_timeout=0.05)).send(Noted())
    finally:
        leave.set()


async def test_on_compensated_gets_the_context_of_the_message_that_failed(start, world):
    shop = await start(HookedSaga)
    await shop.send(Placed(), "m-1")
    await shop.send(Cancelled(), "m-2")

    assert [context.message_id for context in world.contexts("on_compensated")] == ["m-2"]
