"""The worker that runs inside a started coordinator."""

import asyncio

from chronicle_py import TransientError
from tests.engine.orders import AuditSaga, OrderSaga, Placed, Shipped
from tests.engine.tapping import Meter, Outage
from tests.support import eventually


async def test_a_worker_finishes_the_sagas_registered_with_it_and_no_others(start, world, clock):
    shop = await start(OrderSaga, AuditSaga)
    world.script("ship", TransientError(), TransientError())
    await shop.process(Placed())
    await shop.process(Shipped())
    clock.advance(minutes=1)
    untouched = await shop.inspect(AuditSaga, "o-1")

    worker = await start(OrderSaga, worker=True)

    assert (await worker.wait(OrderSaga, "o-1", timeout=60)).state == "completed"
    audit = await shop.inspect(AuditSaga, "o-1")
    assert (audit.state, audit.updated_at, audit.wake_at) == (
        "pending",
        untouched.updated_at,
        untouched.wake_at,
    )


async def test_with_no_worker_a_coordinator_leaves_the_store_alone(start):
    idle, working = Meter(), Meter()

    await start(tap=idle, worker=False)
    await start(tap=working, worker=True)
    await eventually(lambda: working.operations)

    assert idle.operations == []


async def test_a_worker_outlives_a_store_outage(start, shop, world, clock):
    world.script("ship", TransientError())
    await shop.send_all(Placed(), Shipped())
    clock.advance(minutes=1)
    outage = Outage()
    outage.down = True

    await start(tap=outage, worker=True)
    await eventually(lambda: outage.refused)
    outage.down = False

    assert (await shop.wait(OrderSaga, "o-1", timeout=60)).state == "completed"


async def test_workers_that_race_resume_each_saga_once(start, world, clock, caplog):
    caplog.set_level("ERROR", "chronicle_py")
    shops, ids = [await start(), await start()], [str(number) for number in range(150)]
    world.always("reserve", TransientError())
    await asyncio.gather(*(shops[0].send(Placed(order_id=each)) for each in ids))
    world.script("reserve")
    clock.advance(minutes=1)

    await asyncio.gather(*(shop.run_due() for shop in shops))

    assert sorted(each.saga_id for each in world.contexts("reserve") if each.attempt > 1) == sorted(ids)


async def test_a_slow_saga_does_not_hold_up_the_workers_others(start, shop, world, clock):
    world.always("ship", TransientError())
    await shop.send_all(*(kind(order_id=each) for each in "ab" for kind in (Placed, Shipped)))
    gate = world.gate("ship")
    world.always("ship", lambda saga: saga.id == "a" and gate(saga))
    clock.advance(minutes=1)

    await start(worker=True)

    assert (await shop.wait(OrderSaga, "b", timeout=60)).state == "completed"
    gate.opened.set()
    assert (await shop.wait(OrderSaga, "a", timeout=60)).state == "completed"
