"""What one saga does with one message type."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from chronicle_py.context import SagaContext, SagaId
from chronicle_py.definition.decorators import HandlerMark, UndoMark
from chronicle_py.definition.methods import Method
from chronicle_py.stored.codec import Codec
from chronicle_py.stored.entries import UndoKind
from chronicle_py.stored.messages import MessageCodec

Handler = Method[HandlerMark]
Undo = Method[UndoMark]


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    message_type: type
    name: str
    names: tuple[str, ...]
    """`name`, then the former ones."""
    description: str
    codec: MessageCodec
    is_step: bool
    handled_as: type | None
    """The most specific type that the saga has a handler for."""
    handler: Handler | None
    results: Codec
    may_return_none: bool
    undo: Undo | None
    undo_kind: UndoKind | None
    evidence: Codec
    answers: tuple[Undo, ...]
    """The undos that this message confirms or fails."""
    published: bool
    correlate_by: str | None

    @property
    def accepted(self) -> bool:
        """Whether `process` takes the message to this saga."""
        return not self.is_step and (self.handler is not None or bool(self.answers))

    def correlate(self, message: Any, context: SagaContext) -> SagaId | None:
        found: SagaId | None = getattr(message, self.correlate_by, None) if self.correlate_by else None
        return context.saga_id if found is None else found


def has_field(message_type: type, name: str) -> bool:
    fields = getattr(message_type, "__pydantic_fields__", None) or getattr(
        message_type, "__dataclass_fields__", ()
    )
    return name in fields or isinstance(getattr(message_type, name, None), property)


def family(message_type: type) -> Iterator[type]:
    """A type and all its subclasses that this process has defined."""
    yield message_type
    subclasses: list[type] = type.__subclasses__(message_type)
    for subclass in subclasses:
        yield from family(subclass)
