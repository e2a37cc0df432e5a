"""Helpers for any test."""

import asyncio
import inspect
import re
import time
from datetime import timedelta
from pathlib import Path

from chronicle_py import Clock

ROOT = Path(__file__).parents[2]


class ManualClock(Clock):
    """Moves only when told to, or when a retry pauses. Timeouts stay real."""

    def __init__(self):
        self.time = float(int(time.time()))
        self.pauses = []

    def now(self):
        return self.time

    def jitter(self):
        return 1.0

    async def sleep(self, seconds):
        self.pauses.append(seconds)
        self.time += seconds
        await asyncio.sleep(0)

    def advance(self, seconds=0, **parts):
        self.time += timedelta(seconds=seconds, **parts).total_seconds()


async def eventually(condition, what="the condition"):
    """The condition's first true value, for what gives no event to wait on, such as another process."""
    deadline = time.monotonic() + 60
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, f"{what} never came true"
        await asyncio.sleep(0.01)


def doc_blocks(page, fence=r"python(?: notest)?"):
    """The code blocks of a page, which is named from the checkout's root."""
    return re.findall(rf"^```{fence}\n(.*?)^```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
