"""The worker's work, groups of steps, and telemetry."""

from collections.abc import Iterator

from benchmarks.plan import LINEAR, Row, beside_process, growth, trial


def sleeping_timers(shrink: int) -> Iterator[Row]:
    for count in 10_000 // shrink, 100_000 // shrink:
        run, what = trial("sleeping_timers", count=count, once=True), f"{count:,} sleeping timers"
        yield Row(f"{what}: an idle worker", "% of a core", run["idle_percent"], at_most=1)
        yield Row(f"{what}: the latest of those that fall due", "ms late", run["late_ms"], at_most=1000)


def backlogs(shrink: int) -> Iterator[Row]:
    counts = 1000 // shrink, 10_000 // shrink
    for case, things in {"due_timers": "due timers", "unsent": "unsent messages"}.items():
        for count in counts:
            run, what = trial(case, count=count), f"A backlog of {count:,} {things}"
            yield beside_process(what, run, 0.5)
            yield Row(f"{what}: peak memory", "MB", run["peak_mb"], at_most=100)
        small, large = (trial(case, count=count // 10, each=count // 10, once=True) for count in counts)
        yield growth(f"{count // 10:,} {things} of one saga", "µs each", "us", small, large, LINEAR)


def waiting_work(shrink: int) -> Iterator[Row]:
    count = 10_000 // shrink
    for kind, things in enumerate(["hung sends", "hung undos", "throttled messages", "unreadable sagas"]):
        run, what = trial("beside_waiting", kind=kind, count=count, once=True), f"Beside {count:,} {things}"
        yield Row(f"{what}: the latest of other timers", "ms late", run["late_ms"], at_most=1000)
        yield Row(f"{what}: the waiting work", "% of a core", run["idle_percent"], at_most=5)
    run = trial("large_backlog", count=count // 10, once=True)
    yield Row(f"A backlog of {count // 10:,} sagas of 200 KB: peak memory", "MB", run["peak_mb"], at_most=200)


def throttles() -> Iterator[Row]:
    for rate in 20, 1000:
        run, what = (
            trial("shared_throttle", rate=rate, once=True),
            f"A throttle of {rate:,} a second on 4 processes",
        )
        yield Row(f"{what}: the most in any second", "of its rate", run["most"], at_most=1)
        yield Row(f"{what}: kept up", "of its rate", run["reached"], at_least=0.9)


def failing_sagas() -> Iterator[Row]:
    beside, usual = trial("beside_failures")["rate"], trial("chronicle")["rate"]
    yield Row("Beside sagas that keep failing", "sagas/s", beside, "without them", usual, at_least=0.9)


def step_groups(shrink: int) -> Iterator[Row]:
    small, large = (trial("step_group", members=members // shrink) for members in (1000, 10_000))
    what = f"A group of {10_000 // shrink:,} steps"
    for stage in "run", "resume", "undo":
        yield growth(f"{what}: to {stage}", "µs each", f"{stage}_us", small, large, LINEAR)
    yield growth(f"{what}: its state record", "bytes", "record_bytes", small, large, 1.1)


def telemetry() -> Iterator[Row]:
    for configured, how, target in (0, "loaded but not configured", 1.02), (1, "recording", None):
        run, unit = trial("telemetry", configured=configured), "µs of CPU a saga"
        yield Row(f"Telemetry, {how}", unit, run["with_us"], "without it", run["without_us"], at_most=target)


def rows(store: str, shrink: int) -> list[Row]:
    return [
        *sleeping_timers(shrink),
        *backlogs(shrink),
        *waiting_work(shrink),
        *throttles(),
        *failing_sagas(),
        *step_groups(shrink),
        *telemetry(),
    ]
