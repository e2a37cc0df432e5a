"""The Overview, and the page of one saga. Neither reads more as finished sagas pile up."""

from collections.abc import Sequence
from math import ceil
from typing import Generic, NamedTuple, TypeVar

from starlette.requests import Request
from starlette.responses import Response

from chronicle_py.dashboard.inputs import coordinator_of, number, unworked, view_of
from chronicle_py.dashboard.rendering import render
from chronicle_py.presentation.cards import can_reject, cards
from chronicle_py.presentation.signals import signals
from chronicle_py.presentation.timeline import timeline

ROWS = 50
EFFECTS = 100
GROUPS = 10
LOGS = 100
"""Of how many open sagas one page reads the logs."""

T = TypeVar("T")


class Slice(NamedTuple, Generic[T]):
    """One page of a list that is held whole."""

    items: Sequence[T]
    page: int
    pages: int


async def overview(request: Request) -> Response:
    stats = await coordinator_of(request).stats(logs=range(LOGS))
    return render(
        request,
        "overview.html",
        stats=stats,
        signals=signals(stats),
        groups=_slice(request, "page", stats.groups, GROUPS),
        unworked=await unworked(request),
        rows=ROWS,
    )


async def doubts(request: Request) -> Response:
    page = max(number(request.query_params.get("page", 1), "page"), 1)
    logs = range((page - 1) * LOGS, page * LOGS)
    stats = await coordinator_of(request).stats(logs=logs, window=0)
    return render(request, "doubts.html", stats=stats, page=page, logs=logs)


async def saga(request: Request) -> Response:
    view = await view_of(request)
    effects, every_card = _slice(request, "page", view.effects, EFFECTS), cards(view)
    elsewhere = {each.sequence for each in view.effects} - {each.sequence for each in effects.items}
    return render(
        request,
        "saga.html",
        view=view,
        cases=_slice(request, "cases", [card for card in every_card if card.case], EFFECTS),
        early={card.sequence: card for card in every_card if not card.case},
        effects=effects,
        moments=[each for each in timeline(view) if each.sequence not in elsewhere],
        rows=ROWS,
        can_reject=can_reject(view),
        runs_here=not request.app.state.read_only
        and view.saga in coordinator_of(request).sagas
        and not view.encrypted,
    )


def _slice(request: Request, parameter: str, items: Sequence[T], size: int) -> Slice[T]:
    pages = max(1, ceil(len(items) / size))
    page = min(max(number(request.query_params.get(parameter, 1), "page"), 1), pages)
    return Slice(items[(page - 1) * size : page * size], page, pages)
