"""Checks that need a process of their own. The argument is an empty folder."""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading

from pydantic import BaseModel

from chronicle_py import BlockingCoordinator, Saga, SagaContext, SagaUsageError, starts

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
    with BlockingCoordinator([Account], store=url) as own:
        assert own.inspect(Account, "before").state == "completed"
        own.process(Add(account="child"))


def main(url):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with BlockingCoordinator([Account], store=url) as coordinator:
        coordinator.process(Add(account="before"))
        forked = multiprocessing.get_context("fork").Process(
            target=child, args=(coordinator, url), daemon=True
        )
        forked.start()
        forked.join(30)
        assert forked.exitcode == 0
        assert coordinator.inspect(Account, "child").state == "completed"

        assert isinstance(error_of(lambda: coordinator.process(Add(account="slow"))), KeyboardInterrupt)
        assert interrupted.wait(30)
        assert coordinator.wait(Account, "slow", timeout=30).state == "completed"


if __name__ == "__main__":
    main(f"sqlite:///{sys.argv[1]}/sagas.db")
