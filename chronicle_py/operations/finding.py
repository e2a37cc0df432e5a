"""`find`: sagas by name, state, age and need of attention."""

import base64
from collections.abc import Iterable, Sequence

from pydantic import TypeAdapter
from pydantic_core import to_json

from chronicle_py.clock import Duration, to_millis, to_seconds
from chronicle_py.errors import SagaUsageError
from chronicle_py.operations.reading import summary_of
from chronicle_py.provider.records import END_OF_TIME, Query, StateRecord
from chronicle_py.rules.labels import ATTENTION, RETRYING, UNSTARTED
from chronicle_py.runtime.engine import Engine
from chronicle_py.views import Page, SagaState

MAX_PAGE = 1000

States = SagaState | str | Iterable[SagaState | str]

_STATES = (UNSTARTED, *(state.value for state in SagaState))
RETRYING_LABELS = (SagaState.PENDING + RETRYING, SagaState.COMPLETED + RETRYING)


def labels_for(states: States | None, needs_attention: bool | None) -> list[str]:
    chosen = _STATES if states is None else [states] if isinstance(states, str) else [*states]
    labels = []
    for state in dict.fromkeys(str(each).strip().lower() for each in chosen):
        if state not in _STATES:
            raise SagaUsageError(f"There is no state {state!r}; the states are {', '.join(_STATES)}")
        if needs_attention is not False:
            labels.append(state + ATTENTION)
        if not needs_attention:
            labels += [state, *(each for each in RETRYING_LABELS if each == state + RETRYING)]
    return labels


def time_ago(engine: Engine, age: Duration, what: str) -> int:
    return engine.now() - to_millis(to_seconds(age, what, SagaUsageError))


async def find(
    engine: Engine,
    saga: str | None,
    labels: list[str],
    older_than: Duration | None,
    newer_than: Duration | None,
    has_work: bool,
    newest_first: bool,
    limit: int,
    cursor: str | None,
) -> Page:
    if not isinstance(limit, int) or not 1 <= limit <= MAX_PAGE:
        raise SagaUsageError(
            f"A page has from 1 to {MAX_PAGE:,} sagas, not {limit!r}; follow its cursor for more"
        )
    query = Query(
        sagas=await engine.storage.names() if saga is None else [saga],
        labels=labels,
        earliest=0 if newer_than is None else max(time_ago(engine, newer_than, "newer_than"), 0),
        latest=END_OF_TIME if older_than is None else time_ago(engine, older_than, "older_than"),
        after=None if cursor is None else _read_cursor(cursor),
        descending=newest_first,
        limit=limit + 1,
    )
    found: Sequence[StateRecord] = []
    if has_work:
        found, query = await _with_work(engine, query), query._replace(labels=None)
    elif labels and query.earliest <= query.latest:
        found = await engine.storage.find(query)
    more = len(found) > limit
    next_cursor = base64.urlsafe_b64encode(to_json(query.place(found[limit - 1]))).decode() if more else None
    return Page((summary_of(engine, each) for each in found[:limit]), next_cursor)


async def _with_work(engine: Engine, wanted: Query) -> list[StateRecord]:
    """From the worker's index, so the other filters are applied here."""
    found: list[StateRecord] = []
    async for page in engine.storage.pages(wanted._replace(labels=None, earliest=0, latest=END_OF_TIME)):
        labelled = (each for each in page if each.label in (wanted.labels or ()))
        found += (each for each in labelled if wanted.earliest <= each.since <= wanted.latest)
        if len(found) >= wanted.limit:
            break
    return found


def _read_cursor(cursor: str) -> tuple[int, str, str]:
    try:
        place = TypeAdapter(tuple[int, str, str]).validate_json(base64.urlsafe_b64decode(cursor))
        if 0 <= place[0] <= END_OF_TIME:
            return place
    except ValueError:
        pass
    raise SagaUsageError("The cursor is not one that `find` gave; start again without it")
