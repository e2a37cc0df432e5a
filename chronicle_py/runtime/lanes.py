"""Runs coroutines side by side, and raises only once all have ended."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any


class Lanes:
    """After an error the others are not cancelled: each is to look at `failed`, and end what it has begun."""

    def __init__(self) -> None:
        self._errors: list[BaseException] = []
        self._group = asyncio.TaskGroup()

    @property
    def failed(self) -> bool:
        return bool(self._errors)

    async def __aenter__(self) -> "Lanes":
        await self._group.__aenter__()
        return self

    async def __aexit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if isinstance(error, Exception):
            self._errors.insert(0, error)
            kind = error = traceback = None
        await self._group.__aexit__(kind, error, traceback)
        if self._errors:
            raise self._errors[0]

    def start(self, work: Callable[[], Coroutine[Any, Any, object]]) -> asyncio.Task[None]:
        async def guarded() -> None:
            try:
                await work()
            except (Exception, asyncio.CancelledError) as error:
                self._errors.append(error)

        return self._group.create_task(guarded())
