"""Removes ended sagas. A purge that is cut short is finished by the next."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from chronicle_py.errors import UnreadableSaga
from chronicle_py.provider.records import Query, StateRecord
from chronicle_py.rules.labels import EMPTIED, PURGED, PURGING
from chronicle_py.runtime import tombstones
from chronicle_py.runtime.engine import Engine
from chronicle_py.views import SagaState

logger = logging.getLogger("chronicle_py")

_PAGE = 64


def _labels(forget: bool) -> list[str]:
    """Whatever has something outstanding has another label, or a `wake_at`."""
    return [
        SagaState.COMPLETED.value,
        SagaState.REJECTED.value,
        EMPTIED,
        PURGING,
        *([PURGED] if forget else []),
    ]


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
    stored = await engine.storage.read((saga, saga_id))
    if stored is None or stored.label not in _labels(forget) or stored.since > ended_by:
        return 0
    return await _purge(engine, [stored], forget)


async def _purge(engine: Engine, page: Sequence[StateRecord], forget: bool) -> int:
    found = await asyncio.gather(*(_bury(engine, stored) for stored in page if stored.wake_at is None))
    if buried := [each for each in found if each is not None]:
        await tombstones.finish(engine, buried, forget)
    return len(buried)


async def _bury(engine: Engine, stored: StateRecord) -> tombstones.Buried | None:
    try:
        return await tombstones.bury(engine, stored)
    except UnreadableSaga as error:
        logger.error("Not purged: %s", error)
        return None
