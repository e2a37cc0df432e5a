"""An event loop on a thread of its own, for callers that block."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from chronicle_py.errors import NotRunning, SagaUsageError

T = TypeVar("T")

Work = Callable[[], Coroutine[Any, Any, T]]


class _Call:
    task: asyncio.Task[Any]

    def __init__(self, work: Coroutine[Any, Any, Any]) -> None:
        self.work = work
        self.context = contextvars.copy_context()
        self.ended = threading.Lock()
        self.ended.acquire()


class LoopThread:
    def __init__(self) -> None:
        self._pid = os.getpid()
        self._submitting = threading.Lock()
        self._closed = False
        self._arrived: list[_Call] = []
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="chronicle", daemon=True)
        self._thread.start()

    @property
    def inherited(self) -> bool:
        return self._pid != os.getpid()

    def call(self, work: Work[T]) -> T:
        """Not by `run_coroutine_threadsafe`, which wakes the loop for each call, and chains two futures."""
        self.require_usable()
        with self._submitting:
            if self._closed:
                raise not_running()
            self._arrived.append(call := _Call(work()))
            if len(self._arrived) == 1:
                self._loop.call_soon_threadsafe(self._begin_calls)
        try:
            call.ended.acquire()
        except BaseException:  # A signal cut the wait short, as Ctrl-C and Celery's time limits do.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(lambda: call.task.cancel())
            raise
        if call.task.cancelled():
            raise NotRunning("The coordinator stopped during this call. Make the call again.")
        result: T = call.task.result()
        return result

    def require_usable(self) -> None:
        if self.inherited:
            raise SagaUsageError(
                "This BlockingCoordinator was started before a fork, and its thread and connections stayed "
                "in the parent. Create one in each process, after the fork."
            )
        if threading.current_thread() is self._thread:
            raise SagaUsageError(
                "An async handler or hook can't call its BlockingCoordinator, which would wait for itself. "
                "Use `self.publish`, or make it a plain `def`."
            )

    def close(self) -> None:
        with self._submitting:
            self._closed = True
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _begin_calls(self) -> None:
        with self._submitting:
            calls, self._arrived = self._arrived, []
        for call in calls:
            call.task = self._loop.create_task(call.work, context=call.context)
            call.task.add_done_callback(lambda _, ended=call.ended: ended.release())  # type: ignore[misc]

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            while not self._closing.is_set():
                # From a task of a handler's own. It would end only this thread, and leave callers waiting.
                with suppress(SystemExit):
                    runner.run(self._closing.wait())


def not_running() -> NotRunning:
    return NotRunning("The coordinator is not running. Use `with`, or call `start()` first.")
