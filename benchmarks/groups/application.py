"""What an application leans on: `submit`, associations and pure handlers."""

from collections.abc import Iterator

from benchmarks.plan import LINEAR, Row, beside_process, growth, trial


def rows(store: str, shrink: int) -> Iterator[Row]:
    run, what = trial("submitted", count=6000 // shrink), "`submit` to a completed saga, 64 in flight"
    yield beside_process(what, run, 0.5 if store == "postgres" else None)
    if store == "postgres":
        yield Row(what, "messages/s", run["rate"], "a DBOS queue", trial("dbos_queue")["rate"], 5)

    among = 1_000_000 // shrink
    run, what = trial("associated", among=among, once=True), f"Routed by association, among {among:,}"
    yield Row(what, "messages/s", run["rate"], "by id", run["by_id_rate"], 0.6)
    small, large = (trial("fan_out", sagas=count // shrink) for count in (1000, 10_000))
    yield growth(f"A value with {10_000 // shrink:,} sagas", "µs each", "us", small, large, LINEAR)

    for in_flight in 64, 1:
        pure, usual = (trial(case, in_flight=in_flight)["rate"] for case in ("pure", "chronicle"))
        yield Row(f"Pure handlers, {in_flight} in flight", "sagas/s", pure, "default ones", usual, 1.6)
    steps = trial("pure_steps", in_flight=1)["rate"]
    yield Row(
        "Three steps under a pure handler, 1 in flight", "sagas/s", steps, "three messages", usual, 1.35
    )
