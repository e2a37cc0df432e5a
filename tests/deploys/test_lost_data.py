"""Large data is kept in the log, so a log that is restored alone may have lost it."""

from chronicle_py import Saga, handles, starts
from tests.deploys.bank import Account, Due, Opened, Paid, send
from tests.engine.orders import OrderData


class Bulky(Saga[OrderData]):
    correlate_by = Account.correlate_by

    def __init__(self, bank): ...

    @starts
    async def open(self, message: Opened):
        self.data.extra = "x" * 100_000
        self.schedule(Due(cents=1), after=60)

    @handles
    async def note(self, message: Paid): ...

    @handles
    async def fall_due(self, message: Due): ...


async def test_a_saga_whose_log_has_lost_its_large_data_needs_a_person(start, contents, clock):
    before = await start(Bulky, apart=True)
    await send(before, Opened(), "opened")
    backup = await contents.backup()
    await send(before, Paid(cents=1), "paid")
    await contents.restore(backup, records=False)

    after = await start(Bulky, apart=True)
    clock.advance(minutes=2)
    await after.run_due()

    [summary] = await after.find(needs_attention=True)
    assert "log_disagrees" in [case.reason for case in summary.attention]
