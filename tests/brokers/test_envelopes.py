"""CloudEvents, MassTransit and NServiceBus."""

import json
from decimal import Decimal

import pytest
from pydantic import BaseModel

from chronicle_py import InvalidMessage, SagaContext
from chronicle_py.brokers import Decoder, Delivery, UnknownType, encode


class Paid(BaseModel):
    id: str
    amount: Decimal = Decimal(0)


class Pinged(BaseModel): ...


class Whole(BaseModel):
    message_type: list[str]
    message: dict


DECLARED = {"Paid": Paid, "Pinged": Pinged, "Whole": Whole}
decode = Decoder(DECLARED, headers=["tenant"]).decode
DATA = '{"Id": "order-1", "Amount": 0.123456789012345678}'
PAID = Paid(id="order-1", amount=Decimal("0.123456789012345678"))
ATTRIBUTES = {"specversion": "1.0", "type": "Paid", "source": "/shop", "id": "evt-17"}
EVENT_HEADERS = {f"ce_{name}": value for name, value in ATTRIBUTES.items()}
STRUCTURED = "application/cloudevents+json"
MASSTRANSIT = "application/vnd.masstransit+json"
GUID = "181c0000-6393-3630-36a4-08daf4e7c6da"


def wrapped(envelope, key):
    return json.dumps(envelope | {key: "@"}).replace('"@"', DATA).encode()


def masstransit(*names, **more):
    return wrapped(
        {"messageId": GUID, "messageType": [f"urn:message:{each}" for each in names], **more}, "message"
    )


EVENT = wrapped(ATTRIBUTES, "data")


@pytest.mark.parametrize(
    "delivery",
    [
        Delivery(EVENT, EVENT_HEADERS | {"Content-Type": "Application/CloudEvents+JSON; charset=UTF-8"}),
        Delivery(EVENT, EVENT_HEADERS | {"ce_id": "old", "ce_type": "Pinged"}, content_type=STRUCTURED),
        Delivery(EVENT, EVENT_HEADERS),
        Delivery(EVENT, {"content-type": "application/json"}),
        Delivery(EVENT.decode().encode("utf-16")),
        Delivery(DATA.encode(), EVENT_HEADERS | {"content-type": "application/json"}),
        Delivery(DATA.encode(), [(name, value.encode()) for name, value in EVENT_HEADERS.items()]),
    ],
)
def test_an_event_is_the_same_in_each_mode(delivery):
    assert decode(delivery)[:2] == (PAID, SagaContext(message_id="/shop evt-17", originator="/shop"))


@pytest.mark.parametrize("more", [{"content-type": "application/json"}, {"ce_id": "outer"}])
def test_in_binary_mode_the_body_is_the_data_whatever_it_looks_like(more):
    assert decode(Delivery(EVENT, EVENT_HEADERS | more)).message == Paid(id="evt-17")


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("ce-id", "Euro%20%E2%82%ac", "Euro €"),
        ("Ce-Id", "100%2525", "100%25"),
        ("ce-id", r'"a \"b\"%21"', 'a "b"!'),
        ("ce_id", "a%20b", "a%20b"),
        ("cloudEvents:id", '"a%20b"', '"a%20b"'),
    ],
)
def test_attributes_are_unescaped_only_where_their_binding_escapes_them(name, sent, meant):
    delivery = Delivery(DATA.encode(), {"ce-type": "Paid", "ce-source": "/shop", name: sent})
    assert decode(delivery).context.message_id == f"/shop {meant}"


def test_an_event_needs_no_data():
    attributes = ATTRIBUTES | {"type": "Pinged"}
    assert decode(Delivery(json.dumps(attributes).encode())).message == Pinged()
    assert decode(Delivery(b"", EVENT_HEADERS | {"ce_type": "Pinged"})).message == Pinged()


