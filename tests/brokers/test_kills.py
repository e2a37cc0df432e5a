"""Two consumer processes on one store, killed at random, with their connections cut."""

import asyncio
import itertools
import os
import random
import signal
import sys
from collections import defaultdict
from contextlib import ExitStack
from subprocess import PIPE

from chronicle_py import SagaCoordinator
from tests.brokers.consumer import Placed
from tests.servers import Proxy
from tests.support import ROOT, eventually

KILLS = 5
WAVE = 15


async def test_the_ledger_balances_after_kills_and_cuts(kind, server, bus, tmp_path):
    store, ledger, chance = f"sqlite:///{tmp_path}/sagas.db", tmp_path / "ledger", random.Random(7)
    numbers, consumers = itertools.count(), []
    ledger.touch()

    async def start_consumer():
        forker.stdin.write(b"\n")
        consumers.append(int(await forker.stdout.readline()))

    async def send_wave():
        """Returns at a random point in the work."""
        lines = ledger.read_text().count("\n") + chance.randrange(1, WAVE * 2)
        await asyncio.gather(*(bus.send_model(Placed(order_id=next(numbers))) for _ in range(WAVE)))
        await eventually(lambda: ledger.read_text().count("\n") >= lines, "progress")

    async def all_ended():
        ended = await reader.find(state=["completed", "rejected"], limit=1000)
        return len(ended) == total and await bus.backlog() == 0

    with ExitStack() as stack:
        if kind == "kafka":  # Its clients learn the brokers' own addresses, and would go round a proxy.
            proxy, url, bus.partition = None, bus.url, None
        else:
            proxy = stack.enter_context(Proxy(server.port))
            url = proxy.reroute(bus.url)
        arguments = "-m", "tests.brokers.consumer", kind, url, bus.name, store, ledger
        forker = await asyncio.create_subprocess_exec(
            sys.executable, *arguments, cwd=ROOT, stdin=PIPE, stdout=PIPE
        )
        try:
            await start_consumer()
            for kill in range(KILLS):
                await start_consumer()
                await send_wave()
                os.kill(consumers.pop(chance.randrange(2)), signal.SIGKILL)
                if proxy and kill % 2:
                    proxy.cut_after(b"PaymentDue" if kill == 1 else b"")
                    await send_wave()
                    await eventually(lambda kill=kill: proxy.cuts > kill // 2, "a cut")
            total = next(numbers)
            async with SagaCoordinator([], store=store) as reader:
                await eventually(all_ended, "the end of every order")
        finally:
            for consumer in consumers:
                os.kill(consumer, signal.SIGKILL)
            forker.stdin.close()
            await forker.communicate()

    # The outside world applies a key once, however often it is asked.
    applied = defaultdict(list)
    for line in dict.fromkeys(ledger.read_text().splitlines()):
        order_id, action, _key = line.split()
        applied[int(order_id)].append(action)
    assert applied == {
        number: ["reserve", "charge", "ship"] if number % 5 else ["reserve", "charge", "refund", "release"]
        for number in range(total)
    }
    assert await bus.dead_letters() == []
