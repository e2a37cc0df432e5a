"""What the caller of `process` is owed for one saga."""

from typing import Any

from msgspec import Struct

from chronicle_py.runtime.engine import CallHook
from chronicle_py.views import Outcome


class Reply(Struct):
    on_completed: CallHook | None = None
    on_rejected: CallHook | None = None
    sequence: int = 0
    """Of the caller's message in the log."""
    outcome: Outcome | None = None
    """Unless the machine has one for that sequence. None if the saga lacks the message's association."""
    value: Any = None
    """What the handler returned."""
    data: tuple[bytes, Any] | None = None
    """The saga's data as it was last stored, and a copy that nobody else has."""
    hook_error: Exception | None = None
    mark: Any = None
    """What `no_id` knows the message by."""
