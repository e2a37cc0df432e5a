"""Removes ended sagas. A purge that is cut short is finished by the next."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from chronicle_py.errors import UnreadableSaga
from chronicle_py.provider.records import Query, StateRecord
from chronicle_py.runtime.engine import Engine
from chronicle_py.stored.entries import NO_PAYLOAD
from chronicle_py.stored.journal import Journal
from chronicle_py.stored.record import PURGED, PURGING, Record
from chronicle_py.stored.storage import guarded
from chronicle_py.views import SagaState

logger = logging.getLogger("chronicle_py")

_PAGE = 64


def _labels(forget: bool) -> list[str]:
    """Whatever has something outstanding has another label, or a `wake_at`."""
    return [SagaState.COMPLETED.value, SagaState.REJECTED.value, PURGING, *([PURGED] if forget else [])]


async def purge_all(
    engine: Engine,
    sagas: Sequence[str],
    ended_by: int,
    forget: bool,
    progress: Callable[[int], object] | None,
) -> int:
    purged = 0
    if ended_by >= 0:
        async for page in engine.storage.pages(Query(sagas, _labels(forget), latest=ended_by, limit=_PAGE)):
            purged += await _purge(engine, page, forget)
            if progress is not None:
                progress(purged)
            await asyncio.sleep(0)
    return purged


async def purge_one(engine: Engine, saga: str, saga_id: str, ended_by: int, forget: bool) -> int:
    stored = await engine.storage.reads.submit((saga, saga_id))
    if stored is None or stored.label not in _labels(forget) or stored.since > ended_by:
        return 0
    return await _purge(engine, [stored], forget)


async def _purge(engine: Engine, page: Sequence[StateRecord], forget: bool) -> int:
    store = engine.storage.store
    buried = await asyncio.gather(*(_bury(engine, stored) for stored in page if stored.wake_at is None))
    journals = [journal for journal in buried if journal is not None]
    if journals:
        await guarded(store.log.delete([journal.stream for journal in journals]))
        if forget:
            await guarded(store.repository.delete([each.stored for each in journals if each.stored]))
        else:
            await asyncio.gather(*(each.write(None, engine.now(), True, PURGED) for each in journals))
    return len(journals)


async def _bury(engine: Engine, stored: StateRecord) -> Journal | None:
    """Replace the record with its tombstone, unless the saga has changed since it was found."""
    try:
        journal = Journal(engine.storage, stored.saga, stored.saga_id, stored, 0)
    except UnreadableSaga as error:
        logger.error("Not purged: %s", error)
        return None
    if journal.record.purged:
        return journal
    ended = journal.record
    tombstone = journal.record = Record(ended.life, ended.since)
    tombstone.state, tombstone.seen, tombstone.purged = ended.state, ended.seen, True
    journal.data, journal.carried = NO_PAYLOAD, ()
    return journal if await journal.write(None, engine.now(), True, PURGING) else None
