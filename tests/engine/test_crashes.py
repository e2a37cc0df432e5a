"""A real process is killed, and another finishes its saga."""

import itertools

import pytest

from chronicle_py import SagaBusy
from tests.engine.orders import Cancelled, HookedSaga, Noted, Paid, Placed, Shop, let_time_pass
from tests.engine.processes import KILLED, die, die_in
from tests.engine.tapping import WRITES, tapped
from tests.servers import make_store

ORDER = [Placed, Paid, Cancelled]
EFFECTS = ["reserve", "charge", "cancel", "refund", "release"]


async def test_a_dead_holder_keeps_the_lock_for_its_lease_and_no_longer(
    durable_spec, ledger, children, clock
):
    assert await children.run(die_in, "charge", durable_spec, ledger, Placed(), Paid()) == KILLED

    async with Shop(ledger, store=make_store(durable_spec), clock=clock, lock_timeout=0) as shop:
        clock.time = (await shop.view()).updated_at.timestamp() + 29
        await shop.run_due()
        with pytest.raises(SagaBusy):
            await shop.send(Noted())
        clock.advance(2)
        result = await shop.send(Noted())

    assert result.data.done == ledger.effects("o-1") == ["reserve", "charge", "note"]
    assert [context.attempt for context in ledger.contexts("charge")] == [1, 2]


async def test_a_message_with_no_id_is_known_once_after_a_crash_even_if_the_worker_finished_it(
    durable_spec, survivor, ledger, children, clock
):
    assert await children.run(die_in, "charge", durable_spec, ledger, Placed(), Paid()) == KILLED
    await let_time_pass(survivor, clock, minutes=3)
    assert (await survivor.view()).data.done == ["reserve", "charge"]

    assert [(await survivor.send(Paid())).outcome for _ in range(2)] == ["duplicate", "handled"]


async def test_a_charge_whose_process_died_is_refunded_by_its_key(
    durable_spec, survivor, ledger, children, clock
):
    assert await children.run(die_in, "charge", durable_spec, ledger, Placed(), Paid()) == KILLED
    clock.advance(minutes=3)

    await survivor.reject("OrderSaga", "o-1", "gave up")

    _, charge, refund, release = ledger.calls
    assert (refund.name, refund.result, refund.context.forward_key) == (
        "refund",
        None,
        charge.context.effect_key,
    )
    assert release.name == "release"


@pytest.mark.parametrize("method", ["on_rejected", "refund", "release", "on_compensated"])
async def test_after_a_crash_in_an_undo_or_hook_only_that_one_runs_again(
    durable_spec, ledger, children, clock, method
):
    assert await children.run(die_in, method, durable_spec, ledger, *(kind() for kind in ORDER)) == KILLED

    async with Shop(ledger, HookedSaga, store=make_store(durable_spec), clock=clock) as shop:
        await let_time_pass(shop, clock, minutes=3)
        view = await shop.view()

    done = ["reserve", "charge", "cancel", "on_rejected", "refund", "release", "on_compensated"]
    assert (view.state, sorted(view.data.done), ledger.effects("o-1")) == ("rejected", sorted(done), done)
    assert sorted(ledger.names()) == sorted([*done, method])
    assert [(each.attempt, str(each.error)) for each in ledger.contexts(method)] == [
        (1, "cancelled"),
        (2, "cancelled"),
    ]


async def die_at_a_write(point, spec, ledger):
    """Odd points come just before a write, and even ones just after. On two databases, each has writes."""
    points = itertools.count(1)

    async def tap(operation, call):
        if operation in WRITES and next(points) == point:
            die()
        answer = await call()
        if operation in WRITES and next(points) == point:
            die()
        return answer

    async with Shop(ledger, store=tapped(make_store(spec), tap)) as shop:
        for kind in ORDER:
            await shop.send(kind(order_id=str(point)), "m")


def assert_state_and_log_agree(view, ledger):
    ended = [each for each in view.effects if each.status in ("succeeded", "failed")]
    undone = [each for each in view.effects if each.compensation == "compensated"]
    assert view.data.done == EFFECTS[: len(ended) + len(undone)]
    logged = {key for each in view.effects for key in (each.effect_key, each.compensation_key)}
    assert {
        call.context.effect_key for call in ledger.calls if call.context.saga_id == view.saga_id
    } <= logged


async def test_a_crash_before_or_after_any_write_loses_nothing_and_repeats_nothing(
    durable_spec, survivor, ledger, children, clock
):
    clock.advance(hours=1)
    for point in itertools.count(1):
        order_id = str(point)
        if (code := await children.run(die_at_a_write, point, durable_spec, ledger)) == 0:
            break
        assert code == KILLED
        if view := await survivor.view(order_id):
            assert_state_and_log_agree(view, ledger)
        else:
            assert ledger.names(order_id) == []

        if point % 4 < 2:
            await survivor.run_due()
        for kind in ORDER:
            await survivor.send(kind(order_id=order_id), "m")

        view = await survivor.view(order_id)
        assert (view.state, len(view.effects)) == ("rejected", 3), point
        assert view.data.done == ledger.effects(order_id) == EFFECTS, point
        assert len(ledger.names(order_id)) <= len(EFFECTS) + 1, point
    assert point > 2 * len(EFFECTS)
