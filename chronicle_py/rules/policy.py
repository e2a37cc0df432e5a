"""What the rules need to know of a saga's class."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Protocol

from chronicle_py.retry import Retry
from chronicle_py.rules.entries import UndoKind

Errors = tuple[type[Exception], ...]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class UndoPolicy:
    name: str
    kind: UndoKind = "any"
    retry: Retry | None = None
    after: tuple[type, ...] = ()
    independent: bool = False
    deadline: int | None = None
    """How long a confirmation may take, if one is needed."""
    recheck: int | None = None
    late: bool | None = None
    service: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Policy:
    """What one saga does with one message type."""

    name: str
    handled_as: type | None = None
    """The most specific type that the saga has a handler for."""
    starts: bool = False
    dropped_if_missing: bool = False
    after_completion: bool = False
    pure: bool = False
    retry: Retry | None = None
    no_effect: Errors = ()
    undo_policy: UndoPolicy | None = None
    undo_kind: UndoKind | None = None


class Rulebook(Protocol):
    """A saga's class."""

    transient: Errors
    fatal: Errors

    @property
    def hooks(self) -> Container[str]: ...

    def route_named(self, name: str) -> Policy: ...

    def new_data(self) -> bytes: ...
