"""The list of sagas: by filters a page at a time, or by id."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from chronicle_py import InvalidMessage, Page, SagaCoordinator, SagaSummary, SagaUsageError
from chronicle_py.dashboard.inputs import coordinator_of, number
from chronicle_py.dashboard.rendering import render
from chronicle_py.presentation.text import STATES, parse_duration, unescaped
from chronicle_py.presentation.timeline import words

ROWS = 50

_FILTERS = ("saga", "state", "attention", "older_than", "newer_than", "order")


async def search(request: Request) -> Response:
    coordinator, query = coordinator_of(request), request.query_params
    filters = {name: query.get(name, "") for name in _FILTERS}
    names, wanted, problem = await coordinator.saga_names(), query.get("q", ""), None
    cursor, found = query.get("cursor"), Page([], None)
    try:
        if wanted.strip():
            found = Page(await _with_id(coordinator, names, wanted), None)
        else:
            selection, newest_first = _selection(filters), filters["order"] != "oldest"
            if before := query.get("before"):
                # Walking a page backwards from where this one began gives where the one before it began.
                back = await coordinator.find(**selection, newest_first=not newest_first, cursor=before)
                cursor = back.cursor
            found = await coordinator.find(**selection, newest_first=newest_first, cursor=cursor)
    except (SagaUsageError, InvalidMessage) as error:
        problem = error
    page = max(number(query.get("page", 2), "page"), 2) if cursor else 1
    return render(
        request,
        "search.html",
        400 if problem else 200,
        filters=filters,
        names=[(name, name) for name in names],
        states=[(state, words(state)[0].capitalize()) for state in STATES],
        wanted=wanted.strip(),
        found=found,
        cursor=cursor,
        page=page,
        skipped=(page - 1) * ROWS,
        problem=problem,
    )


async def _with_id(coordinator: SagaCoordinator, names: Sequence[str], typed: str) -> list[SagaSummary]:
    """A pasted id may come with spaces around it, and with the escapes that it was shown with."""
    ids = dict.fromkeys((typed, typed.strip(), unescaped(typed), unescaped(typed.strip())))
    views = await asyncio.gather(*(coordinator.inspect(name, each) for name in names for each in ids))
    return [*{(view.saga, view.saga_id): view for view in views if view is not None}.values()]


def _selection(filters: Mapping[str, str]) -> dict[str, Any]:
    older, newer = filters["older_than"].strip(), filters["newer_than"].strip()
    return {
        "saga": filters["saga"] or None,
        "state": filters["state"] or None,
        "needs_attention": bool(filters["attention"]) or None,
        "older_than": parse_duration(older) if older else None,
        "newer_than": parse_duration(newer) if newer else None,
        "limit": ROWS,
    }