@pytest.mark.parametrize(
    ("delivery", "cause"),
    [
        (Delivery(b"", {"type": "Pinged"}), "Invalid JSON"),
        (Delivery(b"{}", {"ce-type": "Pinged", "ce-id": "%C0%A0"}), "'ce-id' has percent-escapes"),
        (Delivery(DATA.encode(), EVENT_HEADERS, content_type=STRUCTURED), "it needs specversion"),
        (Delivery(b"[]", content_type="application/cloudevents-batch+json"), "a batch of CloudEvents"),
        (Delivery(wrapped(ATTRIBUTES | {"data_base64": "e30="}, "data")), "both data and data_base64"),
        (Delivery(DATA.encode(), route="Paid", content_type=MASSTRANSIT), "needs messageType and message"),
    ],
)
def test_a_broken_envelope_is_refused(delivery, cause):
    with pytest.raises(InvalidMessage, match=cause):
        decode(delivery)


@pytest.mark.parametrize(
    "delivery",
    [
        Delivery(masstransit("Shop.Contracts:Paid"), content_type=MASSTRANSIT),
        Delivery(masstransit("Shop:PaidByCard", "Shop:Events+Paid", "Shop:Pinged"), route="Pinged"),
        Delivery(
            masstransit("Shop:Paid"), {"Content-Type": MASSTRANSIT, "type": "Pinged", "message_id": "old"}
        ),
        Delivery(
            DATA.encode(), {"MT-MessageType": "urn:message:A:B;urn:message:Shop:Paid", "MessageId": GUID}
        ),
        Delivery(
            b"\xef\xbb\xbf" + DATA.encode(),
            {
                "NServiceBus.MessageId": GUID,
                "NServiceBus.EnclosedMessageTypes": "Shop.PaidByCard, Shop, Version=1.0.0.0, Culture=neutral;"
                "Shop.Paid, Shop.Pinged, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null",
            },
            message_id="the broker's",
            type="Shop.PaidByCard",
        ),
    ],
)
def test_a_dotnet_message_is_known_by_the_last_part_of_its_name_and_keeps_its_id(delivery):
    message, context, _ = decode(delivery)
    assert (message, context.message_id) == (PAID, GUID)


def test_an_answer_is_not_taken_for_the_message_whose_headers_masstransit_copied():
    copied = encode(Pinged(), SagaContext("order-1", "command-1")).headers
    answer = Delivery(DATA.encode(), copied | {"MT-MessageType": "urn:message:Shop:Paid", "MessageId": GUID})
    assert decode(answer)[:2] == (PAID, SagaContext("order-1", GUID))


def test_masstransits_envelope_gives_its_headers_trace_and_sender():
    span = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    body = masstransit("Shop:Paid", sourceAddress="queue:pay", headers={"Tenant": 7, "MT-Activity-Id": span})
    _, context, headers = decode(Delivery(body))
    assert (context.metadata, context.originator, headers["traceparent"]) == (
        {"tenant": "7"},
        "queue:pay",
        span,
    )


@pytest.mark.parametrize(
    "delivery",
    [
        Delivery(masstransit("MassTransit:Fault[[Shop:Paid]]", "MassTransit:Fault"), route="Paid"),
        Delivery(DATA.encode(), {"NServiceBus.EnclosedMessageTypes": "Shop.Paid`1[[Shop.Paid, Shop]], Shop"}),
    ],
)
def test_a_generic_type_is_not_taken_for_its_argument(delivery):
    with pytest.raises(UnknownType):
        decode(delivery)


@pytest.mark.parametrize("name", ["urn:message:Audit:Paid", "Audit.Paid"])
def test_a_full_name_in_types_comes_before_the_last_part(name):
    decoder = Decoder(DECLARED, types={name: Pinged})
    assert decoder.decode(Delivery(masstransit("Audit:Paid"))).message == Pinged()
    assert decoder.decode(Delivery(masstransit("Shop:Paid"))).message == PAID


def test_a_class_that_models_the_envelope_gets_it_whole():
    message = decode(Delivery(masstransit("Shop:Paid"), route="Whole", content_type=MASSTRANSIT)).message
    assert message.message_type == ["urn:message:Shop:Paid"]
