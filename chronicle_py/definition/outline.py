"""A saga's shape, for tools that draw or check it."""

from dataclasses import dataclass
from typing import Any

from chronicle_py.definition.table import definition_of
from chronicle_py.saga import Saga
from chronicle_py.step import Step


@dataclass(frozen=True, slots=True)
class UndoOutline:
    """A compensation, and the messages that it waits for."""

    method: str
    service: str | None
    after: tuple[type, ...]
    confirmed_by: tuple[type, ...]
    failed_by: tuple[type, ...]


@dataclass(frozen=True, slots=True)
class HandlerOutline:
    """The handler of one message type, with its undo."""

    message_type: type
    method: str
    starts: bool
    is_step: bool
    undo: UndoOutline | None


def outline(saga: type[Saga[Any]]) -> list[HandlerOutline]:
    """A saga's handlers, in the order they are defined."""
    definition = definition_of(saga)
    undos = {
        each: UndoOutline(undo.name, mark.service, mark.after, mark.confirmed_by, mark.failed_by)
        for each, undo in definition.undos.items()
        for mark in [undo.mark]
    }
    return [
        HandlerOutline(each, handler.name, handler.mark.starts, issubclass(each, Step), undos.get(each))
        for each, handler in definition.handlers.items()
    ]
