"""Several consumer processes on one store, and what they cost its server."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from urllib.parse import urlsplit

import psutil

from benchmarks.cases.support import Team
from benchmarks.orders import OrderSaga, run_order
from benchmarks.workload import WARM_UP_SHARE, Figures, Stopwatch, drive, ledger
from chronicle_py import SagaCoordinator

MESSAGES = 3


async def consume(url: str, seconds: float, in_flight: int) -> tuple[int, float]:
    """How many messages were timed, and the CPU time that they took here."""
    async with SagaCoordinator([OrderSaga], store=url) as coordinator:
        run = partial(run_order, coordinator)
        await drive(run, in_flight, seconds * WARM_UP_SHARE)
        warm_up = len(ledger.completed)
        await Team.meet()
        figures = await drive(run, in_flight, seconds)
        await Team.meet()
    ledger.check()
    sagas = len(ledger.completed) - warm_up
    return sagas * MESSAGES, sagas * figures["cpu_us"]


async def per_message(team: Team, read_meters: Callable[[], Figures]) -> Figures:
    await Team.meet()
    before, stopwatch = read_meters(), Stopwatch()
    await Team.meet()
    per_second, after = stopwatch.per(1)["rate"], read_meters()
    messages, cpu_us = map(sum, zip(*await team.answers(), strict=True))
    used = {name: (reading - before.get(name, 0)) / messages for name, reading in after.items()}
    return {"rate": messages * per_second, "cpu_us": cpu_us / messages, **used}


def server_cpu(pid: int) -> Figures:
    server, seconds = psutil.Process(pid), 0.0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            seconds += used.user + used.system + used.children_user + used.children_system
    return {"server_cpu_us": seconds * 1e6}


async def consumers(
    url: str, seconds: float, server_pid: int = 0, processes: int = 1, in_flight: int = 64
) -> Figures:
    """Messages a second in all, with that many sagas in flight in each process."""
    team = Team(processes, consume, url, seconds, in_flight)
    return await per_message(team, partial(server_cpu, server_pid) if server_pid else dict)


class Relay:
    """Passes connections on to a server, and counts what crosses them."""

    def __init__(self, host: str | None, port: int | None) -> None:
        self._address = host, port
        self.counts: Counter[str] = Counter()

    async def join(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection(*self._address)
        last = "bytes_received"

        async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter, way: str) -> None:
            nonlocal last
            with closing(sink), suppress(ConnectionError):
                while chunk := await source.read(1 << 20):
                    self.counts[way] += len(chunk)
                    self.counts["round_trips"] += way == "bytes_sent" != last
                    last = way
                    sink.write(chunk)

        await asyncio.gather(
            copy(from_client, to_server, "bytes_sent"), copy(from_server, to_client, "bytes_received")
        )


async def traffic(url: str, seconds: float, in_flight: int = 64) -> Figures:
    """One consumer's round trips and bytes for each message, without TCP's own."""
    server = urlsplit(url)
    relay = Relay(server.hostname, server.port)
    async with await asyncio.start_server(relay.join, "127.0.0.1", 0) as listener:
        port = listener.sockets[0].getsockname()[1]
        relayed = url.replace(f"{server.hostname}:{server.port}", f"127.0.0.1:{port}")
        return await per_message(Team(1, consume, relayed, seconds, in_flight), lambda: dict(relay.counts))
