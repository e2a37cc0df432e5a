"""Starting and stopping a coordinator."""

import asyncio
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

import pytest

from chronicle_py import ChronicleError
from tests.engine.orders import Gate, Paid, Placed, Shipped, Shop


async def test_start_and_stop_may_run_in_different_tasks_and_leave_no_task_behind(store, world):
    before = asyncio.all_tasks()
    shop = Shop(world, store=store, worker=True, lease=timedelta(seconds=5))

    await asyncio.create_task(shop.start())
    result = await asyncio.create_task(shop.send_all(Placed(), Shipped()))
    await asyncio.create_task(shop.stop())

    assert result.state == "completed"
    # A driver's own monitors take a moment to notice that their client has closed.
    left = asyncio.all_tasks() - before
    assert [task for task in left if "chronicle" in task.get_coro().cr_code.co_filename] == []


async def test_a_store_object_serves_one_coordinator_after_another(store, world):
    async with Shop(world, store=store) as first:
        await first.send(Placed())
    async with Shop(world, store=store) as second:
        await second.send(Paid())
    async with first:
        assert (await first.send(Shipped())).data.done == ["reserve", "charge", "ship"]


async def test_stop_lets_a_running_handler_commit(start, world):
    shop, gate = await start(), world.gate("reserve")
    sending = await gate.hold(shop.send(Placed()))

    stopping = asyncio.create_task(shop.stop())
    await asyncio.sleep(0)
    gate.opened.set()
    await stopping

    assert (await sending).outcome == "handled"
    assert (await (await start()).view()).data.done == ["reserve"]


async def test_a_handler_that_outlasts_the_grace_is_stopped_before_another_process_resumes_it(
    start, world, clock
):
    """If it ran on with no lease, its effect could land after the undo, and nobody would know."""
    leaving, staying, gate, ran_on = await start(), await start(), world.gate("charge"), []

    async def slow_charge(saga):
        await gate(saga)
        ran_on.append(True)

    world.script("charge", slow_charge)
    await leaving.send(Placed())
    sending = await gate.hold(leaving.send(Paid()))

    await leaving.stop(grace=0.01)
    clock.advance(minutes=1)
    await staying.run_due()
    gate.opened.set()
    await asyncio.gather(sending, return_exceptions=True)

    assert (await staying.view()).data.done == ["reserve", "charge"]
    assert ran_on == []


async def test_each_memory_url_is_a_new_store(world):
    async with Shop(world, store="memory://") as one, Shop(world, store="memory://") as other:
        await one.send(Placed())

        assert await other.view() is None


async def test_a_coordinator_that_is_not_running_says_how_to_start_it(world):
    shop = Shop(world, store="memory://")
    with pytest.raises(ChronicleError, match="start"):
        await shop.send(Placed())
    async with shop:
        with pytest.raises(ChronicleError, match="already started"):
            await shop.start()
    with pytest.raises(ChronicleError, match="start"):
        await shop.send(Placed())
    await shop.stop()

    assert world.calls == []


def test_importing_the_library_loads_no_driver():
    listing = "import sys, chronicle_py; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())

    assert "chronicle_py" in loaded
    assert not loaded & {"apsw", "asyncpg", "redis", "pymongo", "motor", "typer", "starlette", "faststream"}


async def test_a_handler_that_swallows_the_stop_starts_no_more_work(start, world):
    shop, gate = await start(), Gate()

    async def stubborn(saga):
        with suppress(asyncio.CancelledError):
            await gate(saga)

    world.script("reserve", stubborn)
    await shop.send(Paid())
    sending = await gate.hold(shop.send(Placed()))

    await shop.stop(grace=0)
    await asyncio.gather(sending, return_exceptions=True)

    assert world.names() == ["reserve"]
