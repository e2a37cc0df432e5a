"""The tables that the benchmark prints."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from benchmarks.groups import targets
from benchmarks.plan import Row
from benchmarks.stores import STORES


class Group(NamedTuple):
    title: str
    rows: Callable[[str, int], list[Row]]
    """Given a store, and a number by which to divide the sizes."""
    stores: Collection[str]
    """Those that it runs on unless others are named."""
    seconds: float


GROUPS = {
    "targets": Group("The order saga", targets.rows, STORES, 3),
}
