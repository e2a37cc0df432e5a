"""After a restore, a message gets the keys that it had, and no other message gets them."""

import pytest

from chronicle_py import SagaContext, UnreadableSaga, compensates, handles
from tests.deploys.bank import Account, Closed, Due, Fee, Opened, Paid, Receipt, Refused, reasons, send

BULKY = "x" * 5000
"""Too much for a record to keep carrying, so that on two databases the log has the only copy."""


class Busy(Account):
    """A payment uses every kind of key."""

    name = "Account"

    @handles
    async def pay(self, message: Paid, context: SagaContext):
        self.bank.call("pay", message.cents, context)
        self.data.cents += message.cents
        await self.run(Fee(cents=1))
        await self.run_all([Fee(cents=1), Fee(cents=1)])
        for _ in range(2):
            self.publish(Receipt(cents=1))
            self.schedule(Due(cents=1), after=1)

    @handles
    async def charge(self, step: Fee, context: SagaContext) -> None:
        self.bank.call("fee", step.cents, context)

    @compensates
    async def waive(self, step: Fee, context: SagaContext):
        self.bank.call("waive", step.cents, context)
        self.publish(Receipt(cents=-1))

    @handles
    async def fall_due(self, message: Due, context: SagaContext):
        self.bank.call("due", message.cents, context)
        self.publish(Receipt(cents=2))

    async def on_completed(self, context):
        self.bank.call("on_completed", None, context)
        self.publish(Receipt(cents=3))

    async def on_rejected(self, context):
        self.bank.call("on_rejected", None, context)

    async def on_compensated(self, context):
        self.bank.call("on_compensated", None, context)


class Totalling(Busy):
    """Its step and its receipt depend on what came before."""

    name = "Account"

    @handles
    async def pay(self, message: Paid):
        self.data.cents += message.cents
        await self.run(Fee(cents=self.data.cents))
        self.publish(Receipt(cents=self.data.cents))


@pytest.fixture
def live(start, bank, clock):
    """Gives messages to a new process, and returns the calls that they led to."""

    async def live(saga, *messages, **options):
        coordinator = await start(saga, **options)
        for message, message_id in messages:
            await send(coordinator, message, message_id)
            clock.advance(seconds=5)
            await coordinator.run_due()
        return bank.take()

    return live


def keys(calls):
    return {call.key for call in calls}


ENDINGS = {
    "completed": (Closed(), {"on_completed"}),
    "rejected": (Refused(), {"on_rejected", "refund", "waive", "on_compensated"}),
}


@pytest.mark.parametrize(("ending", "last_calls"), ENDINGS.values(), ids=ENDINGS)
async def test_the_same_messages_get_their_keys_and_no_others_do(live, contents, ending, last_calls):
    await live(Busy, (Opened(), "opened"))
    backup = await contents.backup()
    lost = await live(Busy, (Paid(cents=100), "paid"), (ending, "ended"))
    assert {call.name for call in lost} == {"pay", "fee", "send", "due", *last_calls}
    assert len(keys(lost)) == len(lost)

    await contents.restore(backup)
    others = await live(Busy, (Paid(cents=100), "another"), (ending, "another"))
    assert len(others) == len(lost)
    assert keys(others).isdisjoint(keys(lost))

    await contents.restore(backup)  # Now they come at other places in the log.
    again = await live(Busy, (Paid(cents=7), "first"), (Paid(cents=100), "paid"), (ending, "ended"))
    assert {call for call in lost if call.name != "on_compensated"} <= set(again)

    await contents.restore(backup)
    assert set(await live(Busy, (Paid(cents=100), "paid"), (ending, "ended"))) == set(lost)


async def test_messages_with_no_id_never_share_keys(live, contents):
    await live(Busy, (Opened(), None))
    backup = await contents.backup()
    lost = await live(Busy, (Paid(cents=100), None))
    await contents.restore(backup)
    assert keys(await live(Busy, (Paid(cents=100), None))).isdisjoint(keys(lost))


async def test_a_step_or_a_published_message_with_another_value_gets_another_key(live, contents):
    await live(Totalling, (Opened(), "opened"))
    backup = await contents.backup()
    await live(Totalling, (Paid(cents=5), "never redelivered"))
    lost = await live(Totalling, (Paid(cents=100), "paid"))
    await contents.restore(backup)
    again = await live(Totalling, (Paid(cents=100), "paid"))
    assert [call[:2] for call in lost + again] == [("fee", 105), ("send", 105), ("fee", 100), ("send", 100)]
    assert len(keys(lost + again)) == 4


async def test_a_saga_whose_start_was_lost_uses_none_of_its_old_keys(live, contents):
    backup, story = await contents.backup(), [(Opened(), "opened"), (Paid(cents=100), "paid")]
    lost = await live(Busy, *story)
    await contents.restore(backup)
    assert keys(await live(Busy, *story)).isdisjoint(keys(lost))


