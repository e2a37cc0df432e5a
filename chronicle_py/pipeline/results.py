"""What a handler returned, as it is stored."""

from typing import Any

from chronicle_py.errors import UnstorableValue
from chronicle_py.pipeline.jobs import Job
from chronicle_py.rules.endings import Failed, Rejected, Returned, prevailing
from chronicle_py.rules.entries import NO_PAYLOAD

Outright = Returned | Failed | Rejected
"""An ending after which the handler is not run again."""


def store_result(job: Job, ending: Outright) -> tuple[Outright, bytes | None, Any]:
    """The ending, which fails if its result can't be stored; the result, if there is one; and a copy of that.

    A handler that swallowed its `reject()` and returned something has a result, which its undo needs.
    """
    if isinstance(ending, Failed) or (isinstance(ending, Rejected) and ending.value is None):
        return ending, None, None
    if ending.value is None and job.route.may_return_none:
        return ending, NO_PAYLOAD, None
    try:
        return ending, *job.route.results.store(ending.value, f"The result of {job.method.name}")
    except UnstorableValue as error:
        return spoilt(ending, error), None, None


def spoilt(ending: Outright, error: Exception) -> Failed | Rejected:
    worse = prevailing(ending, Failed(error))
    assert isinstance(worse, Failed | Rejected)
    return worse
