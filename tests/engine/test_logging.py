"""What goes to the `logging` module, and what never does."""

import logging
import traceback

import pytest

from chronicle_py import ChronicleError, MemoryStore, SagaContext, TransientError, handles
from tests.engine.orders import (
    Cancelled,
    HookedSaga,
    Noted,
    OrderSaga,
    Paid,
    Placed,
    Shipped,
    Shop,
    redecorated,
)
from tests.engine.tapping import Outage, tapped
from tests.support import eventually

SECRET = "4242-" * 4


@pytest.fixture(autouse=True)
def every_level(caplog):
    caplog.set_level(logging.DEBUG, "chronicle_py")


@pytest.fixture
async def shop(world, clock):
    async with Shop(world, HookedSaga, store="memory://", clock=clock) as shop:
        yield shop


def logged(caplog, word):
    [record] = [each for each in caplog.records if word in each.getMessage()]
    assert record.name.partition(".")[0] == "chronicle_py"
    assert "OrderSaga 'o-1'" in record.getMessage()
    return record


async def test_a_saga_that_goes_well_logs_nothing(shop, caplog):
    await shop.send_all(Placed(), Paid(), Shipped())

    assert caplog.records == []


@pytest.mark.parametrize(
    ("method", "error", "word", "level"),
    [
        ("cancel", KeyError("sku"), "rejected", "WARNING"),
        ("cancel", TransientError(), "interrupted", "WARNING"),
        ("release", OSError(), "release", "ERROR"),
        ("on_rejected", OSError(), "on_rejected", "ERROR"),
    ],
)
async def test_a_failure_is_logged_with_its_traceback(shop, world, caplog, method, error, word, level):
    world.script(method, error)

    await shop.send_all(Placed(), Cancelled())

    record = logged(caplog, word)
    assert (record.levelname, record.exc_info[1]) == (level, error)
    assert f"in {method}" in caplog.text


async def test_parked_and_ignored_messages_are_logged_by_type(shop, caplog):
    await shop.send_all(Paid(), Placed(), Shipped(), Noted())

    assert "Paid" in logged(caplog, "parked").getMessage()
    assert "Noted" in logged(caplog, "ignored").getMessage()


async def test_a_message_dropped_for_want_of_a_saga_is_logged(world, caplog):
    async with Shop(world, redecorated("note", handles(if_missing="ignore")), store="memory://") as shop:
        await shop.send(Noted())

    assert "Noted" in logged(caplog, "ignored").getMessage()


async def test_a_lost_lock_is_logged(world, clock, caplog):
    store, gate = MemoryStore(), world.gate("reserve")
    async with (
        Shop(world, store=store, clock=clock) as stalled,
        Shop(world, store=store, clock=clock) as other,
    ):
        sending = await gate.hold(stalled.send(Placed(), "m-1"))
        clock.advance(minutes=1)
        await other.run_due()
        gate.opened.set()
        with pytest.raises(ChronicleError, match="lease"):
            await sending

    assert logged(caplog, "lost the lock").levelname == "WARNING"


async def test_an_id_cannot_forge_a_log_line(shop, caplog):
    await shop.send(Paid(order_id="a\nERROR forged \x1b[2J"))

    assert caplog.messages[0].isprintable()


async def test_no_payload_is_logged(shop, world, caplog):
    world.script("charge", TransientError())
    world.script("note", lambda saga: setattr(saga.data, "done", SECRET) or SECRET)
    world.script("refund", lambda saga: SECRET)
    world.script("release", OSError())

    for kind in Paid, Placed, Noted, Noted:
        await shop.process(kind(note=SECRET), SagaContext(metadata={"token": SECRET}))

    assert all(word in caplog.text for word in ("parked", "interrupted", "rejected", "release", "ignored"))
    assert SECRET not in caplog.text


async def test_a_refusal_does_not_quote_the_value(shop):
    with pytest.raises(ChronicleError, match="note") as raised:
        await shop.send(Placed(note=(SECRET,)))

    assert SECRET not in "".join(traceback.format_exception(raised.value))


async def test_an_outage_is_logged_once_and_without_the_drivers_text(world, caplog):
    outage = Outage()
    outage.down = True

    async with Shop(world, OrderSaga, store=tapped(MemoryStore(), outage), worker=True):
        await eventually(lambda: outage.refused > 1)

    assert [each.levelname for each in caplog.records] == ["ERROR"]
    assert "hunter2" not in caplog.text


async def test_a_logged_traceback_does_not_carry_a_drivers_text(world, caplog):
    outage = Outage()
    outage.down = True
    async with (
        Shop(world, store="memory://") as shop,
        Shop(world, store=tapped(MemoryStore(), outage)) as down,
    ):
        world.script("reserve", lambda saga: down.view())
        await shop.send(Placed())

    assert "ConnectionError" in caplog.text
    assert "hunter2" not in caplog.text
