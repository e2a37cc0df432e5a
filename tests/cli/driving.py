"""Runs the command, in this process or as a real one."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

from tests.cli.shop import OrderSaga, coordinator_for
from tests.support import ROOT

APP = "--app", "tests.cli.shop:create"
STORE = "--store", "sqlite:///shop.db"
AWKWARD = "[red]<b>x</b>:smile:\x1b[2J\x9b\u202e\n/../?&#%2F\"'"
AWKWARD_AS_SHOWN = "[red]<b>x</b>:smile:\\x1b[2J\\x9b\\u202e\\n/../?&#%2F\"'"


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def ids(self):
        return [row["saga_id"] for row in self.rows]

    @property
    def refusal(self):
        """The text of a user error, which is one line on stderr with a status other than 0."""
        assert self.status != 0
        [line] = self.err.splitlines()
        return line


def on_shop(bank, work, sagas=(OrderSaga,), store=STORE[1], **options):
    """Run `await work(coordinator)` on the shop's store."""

    async def run():
        async with coordinator_for(store, bank, sagas, worker=False, **options) as coordinator:
            return await work(coordinator)

    return asyncio.run(run())


@contextmanager
def process(*arguments, env=(), **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-m", "chronicle_py", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | dict(env),
        text=True,
        **pipes | options,
    ) as started:
        try:
            yield started
        finally:
            started.kill()


def run_process(*arguments, **options):
    with process(*arguments, **options) as started:
        out, err = started.communicate(timeout=100)
    return Ran(started.returncode, out, err)
