from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from chronicle_py.telemetry import Telemetry
from tests.brokers.shop import Placed

TRACE = "0af7651916cd43dd8448eb211c80319c"


async def test_a_trace_goes_from_a_producer_through_the_outbox_and_back(bus, world):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    observer = Telemetry(tracer_provider=provider)
    async with (
        bus.broker() as broker,
        world.coordinator(publisher=bus.publisher(broker), observer=observer) as coordinator,
        bus.bind(coordinator, broker),
    ):
        await bus.send_model(Placed(order_id="1", amount=1))
        headers = {"type": "Paid", "traceparent": f"00-{TRACE}-b7ad6b7169203331-01", "tracestate": "a=1"}
        await bus.send(b'{"order_id": "1"}', headers)
        await world.has_done(2)
    spans = {span.name: span for span in exporter.get_finished_spans()}
    assert spans["message Paid"].parent.span_id == 0xB7AD6B7169203331
    assert spans["publish Größe"].parent.span_id == spans["message Paid"].context.span_id
    assert spans["message Größe"].parent.span_id == spans["publish Größe"].context.span_id
    assert spans["message Größe"].context.trace_state == {"a": "1"}
    assert (
        spans["message Größe"].context.trace_id == int(TRACE, 16) != spans["message Placed"].context.trace_id
    )


async def test_a_dotnet_message_brings_its_id_tenant_and_broker_to_the_handler_and_its_span(bus, kind, world):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    envelope = b"""{"messageId": "m-1", "messageType": ["urn:message:Shop:Placed"],
                    "message": {"OrderId": "1", "Amount": 5}, "headers": {"tenant": "acme"}}"""
    async with (
        world.coordinator(observer=Telemetry(tracer_provider=provider)) as coordinator,
        bus.bound(coordinator, headers=["tenant"], unknown="ignore"),
    ):
        await bus.send(b"{}", {"type": "Shipped"})
        await bus.send(envelope, {"content-type": "application/vnd.masstransit+json"})
        await world.has_done(1)
        await bus.is_left_with(0)
    [(message, context)] = world.done
    assert message == Placed(order_id="1", amount=5)
    assert (context.message_id, context.metadata) == ("m-1", {"tenant": "acme"})
    assert not await bus.dead_letters()
    [span] = [each for each in exporter.get_finished_spans() if each.name == "message Placed"]
    assert span.attributes["messaging.system"] == kind
    assert bus.name in span.attributes["messaging.destination.name"]
