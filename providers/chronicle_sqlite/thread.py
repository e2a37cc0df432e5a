"""Runs blocking calls in order, off the event loop."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Call = tuple[asyncio.Future[Any], Callable[..., Any], tuple[Any, ...]]

_HEAD_START = 0.001


class CallThread:
    """Like an executor with one thread, at about half the cost a call. A call that is queued always runs."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._begun = threading.Event()
        threading.Thread(target=self._serve, name="chronicle-sqlite", daemon=True).start()

    def call(self, function: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        future = asyncio.get_running_loop().create_future()
        self._calls.put((future, function, arguments))
        return future

    def give_head_start(self) -> None:
        """Block for the moment that the thread takes to begin the call just queued.

        It needs the GIL to begin, which a busy event loop would keep until it ran out of work. This way
        SQLite works on one batch while the loop prepares the next.
        """
        self._begun.clear()
        if not self._calls.empty():
            self._begun.wait(_HEAD_START)

    def stop(self) -> None:
        """End the thread once the queued calls have run."""
        self._calls.put(None)

    def _serve(self) -> None:
        while call := self._calls.get():
            self._begun.set()
            _run(*call)


def _run(future: asyncio.Future[T], function: Callable[..., T], arguments: tuple[Any, ...]) -> None:
    outcome: tuple[Callable[[Any], None], Any]
    try:
        outcome = future.set_result, function(*arguments)
    except Exception as error:
        outcome = future.set_exception, error
    with suppress(RuntimeError):  # The caller's loop has closed.
        future.get_loop().call_soon_threadsafe(_settle, future, *outcome)


def _settle(future: asyncio.Future[Any], setter: Callable[[Any], None], value: Any) -> None:
    if not future.done():
        setter(value)
