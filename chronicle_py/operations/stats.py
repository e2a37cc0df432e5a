"""What an on-call team asks, from the open cases and a bounded window of recent ones."""

import asyncio
import math
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta

from chronicle_py.clock import to_datetime
from chronicle_py.operations.finding import RETRYING_LABELS, labels_for
from chronicle_py.operations.reading import view_of
from chronicle_py.provider.records import Query, StateRecord
from chronicle_py.runtime.engine import Engine
from chronicle_py.views import SagaState, SagaSummary, SagaView

RECENT_SAMPLE = 200

_UNDOING = (SagaState.COMPENSATING, SagaState.COMPENSATION_FAILED)


@dataclass(frozen=True, slots=True)
class UndoRetries:
    service: str
    """The undo's `service`, or else its message's type."""
    error: str
    """The exception's class."""
    count: int


@dataclass(frozen=True, slots=True)
class EffectInDoubt:
    saga: str
    saga_id: str
    sequence: int
    name: str
    effect_key: str
    compensation_key: str | None
    """Set once the undo has been tried; the doubt is then about that."""
    since: datetime


@dataclass(frozen=True, slots=True)
class RecoveryTimes:
    """From a rejection until every undo was settled."""

    count: int
    median: timedelta | None
    p95: timedelta | None
    longest: timedelta | None
    samples: list[timedelta]


@dataclass(frozen=True, slots=True)
class Stats:
    at: datetime
    window: timedelta
    compensating: list[SagaSummary]
    """Longest since its rejection first. Each has its `value`."""
    undo_retries: list[UndoRetries]
    """Failed attempts within the window, of the open cases and the sampled ones; most first."""
    in_doubt: list[EffectInDoubt]
    needs_person: list[SagaSummary]
    """Oldest first. Each has its `attention` and `owner`."""
    recovery: RecoveryTimes
    sampled: bool
    """More sagas were rejected within the window than the latest 200, which the figures are from."""


async def stats(engine: Engine, sagas: Sequence[str], window_start: int) -> Stats:
    now, start = to_datetime(engine.now()), to_datetime(max(window_start, 0))
    compensating, needs_person, in_doubt = [], [], []
    retries: Counter[tuple[str, str]] = Counter()

    def count_retries(view: SagaView) -> None:
        retries.update(
            (effect.service or effect.name, type(event.error).__name__)
            for effect in view.effects
            for event in effect.events
            if event.what == "undo_failed" and event.at >= start
        )

    async for view in _open_cases(engine, sagas):
        summary = SagaSummary(**{field.name: getattr(view, field.name) for field in fields(SagaSummary)})
        if view.state in _UNDOING:
            compensating.append(summary)
        if view.needs_attention:
            needs_person.append(summary)
        in_doubt += [
            EffectInDoubt(
                view.saga,
                view.saga_id,
                each.sequence,
                each.name,
                each.effect_key,
                each.compensation_key,
                each.started_at,
            )
            for each in view.effects
            if each.in_doubt
        ]
        count_retries(view)

    query = Query(
        sagas, [SagaState.REJECTED.value], max(window_start, 0), descending=True, limit=RECENT_SAMPLE + 1
    )
    recent = await engine.storage.find(query)
    durations = []
    for view in await _views(engine, recent[:RECENT_SAMPLE]):
        count_retries(view)
        durations.append(view.since - (view.rejected_at or view.since))
    return Stats(
        at=now,
        window=now - start,
        compensating=sorted(compensating, key=lambda saga: saga.rejected_at or saga.since),
        undo_retries=[UndoRetries(*cause, count) for cause, count in retries.most_common()],
        in_doubt=sorted(in_doubt, key=lambda effect: effect.since),
        needs_person=needs_person,
        recovery=_recovery(sorted(durations)),
        sampled=len(recent) > RECENT_SAMPLE,
    )


async def _open_cases(engine: Engine, sagas: Sequence[str]) -> AsyncIterator[SagaView]:
    labels = [*labels_for(None, True), *labels_for(_UNDOING, False), *RETRYING_LABELS]
    async for page in engine.storage.pages(Query(sagas, labels)):
        for view in await _views(engine, page):
            yield view


async def _views(engine: Engine, page: Sequence[StateRecord]) -> list[SagaView]:
    return [view for view in await asyncio.gather(*(view_of(engine, each) for each in page)) if view]


def _recovery(durations: list[timedelta]) -> RecoveryTimes:
    def quantile(share: float) -> timedelta | None:
        return durations[math.ceil(share * len(durations)) - 1] if durations else None

    return RecoveryTimes(len(durations), quantile(0.5), quantile(0.95), quantile(1), durations)
