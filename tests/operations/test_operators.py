"""What operators may and may not do, and how their acts meet the worker's."""

import asyncio

import pytest

from chronicle_py import ActRefused, SagaContext, SagaNotFound, SagaUsageError, TransientError, handles
from tests.operations.cases import Announces, open_case
from tests.operations.shop import Book, Cancel, Charge, Order, Placed, RefundOnce, Shipped, reasons


async def test_reject_undoes_a_waiting_saga_once_and_logs_who_and_why(rig, world, clock):
    app = await rig.start(Order)
    await app.send(Placed(), Charge())
    view = await app.reject("Order", 1, "fraud", by="risk desk", note="ticket 7")
    assert (view.state, str(view.error), world.tried("undo")) == (
        "rejected",
        "fraud",
        ["undo p1", "undo stock"],
    )
    [act] = view.acts
    assert (act.action, act.by, act.note, act.detail) == ("reject", "risk desk", "ticket 7", "fraud")
    assert act.at.timestamp() == clock.now()

    with pytest.raises(ActRefused, match="already rejected"):
        await app.reject(Order, "1", "again")
    assert (str((await app.view()).error), (await app.view()).acts) == ("fraud", [act])
    assert len(world.calls("undo")) == 2


async def test_an_act_that_does_not_apply_is_refused_and_changes_nothing(rig, world):
    app = await rig.start(Order)
    await app.send(Placed(), Placed(id="done"), Shipped(id="done"), Placed(id="undone"), Cancel(id="undone"))
    calls = world.calls()
    for id in "1", "done", "undone":
        for act in app.resolve, app.accept:
            for sequence in (await app.effect("Placed", id)).sequence, 0, -1, 999, "1":
                with pytest.raises(SagaUsageError):
                    await act(Order, id, sequence)
    with pytest.raises(SagaUsageError, match="completed"):
        await app.reject(Order, "done", "too late")
    for act, *arguments in (app.retry,), (app.accept, 1), (app.reject, "why"), (app.assign, "me"):
        with pytest.raises(SagaNotFound, match="typo"):
            await act(Order, "typo", *arguments)

    assert {each.saga_id: each.state for each in await app.find()} == {
        "1": "pending",
        "done": "completed",
        "undone": "rejected",
    }
    assert [(await app.view(id)).acts for id in ("1", "done", "undone")] == [[], [], []]
    assert world.calls() == calls


async def test_the_saga_stays_failed_until_its_last_case_is_settled(rig, world):
    app = await rig.start(RefundOnce)
    payments = [f"p{number}" for number in range(25)]
    for payment in payments:
        world.fail(f"undo {payment}")
    await app.send(Placed(), *(Charge(payment=each) for each in payments), Cancel())
    *others, last = (await app.view()).attention
    assert len(others) == 24
    for case in others:
        assert (await app.resolve(RefundOnce, "1", case.sequence)).state == "compensation_failed"
    [summary] = await app.find(needs_attention=True)
    assert [case.sequence for case in summary.attention] == [last.sequence]
    assert (await app.accept(RefundOnce, "1", last.sequence)).state == "rejected"


async def test_a_retry_gives_an_undo_its_full_patience_again_under_the_same_key(rig, world):
    app = await rig.start(Order)
    world.fail("undo p1")
    await app.send(Placed(), Charge(), Cancel())
    await app.time_until_attention()

    view = await app.retry(Order, "1")
    assert (view.state, view.needs_attention) == ("compensating", True)
    world.mend()
    assert ((await app.after(1)).state, world.standing) == ("rejected", [])
    calls = world.calls("undo p1")
    assert [(call.key, call.attempt) for call in calls] == [(calls[0].key, n + 1) for n in range(len(calls))]


async def test_a_retry_that_fails_again_brings_the_case_back(rig, world):
    case = await open_case(rig, "undo_failed")
    world.fail("undo p1", PermissionError("still down"))
    view = await case.act("retry")
    assert (view.state, str(view.attention[0].error)) == ("compensation_failed", "still down")


async def test_a_retry_of_a_saga_that_never_started_waits_another_week(rig):
    case = await open_case(rig, "never_started")
    await case.act("retry")
    assert reasons(await case.app.after(days=6)) == []
    assert reasons(await case.app.after(days=1)) == ["never_started"]
    assert (await case.app.send(Placed())).state == "completed"
    assert await case.app.find(needs_attention=True) == []


async def test_a_start_message_does_not_revive_a_saga_rejected_before_it_started(rig, world):
    case = await open_case(rig, "never_started")
    await case.act("reject")
    assert ((await case.app.send(Placed())).outcome, world.tried()) == ("ignored", [])


