"""Templates, in which every value is escaped and has its control characters made visible."""

from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from chronicle_py.presentation import outcomes, text, timeline


def _shown(value: object) -> object:
    if value is None:
        return ""
    return value if isinstance(value, Markup) else text.visible(str(value))


def _prose(note: str) -> Markup:
    return Markup("<br>").join(text.lines(note))


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(
    age=text.age,
    amount=text.amount,
    counted=text.counted,
    error_text=text.error_text,
    json_text=text.json_text,
    one_line=text.one_line,
    prose=_prose,
    shorten=text.shorten,
    state=text.state_of,
    timestamp=text.timestamp,
    words=timeline.words,
)
templates.tests.update(lacking_a_worker=outcomes.lacks_worker)


def link(request: Request, path: str, /, **query: object) -> str:
    """Names and ids go in the query, where a slash or a dot means nothing."""
    given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
    return f"{quote(request.scope.get('root_path', ''))}/{path}{'?' if given else ''}{given}"


def redirect(request: Request, path: str, /, **query: object) -> RedirectResponse:
    """From a form to a page that can be reloaded, shared and returned to."""
    return RedirectResponse(link(request, path, **query), 303)


def render(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = templates.get_template(template).render(
        link=partial(link, request),
        operator=request.state.chronicle_operator,
        read_only=request.app.state.read_only,
        **values,
    )
    return HTMLResponse(page, status)
