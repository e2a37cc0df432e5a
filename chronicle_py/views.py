"""What the coordinator tells its callers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any


class Outcome(StrEnum):
    HANDLED = "handled"
    DUPLICATE = "duplicate"
    PARKED = "parked"
    IGNORED = "ignored"


class SagaState(StrEnum):
    PENDING = "pending"
    COMPLETED = "completed"
    COMPENSATING = "compensating"
    COMPENSATION_FAILED = "compensation_failed"
    REJECTED = "rejected"


class EffectStatus(StrEnum):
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
    COMPENSATION_PENDING = "compensation_pending"
    COMPENSATED = "compensated"
    COMPENSATION_REJECTED = "compensation_rejected"
    MANUAL_RESOLUTION_REQUIRED = "manual_resolution_required"
    ACCEPTED_RESIDUAL_EFFECT = "accepted_residual_effect"


class AttentionReason(StrEnum):
    NEVER_STARTED = "never_started"
    HANDLER_FAILING = "handler_failing"
    STEPS_CHANGED = "steps_changed"
    UNDO_FAILED = "undo_failed"
    UNDO_REJECTED = "undo_rejected"
    UNDO_UNCONFIRMED = "undo_unconfirmed"
    RESULT_UNKNOWN = "result_unknown"
    LATE_MESSAGE = "late_message"
    HOOK_FAILING = "hook_failing"
    PUBLISH_FAILING = "publish_failing"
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
    """When the undo is next tried, or its confirmation is overdue."""
    evidence: Any
    """What the undo returned."""
    service: str | None
    started_at: datetime
    ended_at: datetime | None
    settled_at: datetime | None
    events: list[Event] = field(repr=False)


@dataclass(slots=True)
class SagaResult:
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


@dataclass(frozen=True, slots=True)
class Timer:
    sequence: int
    name: str
    message: Any
    due_at: datetime


@dataclass(frozen=True, slots=True)
class UnsentMessage:
    sequence: int
    name: str
    message: Any
    message_id: str
    published_at: datetime


@dataclass(frozen=True, slots=True)
class OperatorAct:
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
    """When the saga entered its state."""
    rejected_at: datetime | None
    """When it was rejected, and undoing began."""
    wake_at: datetime | None
    """When the worker next has something to do for it."""


@dataclass(slots=True, kw_only=True)
class SagaView(SagaSummary):
    """A saga as `inspect` shows it."""

    data: Any
    effects: list[Effect]
    timers: list[Timer]
    unsent: list[UnsentMessage]
    acts: list[OperatorAct]


class Page(list[SagaSummary]):
    """One page of `find`. Pass `cursor` back for the next; it is None on the last."""

    def __init__(self, sagas: Iterable[SagaSummary], cursor: str | None) -> None:
        super().__init__(sagas)
        self.cursor = cursor
