"""Submitting and associating from plain threads."""

from concurrent.futures import ThreadPoolExecutor

from chronicle_py import BlockingCoordinator
from tests.application.accounts import Account, Charged, Noted, Opened


def test_each_threads_submits_keep_their_order_and_an_early_message_finds_its_saga(store, world):
    notes = [str(number) for number in range(10)]

    def customer(account):
        app.submit(Opened(account=account))
        for text in notes:
            app.submit(Noted(account=account, text=text))
        [early] = app.process(Charged(card=account, text="charged", then="complete"))
        app.submit(Noted(account=account, text="card", associate=[account]))
        return early.outcome, app.wait(Account, account, timeout=60).data.texts

    with (
        BlockingCoordinator([Account], store=store, factory=lambda saga: saga(world)) as app,
        ThreadPoolExecutor(4) as threads,
    ):
        outcomes = list(threads.map(customer, "abcd"))

    assert outcomes == [("parked", ["opened", *notes, "card", "charged"])] * 4
