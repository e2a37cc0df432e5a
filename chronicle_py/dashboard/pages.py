"""What each page asks of the coordinator. None reads more as finished sagas pile up."""

import asyncio
from collections.abc import Mapping, Sequence
from math import ceil

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chronicle_py import Page, SagaCoordinator, SagaNotFound, SagaSummary, SagaUsageError
from chronicle_py.dashboard.rendering import link, render
from chronicle_py.presentation.signals import signals
from chronicle_py.presentation.text import STATES, parse_duration
from chronicle_py.presentation.timeline import timeline, words

ROWS = 50
EFFECTS = 100

_FILTERS = ("saga", "state", "attention", "older_than", "newer_than", "order")


class Pages:
    def __init__(self, coordinator: SagaCoordinator, read_only: bool) -> None:
        self._coordinator = coordinator
        self._read_only = read_only

    async def overview(self, request: Request) -> Response:
        stats = await self._coordinator.stats()
        return render(request, "overview.html", stats=stats, signals=signals(stats), rows=ROWS)

    async def search(self, request: Request) -> Response:
        query = request.query_params
        filters = {name: query.get(name, "") for name in _FILTERS}
        names, wanted, problem = await self._coordinator.saga_names(), query.get("q", ""), None
        try:
            if wanted.strip():
                found = Page(await self._with_id(names, wanted), None)
            else:
                found = await self._filtered(filters, query.get("cursor"))
        except SagaUsageError as error:
            found, problem = Page([], None), error
        return render(
            request,
            "search.html",
            400 if problem else 200,
            filters=filters,
            names=[(name, name) for name in names],
            states=[(state, words(state)[0].capitalize()) for state in STATES],
            wanted=wanted.strip(),
            found=found,
            problem=problem,
        )

    async def saga(self, request: Request) -> Response:
        saga, saga_id = _key(request)
        view = await self._coordinator.inspect(saga, saga_id)
        if view is None:
            raise SagaNotFound(f"There is no {saga} with the id {saga_id!r}. It may have been purged.")
        pages = max(1, ceil(len(view.effects) / EFFECTS))
        page = min(max(_number(request.query_params.get("page", "1"), "page"), 1), pages)
        effects = view.effects[(page - 1) * EFFECTS : page * EFFECTS]
        elsewhere = {each.sequence for each in view.effects} - {each.sequence for each in effects}
        return render(
            request,
            "saga.html",
            view=view,
            effects=effects,
            moments=[each for each in timeline(view) if each.sequence not in elsewhere],
            page=page,
            pages=pages,
            rows=ROWS,
            runs_here=not self._read_only and saga in self._coordinator.sagas,
        )

    async def act(self, request: Request) -> Response:
        if self._read_only:
            raise HTTPException(403, "This dashboard is read-only.")
        coordinator, (saga, saga_id) = self._coordinator, _key(request)
        async with request.form(max_files=0) as form:
            fields = {name: str(value).strip() for name, value in form.items()}
        by, note = request.state.chronicle_operator or "dashboard", fields.get("note")
        match fields.get("action"):
            case "retry":
                await coordinator.retry(saga, saga_id, by=by, note=note)
            case "resolve" | "accept" as action:
                settle = coordinator.resolve if action == "resolve" else coordinator.accept
                await settle(saga, saga_id, _number(fields.get("sequence", ""), "sequence"), by=by, note=note)
            case "assign":
                await coordinator.assign(saga, saga_id, fields.get("owner") or None, by=by, note=note)
            case _:
                raise SagaUsageError("The action must be retry, resolve, accept or assign.")
        return RedirectResponse(link(request, "saga", saga=saga, id=saga_id), 303)

    async def _with_id(self, names: Sequence[str], typed: str) -> list[SagaSummary]:
        """A pasted id may come with spaces around it, and a real one may have them."""
        ids = dict.fromkeys((typed, typed.strip()))
        views = await asyncio.gather(
            *(self._coordinator.inspect(name, each) for name in names for each in ids)
        )
        return [view for view in views if view is not None]

    async def _filtered(self, filters: Mapping[str, str], cursor: str | None) -> Page:
        older, newer = filters["older_than"].strip(), filters["newer_than"].strip()
        return await self._coordinator.find(
            filters["saga"] or None,
            state=filters["state"] or None,
            needs_attention=bool(filters["attention"]) or None,
            older_than=parse_duration(older) if older else None,
            newer_than=parse_duration(newer) if newer else None,
            newest_first=filters["order"] != "oldest",
            limit=ROWS,
            cursor=cursor,
        )


def _key(request: Request) -> tuple[str, str]:
    return request.query_params.get("saga", ""), request.query_params.get("id", "")


def _number(text: str, what: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise SagaUsageError(f"The {what} must be a whole number, not {text!r}.") from None
