"""Calls into users' code."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, TypeVar

import anyio.to_thread

from chronicle_py.context import SagaContext
from chronicle_py.definition.decorators import Mark
from chronicle_py.definition.methods import Method
from chronicle_py.errors import SagaDefinitionError
from chronicle_py.observer import Activity
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.session import Session
from chronicle_py.runtime.turn import Turn

T = TypeVar("T")


def new_saga(engine: Engine, saga_type: type[Any]) -> Any:
    factory = engine.settings.factory
    if factory is None:
        return saga_type()
    saga = factory(saga_type)
    if not isinstance(saga, saga_type):
        raise SagaDefinitionError(
            f"The factory must return a {saga_type.__name__}, not {type(saga).__name__}"
        )
    return saga


def saga_for(turn: Turn) -> Any:
    """The turn doesn't refer back to the saga: a cycle would keep the garbage collector busy."""
    saga = new_saga(turn.session.engine, turn.session.definition.saga)
    earlier = saga.__dict__.get("_turn")
    if earlier is not None and not earlier.over:
        raise SagaDefinitionError(
            f"The factory returned a {type(saga).__name__} that is in use; it must build a new one each time"
        )
    saga.__dict__["_turn"] = turn
    return saga


def call_method(
    saga: Any, method: Method[Mark], message: Any, context: SagaContext, result: Any = None
) -> Awaitable[Any]:
    if method.is_async and method.mark.timeout is None and saga._turn.session.engine.observer is None:
        call: Awaitable[Any] = method.call(saga, message, context, result)
        return call
    return _call_with_care(saga, method, message, context, result)


async def _call_with_care(
    saga: Any, method: Method[Mark], message: Any, context: SagaContext, result: Any
) -> Any:
    turn: Turn = saga._turn
    session, timeout = turn.session, method.mark.timeout
    engine = session.engine
    call = partial(method.call, saga, message, context, result)
    watching: AbstractContextManager[object] = nullcontext()
    if engine.observer is not None:
        name = method.name if message is None else type(message).__name__
        trace, service = turn.origin.get("trace"), getattr(method.mark, "service", None)
        watching = engine.observer.watch(
            Activity(turn.kind, session.key[0], name, message, context, trace, service)
        )
    with watching:
        thread = None if method.is_async else _start_thread(engine, call, session)
        if timeout is None:
            return await (call() if thread is None else _result_of(thread))
        limit = None
        try:
            async with engine.clock.timeout(timeout) as limit:
                return await (call() if thread is None else _result_of(thread))
        except TimeoutError as error:
            if limit is None or not limit.expired():
                raise
            if thread is not None:
                # A thread can't be stopped, and nothing may be retried or undone while it runs.
                await asyncio.wait([thread])
            raise TimeoutError(f"{session.key[0]}.{method.name} took over {timeout:g} s") from error


async def call_back(
    engine: Engine, session: Session | None, function: Callable[..., object], *arguments: Any
) -> None:
    """Call a user's plain or async function."""
    if inspect.iscoroutinefunction(function):
        await function(*arguments)
    else:
        await _result_of(_start_thread(engine, partial(function, *arguments), session))


def _start_thread(engine: Engine, call: Callable[[], Any], session: Session | None) -> asyncio.Task[Any]:
    """In a task of its own, which outlives a cancelled caller and so tells when the thread has ended."""
    thread = engine.loop.create_task(
        anyio.to_thread.run_sync(_without_stop_iteration, call, limiter=engine.threads)
    )
    thread.add_done_callback(lambda _: thread.cancelled() or thread.exception())
    if session is not None:
        threads = session.threads = session.threads or set()
        threads.add(thread)
        thread.add_done_callback(threads.discard)
    return thread


def _without_stop_iteration(call: Callable[[], T]) -> T:
    try:
        return call()
    except StopIteration as error:  # A future can't carry it.
        raise RuntimeError("the function raised StopIteration") from error


async def _result_of(thread: asyncio.Task[Any]) -> Any:
    value = await asyncio.shield(thread)
    # A plain wrapper around an async function has done nothing yet.
    return await value if inspect.isawaitable(value) else value


async def in_lanes(items: Iterable[T], lanes: int, work: Callable[[T], Awaitable[None]]) -> None:
    """Work through the items, so many at a time. An exception is raised once running work has ended."""
    queue = iter(items)
    errors: list[BaseException] = []

    async def lane() -> None:
        try:
            for item in queue:
                if errors:
                    return
                await work(item)
        except (Exception, asyncio.CancelledError) as error:
            errors.append(error)

    async with asyncio.TaskGroup() as group:
        for _ in range(lanes):
            group.create_task(lane())
    if errors:
        raise errors[0]
