"""What sagas publish."""

import asyncio

import pytest

from chronicle_py import (
    Retry,
    SagaContext,
    SagaCoordinator,
    SagaDefinitionError,
    TransientError,
    compensates,
    handles,
    starts,
)
from tests.operations.shop import Book, Cancel, Charge, Connected, Notice, Order, Placed, Shipped, reasons
from tests.support import eventually


class Chatty(Order):
    @handles
    async def charge(self, message: Charge, context: SagaContext) -> None:
        self.notify(message.payment)
        await self.world.do(message.payment, context)

    @compensates
    async def refund(self, message: Charge, context: SagaContext) -> None:
        self.notify("refund")
        await self.world.undo(message.payment, context)

    @handles(retry=Retry(attempts=2))
    async def book(self, message: Book, context: SagaContext) -> None:
        self.publish(Notice(text=f"attempt {context.attempt}"), metadata={"tenant": "acme"})
        await self.world.do("carrier", context)

    @handles
    async def cancel(self, message: Cancel) -> None:
        self.notify("cancelled")
        self.reject("cancelled")


class Hooked(Chatty):
    async def on_completed(self, context):
        self.notify("on_completed")

    async def on_rejected(self, context):
        self.notify("on_rejected")

    async def on_compensated(self, context):
        self.notify("on_compensated")
        await self.world.do("closed", context)


async def test_a_message_goes_out_after_the_commit_and_the_lock_with_no_worker(rig, world):
    other, seen = await rig.start(Chatty, lock_timeout=0), []

    async def publisher(message, context):
        view = await other.assign(Chatty, "1", "whoever can take the lock")
        seen.append((message, context.metadata, context.saga_id, view.effects[-1].status))

    app = await rig.start(Chatty, publisher=publisher)
    gate = world.hold("carrier")
    booking = asyncio.create_task(app.send(Placed(), Book()))
    await gate.reached.wait()
    assert (seen, (await app.view()).unsent) == ([], [])
    gate.opened.set()
    await booking

    await eventually(lambda: seen)
    assert seen == [(Notice(text="attempt 1"), {"tenant": "acme"}, "1", "succeeded")]


async def test_handlers_hooks_and_undos_publish_in_order_and_reject_keeps_its_messages(rig, world):
    app = await rig.start(Hooked)
    await app.send(Placed(), Charge(), Cancel())
    assert (await app.after()).unsent == []
    assert world.sent == ["p1", "cancelled", "on_rejected", "refund", "on_compensated"]
    assert len({call.key for call in world.calls("send")}) == 5

    await app.send(Placed(id="2"), Shipped(id="2"))
    await app.run_due()
    assert world.sent[5:] == ["on_completed"]


async def test_what_a_raising_handler_undo_or_hook_published_is_dropped(rig, world):
    app = await rig.start(Hooked)
    for name in "p1", "undo p1", "closed":
        world.fail(name, times=1)
    await app.send(Placed(), Charge())
    await app.after()
    assert world.sent == ["on_rejected"]
    await app.after(1)
    assert world.sent == ["on_rejected", "refund"]
    await app.after(1)
    assert world.sent == ["on_rejected", "refund", "on_compensated"]


async def test_only_the_attempt_that_commits_publishes(rig, world):
    app = await rig.start(Chatty)
    world.fail("carrier", times=1)
    world.fail("p1", TransientError(), times=1)
    await app.send(Placed(), Book(), Charge())
    await app.after()
    assert world.sent == ["attempt 2"]
    await app.after(1)
    assert world.sent == ["attempt 2", "p1"]


async def test_a_failed_send_holds_later_ones_of_its_saga_only_and_keeps_its_id(rig, world):
    app = await rig.start(Chatty)
    world.fail("send p2")
    await app.send(Placed(), *(Charge(payment=f"p{number}") for number in (1, 2, 3)))
    await app.send(Placed(id="2"), Charge(id="2", payment="other"))
    view = await app.after(1)
    assert sorted(world.sent) == ["other", "p1"]
    assert [each.message.text for each in view.unsent] == ["p2", "p3"]

    world.mend()
    assert (await app.after(60)).unsent == []
    assert world.sent[2:] == ["p2", "p3"]
    assert {call.key for call in world.calls("send p2")} == {view.unsent[0].message_id}


async def test_a_send_that_keeps_failing_needs_attention_and_is_never_dropped(rig, world):
    app = await rig.start(Chatty)
    world.fail("send p1")
    await app.send(Placed(), Charge(), Shipped())
    assert 12 * 60 < await app.time_until_attention() < 18 * 60

    view = await app.after(days=365)
    assert (view.state, reasons(view)) == ("completed", ["publish_failing"])
    assert await app.purge(older_than=0) == 0
    world.mend()
    assert not (await app.after(60)).needs_attention
    assert world.sent == ["p1"]


async def test_a_slow_broker_holds_up_neither_the_saga_nor_the_order_of_its_messages(rig, world):
    app, other = await rig.start(Chatty), await rig.start(Chatty)
    gate = world.hold("send p1")
    await app.send(Placed(), Charge())
    await gate.reached.wait()
    assert (await other.send(Charge(payment="p2"), Shipped())).state == "completed"
    await other.run_due()
    assert world.sent == []

    gate.opened.set()
    await app.run_due()
    assert world.sent == ["p1", "p2"]


class Listener(Connected):
    publishes = ()

    @starts
    async def hear(self, message: Notice, context: SagaContext) -> None:
        await self.world.do(f"heard {message.text}", context)


async def test_with_no_publisher_messages_go_to_the_coordinators_own_sagas(rig, world):
    app = await rig.start(Chatty, Listener, publisher=None)
    await app.send(Placed(), Charge(), Charge(payment="p2"))
    assert (await app.after()).unsent == []
    assert world.tried("heard") == ["heard p1", "heard p2"]
    assert [each.originator for each in (await app.inspect(Listener, "1")).effects] == ["Chatty"] * 2


def test_with_no_publisher_a_declared_type_needs_a_taker():
    with pytest.raises(SagaDefinitionError, match="Notice"):
        SagaCoordinator([Chatty], store="memory://", factory=print)


class Undeclared(Chatty):
    publishes = ()


async def test_publishing_an_undeclared_type_is_a_clear_error(rig, world):
    app = await rig.start(Undeclared)
    result = await app.send(Placed(), Book())
    assert "Notice" in str(result.error)
    assert "publishes" in str(result.error)
    await app.run_due()
    assert world.sent == []


@pytest.mark.parametrize(("rejects", "sent"), [(True, ["sorry"]), (False, [])])
async def test_with_data_that_cannot_be_stored_only_an_explicit_rejection_still_publishes(
    rig, world, rejects, sent
):
    class Spoiling(Order):
        @handles
        async def cancel(self, message: Cancel) -> None:
            self.notify("sorry")
            self.data.lines.append(object())
            if rejects:
                self.reject("cancelled")

    app = await rig.start(Spoiling)
    await app.send(Placed(), Cancel())
    assert ((await app.after()).state, world.sent) == ("rejected", sent)
