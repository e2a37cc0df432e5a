"""What a sizing guide needs: how consumers add up, and what a message costs the server and the network."""

from collections.abc import Iterator

from benchmarks.plan import Row, trial


def rows(store: str, shrink: int) -> Iterator[Row]:
    alone = trial("consumers", processes=1)["rate"]
    for processes, what in {1: "1 consumer", 2: "2 consumers", 4: "4 consumers"}.items():
        run = trial("consumers", processes=processes)
        yield Row(what, "messages/s", run["rate"], *(("1 consumer", alone) if processes > 1 else ("", None)))
        yield Row(f"{what}: their CPU time", "µs a message", run["cpu_us"])
        if store != "sqlite":
            yield Row(f"{what}: the server's CPU time", "µs a message", run["server_cpu_us"])
    for in_flight in 1, 64:
        run, what = trial("traffic", in_flight=in_flight, once=True), f"Traffic at {in_flight} in flight"
        yield Row(f"{what}: round trips", "a message", run["round_trips"])
        yield Row(f"{what}: to the server", "bytes a message", run["bytes_sent"])
        yield Row(f"{what}: from the server", "bytes a message", run["bytes_received"])
