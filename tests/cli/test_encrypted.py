import pytest

from chronicle_py import SagaCoordinator
from chronicle_py.dashboard import create_dashboard
from tests.cli.driving import STORE, on_shop
from tests.cli.shop import OrderCancelled, cipher, coordinator_for, pay
from tests.dashboard.conftest import visit

__all__ = ["visit"]

APP = "--app", "tests.cli.shop:create_encrypted"
SECRETS = "card 4242", "the vault is shut"


async def fill(coordinator):
    await pay(coordinator, "sealed", then=OrderCancelled, comment=SECRETS[0])


@pytest.fixture
def sealed(bank):
    bank.go_down(SECRETS[1])
    on_shop(bank, fill, cipher=cipher())
    bank.come_back()


def test_without_the_application_an_encrypted_saga_is_counted_and_left_alone(chronicle, sealed):
    shown = [chronicle(*each.split(), *STORE).out for each in ("list", "show OrderSaga sealed", "stats")]
    assert all("sealed" in each and "encrypted" in each for each in shown)
    assert not any(secret in each for secret in SECRETS for each in shown)
    assert "encrypted" in chronicle("assign", "OrderSaga", "sealed", "support", *STORE).refusal
    assert "a retry of 0 cases" in chronicle("retry", "--all", "--yes", *STORE).out


def test_the_application_brings_its_key(chronicle, sealed, bank):
    shown = chronicle("show", "OrderSaga", "sealed", *APP).out
    assert all(secret in shown for secret in SECRETS)
    assert (chronicle("retry", "OrderSaga", "sealed", *APP).status, bank.refunds) == (0, [60])


async def test_the_dashboard_decrypts_only_with_the_key(bank, visit):
    bank.go_down(SECRETS[1])
    async with (
        coordinator_for(STORE[1], bank, cipher=cipher(), worker=False) as keyed,
        SagaCoordinator([], store=STORE[1]) as keyless,
    ):
        await fill(keyed)
        for coordinator in keyed, keyless:
            client = visit(create_dashboard(coordinator, authorize=lambda request: "support"))
            assert "1 saga needs a person" in (await client.get("/")).text
            page = (await client.get("/saga?saga=OrderSaga&id=sealed")).text
            assert {secret in page for secret in SECRETS} == {coordinator is keyed}
            assert ("This saga is encrypted" in page) is (coordinator is keyless)
