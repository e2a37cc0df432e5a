"""The order saga with a cipher, beside the same without one."""

from collections.abc import Iterator

from benchmarks.plan import Row, trial


def rows(store: str, shrink: int) -> Iterator[Row]:
    for in_flight in 64, 1:
        run, what = trial("encryption", in_flight=in_flight), f"Encrypted, {in_flight} in flight"
        yield Row(what, "sagas/s", run["sealed_rate"], "in the clear", run["plain_rate"], at_least=0.8)
        yield Row(what, "µs of CPU a saga", run["sealed_cpu_us"], "in the clear", run["plain_cpu_us"])
