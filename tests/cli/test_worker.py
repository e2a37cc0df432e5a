import re
import signal

import httpx
import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from prometheus_client.parser import text_string_to_metric_families

from chronicle_py import StoreError
from chronicle_py.gauges import gauges
from tests.cli.driving import APP, process
from tests.cli.shop import OrderCancelled, OrderPlaced, coordinator_for, pay
from tests.support import ManualClock, doc_blocks, eventually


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


async def test_with_a_port_it_serves_health_and_every_gauge_of_the_runbooks_alerts(bank):
    bank.go_down()
    async with coordinator_for("sqlite:///shop.db", bank, worker=False) as producer:
        await pay(producer, "stuck", then=OrderCancelled)
    with process("worker", *APP, "--port", "0") as worker:
        worker.stderr.readline()
        address = worker.stderr.readline().split()[-1]
        async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=30) as client:

            async def scrape():
                families = text_string_to_metric_families((await client.get("/metrics")).text)
                samples = [sample for family in families for sample in family.samples]
                return any(each.name == "chronicle_store_up" for each in samples) and samples

            async def healthy():
                return (await client.get("/healthz")).json() == {"ok": True, "problems": []}

            samples = await eventually(scrape)
            await eventually(healthy)
        worker.terminate()
        worker.communicate(timeout=60)
    assert (address.startswith("http://127.0.0.1:"), worker.returncode) == (True, 0)
    cases = [(each.labels, each.value) for each in samples if each.name == "chronicle_cases" and each.value]
    assert cases == [({"chronicle_saga": "OrderSaga", "chronicle_reason": "undo_failed"}, 1)]
    [rules] = doc_blocks("docs/runbook.md", "yaml")
    served = {name for each in samples for name in (each.name, *each.labels)}
    assert set(re.findall(r"chronicle_\w+", rules)) <= served


async def test_gauges_give_no_figures_while_the_store_is_down(bank, monkeypatch):
    reader = InMemoryMetricReader()

    def readings():
        data = reader.get_metrics_data()
        metrics = data.resource_metrics[0].scope_metrics[0].metrics if data else []
        return {metric.name: max(point.value for point in metric.data.data_points) for metric in metrics}

    async def fail():
        raise StoreError("The store did not answer")

    async with (
        coordinator_for("memory://", bank, worker=False) as coordinator,
        gauges(coordinator, every=0.01, meter_provider=MeterProvider([reader])),
    ):
        bank.go_down()
        await pay(coordinator, "stuck", then=OrderCancelled)
        await eventually(lambda: readings().get("chronicle.cases") == 1)
        monkeypatch.setattr(coordinator, "backlog", fail)
        await eventually(lambda: readings() == {"chronicle.store.up": 0})
