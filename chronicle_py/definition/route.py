"""What one saga does with one message type."""

from collections.abc import Iterator
from dataclasses import dataclass

from chronicle_py.clock import to_millis
from chronicle_py.definition.decorators import HandlerMark, UndoMark
from chronicle_py.definition.methods import Method
from chronicle_py.rules.policy import Policy, UndoPolicy
from chronicle_py.stored.codec import Codec
from chronicle_py.stored.messages import MessageCodec

Handler = Method[HandlerMark]
Undo = Method[UndoMark]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Route(Policy):
    """The policy, and the code and codecs that carry it out."""

    message_type: type
    names: tuple[str, ...]
    """`name`, then the former ones."""
    description: str
    codec: MessageCodec
    is_step: bool
    handler: Handler | None
    results: Codec
    may_return_none: bool
    undo: Undo | None
    evidence: Codec
    answers: tuple[Undo, ...]
    """The undos that this message confirms or fails."""
    published: bool
    accepted: bool
    """Whether `process` takes the message to this saga."""
    correlate_by: tuple[str, ...]
    """The path to the saga's id."""
    associated_by: str | None
    dedupe_by: str | None


def policy_of(undo: Undo) -> UndoPolicy:
    mark = undo.mark
    return UndoPolicy(
        name=undo.name,
        kind="needs_result" if undo.needs_result else "any",
        retry=mark.retry,
        after=mark.after,
        independent=mark.independent,
        deadline=to_millis(mark.deadline) if mark.confirmed_by else None,
        recheck=None if mark.recheck is None else to_millis(mark.recheck),
        late=mark.late,
        service=mark.service,
    )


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
