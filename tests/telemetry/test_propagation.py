"""Baggage and the messaging attributes, from a delivery through the store and out again."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest
from opentelemetry import baggage, context
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic import BaseModel

from chronicle_py import (
    Activity,
    MemoryStore,
    Saga,
    SagaContext,
    SagaCoordinator,
    compensates,
    handles,
    starts,
)
from chronicle_py.brokers import Delivery, Intake, Source, encode
from chronicle_py.telemetry import Telemetry
from tests.support import ManualClock


class Placed(BaseModel):
    id: str = "1"


class Early(BaseModel):
    id: str = "1"


class Overdue(BaseModel): ...


class Confirmed(BaseModel): ...


class Order(Saga):
    correlate_by = "id"
    publishes = (Confirmed,)

    def __init__(self, seen):
        self.seen = seen

    @starts
    async def place(self, message: Placed):
        self.seen["place"] = dict(baggage.get_all())
        self.publish(Confirmed())
        self.schedule(Overdue(), after=60)

    @compensates
    def release(self, message: Placed):
        self.seen["release"] = dict(baggage.get_all())

    @handles
    async def early(self, message: Early):
        self.seen["early"] = dict(baggage.get_all())

    @handles
    async def overdue(self, message: Overdue):
        self.seen["overdue"] = dict(baggage.get_all())
        self.reject("too late")


class Rig:
    def __init__(self):
        self.exporter, provider = InMemorySpanExporter(), TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.observer, self.store, self.clock = (
            Telemetry(tracer_provider=provider),
            MemoryStore(),
            ManualClock(),
        )
        self.seen, self.sent = {}, {}

    async def publish(self, message, context):
        self.sent = encode(message, context).headers

    def coordinator(self):
        options = {"observer": self.observer, "clock": self.clock, "publisher": self.publish, "worker": False}
        return SagaCoordinator([Order], store=self.store, factory=lambda _: Order(self.seen), **options)

    async def deliver(self, name, source=None, **headers):
        async with self.coordinator() as coordinator:
            await Intake(coordinator, source=source).handle(Delivery(b"{}", headers, name, f"id-{name}"))
            await coordinator.run_due()

    async def run_later(self):
        self.clock.advance(61)
        async with self.coordinator() as coordinator:
            await coordinator.run_due()

    def attributes(self, name):
        [span] = [each for each in self.exporter.get_finished_spans() if each.name == name]
        return {name: value for name, value in span.attributes.items() if not name.startswith("chronicle.")}


@pytest.fixture
def rig():
    return Rig()


@contextmanager
def carrying(**entries):
    current = context.get_current()
    for name, value in entries.items():
        current = baggage.set_baggage(name, value, current)
    token = context.attach(current)
    try:
        yield
    finally:
        context.detach(token)


async def test_each_message_keeps_its_own_baggage_through_the_store(rig):
    await rig.deliver("Early", baggage="user=ann")
    await rig.deliver("Placed", baggage="tenant=Zo%C3%AB")
    with carrying(operator="bob"):
        await rig.run_later()
    tenant = {"tenant": "Zoë"}
    assert rig.seen == {"early": {"user": "ann"}, "place": tenant, "overdue": tenant, "release": tenant}
    assert rig.sent["baggage"] == "tenant=Zo%C3%AB"
    assert not baggage.get_all()


@pytest.mark.parametrize(
    ("entries", "kept"),
    [
        ({"a": "x" * 4000, "b": "x" * 4000, "c": "x" * 4000, "d": "1"}, ["a", "b", "d"]),
        ({f"k{number}": "1" for number in range(100)}, [f"k{number}" for number in range(64)]),
    ],
)
async def test_baggage_past_the_limit_is_dropped_by_whole_entries(rig, entries, kept):
    await rig.deliver("Placed", baggage=",".join(f"{name}={value}" for name, value in entries.items()))
    await rig.run_later()
    assert rig.seen["overdue"] == {name: entries[name] for name in kept}


async def test_a_callers_baggage_is_stored_within_the_limit(rig):
    async with rig.coordinator() as coordinator:
        with carrying(tenant="a\nb", huge="x" * 9000):
            await coordinator.process(Placed())
    await rig.run_later()
    assert rig.seen["overdue"] == {"tenant": "a\nb"}


async def test_spans_say_which_broker_a_message_came_from(rig):
    await rig.deliver("Early", Source("rabbitmq", "early"))
    await rig.deliver("Placed", Source("kafka", "orders", "shop", "kafka.internal", 9092))
    await rig.run_later()
    assert rig.attributes("message Placed") == {
        "messaging.system": "kafka",
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.destination.name": "orders",
        "messaging.consumer.group.name": "shop",
        "messaging.message.id": "id-Placed",
        "server.address": "kafka.internal",
        "server.port": 9092,
    }
    others = [rig.attributes(name) for name in ("message Early", "message Overdue", "publish Confirmed")]
    assert [(each["messaging.system"], each["messaging.operation.name"]) for each in others] == [
        ("rabbitmq", "process"),
        ("chronicle", "process"),
        ("chronicle", "send"),
    ]
    assert "messaging.system" not in rig.attributes("undo Placed")


def test_a_trace_that_the_first_release_stored_goes_on(rig):
    stored = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01 a=1"
    with rig.observer.watch(Activity("message", "Order", "Placed", Placed(), SagaContext(), stored)):
        pass
    [span] = rig.exporter.get_finished_spans()
    assert (span.parent.span_id, span.context.trace_state) == (0xB7AD6B7169203331, {"a": "1"})


def run(script):
    return subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True)


def test_a_meter_that_takes_no_advice_on_buckets_will_do():
    script = """
from opentelemetry import metrics
from chronicle_py.telemetry import Telemetry

def before_1_30(self, name, unit="", description=""):
    print(name)

metrics.Meter.create_histogram = metrics.NoOpMeter.create_histogram = before_1_30
Telemetry(meter_provider=metrics.NoOpMeterProvider())
"""
    assert run(script).stdout == "chronicle.attempt.duration\n"


def test_an_opentelemetry_too_old_to_use_stops_nothing():
    script = """
import json, sys
import opentelemetry.trace
sys.modules["opentelemetry.metrics"] = None
from pydantic import BaseModel
from chronicle_py import SagaContext, tracing
from chronicle_py.brokers import encode

class Paid(BaseModel): ...

assert tracing.configured_observer() is None
print(json.dumps(encode(Paid(), SagaContext()).headers))
"""
    done = run(script)
    assert json.loads(done.stdout)["type"] == "Paid"
    assert done.stderr.count("needs OpenTelemetry 1.16 or later") == 1
