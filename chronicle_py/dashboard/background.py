"""Work that a request starts, and that may outlast it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from chronicle_py import ChronicleError

logger = logging.getLogger("chronicle_py")

T = TypeVar("T")

_RUNNING: set[asyncio.Task[Any]] = set()
_BY_FORM: dict[object, asyncio.Task[Any]] = {}
_FORMS_KEPT = 256


def start(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """The task is held, so that neither a closed tab nor a page that stops waiting ends it."""
    task = asyncio.create_task(work)
    _RUNNING.add(task)
    task.add_done_callback(_RUNNING.discard)
    return task


def once(form: object, work: Callable[[], Coroutine[Any, Any, T]]) -> asyncio.Task[T]:
    """As `start`, but a form that is sent again gets the task of its first sending, unless that failed."""
    task = _BY_FORM.get(form)
    if task is None or (task.done() and (task.cancelled() or task.exception())):
        task = _BY_FORM[form] = start(work())
        if len(_BY_FORM) > _FORMS_KEPT:
            del _BY_FORM[next(iter(_BY_FORM))]
    return task


async def ends_within(task: asyncio.Task[Any], seconds: float) -> bool:
    """Waits for the task, and never cancels it."""
    await asyncio.wait([task], timeout=seconds)
    return task.done()


def leave(task: asyncio.Task[Any]) -> None:
    """No page will tell of this task's error, so the log must."""
    task.add_done_callback(_log_error)


def _log_error(task: asyncio.Task[Any]) -> None:
    if not task.cancelled() and (error := task.exception()):
        trace = None if isinstance(error, ChronicleError) else error
        logger.error("An act from the dashboard stopped in the background: %s", error, exc_info=trace)
