"""The table of states. A transition that is not here can't happen."""

from typing import Literal

from chronicle_py.views import SagaState

# On Python 3.11, reaching a member through its enum costs as much as a call.
PENDING, COMPLETED, COMPENSATING, COMPENSATION_FAILED, REJECTED = SagaState
UNWINDING = (COMPENSATING, COMPENSATION_FAILED, REJECTED)

Event = Literal["start", "complete", "reject", "hand over", "settle", "reopen"]

TRANSITIONS: dict[tuple[SagaState | None, Event], SagaState] = {
    (None, "start"): PENDING,
    (None, "reject"): COMPENSATING,
    (PENDING, "complete"): COMPLETED,
    (PENDING, "reject"): COMPENSATING,
    (COMPLETED, "reject"): COMPENSATING,
    (COMPENSATING, "hand over"): COMPENSATION_FAILED,
    (COMPENSATING, "settle"): REJECTED,
    (COMPENSATION_FAILED, "reopen"): COMPENSATING,
    (COMPENSATION_FAILED, "settle"): REJECTED,
    (REJECTED, "reopen"): COMPENSATING,
}


class ForbiddenTransition(RuntimeError):
    """A fault in Chronicle itself. Nothing is written."""
