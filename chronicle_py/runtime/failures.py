"""Tells a failure of users' code from a cancellation, and from the end of the process."""

import asyncio
import threading

from chronicle_py.errors import revive
from chronicle_py.rules.endings import Failed, Interrupted
from chronicle_py.runtime.visit import Visit


class Exited(Exception):
    """`SystemExit` in a thread, where no signal handler can have raised it."""


def ending_of(error: BaseException, visit: Visit | None) -> Failed | Interrupted:
    """Raises what is no failure of the code's own: a real cancellation, or the end of the process."""
    task = asyncio.current_task()
    cancelled = visit.is_cancelled() if visit is not None else task is not None and task.cancelling() > 0
    if isinstance(error, SystemExit) and threading.current_thread() is threading.main_thread():
        raise error
    if isinstance(error, SystemExit | Exited):
        return Interrupted(_caused_by(error, "SystemExit", "The code tried to end its process"), cut_off=True)
    if not isinstance(error, Exception):
        if cancelled:
            raise error
        return Interrupted(
            _caused_by(error, "Interrupted", "Something that the code awaited was cancelled"), cut_off=True
        )
    # The count alone proves nothing: before Python 3.13, a task group's failure can leave it raised.
    if cancelled and (cancellation := _cancellation_behind(error)) is not None:
        raise asyncio.CancelledError(*cancellation.args) from error
    return Failed(error)


def _cancellation_behind(error: BaseException, in_group: bool = False) -> asyncio.CancelledError | None:
    """The one that the code was cleaning up after when it failed. In a task group, every task must have."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, asyncio.CancelledError):
        if isinstance(cause, TimeoutError) and (in_group or cause is error):  # It did the cancelling itself.
            return None
        if isinstance(cause, BaseExceptionGroup):
            behind = [_cancellation_behind(each, in_group=True) for each in cause.exceptions]
            if None not in behind:
                return behind[0]
        cause = cause.__context__
    return cause


def _caused_by(cause: BaseException, name: str, text: str) -> Exception:
    error = revive((name, text))
    error.__cause__ = cause
    return error
