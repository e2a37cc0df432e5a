"""Tasks that run beside users' code, and outlive what it raises."""

import asyncio
import contextvars
import threading
from collections.abc import Coroutine
from typing import Any


def spawn(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """In an empty context. Under an eager task factory, the task may be done when this returns."""
    return asyncio.create_task(work, context=contextvars.Context())


def raise_if_ending(error: BaseException) -> None:
    """Only what ends this task or the process goes on.

    Users' code may raise anything, and aiormq raises CancelledError when a connection is lost.
    """
    match error:
        case asyncio.CancelledError():
            if (task := asyncio.current_task()) is not None and task.cancelling():
                raise error
        case SystemExit() | KeyboardInterrupt():
            if threading.current_thread() is threading.main_thread():  # It may be a signal handler's.
                raise error
        case GeneratorExit():
            raise error
