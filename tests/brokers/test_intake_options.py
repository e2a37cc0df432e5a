"""`unknown`, `headers` and `decode`, through a coordinator."""

import asyncio
import gzip
import socket
from decimal import Decimal

import httpx
import pytest
from pydantic import BaseModel

from chronicle_py import (
    BlockingCoordinator,
    Saga,
    SagaContext,
    SagaCoordinator,
    SagaDefinitionError,
    TransientError,
    compensates,
    starts,
)
from chronicle_py.brokers import Action, Delivery, Intake, encode
from chronicle_py.brokers.decoding import decoder


class Placed(BaseModel):
    order_id: str
    amount: Decimal = Decimal(0)


class Confirmed(BaseModel):
    order_id: str


class Refunded(BaseModel):
    order_id: str


class Order(Saga):
    correlate_by = "order_id"
    publishes = (Confirmed,)

    def __init__(self, seen=None):
        self.seen = seen

    @starts
    async def place(self, message: Placed, context: SagaContext):
        self.seen.append((message, context.metadata))

    @compensates(confirmed_by=Refunded)
    async def refund(self, message: Placed): ...


async def discard(message, context): ...


BODY = b'{"order_id": "1"}'


@pytest.fixture
def seen():
    return []


@pytest.fixture
async def coordinator(seen):
    async with SagaCoordinator(
        [Order], store="memory://", publisher=discard, factory=lambda _: Order(seen)
    ) as it:
        yield it


@pytest.mark.parametrize(
    ("options", "action"),
    [
        ({}, Action.DEAD_LETTER),
        ({"unknown": "ignore"}, Action.ACK),
        ({"unknown": "redeliver"}, Action.REDELIVER),
    ],
)
async def test_unknown_says_what_becomes_of_a_type_that_no_saga_takes(coordinator, seen, options, action):
    handle = Intake(coordinator, **options).handle
    for delivery in (
        Delivery(b"\xff", {"type": "Shipped"}),
        Delivery(BODY, route="orders"),
        Delivery(BODY, {"type": "Confirmed"}),
        Delivery(*encode(Confirmed(order_id="1"), SagaContext(originator="Billing"))),
    ):
        verdict = await handle(delivery)
        assert (verdict.action, verdict.delay > 0) == (action, action is Action.REDELIVER)
        assert action is Action.ACK or "Unknown type" in verdict.reason
    assert (await handle(Delivery(b"{}", {"type": "Placed"}))).action is Action.DEAD_LETTER
    assert not seen


@pytest.mark.parametrize("unknown", ["dead_letter", "redeliver"])
async def test_an_awaited_type_is_known_and_an_echo_is_acknowledged(coordinator, unknown):
    handle = Intake(coordinator, unknown=unknown).handle
    echo = Delivery(*encode(Confirmed(order_id="1"), SagaContext("1", originator="Order")))
    assert (await handle(echo)).action is Action.ACK
    assert (await handle(Delivery(BODY, {"type": "Refunded"}))).action is Action.ACK


async def test_chosen_headers_join_the_metadata(coordinator, seen):
    body, headers = encode(Placed(order_id="1"), SagaContext(metadata={"tenant": "own", "plan": 1}))
    pairs = [
        *headers.items(),
        ("Tenant", b"old"),
        ("TENANT", "Zoë".encode()),
        ("token", b"x"),
        ("user", None),
    ]
    await Intake(coordinator, headers=["tenant", "user"]).handle(Delivery(body, pairs))
    assert seen == [(Placed(order_id="1"), {"tenant": "Zoë", "plan": 1})]


@pytest.mark.parametrize(
    ("decode", "headers"),
    [
        (lambda delivery: gzip.decompress(delivery.body), {"type": "Placed"}),
        (lambda delivery: {"orderId": delivery.type, "Amount": Decimal("1.10")}, {"ce_type": "Placed"}),
        (
            lambda delivery: Placed(order_id=delivery.headers["order-id"], amount="1.10"),
            {b"Order_Id": b"Placed"},
        ),
    ],
    ids=["json", "mapping", "message"],
)
async def test_decode_reads_other_formats(coordinator, seen, decode, headers):
    body = gzip.compress(b'{"OrderId": "Placed", "amount": 1.10}')
    verdict = await Intake(coordinator, decode=decode).handle(Delivery(body, headers, "orders"))
    assert (verdict.action, seen) == (Action.ACK, [(Placed(order_id="Placed", amount="1.10"), {})])