async def test_a_message_has_one_key_whether_it_is_handled_submitted_parked_or_late(
    start, live, contents, bank
):
    await live(Account, (Opened(), "opened"))
    backup = await contents.backup()
    [paid, refunded] = await live(Account, (Paid(cents=100), "paid"), (Refused(), "refused"))

    await contents.restore(backup)
    coordinator = await start(Account)
    await coordinator.submit(Paid(cents=100), SagaContext(message_id="paid"))
    await coordinator.run_due()
    assert bank.take() == [paid]

    await contents.restore(backup)
    bank.faults["pay"] += ConnectionError(), ConnectionError()
    coordinator = await start(Account)
    await send(coordinator, Paid(cents=1), "interrupted")
    assert (await send(coordinator, Paid(cents=100), "paid")).outcome == "parked"
    await send(coordinator, Paid(cents=1), "interrupted")
    assert bank.take()[-1] == paid

    await contents.restore(backup)
    assert await live(Account, (Refused(), "refused"), (Paid(cents=100), "paid")) == [refunded]


async def test_a_process_that_ran_all_through_the_restore_forgets_what_was_lost(start, contents, bank):
    coordinator = await start(Account)
    await send(coordinator, Opened(), "opened")
    backup = await contents.backup()
    await send(coordinator, Paid(cents=100), "paid")
    await contents.restore(backup)

    assert (await send(coordinator, Paid(cents=9900), "another")).data.cents == 9900
    assert (await send(coordinator, Paid(cents=100), "paid")).outcome == "handled"
    first, other, again = bank.take()
    assert first == again and first.key != other.key


@pytest.mark.parametrize("earlier", [0, 20], ids=["short", "long"])
async def test_a_log_that_is_newer_than_its_record_needs_a_person(start, live, contents, bank, earlier):
    payments = [(Paid(cents=1), number) for number in range(earlier)]
    await live(Account, (Opened(), "opened"), *payments, apart=True)
    backup = await contents.backup()
    lost = await live(Account, (Paid(cents=100), "paid"), (Paid(cents=200), "redelivered"), apart=True)
    await contents.restore(backup, logs=False)

    after = (Paid(cents=9900), "another"), (Paid(cents=200), "redelivered"), (Paid(cents=200), "redelivered")
    other, again = await live(Account, *after, apart=True)
    assert again == lost[1] and other.key not in keys(lost)

    coordinator = await start(Account, apart=True)
    view = await coordinator.reject(Account, "a", "cancelled")
    assert bank.values("refund") == [200, 9900, *[1] * earlier]
    [case] = view.attention
    assert (case.reason, await coordinator.purge(older_than=0)) == ("log_disagrees", 0)
    assert not (await coordinator.accept(Account, "a", case.sequence)).needs_attention


@pytest.fixture
async def log_behind(start, live, contents):
    """A coordinator on a log that has lost a payment, and a backup from which it can be had again."""
    await live(Account, (Opened(), "opened"), (Paid(cents=1, note=BULKY), "kept"), apart=True)
    earlier = await contents.backup()
    await live(Account, (Paid(cents=100, note=BULKY), "lost"), (Paid(cents=200), "last"), apart=True)
    later = await contents.backup()
    await contents.restore(earlier, records=False)
    coordinator = await start(Account, apart=True)
    await send(coordinator, Paid(cents=9900), "another")
    assert await reasons(coordinator) == ["log_disagrees"]
    with pytest.raises(UnreadableSaga, match="Restore"):
        await send(coordinator, Refused(), "refused")
    return coordinator, later


async def test_undos_wait_until_a_log_that_is_older_than_its_record_is_made_whole(
    log_behind, contents, bank, clock
):
    coordinator, later = log_behind
    assert bank.values("refund") == []
    await contents.store.log.append([entry for log in later[1].values() for entry in log])
    clock.advance(minutes=1)
    await coordinator.run_due()
    assert (bank.values("refund"), await reasons(coordinator)) == ([9900, 200, 100, 1], [])


async def test_once_the_loss_is_accepted_what_the_log_still_has_is_undone(log_behind, bank):
    coordinator, _ = log_behind
    case = (await coordinator.inspect(Account, "a")).attention[0]
    view = await coordinator.accept(Account, "a", case.sequence)
    assert (view.state, view.attention, view.read_error) == ("rejected", [], None)
    assert bank.values("refund") == [9900, 200, 1]


async def test_a_log_from_another_course_of_events_gives_no_undo(start, live, contents, bank):
    await live(Account, (Opened(), "opened"), apart=True)
    backup = await contents.backup()
    await live(Account, (Paid(cents=100, note=BULKY), 1), (Paid(cents=1), 2), apart=True)
    other_course = await contents.backup()
    await contents.restore(backup)
    await live(Account, (Paid(cents=9900, note=BULKY), 3), (Paid(cents=1), 4), apart=True)
    await contents.restore(other_course, records=False)

    coordinator = await start(Account, apart=True)
    with pytest.raises(UnreadableSaga, match="another moment"):
        await coordinator.reject(Account, "a", "cancelled")
    await coordinator.run_due()
    assert bank.values("refund") == []