async def test_a_parked_message_that_is_set_aside_never_runs_even_if_redelivered(rig, world):
    app = await rig.start(Order)
    world.fail("carrier", TransientError(), times=2)
    await app.send(Placed(), Book())
    await app.send(Charge(), message_id="m")
    await app.accept(Order, "1", (await app.effect("Charge")).sequence)

    assert (await app.send(Charge(), message_id="m")).outcome == "duplicate"
    await app.after(60)
    assert (await app.send(Cancel())).state == "rejected"
    assert [name for name in world.tried() if "p1" in name] == []


async def test_an_interrupted_charge_that_was_set_aside_is_undone_if_the_saga_is_rejected(rig, world):
    case = await open_case(rig, "handler_failing")
    await case.app.accept(Order, "1", (await case.app.effect("Shipped")).sequence)
    await case.act("accept")
    assert world.standing == ["p1", "stock"]
    assert ((await case.app.send(Cancel())).state, world.standing) == ("rejected", [])


async def test_an_unsent_message_behind_the_first_can_be_set_aside(rig, world):
    app = await rig.start(Announces)
    world.fail("send first", times=1)
    await app.send(Placed(), Shipped())
    first, second = (await app.after()).unsent
    await app.accept(Announces, "1", second.sequence)
    assert ((await app.after(60)).unsent, world.sent) == ([], [first.message.text])


class Returns(Order):
    @handles(after_completion=True)
    async def book(self, message: Book, context: SagaContext) -> None:
        await self.world.do("carrier", context)


async def test_a_completed_saga_with_a_failing_handler_is_not_offered_reject(rig, world):
    app = await rig.start(Returns)
    world.fail("carrier")
    await app.send(Placed(), Shipped(), Book())
    [case] = (await app.lose_patience()).attention
    assert (case.reason, case.actions) == ("handler_failing", ("retry", "accept"))
    view = await app.accept(Returns, "1", case.sequence)
    assert (view.state, view.needs_attention, world.standing) == ("completed", False, ["stock"])


async def test_assigning_needs_no_saga_class_and_delays_no_retry(rig, world):
    app, desk = await rig.start(Order), await rig.start()
    world.fail("undo p1", times=1)
    await app.send(Placed(), Charge(), Cancel())
    assert (await desk.assign("Order", "1", "Zahlungen & <Ko>", by="lead")).owner == "Zahlungen & <Ko>"
    view = await desk.assign("Order", "1", None)
    assert view.owner is None
    assert [(act.action, act.by, act.detail) for act in view.acts] == [
        ("assign", "lead", "Zahlungen & <Ko>"),
        ("assign", None, None),
    ]
    assert ((await app.after(1)).state, world.standing) == ("rejected", [])


async def refund_backing_off(rig):
    worker, desk = await rig.start(Order), await rig.start(Order)
    rig.world.fail("undo p1", times=1)
    result = await worker.send(Placed(), Charge(), Cancel())
    rig.clock.advance(1)
    return worker, desk, result.compensation_errors[0].sequence


async def test_an_operator_waits_for_the_workers_attempt_and_learns_that_it_worked(rig, world):
    worker, desk, refund = await refund_backing_off(rig)
    gate = world.hold("undo p1")
    working = asyncio.create_task(worker.run_due())
    await gate.reached.wait()
    accepting = asyncio.create_task(desk.accept(Order, "1", refund))
    assert (await desk.effect("Charge")).compensation == "compensation_pending"
    gate.opened.set()
    await working

    with pytest.raises(SagaUsageError, match="already compensated"):
        await accepting
    assert ((await desk.effect("Charge")).evidence, world.standing) == ("re-p1", [])


async def test_the_worker_leaves_alone_an_effect_that_an_operator_has_resolved(rig, world):
    worker, desk, refund = await refund_backing_off(rig)
    assert (await desk.resolve(Order, "1", refund)).state == "rejected"
    await worker.after(hours=1)
    assert world.tried("undo p1") == ["undo p1"]


async def test_two_operators_and_the_worker_at_once_make_one_attempt(rig, world):
    worker, desk, _ = await refund_backing_off(rig)
    at_once = desk.retry(Order, "1"), worker.run_due(), worker.retry(Order, "1")
    errors = [
        each for each in await asyncio.gather(*at_once, return_exceptions=True) if isinstance(each, Exception)
    ]
    view = await desk.view()
    assert {type(each) for each in errors} == {ActRefused}
    assert (view.state, len(view.acts), world.standing) == ("rejected", 2 - len(errors), [])
    assert [call.attempt for call in world.calls("undo p1")] == [1, 2]
