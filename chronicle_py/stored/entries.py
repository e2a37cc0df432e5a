"""The log's entries: a line of JSON that says what happened, then a line with the payload."""

from typing import Any, Literal

from typing_extensions import TypedDict

from chronicle_py.errors import Failure
from chronicle_py.views import AttentionReason, CompensationStatus, EffectStatus

NO_PAYLOAD = b"null"

UndoKind = Literal["any", "needs_result"]
Proof = Literal["no_effect", "declined"]
"""How a failed handler is known to have done nothing: a listed exception, or its own `reject()`."""

EntryKind = Literal[
    "received",  # A message that is not handled at once; the payload is the message.
    "scheduled",  # Likewise, for a timer.
    "started",  # A handler is about to run; the payload is its message or step.
    "resumed",  # Another attempt is about to run.
    "setback",  # An attempt failed, and there will be another.
    "ended",  # The payload is the result.
    "undo_started",
    "undo_failed",
    "undo_returned",  # The payload is the evidence.
    "undo_decided",  # By a confirmation, a deadline, an operator, or the lack of a result.
    "undo_reopened",  # An operator's retry.
    "doubted",  # A stalled handler finished after its undo.
    "published",  # The payload is the message.
    "hook",  # One of the saga's hooks is owed.
    "act",  # An operator's.
]


class Entry(TypedDict, total=False):
    kind: EntryKind
    at: int
    writer: str
    """Makes the entry's bytes its writer's own, by which a write whose reply was lost is recognised."""
    of: int
    """The position of the message that this entry is about."""

    name: str
    message_id: str
    originator: str
    metadata: dict[str, Any]
    trace: str
    key: str
    """What tells the message's duplicates."""
    undo: UndoKind
    replaces: int
    """The received or scheduled message that now starts."""

    parent: int
    call: int
    """Which `run` or `run_all` of the parent's handler the step belongs to."""
    member: int
    size: int
    limit: int

    status: EffectStatus
    returned: bool
    error: Failure
    proof: Proof
    rejects: bool
    """The step called `reject()`."""
    late: Literal["undo", "ask"]

    compensation: CompensationStatus
    reason: AttentionReason
    due: int
    service: str

    by: str
    note: str
    detail: str


ORIGIN = ("message_id", "originator", "metadata", "trace")


def origin_of(entry: Entry) -> Entry:
    """The part of an entry that came with its message."""
    origin: Any = {field: value for field, value in entry.items() if field in ORIGIN}
    return origin  # type: ignore[no-any-return]


def effect_key(life: str, sequence: int) -> str:
    return f"{life}-{sequence}"


def undo_key(life: str, sequence: int, times_doubted: int) -> str:
    return f"{life}-{sequence}-u{times_doubted or ''}"
