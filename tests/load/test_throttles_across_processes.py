"""Real processes share one throttle, and note their calls in a file."""

import asyncio
import os
import time

from chronicle_py import Saga, SagaCoordinator, Throttle, starts
from tests.engine.processes import KILLED, SharedWorld, die, exit_code
from tests.load.rig import DAY, Go, completed, send, shares_known_to
from tests.servers import make_store
from tests.support import eventually

SHARED = Throttle("shared", concurrency=3, rate=12, per=0.2)
ONE = Throttle("one", concurrency=1)
PROCESSES, EACH = 3, 20


def calling(throttle, work):
    class Call(Saga):
        correlate_by = "id"

        @starts(throttle=throttle)
        async def go(self, message: Go) -> None:
            await work(self.id)
            self.complete()

    return Call


async def make_calls(spec, ledger):
    async def work(id):
        began = time.time()
        await asyncio.sleep(0.02)
        ledger.record((id, began, time.time()))

    async with SagaCoordinator([saga := calling(SHARED, work)], store=make_store(spec)) as coordinator:
        ledger.record("ready")
        await eventually(lambda: ledger.calls.count("ready") == PROCESSES)
        ids = [f"{os.getpid()} {number}" for number in range(EACH)]
        await asyncio.gather(*(send(coordinator, Go(id=id)) for id in ids))
        await completed(coordinator, saga, *ids)


async def test_the_limits_hold_and_every_call_is_made_once(durable_spec, children, tmp_path):
    ledger = SharedWorld(tmp_path / "ledger")
    team = [children.start(make_calls, durable_spec, ledger) for _ in range(PROCESSES)]
    assert [await exit_code(child) for child in team] == [0] * PROCESSES

    calls = [call for call in ledger.calls if call != "ready"]
    assert len(calls) == len({id for id, _, _ in calls}) == PROCESSES * EACH
    for _, moment, _ in calls:
        assert sum(began <= moment < ended for _, began, ended in calls) <= SHARED.concurrency
        assert sum(moment <= began <= moment + SHARED.per for _, began, _ in calls) <= SHARED.rate


async def die_with_the_permit(spec):
    async def work(id):
        die()

    async with SagaCoordinator([calling(ONE, work)], store=make_store(spec), lease=DAY) as coordinator:
        await send(coordinator, Go(id="doomed"))


async def test_the_share_of_a_dead_process_comes_back_after_its_lease(durable_spec, children, clock, service):
    assert await children.run(die_with_the_permit, durable_spec) == KILLED
    saga = calling(ONE, service.open().call)
    async with SagaCoordinator([saga], store=make_store(durable_spec), clock=clock) as coordinator:
        await coordinator.submit(Go(id="next"))
        await eventually(lambda: len(shares_known_to(coordinator, ONE)) == 2)
        assert service.began == []

        clock.advance(DAY + 600)
        await completed(coordinator, saga, "next", "doomed")
    assert service.peak == 1


async def test_a_process_with_a_long_line_lets_another_have_a_turn(start, service, clock):
    saga = calling(ONE, service.call)
    busy, other = await start(saga, worker=False), await start(saga, worker=False)
    calls = [asyncio.create_task(send(busy, Go(id=str(number)))) for number in range(5)]
    await service.has_begun(1)
    clock.advance(0.2)
    calls.append(asyncio.create_task(send(other, Go(id="other"))))
    await eventually(lambda: len(shares_known_to(other, ONE)) == 2)
    clock.advance(1)
    service.let_go(service.began[0])
    await service.has_begun(2)
    assert service.began[1] == "other"
    service.open()
    await asyncio.gather(*calls)
