"""`graph`: sagas as a Mermaid flowchart."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from chronicle_py import HandlerOutline, Saga, SagaUsageError, outline
from chronicle_py.cli import options
from chronicle_py.cli.output import say


async def graph(
    app: options.App,
    saga: Annotated[str | None, typer.Argument(metavar="[SAGA]", help="Only this saga.")] = None,
    store: Annotated[str | None, typer.Option(help="Accepted, as by every command, and not opened.")] = None,
) -> None:
    """Print a saga's messages, undos and dependencies as Mermaid. It opens no store."""
    sagas = (await app.coordinator()).sagas
    if saga is not None and saga not in sagas:
        raise SagaUsageError(f"The application has no saga named {saga!r}; it has: {', '.join(sagas)}")
    say("flowchart LR")
    for number, name in enumerate(sagas if saga is None else [saga]):
        say(f'  subgraph s{number}["{_label(name)}"]')
        for line in _Drawing(f"s{number}", sagas[name]).lines():
            say(f"    {line}")
        say("  end")


class _Drawing:
    def __init__(self, prefix: str, saga: type[Saga[Any]]) -> None:
        self._prefix = prefix
        self._saga = saga
        self._handlers = outline(saga)
        self._messages: dict[type, str] = {}

    def lines(self) -> Iterator[str]:
        for number, handler in enumerate(self._handlers):
            verb = "starts" if handler.starts else "step" if handler.is_step else "handles"
            node = f'{self._prefix}h{number}["{_label(handler.method)}"]'
            yield f"{self._message(handler.message_type)} -->|{verb}| {node}"
            yield from self._undo(number, handler)
        for published in self._saga.publishes:
            yield f'{self._prefix}out[("outbox")] -->|publishes| {self._message(published)}'

    def _undo(self, number: int, handler: HandlerOutline) -> Iterator[str]:
        if (undo := handler.undo) is None:
            return
        node = f"{self._prefix}u{number}"
        label = _label(f"{undo.method} ({undo.service})" if undo.service else undo.method)
        yield f'{self._prefix}h{number} -.->|undone by| {node}{{{{"{label}"}}}}'
        for other, earlier in enumerate(self._handlers):
            if earlier.undo and other != number and issubclass(earlier.message_type, undo.after):
                yield f"{node} ==>|waits for| {self._prefix}u{other}"
        for verb, answers in ("confirmed by", undo.confirmed_by), ("failed by", undo.failed_by):
            for answer in answers:
                yield f"{node} -.->|{verb}| {self._message(answer)}"

    def _message(self, message_type: type) -> str:
        node = self._messages.setdefault(message_type, f"{self._prefix}m{len(self._messages)}")
        return f'{node}(["{_label(message_type.__name__)}"])'


def _label(text: str) -> str:
    return re.sub(r"[^\w ().-]", lambda found: f"#{ord(found[0])};", text)
