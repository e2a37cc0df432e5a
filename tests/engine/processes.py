"""Real child processes, forked from one that has already paid for the imports."""

import asyncio
import multiprocessing
import os
import pickle
import signal
from contextlib import suppress

from tests.engine.orders import HookedSaga, Shop, World
from tests.servers import make_store
from tests.support import eventually

KILLED = -signal.SIGKILL


class SharedWorld(World):
    """Keeps its calls in a file, which every process appends to and no crash rolls back."""

    def __init__(self, path):
        self.path = path
        self._scripts = {}
        path.touch()

    def record(self, call):
        with self.path.open("ab", buffering=0) as file:
            file.write(pickle.dumps(call))

    @property
    def calls(self):
        calls = []
        with self.path.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
            while True:
                calls.append(pickle.load(file))
        return calls


class Children:
    def __init__(self):
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["tests.engine.preloaded"])
        self._started = []

    def start(self, scenario, *arguments):
        """Run a module's async function in a new process. It exits with 0 only if the function returns."""
        child = self._context.Process(target=_run, args=(scenario, arguments))
        child.start()
        self._started.append(child)
        return child

    async def run(self, scenario, *arguments):
        return await exit_code(self.start(scenario, *arguments))

    def kill(self):
        for child in self._started:
            if child.is_alive():
                child.kill()
            child.join()
            child.close()


async def exit_code(child):
    await eventually(lambda: child.exitcode is not None, "the child's exit")
    return child.exitcode


def die(saga=None):
    os.kill(os.getpid(), signal.SIGKILL)


async def die_in(method, spec, ledger, *messages):
    """A scenario: the process is killed just after the method has had its effect."""
    ledger.script(method, die)
    async with Shop(ledger, HookedSaga, store=make_store(spec)) as shop:
        await shop.send_all(*messages)


def _run(scenario, arguments):
    asyncio.run(scenario(*arguments))
