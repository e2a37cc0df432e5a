"""Checks that need a process of their own. The arguments are the check and an empty folder."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading

from pydantic import BaseModel

from chronicle_py import BlockingCoordinator, Saga, SagaContext, SagaUsageError, StoreError, starts

interrupted = threading.Event()


class Add(BaseModel):
    account: str


class Account(Saga):
    correlate_by = "account"

    @starts
    async def add(self, message: Add, context: SagaContext):
        if message.account == "slow" and context.attempt == 1:
            try:
                os.kill(os.getpid(), signal.SIGINT)
                await asyncio.Future()
            finally:
                interrupted.set()
        self.complete()


def error_of(call):
    try:
        call()
    except BaseException as error:
        return error


def child(inherited, url):
    for call in inherited.find, inherited.start:
        error = error_of(call)
        assert isinstance(error, SagaUsageError) and "after the fork" in str(error), error
    inherited.stop()
    with BlockingCoordinator([Account], store=f"{url}-child") as own:
        assert own.process(Add(account="child"))[0].state == "completed"


def forks_and_signals(url):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with BlockingCoordinator([Account], store=url) as coordinator:
        coordinator.process(Add(account="before"))
        forked = multiprocessing.get_context("fork").Process(
            target=child, args=(coordinator, url), daemon=True
        )
        forked.start()
        forked.join(30)
        assert forked.exitcode == 0

        assert isinstance(error_of(lambda: coordinator.process(Add(account="slow"))), KeyboardInterrupt)
        assert interrupted.wait(30)
        assert coordinator.wait(Account, "slow", timeout=30).state == "completed"


def outliving_the_parent(url):
    """What the child acknowledges is kept, or it is told why it can't use the store."""
    forking = multiprocessing.get_context("fork")
    opened, parent_stopped = forking.Event(), forking.Event()

    def write_late():
        own = BlockingCoordinator([Account], store=url)
        refusal = error_of(own.start)
        opened.set()
        if refusal is not None:
            assert isinstance(refusal, StoreError) and "fork" in str(refusal), refusal
            sys.exit(3)
        parent_stopped.wait(30)
        own.process(Add(account="child"))

    with BlockingCoordinator([Account], store=url) as coordinator:
        coordinator.process(Add(account="before"))
        forked = forking.Process(target=write_late, daemon=True)
        forked.start()
        opened.wait(30)
    parent_stopped.set()
    forked.join(30)
    with BlockingCoordinator([Account], store=url) as coordinator:
        assert (forked.exitcode, coordinator.inspect(Account, "child") is not None) in [(0, True), (3, False)]


if __name__ == "__main__":
    globals()[sys.argv[1]](f"sqlite:///{sys.argv[2]}/sagas.db")
