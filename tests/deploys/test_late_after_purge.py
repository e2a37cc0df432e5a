"""A payment that comes for a rejected saga which was purged."""

import pytest

from chronicle_py import ActRefused, SagaContext, StoreError, compensates
from chronicle_py.provider import LogRange
from tests.deploys.bank import Account, Closed, Opened, Paid, Refused, reasons, send


class Asking(Account):
    name = "Account"

    @compensates
    async def refund(self, message: Paid, context: SagaContext):
        self.bank.call("refund", message.cents, context)


class Passing(Account):
    name = "Account"

    @compensates(late=False)
    async def refund(self, message: Paid, context: SagaContext):
        self.bank.call("refund", message.cents, context)


async def end(coordinator, bank, ending):
    for number, message in enumerate([Opened(), Paid(cents=1), ending]):
        await send(coordinator, message, number)
    bank.take()


@pytest.mark.parametrize("submitted", [False, True], ids=["processed", "submitted"])
@pytest.mark.parametrize("saga", [Account, Asking], ids=["late=True", "default"])
async def test_it_is_stored_and_left_to_a_person(start, bank, saga, submitted):
    coordinator = await start(saga)
    await end(coordinator, bank, Refused())
    assert await coordinator.purge(older_than=0) == 1

    assert (await send(coordinator, Paid(cents=1), 1)).outcome == "duplicate"
    assert await coordinator.inspect(saga, "a") is None
    for number in 7, 8, 7:
        await (coordinator.submit if submitted else coordinator.process)(
            Paid(cents=number), SagaContext(message_id=number)
        )
        await coordinator.run_due()

    view = await (await start(saga)).inspect(saga, "a")
    assert [effect.message.cents for effect in view.effects] == [7, 8]
    assert (await reasons(coordinator), bank.calls) == (["late_message"] * 2, [])
    assert await coordinator.purge(older_than=0) == 0
    await coordinator.resolve(saga, "a", [case.sequence for case in view.attention])
    assert await coordinator.purge(older_than=0) == 1
    assert (await send(coordinator, Paid(cents=7), 7)).outcome == "duplicate"


async def test_a_retry_does_not_refund_what_may_be_a_duplicate(start, bank):
    coordinator = await start(Account)
    await end(coordinator, bank, Refused())
    await coordinator.purge(older_than=0)
    await send(coordinator, Paid(cents=7), 7)

    with pytest.raises(ActRefused):
        await coordinator.retry(Account, "a")
    assert await coordinator.retry_all() == 0
    assert (await reasons(coordinator), bank.calls) == (["late_message"], [])


@pytest.mark.parametrize(
    ("saga", "ending", "late"),
    [(Passing, Refused(), Paid(cents=7)), (Account, Closed(), Paid(cents=7)), (Account, Refused(), Closed())],
    ids=["late=False", "completed", "no undo"],
)
async def test_what_leaves_nothing_to_undo_passes(start, contents, bank, saga, ending, late):
    coordinator = await start(saga)
    await end(coordinator, bank, ending)
    await coordinator.purge(older_than=0)
    before = await contents.backup()

    assert (await send(coordinator, late, 7)).outcome == "ignored"
    assert (await contents.backup(), bank.calls) == (before, [])


@pytest.mark.parametrize("arrives", ["after a failure", "meanwhile"])
async def test_it_outlives_a_purge_that_is_half_done(start, contents, bank, arrives):
    coordinator = await start(Account, apart=True)
    await end(coordinator, bank, Refused())
    [old_log] = await contents.logs()

    async def at_the_logs_removal(operation, call):
        if operation == "delete" and arrives == "meanwhile":
            await send(coordinator, Paid(cents=7), 7)
        elif operation == "delete":
            raise ConnectionError
        return await call()

    purger = await start(Account, apart=True, tap=at_the_logs_removal)
    if arrives == "meanwhile":
        await purger.purge(older_than=0, forget=True)
    else:
        with pytest.raises(StoreError):
            await purger.purge(older_than=0)
        await send(coordinator, Paid(cents=7), 7)

    assert await coordinator.purge(older_than=0) == 0
    view = await coordinator.inspect(Account, "a")
    assert ([each.message.cents for each in view.effects], await reasons(coordinator)) == (
        [7],
        ["late_message"],
    )
    assert [*map(list, await contents.store.log.read([LogRange(old_log, 1, 100)]))] == [[]]
