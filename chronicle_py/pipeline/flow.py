"""Takes a message through the four stages."""

import asyncio
from typing import Any

from chronicle_py.context import SagaContext
from chronicle_py.errors import ChronicleError, InvalidMessage, SagaUsageError, StoreError
from chronicle_py.pipeline import aftermath, duplicates, initializer, post_processor, seeker
from chronicle_py.pipeline.advance import advance
from chronicle_py.pipeline.seeker import Delivery
from chronicle_py.runtime.engine import CallHook, Engine, Unreturned
from chronicle_py.runtime.session import Session
from chronicle_py.views import SagaResult


async def process(
    engine: Engine,
    message: Any,
    context: SagaContext,
    on_completed: CallHook | None = None,
    on_rejected: CallHook | None = None,
) -> list[SagaResult]:
    found = seeker.seek(engine, message, context)
    if on_completed is not None or on_rejected is not None:
        for each in found:
            if isinstance(each, Delivery):
                each.on_completed, each.on_rejected = on_completed, on_rejected
    try:
        if len(found) == 1 and isinstance(only := found[0], Delivery) and only.resolving is None:
            return [await _deliver(_join(engine, only), only)]
        return await _deliver_all(engine, found)
    except BaseException:
        for each in found:
            if isinstance(each, Delivery) and each.unreturned is not None:
                aftermath.note_unreturned(engine, each, each.unreturned)
        raise


async def _deliver(session: Session, delivery: Delivery) -> SagaResult:
    restored: list[Unreturned] = []

    async def stages(session: Session) -> None:
        if delivery.fingerprint is not None:
            delivery.unreturned = None
            restored[:] = await duplicates.restore(session)
        await advance(session, await initializer.admit(session, delivery), delivery)
        if delivery.unreturned is not None:
            duplicates.note_return(session, delivery.unreturned)

    handler = delivery.route.handler
    try:
        await session.run(stages, likely_new=handler is not None and handler.mark.starts)
    except BaseException as error:
        if isinstance(error, ChronicleError) and not isinstance(error, StoreError) and not session.wrote:
            delivery.unreturned = None  # The record is as it was.
        await aftermath.after_failure(session, error)
        raise
    if restored:
        duplicates.forget(session.engine, session.key, restored)
    if delivery.hook_error is not None:
        raise delivery.hook_error
    return post_processor.result_of(session)


async def _deliver_all(engine: Engine, found: list[Delivery | Exception]) -> list[SagaResult]:
    errors: list[BaseException] = [each for each in found if isinstance(each, Exception)]
    tasks = []
    for each in found:
        if isinstance(each, Delivery):
            try:
                tasks.append(_start(engine, each))
            except SagaUsageError as error:
                errors.append(error)
    ends = await asyncio.gather(*tasks, return_exceptions=True)
    errors += [end for end in ends if isinstance(end, BaseException)]
    if errors:
        # An InvalidMessage tells the consumer not to redeliver, which another saga may need it to.
        raise min(errors, key=lambda error: isinstance(error, InvalidMessage))
    return [end for end in ends if isinstance(end, SagaResult)]


def _start(engine: Engine, delivery: Delivery) -> asyncio.Task[SagaResult]:
    """The delivery takes its place in line now, not when its task first runs, which may be never."""
    if (resolving := delivery.resolving) is None:
        session = _join(engine, delivery)
        task = asyncio.create_task(_deliver(session, delivery))
        task.add_done_callback(lambda _: session.give_up())
        return task

    async def resolve_and_deliver() -> SagaResult:
        delivery.address(await resolving.in_order())
        return await _deliver(_join(engine, delivery), delivery)

    task = asyncio.create_task(resolve_and_deliver())
    task.add_done_callback(lambda _: resolving.make_way())
    return task


def _join(engine: Engine, delivery: Delivery) -> Session:
    return Session(engine, delivery.definition.name, delivery.saga_id, delivery.definition)
