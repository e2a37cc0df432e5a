import signal

import pytest

from tests.cli.driving import APP, process
from tests.cli.shop import OrderPlaced, coordinator_for
from tests.support import ManualClock


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_the_worker_creates_its_store_fires_timers_and_stops_cleanly(bank, stop):
    with process("worker", *APP) as worker:
        assert worker.stderr.readline() == "The worker is running for OrderSaga.\n"
        clock = ManualClock()
        clock.advance(hours=-1)
        producer = coordinator_for("sqlite:///shop.db", bank, clock=clock, worker=False)
        await producer.start(create=False)
        try:
            await producer.process(OrderPlaced(order_id="late", expires_in=60))
            view = await producer.wait("OrderSaga", "late", timeout=60)
        finally:
            await producer.stop()
        worker.send_signal(stop)
        _, logged = worker.communicate(timeout=60)
    assert (view.state, view.effects[0].compensation) == ("rejected", "compensated")
    assert worker.returncode == 0
    assert "OrderSaga 'late' was rejected" in logged
    assert logged.endswith("Stopping.\n")
