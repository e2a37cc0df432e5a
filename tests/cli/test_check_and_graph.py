import pytest
from pydantic import BaseModel

from chronicle_py import Saga, SagaCoordinator, Step, TransientError, compensates, handles, starts
from tests.cli import shop as old
from tests.cli.driving import APP, on_shop
from tests.cli.shop import Message, OrderPlaced, OrderShipped, PaymentDue, coordinator_for, pay


class Slim(BaseModel):
    amount: float = 0


class SlimOrder(Saga[Slim]):
    """Its data has lost a field."""

    name = "OrderSaga"
    correlate_by = "order_id"
    reserve, release = old.OrderSaga.reserve, old.OrderSaga.release
    charge, refund = old.OrderSaga.charge, old.OrderSaga.refund
    shipped, cancelled = old.OrderSaga.shipped, old.OrderSaga.cancelled


def slim():
    return SagaCoordinator([SlimOrder], store="sqlite:///shop.db")


SLIM = "--app", "tests.cli.test_check_and_graph:slim"


class Invoiced(Message):
    pass


class Invoice(Saga):
    correlate_by = "order_id"
    publishes = (Invoiced,)

    def __init__(self, bank):
        pass

    @starts
    async def begin(self, message: OrderPlaced):
        if message.comment == "at once":
            self.publish(Invoiced(order_id=self.id))
            self.complete()


async def broker_is_down(message, context):
    raise ConnectionError("no broker")


def test_check_passes_code_that_reads_every_open_saga(chronicle, shop):
    ran = chronicle("check", *APP)
    assert (ran.status, ran.out, ran.err) == (0, "", "Checked 3 open sagas; this code can read them all.\n")


def test_check_lists_every_open_saga_that_it_cannot_read_across_pages(chronicle, bank, monkeypatch):
    async def fill(coordinator):
        for number in range(5):
            await pay(coordinator, f"open-{number}", comment="ring twice")
        await pay(coordinator, "ended", then=OrderShipped, comment="ring twice")

    on_shop(bank, fill)
    monkeypatch.setattr("chronicle_py.cli.opening.PAGE", 2)
    ran = chronicle("check", "--json", *SLIM)
    assert "can't read 5 of 5 open sagas" in ran.refusal
    assert ran.ids == [f"open-{number}" for number in range(5)]
    assert all("comment" in row["problem"] for row in ran.rows)
    assert "ended" in chronicle("check", "--all", *SLIM).out
    assert chronicle("list", "--needs-attention", "--json", *APP).ids == []


@pytest.mark.parametrize("comment", ["", "at once"], ids=["pending", "completed with an unsent message"])
def test_check_reports_a_class_that_the_code_lacks_unless_told_to_ignore_it(chronicle, shop, bank, comment):
    placed = OrderPlaced(order_id="theirs", comment=comment)
    on_shop(bank, lambda coordinator: coordinator.process(placed), [Invoice], publisher=broker_is_down)
    ran = chronicle("check", "--json", *APP)
    assert (ran.status, ran.ids) == (1, ["theirs"])
    assert "--ignore Invoice" in ran.rows[0]["problem"]
    assert chronicle("check", "--ignore", "Invoice", *APP).status == 0


class Pack(Step[None]):
    pass


class Packing(Saga):
    correlate_by = "order_id"

    def __init__(self, bank): ...

    @starts
    async def begin(self, message: OrderPlaced):
        await self.run(Pack())
        if message.comment:
            raise TransientError(message.comment)

    @handles
    async def pack(self, step: Pack): ...


def packing():
    return coordinator_for("sqlite:///shop.db", None, [Packing])


def test_check_warns_of_handlers_that_are_in_the_middle_of_their_steps(chronicle, bank):
    async def fill(coordinator):
        await coordinator.process(OrderPlaced(order_id="packed"))
        await coordinator.process(OrderPlaced(order_id="halfway", comment="no carrier"))

    on_shop(bank, fill, [Packing])
    ran = chronicle("check", "--app", "tests.cli.test_check_and_graph:packing")
    assert ran.status == 0
    assert (
        "Packing's handler of OrderPlaced is in the middle of its steps in 1 saga, such as halfway" in ran.err
    )


class Refunded(Message):
    pass


class RefundRefused(Message):
    pass


class Drawn(Saga):
    name = 'Say "end"'
    correlate_by = "order_id"
    publishes = (Invoiced,)

    @starts
    async def reserve(self, message: OrderPlaced): ...

    @compensates(after=PaymentDue)
    async def release(self, message: OrderPlaced): ...

    @handles
    async def charge(self, message: PaymentDue): ...

    @compensates(confirmed_by=Refunded, failed_by=RefundRefused, match="order_id", service="bank")
    async def refund(self, message: PaymentDue): ...

    @handles
    async def pack(self, step: Pack): ...


drawn = SagaCoordinator([Drawn], store="sqlite:///unopened.db", publisher=broker_is_down)


def test_graph_draws_messages_undos_and_dependencies_without_a_store(chronicle, tmp_path):
    assert chronicle("graph", "--app", "tests.cli.test_check_and_graph:drawn").out.splitlines() == [
        "flowchart LR",
        '  subgraph s0["Say #34;end#34;"]',
        '    s0m0(["OrderPlaced"]) -->|starts| s0h0["reserve"]',
        '    s0h0 -.->|undone by| s0u0{{"release"}}',
        "    s0u0 ==>|waits for| s0u1",
        '    s0m1(["PaymentDue"]) -->|handles| s0h1["charge"]',
        '    s0h1 -.->|undone by| s0u1{{"refund (bank)"}}',
        '    s0u1 -.->|confirmed by| s0m2(["Refunded"])',
        '    s0u1 -.->|failed by| s0m3(["RefundRefused"])',
        '    s0m4(["Pack"]) -->|step| s0h2["pack"]',
        '    s0out[("outbox")] -->|publishes| s0m5(["Invoiced"])',
        "  end",
    ]
    assert [*tmp_path.iterdir()] == []


def test_graph_names_the_sagas_there_are(chronicle):
    assert "it has: OrderSaga" in chronicle("graph", "Order", *APP).refusal
