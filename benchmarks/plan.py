"""The words in which a group says what to run, and what to compare."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Trial:
    """One process: a case of `benchmarks.cases`, with its arguments."""

    case: str
    options: tuple[str, ...]
    once: bool
    """Too long to repeat in every round."""


def trial(case: str, *, once: bool = False, **options: int) -> Trial:
    return Trial(case, tuple(f"{name}={value}" for name, value in options.items()), once)


class Figure(NamedTuple):
    trial: Trial
    name: str = "rate"


@dataclass(frozen=True)
class Row:
    """The target bounds the ratio of `measured` to `baseline`, or with no baseline, the figure itself."""

    what: str
    unit: str
    measured: Figure
    against: str = ""
    baseline: Figure | None = None
    at_least: float | None = None
    at_most: float | None = None
