"""What the coordinator tells its callers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Generic

from typing_extensions import TypeVar

TData = TypeVar("TData", default=Any)


class Outcome(StrEnum):
    """What became of a message. Each is safe to acknowledge."""

    HANDLED = "handled"
    DUPLICATE = "duplicate"
    PARKED = "parked"
    IGNORED = "ignored"


class SagaState(StrEnum):
    """Where a saga stands. It is `rejected` only once every undo is settled."""

    PENDING = "pending"
    COMPLETED = "completed"
    COMPENSATING = "compensating"
    COMPENSATION_FAILED = "compensation_failed"
    REJECTED = "rejected"


class EffectStatus(StrEnum):
    """What became of a message or a step."""

    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    PARKED = "parked"
    IGNORED = "ignored"
    SET_ASIDE = "set_aside"
    MATCHED = "matched"
    UNMATCHED = "unmatched"


class CompensationStatus(StrEnum):
    """How the undo of an effect stands."""

    COMPENSATION_PENDING = "compensation_pending"
    COMPENSATED = "compensated"
    COMPENSATION_REJECTED = "compensation_rejected"
    MANUAL_RESOLUTION_REQUIRED = "manual_resolution_required"
    ACCEPTED_RESIDUAL_EFFECT = "accepted_residual_effect"


class AttentionReason(StrEnum):
    """Why a saga needs a person. The runbook has a section for each."""

    NEVER_STARTED = "never_started"
    HANDLER_FAILING = "handler_failing"
    STEPS_CHANGED = "steps_changed"
    UNDO_FAILING = "undo_failing"
    UNDO_FAILED = "undo_failed"
    UNDO_REJECTED = "undo_rejected"
    UNDO_UNCONFIRMED = "undo_unconfirmed"
    RESULT_UNKNOWN = "result_unknown"
    LATE_MESSAGE = "late_message"
    HOOK_FAILING = "hook_failing"
    PUBLISH_FAILING = "publish_failing"
    OVERDUE = "overdue"
    UNDELIVERABLE = "undeliverable"
    LOG_DISAGREES = "log_disagrees"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Attention:
    """One reason why a saga needs a person."""

    reason: AttentionReason
    sequence: int | None
    """What to pass to `resolve` or `accept`."""
    name: str | None
    """The message's type, or the hook."""
    error: Exception | None
    advice: str
    actions: tuple[str, ...]
    """The coordinator's methods that apply: retry, resolve, accept, reject."""
    since: datetime
    """When the case arose. A retry that fails again leaves it as it is."""
    retrying: bool = False
    """The worker still tries it. Settle it here before anyone acts by hand, or it may happen twice."""
    key_first_used: datetime | None = None
    """When the key that a retry would use was first used. Services commonly forget a key after a day."""
    service: str | None = None
    """The `service` of the undo."""


@dataclass(frozen=True, slots=True)
class Event:
    """One line of an effect's history."""

    at: datetime
    what: str
    error: Exception | None = None


@dataclass(slots=True, kw_only=True)
class Effect:
    """One message or step in a saga's log, with what became of it.

    `message`, `result` and `evidence` are plain JSON where the coordinator can't build their types.
    """

    sequence: int
    name: str
    message: Any
    result: Any
    status: EffectStatus
    compensation: CompensationStatus | None
    attempts: int
    """Of the handler."""
    error: Exception | None
    """The handler's; if it had none, `compensation_error`."""
    effect_key: str
    in_doubt: bool
    """Nobody knows whether the effect stands: its handler or its undo was tried, and did not return."""
    message_id: str | None
    originator: str | None
    metadata: Mapping[str, Any]
    parent: int | None
    """For a step, the sequence of the message whose handler ran it."""
    compensation_key: str | None
    compensation_attempts: int
    compensation_error: Exception | None
    """Of the latest attempt at the undo."""
    awaiting_confirmation: bool
    due_at: datetime | None
    """When the undo is next tried, its confirmation is overdue, or it takes its second look."""
    evidence: Any
    """What the undo returned."""
    service: str | None
    started_at: datetime
    ended_at: datetime | None
    settled_at: datetime | None
    events: list[Event] = field(repr=False)


class Deferred:
    """Lets the fields of a dataclass be worked out when they are first read."""

    __slots__ = ("_fill",)
    _fill: Callable[[Any, str], None]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in self.__dataclass_fields__:
                self._fill(self, name)
            return object.__getattribute__(self, name)

        def __reduce__(self) -> tuple[Any, ...]:
            return type(self), tuple(getattr(self, name) for name in self.__dataclass_fields__)


@dataclass(slots=True)
class SagaResult(Deferred):
    """What one saga made of a message. The lists are filled when the call took part in a rejection."""

    saga: str
    saga_id: str
    outcome: Outcome
    state: SagaState | None
    data: Any
    error: Exception | None = None
    failed: Effect | None = None
    executed: list[Effect] = field(default_factory=list)
    compensated: list[Effect] = field(default_factory=list)
    compensation_errors: list[Effect] = field(default_factory=list)
    value: Any = None
    """What the handler returned, if it ran in this call."""


@dataclass(frozen=True, slots=True)
class Timer:
    """A message that the saga has scheduled for itself."""

    sequence: int
    name: str
    message: Any
    due_at: datetime
    key: str | None = None


@dataclass(frozen=True, slots=True)
class UnsentMessage:
    """A published message that the broker does not have yet."""

    sequence: int
    name: str
    message: Any
    message_id: str
    published_at: datetime


@dataclass(frozen=True, slots=True)
class OperatorAct:
    """Something that an operator did to the saga."""

    at: datetime
    action: str
    sequence: int | None
    by: str | None
    note: str | None
    detail: str | None
    """The reason given to `reject`, or the owner given to `assign`."""


@dataclass(slots=True, kw_only=True)
class SagaSummary:
    """A saga as `find` lists it."""

    saga: str
    saga_id: str
    state: SagaState | None
    error: Exception | None
    needs_attention: bool
    attention: list[Attention]
    """In a summary, at most the first 20 of the effects that need attention."""
    owner: str | None
    value: float | None
    created_at: datetime
    updated_at: datetime
    since: datetime
    """When the saga entered its state; if it needs attention, when its oldest case arose."""
    rejected_at: datetime | None
    """When it was rejected, and undoing began."""
    wake_at: datetime | None
    """When the worker next has something to do for it."""
    version: int = 0
    """For an act's `expect`. It changes only with an act, a change of state, or a case opening or closing."""
    busy: bool = False
    """A process is at work on it now."""
    encrypted: bool = False
    """This coordinator has no key that opens the saga, so that its data and its log are left out."""


@dataclass(slots=True, kw_only=True)
class SagaView(SagaSummary, Generic[TData]):
    """A saga as `inspect` shows it."""

    data: TData
    effects: list[Effect]
    timers: list[Timer]
    unsent: list[UnsentMessage]
    acts: list[OperatorAct]
    read_error: Exception | None = None
    """Why this coordinator's code can't read all of the saga. Other code may be able to."""


class Page(list[SagaSummary]):
    """One page of `find`. Pass `cursor` back for the next; it is None on the last."""

    def __init__(self, sagas: Iterable[SagaSummary], cursor: str | None) -> None:
        super().__init__(sagas)
        self.cursor = cursor
