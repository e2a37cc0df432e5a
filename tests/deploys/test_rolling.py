"""Two releases of a saga's code on one store."""

import re

import pytest
from pydantic import Field, create_model

from chronicle_py import Saga, SagaContext, UnreadableSaga, compensates, handles, starts
from tests.deploys.bank import Account, Base, Closed, Due, Fee, Opened, Paid, Refused, reasons, send

HOOKS = {"on_completed": Closed(), "on_rejected": Refused(), "on_compensated": Refused()}


@pytest.mark.parametrize("hook", HOOKS)
async def test_old_code_leaves_a_hook_that_it_lacks_to_new_code(start, bank, clock, hook):
    async def call(self, context):
        self.bank.call(hook, None, context)

    old, new = await start(Account), await start(type("Account", (Account,), {hook: call}))
    bank.faults[hook].append(ConnectionError())
    for message in Opened(), Paid(cents=1), HOOKS[hook]:
        await send(new, message)
    clock.advance(minutes=2)

    await old.run_due()
    assert (await send(old, Closed())).outcome == "ignored"
    assert (await old.purge(older_than=0), bank.values(hook)) == (0, [])

    await new.run_due()
    assert (bank.values(hook), await reasons(old)) == ([None], [])
    assert await old.purge(older_than=0) == 1


async def test_a_hook_that_a_rollback_took_away_for_good_can_be_set_aside(start, bank, clock):
    class WithHook(Account):
        name = "Account"

        async def on_completed(self, context):
            raise ConnectionError

    new, old = await start(WithHook), await start(Account)
    for message in Opened(), Closed():
        await send(new, message)
    clock.advance(minutes=2)
    await old.run_due()

    [case] = (await old.inspect(Account, "a")).attention
    sequence = int(re.search(r"owed on_completed.*accept sequence (\d+)", str(case.error))[1])
    assert not (await old.accept(Account, "a", sequence)).needs_attention
    assert await old.purge(older_than=0) == 1


class UndoesOpening(Account):
    name = "Account"

    @compensates
    async def unopen(self, message: Opened, context: SagaContext):
        self.bank.call("unopen", message.account, context)


async def test_a_new_undo_covers_open_sagas_and_leaves_settled_ones_settled(start, bank):
    old, new = await start(Account), await start(UndoesOpening)
    for message in Opened(account="settled"), Refused(account="settled"), Opened(account="open"):
        await send(old, message)

    assert (await send(new, Paid(account="settled", cents=7))).state == "rejected"
    assert (await send(new, Paid(account="settled", cents=8))).state == "rejected"
    await send(new, Refused(account="open"))
    assert [call[:2] for call in bank.calls] == [("refund", 7), ("refund", 8), ("unopen", "open")]


async def test_an_undo_that_cannot_be_read_holds_up_no_other(start, bank, clock):
    class Owing(Account):
        name = "Account"

        @handles
        async def owe(self, message: Due): ...

        @compensates
        async def forgive(self, message: Due, context: SagaContext):
            self.bank.call("forgive", message.cents, context)

    class Reshaped(Account):
        name = "Account"
        Due = create_model("Due", account=str, euros=int)

        @handles
        async def owe(self, message: Due): ...

        @compensates
        async def forgive(self, message: Due):
            raise AssertionError

    old, new = await start(Owing), await start(Reshaped)
    for message in Opened(), Paid(cents=1), Due(cents=2), Paid(cents=3):
        await send(old, message)
    bank.take()

    with pytest.raises(UnreadableSaga, match="Due"):
        await send(new, Refused(), "refused")
    assert (bank.values("refund"), await reasons(old)) == ([3, 1], ["unreadable"])

    clock.advance(minutes=1)
    await old.run_due()
    assert [call[:2] for call in bank.calls] == [("refund", 3), ("refund", 1), ("forgive", 2)]
    assert ((await old.inspect(Owing, "a")).state, await reasons(old)) == ("rejected", [])