async def test_decode_gets_the_data_of_an_event(coordinator, seen):
    event = b"""{"specversion": "1.0", "type": "Placed", "source": "/", "id": "1",
                 "datacontenttype": "text/csv", "data": "7,2"}"""

    def decode(delivery):
        assert delivery.content_type == "text/csv"
        return dict(zip(["order_id", "amount"], delivery.body.decode().split(","), strict=True))

    await Intake(coordinator, decode=decode).handle(Delivery(event))
    assert seen == [(Placed(order_id="7", amount=2), {})]


@pytest.mark.parametrize(
    ("outcome", "action", "reason"),
    [
        (EOFError("4111"), Action.DEAD_LETTER, "The body can't be read: `decode` raised EOFError"),
        (ConnectionRefusedError("no registry"), Action.REDELIVER, "`decode` raised ConnectionRefusedError"),
        (TransientError("later"), Action.REDELIVER, "later"),
        (4111, Action.DEAD_LETTER, "`decode` returned int, not a message, a mapping or JSON"),
        (None, Action.ACK, ""),
        (Confirmed(order_id="1"), Action.ACK, ""),
    ],
)
async def test_a_failed_decode_loses_nothing(coordinator, seen, outcome, action, reason):
    async def decode(delivery):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    verdict = await Intake(coordinator, decode=decode, unknown="ignore").handle(Delivery(b"\0"))
    assert (verdict.action, verdict.reason, seen) == (action, reason, [])


async def test_no_message_overtakes_one_that_waits_for_its_schema(coordinator, seen):
    async def decode(delivery):
        for _ in range(20 if delivery.body == b"1" else 0):
            await asyncio.sleep(0)
        return Placed(order_id="1", amount=delivery.body.decode())

    handle = Intake(coordinator, decode=decode).handle
    await asyncio.gather(*(handle(Delivery(each, message_id=each.decode())) for each in (b"1", b"2")))
    assert seen[0][0].amount == 1


async def test_a_registry_that_is_down_means_redelivery(coordinator):
    with socket.socket() as registry:
        registry.bind(("127.0.0.1", 0))
        async with httpx.AsyncClient(trust_env=False) as client:
            url = f"http://127.0.0.1:{registry.getsockname()[1]}/schemas/1"
            verdict = await Intake(coordinator, decode=lambda _: client.get(url)).handle(Delivery(b"\0"))
    assert (verdict.action, verdict.reason) == (Action.REDELIVER, "`decode` raised ConnectError")


async def test_a_silent_registry_means_redelivery(coordinator, monkeypatch):
    monkeypatch.setattr(decoder, "DECODE_TIMEOUT", 0.01)
    handle = Intake(coordinator, decode=lambda delivery: asyncio.Future()).handle
    verdicts = await asyncio.gather(*(handle(Delivery(b"\0")) for _ in range(50)))
    assert {verdict.action for verdict in verdicts} == {Action.REDELIVER}


def test_a_blocking_consumer_takes_the_same_options(seen):
    with BlockingCoordinator(
        [Order], store="memory://", publisher=discard, factory=lambda _: Order(seen)
    ) as it:
        intake = Intake(it, decode=lambda delivery: {"order_id": "1"}, headers=["tenant"], unknown="ignore")
        for name in "Shipped", "Placed":
            assert intake.handle_blocking(Delivery(b"", {"type": name, "tenant": "a"})).action is Action.ACK
    assert seen == [(Placed(order_id="1"), {"tenant": "a"})]


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"unknown": "drop"}, SagaDefinitionError, "`unknown` must be one of"),
        ({"headers": "tenant"}, SagaDefinitionError, "a list of names"),
        ({"decode": "avro"}, SagaDefinitionError, "must be a function"),
        ({"decode": discard}, SagaDefinitionError, "can't be async"),
        ({"header": ["tenant"]}, TypeError, "no option 'header'"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, error, text):
    with pytest.raises(error, match=text):
        Intake(BlockingCoordinator([Order], store="memory://", publisher=discard), **options)
