"""Foreign messages, and the verdicts on them, with no broker."""

import base64
import json
import subprocess
import sys
from dataclasses import dataclass
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, field_validator

from chronicle_py import (
    BlockingCoordinator,
    InvalidMessage,
    SagaBusy,
    SagaContext,
    SagaDefinitionError,
    SagaUsageError,
)
from chronicle_py.brokers import Action, Decoder, Delivery, Intake, encode
from chronicle_py.brokers.encoding import destination_of
from tests.brokers.shop import Order


class Charge(BaseModel):
    order_id: str = Field(alias="orderId")
    amount: Decimal = Decimal(0)

    @field_validator("order_id")
    @classmethod
    def refuse(cls, value):
        if value.startswith("secret"):
            raise {"secret-1": ValueError, "secret-2": KeyError}[value](value)
        return value


@dataclass
class Audit:
    specversion: str
    id: str
    source: str
    type: str


decode = Decoder({"Charge": Charge, "Audit": Audit}, types={"com.shop.charge": Charge}).decode
TEXT = '{"orderId": "Zoë", "amount": "19.90"}'
BODY, CHARGE = TEXT.encode(), Charge(orderId="Zoë", amount="19.90")


def event(**attributes):
    envelope = {"specversion": "1.0", "type": "com.shop.charge", "source": "/shop", "id": "1"}
    return json.dumps(envelope | attributes).encode()


@pytest.mark.parametrize(
    "delivery",
    [
        Delivery(BODY, {"type": "Charge"}),
        Delivery(BODY, {b"Message-Type": b" Charge "}, route="Audit"),
        Delivery(BODY, {"type": ""}, type="Charge"),
        Delivery(BODY, route="com.shop.charge"),
        Delivery(BODY, route="shop.eu.Charge"),
        Delivery(BODY.replace(b"orderId", b"order_id"), route="Charge"),
        *(Delivery(TEXT.encode(name), route="Charge") for name in ("utf-8-sig", "utf-16", "utf-16-be")),
        *(Delivery(BODY, {f"{prefix}type": "com.shop.charge"}) for prefix in ("ce-", "ce_", "cloudEvents:")),
        Delivery(event(data=json.loads(BODY)), {"type": "Audited"}),
        Delivery(event(data_base64=base64.b64encode(BODY).decode())),
        Delivery(*encode(CHARGE, SagaContext())),
    ],
)
def test_every_way_of_naming_a_type_gives_the_same_message(delivery):
    assert decode(delivery).message == CHARGE


def test_the_type_header_can_have_another_name():
    decoder = Decoder({"Charge": Charge}, type_header="__TypeId__")
    assert decoder.decode(Delivery(BODY, {"__TypeId__": "Charge", "type": "event"})).message == CHARGE


def test_a_message_that_looks_like_an_envelope_is_left_whole():
    assert decode(Delivery(event(), {"type": "Audit"})).message == Audit(
        "1.0", "1", "/shop", "com.shop.charge"
    )


@pytest.mark.parametrize(
    ("delivery", "cause"),
    [
        (Delivery(BODY, {"type": "Refund"}, route="Charge"), "Unknown type 'Refund'"),
        (Delivery(BODY, {"type": "billing.Charge"}), "Unknown type 'billing.Charge'"),
        (Delivery(BODY, route="orders"), "no 'type' header, and the route 'orders'"),
        (Delivery(TEXT.encode("cp1252"), route="Charge"), "Send it as UTF-8"),
        (Delivery(b"[]", route="Charge"), "should be an object"),
        (Delivery(b"[" * 100_000, route="Charge"), "recursion limit"),
        (Delivery(b'{"orderId": "secret-1"}', route="Charge"), "orderId: value_error$"),
        (Delivery(b'{"orderId": "secret-2"}', route="Charge"), "a validator raised KeyError$"),
        (Delivery(event()[:-1]), "no valid CloudEvent"),
        (Delivery(event(data_base64=5)), "no valid CloudEvent"),
        (Delivery(event()), "orderId: Field required"),
        (Delivery(BODY, {"chronicle-context": "[]"}, "Charge"), "'chronicle-context' is not valid"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(delivery, cause):
    with pytest.raises(InvalidMessage, match=cause):
        decode(delivery)


def test_different_messages_never_share_an_id():
    data = json.loads(BODY)
    deliveries = [
        Delivery(event(data=data)),
        Delivery(event(data=data, source="/other")),
        *(Delivery(event(data=data, source="/" * 600, id=each)) for each in "12"),
        *(Delivery(BODY, {"message_id": each}, "Charge", "same") for each in (b"\xfe", b"\xff", 0)),
    ]
    ids = {decode(delivery).context.message_id for delivery in deliveries}
    assert len(ids) == len(deliveries)
    assert max(map(len, ids)) <= 512


def test_a_blank_id_is_no_id():
    assert decode(Delivery(BODY, {"correlation_id": "c"}, "Charge", " ")).context.message_id is None


def test_only_declared_classes_can_be_mapped():
    with pytest.raises(SagaDefinitionError, match="no saga here declares"):
        Decoder({"Charge": Charge}, types={"audit": Audit})


def test_metadata_too_large_for_a_header_is_refused():
    with pytest.raises(InvalidMessage, match="32 KiB"):
        encode(CHARGE, SagaContext(metadata={"note": "x" * 40_000}))


def test_destinations_come_from_a_template_or_a_mapping():
    assert destination_of(CHARGE, "shop.{type}") == "shop.Charge"
    assert destination_of(CHARGE, {Audit: "audits", BaseModel: "all.{type}"}) == "all.Charge"
    with pytest.raises(SagaUsageError, match="no destination for Charge"):
        destination_of(CHARGE, {Audit: "audits"})


async def test_each_message_backs_off_by_itself_up_to_a_limit(world):
    world.faults = {"1": SagaBusy("busy")}
    first, second = (Delivery(b'{"order_id": "1", "amount": 1}', None, "Placed", each) for each in "ab")
    async with world.coordinator() as coordinator:
        intake = Intake(coordinator)
        delays = [(await intake.handle(first)).delay for _ in range(10)]
        verdict = await intake.handle(second)
    assert delays[:7] == sorted(delays[:7]) and 24 <= delays[-1] <= 30
    assert (verdict.action, verdict.reason) == (Action.REDELIVER, "busy")
    assert 0.2 <= verdict.delay <= 0.3


def test_a_stopped_coordinator_means_redelivery():
    intake = Intake(BlockingCoordinator([Order], store="memory://", factory=Order))
    assert intake.handle_blocking(Delivery(b'{"order_id": "1"}', route="Paid")).action is Action.REDELIVER


def test_a_missing_extra_is_named_and_a_bare_client_needs_none():
    script = """
import importlib, sys
sys.modules.update(dict.fromkeys(["faststream", "aiormq", "nats", "redis", "opentelemetry"]))
import chronicle_py.brokers
for module in "brokers.rabbitmq", "brokers.nats", "brokers.redis", "telemetry":
    try:
        importlib.import_module(f"chronicle_py.{module}")
    except ImportError as error:
        print(str(error).split()[-1])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert printed == [
        f"chronicle-saga[{each}]." for each in ("rabbitmq", "nats", "redis-streams", "telemetry")
    ]
