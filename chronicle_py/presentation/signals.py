"""The five signals of `stats()`, each as a headline and bars."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from typing import NamedTuple

from chronicle_py import Stats
from chronicle_py.presentation.text import amount, span

_MOST_BARS = 5
_AGES = [timedelta(minutes=15), timedelta(hours=1), timedelta(days=1), timedelta(days=7)]
_RECOVERIES = [timedelta(seconds=1), timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)]


class Bar(NamedTuple):
    label: str
    size: int
    note: str = ""


class Signal(NamedTuple):
    title: str
    figure: str
    caption: str
    bars: list[Bar]
    """Empty when there is nothing to show."""


def signals(stats: Stats) -> list[Signal]:
    window = f"last {span(stats.window)}" + (", sampled" if stats.sampled else "")
    whole = stats.logs_read == stats.open_sagas
    part = "" if whole else f", in the oldest {stats.logs_read:,} of {stats.open_sagas:,} sagas"
    retries = Counter({f"{each.service}: {each.error}": each.count for each in stats.undo_retries})
    return [
        _counted(
            "Need a person", "by owner", Counter(each.owner or "(nobody)" for each in stats.needs_person)
        ),
        _compensating(stats),
        _counted(
            "Effects in doubt", f"by message{part}", Counter(each.name for each in stats.in_doubt), whole
        ),
        _counted("Undo retries", f"by service and error, {window}{part}", retries, whole),
        _recovery(stats, window),
    ]


def _counted(title: str, caption: str, counts: Counter[str], whole: bool = True) -> Signal:
    bars = [Bar(*each) for each in counts.most_common()]
    if len(bars) > _MOST_BARS:
        rest = bars[_MOST_BARS - 1 :]
        bars[_MOST_BARS - 1 :] = [Bar(f"{len(rest)} others", sum(bar.size for bar in rest))]
    return Signal(title, f"{counts.total():,}{'' if whole else '+'}", caption, bars)


def _compensating(stats: Stats) -> Signal:
    bands: list[list[float]] = [[] for _ in _labels(_AGES)]
    for saga in stats.compensating:
        bands[bisect_right(_AGES, stats.at - (saga.rejected_at or saga.since))].append(saga.value or 0)
    bars = [
        Bar(label, len(values), amount(sum(values) or None))
        for label, values in zip(_labels(_AGES), bands, strict=True)
    ]
    at_stake = sum(map(sum, bands))
    caption = f"by age, with {amount(at_stake)} at stake" if at_stake else "by age"
    return Signal("Compensating", f"{len(stats.compensating):,}", caption, bars if any(bands) else [])


def _recovery(stats: Stats, window: str) -> Signal:
    title, times = "Failure to safe end", stats.recovery
    if times.median is None or times.p95 is None:
        return Signal(title, "-", window, [])
    counts = Counter(bisect_right(_RECOVERIES, sample) for sample in times.samples)
    bars = [Bar(label, counts[band]) for band, label in enumerate(_labels(_RECOVERIES))]
    return Signal(title, span(times.median), f"median; p95 {span(times.p95)}, {window}", bars)


def _labels(edges: Sequence[timedelta]) -> list[str]:
    between = [f"{span(low)} to {span(high)}" for low, high in pairwise(edges)]
    return [f"under {span(edges[0])}", *between, f"{span(edges[-1])} or more"]
