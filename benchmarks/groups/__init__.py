"""The tables that the benchmark prints."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from benchmarks.groups import background, beyond, scale, targets
from benchmarks.plan import Row
from benchmarks.stores import SERVERS, STORES


class Group(NamedTuple):
    title: str
    rows: Callable[[str, int], Iterable[Row]]
    """Given a store, and a number by which to divide the sizes."""
    stores: Collection[str]
    """Those that it runs on unless others are named."""
    seconds: float


GROUPS = {
    "targets": Group("The order saga", targets.rows, STORES, 3),
    "beyond": Group("Beyond that one workload", beyond.rows, ["sqlite"], 1),
    "background": Group("Timers, the outbox, step groups and telemetry", background.rows, ["sqlite"], 1),
    "scale": Group("Past one machine", scale.rows, SERVERS, 1.5),
}
