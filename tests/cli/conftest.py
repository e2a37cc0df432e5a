import io
import sys

import pytest

from chronicle_py.cli import main
from tests.cli.driving import Ran, on_shop
from tests.cli.shop import Bank, OrderCancelled, OrderShipped, PaymentDue, pay
from tests.support import ManualClock


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in "CHRONICLE_STORE", "FORCE_COLOR":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def chronicle(monkeypatch, capsys):
    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["chronicle", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path)


@pytest.fixture
def shop(bank):
    """One order in each of five states, ten days apart. Effect 3 of each is its payment."""
    clock = ManualClock()
    clock.advance(days=-45)

    async def fill(coordinator):
        await pay(coordinator, "shipped", then=OrderShipped)
        clock.advance(days=10)
        await pay(coordinator, "refunded", 10, then=OrderCancelled)
        clock.advance(days=10)
        bank.go_down()
        await pay(coordinator, "stuck", 1250.5, then=OrderCancelled)
        bank.come_back()
        clock.advance(days=10)
        await pay(coordinator, "open", 70)
        clock.advance(days=10)
        await coordinator.process(PaymentDue(order_id="early", amount=5))

    on_shop(bank, fill, clock=clock)
