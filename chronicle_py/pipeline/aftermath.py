"""What is still to be recorded after a session has ended in an exception."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from chronicle_py.definition.table import Definition
from chronicle_py.errors import LockLost, SagaBusy, StoreError, UnreadableSaga
from chronicle_py.pipeline import duplicates
from chronicle_py.pipeline.advance import advance
from chronicle_py.pipeline.seeker import Delivery
from chronicle_py.provider.records import StateRecord
from chronicle_py.runtime.engine import Engine, Unreturned
from chronicle_py.runtime.session import Session
from chronicle_py.stored.history import Logged
from chronicle_py.stored.record import AT_ONCE, UNWINDING
from chronicle_py.views import CompensationStatus, SagaState

logger = logging.getLogger("chronicle_py")


async def run_guarded(
    session: Session, action: Callable[[Session], Awaitable[None]], found: StateRecord | None = None
) -> None:
    try:
        await session.run(action, found=found)
    except BaseException as error:
        await after_failure(session, error)
        raise


async def after_failure(session: Session, error: BaseException) -> None:
    """If handlers ran and their ends may be unrecorded, see whether another process has undone them."""
    if isinstance(error, UnreadableSaga) and session.cleanup is not None:
        await asyncio.wait([session.cleanup])
    if session.ran and not session.engine.storage.closed:
        task = session.engine.spawn(_review(session))
        if isinstance(error, LockLost):
            await asyncio.wait([task])


def note_unreturned(engine: Engine, delivery: Delivery, unreturned: Unreturned) -> None:
    if not engine.storage.closed:
        engine.unreturned.setdefault((delivery.definition.name, delivery.saga_id), []).append(unreturned)
        engine.spawn(_repair(engine, delivery.definition, delivery.saga_id, "", ()))


async def _review(failed: Session) -> None:
    if failed.cleanup is not None:
        await asyncio.wait([failed.cleanup])
    if failed.lost or failed.held:
        await _repair(failed.engine, failed.definition, failed.saga_id, failed.record.life, failed.ran)


async def _repair(
    engine: Engine, definition: Definition, saga_id: str, life: str, ran: Sequence[int], pause: float = 0
) -> None:
    restored: list[Unreturned] = []

    async def action(session: Session) -> None:
        restored[:] = await duplicates.restore(session)
        if ran:
            await _doubt(session, life, ran)

    try:
        if pause:
            await asyncio.sleep(pause)
        session = Session(engine, definition.name, saga_id, definition)
        await session.run(action, last_chance=True)
    except (StoreError, SagaBusy, UnreadableSaga, asyncio.CancelledError) as error:
        if isinstance(error, StoreError | SagaBusy) and not engine.stopping:
            again = _repair(engine, definition, saga_id, life, ran, min(pause * 2 or 0.5, 30))
            engine.spawn(again, daemon=True)
        elif ran:
            key = definition.name, saga_id
            logger.error("%s %r: could not check whether effects %s ended after their undo", *key, ran)
    else:
        duplicates.forget(engine, session.key, restored)


async def _doubt(session: Session, life: str, ran: Sequence[int]) -> None:
    record, now = session.record, session.engine.now()
    if record.purged or record.life != life:
        logger.error("%s %r was purged while a handler stalled; its effects need checking", *session.key)
        return
    if record.state not in UNWINDING:
        return
    history = await session.journal.whole_history()
    doubted = [
        each for sequence in ran if (each := history.effects.get(sequence)) and _in_doubt(session, each)
    ]
    for effect in doubted:
        logger.warning(
            "%s %r: effect %d ended after its undo, which runs again", *session.key, effect.sequence
        )
        session.journal.log({"kind": "doubted", "of": effect.sequence}, now)
    if doubted:
        record.undo_due = AT_ONCE
        if record.state is SagaState.REJECTED:
            record.enter(SagaState.COMPENSATING, now)
        if not session.engine.stopping:
            await advance(session)


def _in_doubt(session: Session, effect: Logged) -> bool:
    writer = session.engine.storage.writer
    return (
        effect.ending is not None
        and effect.ending["writer"] != writer
        and effect.result is None
        and (effect.undo_attempts > 0 or effect.compensation is CompensationStatus.COMPENSATED)
        and effect.compensation is not CompensationStatus.ACCEPTED_RESIDUAL_EFFECT
        and not any(entry["kind"] == "doubted" and entry["writer"] == writer for entry in effect.trail)
    )
