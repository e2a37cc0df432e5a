"""Real processes that want one saga at the same time."""

import asyncio

from tests.engine.orders import Noted, Placed, Shipped, Shop
from tests.engine.processes import exit_code
from tests.engine.tapping import tapped
from tests.servers import make_store
from tests.support import eventually

PROCESSES = 3
EACH = 12


async def send_notes(number, spec, ledger, folder):
    async def be_alone(saga):
        (folder / "inside").mkdir()
        await asyncio.sleep(0.001)
        (folder / "inside").rmdir()

    ledger.always("note", be_alone)
    async with Shop(ledger, store=make_store(spec), worker=True) as shop:
        (folder / f"ready {number}").touch()
        await eventually(lambda: len(list(folder.glob("ready *"))) == PROCESSES)
        await shop.send(Placed(), "start")
        for serial in range(EACH):
            await shop.send(Noted(note=[number, serial]), f"{number}-{serial}")
            await shop.send(Noted(note=["all", serial]), f"all-{serial}")


async def test_processes_take_turns_and_lose_no_update(durable_spec, survivor, ledger, children, tmp_path):
    started = [children.start(send_notes, n, durable_spec, ledger, tmp_path) for n in range(PROCESSES)]

    assert [await exit_code(child) for child in started] == [0] * PROCESSES

    total = (PROCESSES + 1) * EACH
    view = await survivor.view()
    assert (view.state, view.data.done) == ("pending", ["reserve"] + ["note"] * total)
    assert [len(call.done_before) for call in ledger.calls] == list(range(total + 1))
    for sender in *range(PROCESSES), "all":
        assert [serial for who, serial in ledger.notes() if who == sender] == list(range(EACH))


async def hog(spec, ledger):
    """Always has another message waiting, and holds the lock nearly all the time, until the saga ends."""

    async def keep_sending():
        for _ in range(5000):
            if (await shop.send(Noted())).outcome == "ignored":
                return
        raise AssertionError("nobody else got a turn")

    ledger.always("note", lambda saga: saga.data.done.clear() or asyncio.sleep(0.01))
    async with Shop(ledger, store=make_store(spec)) as shop:
        await shop.send(Placed())
        await asyncio.gather(*(keep_sending() for _ in range(4)))


async def from_afar(operation, call):
    """A round trip of 20 ms, so that this process can't win the lock by being quick."""
    await asyncio.sleep(0.01)
    answer = await call()
    await asyncio.sleep(0.01)
    return answer


async def test_a_process_that_always_has_work_does_not_starve_a_distant_one(durable_spec, ledger, children):
    child = children.start(hog, durable_spec, ledger)
    await eventually(ledger.notes)

    async with Shop(ledger, store=tapped(make_store(durable_spec), from_afar)) as shop:
        result = await shop.send(Shipped())

    assert (result.state, await exit_code(child)) == ("completed", 0)