def release_with(**fields):
    data = create_model("Data", cents=(int, 0), **fields)
    paid = create_model("Paid", __base__=Paid, **fields)

    class Release(Saga[data]):
        name = "Account"
        correlate_by = "account"
        __init__ = Base.__init__

        @starts
        async def pay(self, message: paid):
            self.data.cents += message.cents
            if coupon := getattr(message, "coupon", None):
                self.data.coupon = coupon

        @compensates
        async def refund(self, message: paid, context: SagaContext):
            self.bank.call("refund", message.cents, context)

    return Release, paid


async def test_a_release_that_added_fields_and_left_them_alone_can_be_rolled_back(start, bank):
    newer, new_paid = release_with(coupon=(str | None, None), tags=(list[str], Field(default_factory=list)))
    older, old_paid = release_with()
    new, old = await start(newer), await start(older)
    await send(new, new_paid(cents=1))
    await send(new, new_paid(account="used", cents=1, coupon="SPRING"))

    assert (await send(old, old_paid(cents=2))).data.cents == 3
    assert (await old.reject(older, "a", "cancelled")).state == "rejected"
    assert bank.values("refund") == [2, 1]
    with pytest.raises(UnreadableSaga, match="coupon"):
        await send(old, old_paid(account="used", cents=2))


async def test_a_changed_default_rewrites_no_open_saga(start):
    (older, old_paid), (newer, new_paid) = release_with(limit=(int, 10)), release_with(limit=(int, 99))
    await send(await start(older), old_paid(cents=1))
    new = await start(newer)
    assert (await send(new, new_paid(cents=1))).data.limit == 10
    assert (await send(new, new_paid(account="b", cents=1))).data.limit == 99


class Stepping(Base):
    name = "Account"

    @handles
    async def pay(self, message: Paid):
        await self.run(Fee(cents=1))
        await self.between()
        await self.run(Fee(cents=3))
        await self.run(Fee(cents=4))

    async def between(self): ...

    @handles
    async def charge(self, step: Fee, context: SagaContext) -> None:
        self.bank.call(f"fee {step.cents}", step.cents, context)


class Patched(Stepping):
    name = "Account"

    async def between(self):
        if self.patched("second fee"):
            await self.run(Fee(cents=2))


@pytest.mark.parametrize(
    ("first", "stops_at", "fees"),
    [
        (Stepping, 1, [1, 2, 3, 4]),
        (Stepping, 3, [1, 3, 4]),
        (Stepping, 4, [1, 3, 4]),
        *((Patched, stop, [1, 2, 3, 4]) for stop in (1, 2, 3, 4)),
    ],
)
async def test_a_patch_applies_unless_the_run_had_passed_its_place(start, bank, clock, first, stops_at, fees):
    before = await start(first)
    bank.faults[f"fee {stops_at}"].append(ConnectionError())
    bank.faults["fee 4"].append(ConnectionError())  # So that the answer has to outlast another resume.
    await send(before, Opened())
    assert (await send(before, Paid(cents=0), 1)).outcome == "parked"

    for _ in range(2):
        clock.advance(minutes=1)
        await (new := await start(Patched)).run_due()
    assert [call.value for call in bank.take()] == fees

    await send(new, Paid(cents=0), 2)
    assert ([call.value for call in bank.take()], await reasons(new)) == ([1, 2, 3, 4], [])


async def test_a_run_that_took_a_patch_is_never_continued_without_it(start, bank, clock):
    new, old = await start(Patched), await start(Stepping)
    bank.faults["fee 3"].append(ConnectionError())
    await send(new, Opened())
    await send(new, Paid(cents=0), 1)
    clock.advance(minutes=1)

    await old.run_due()
    assert await reasons(old) == ["steps_changed"]
    await new.retry(Patched, "a")
    assert ([call.value for call in bank.calls], await reasons(old)) == ([1, 2, 3, 4], [])
