"""A purge buries the record under a tombstone first, so that one which is cut short can be finished."""

import asyncio
from collections.abc import Sequence

from chronicle_py.provider.records import StateRecord
from chronicle_py.rules.labels import PURGED, PURGING
from chronicle_py.rules.machine import Machine
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored import links
from chronicle_py.stored.journal import Journal
from chronicle_py.stored.storage import guarded

Buried = tuple[Journal, Machine]


async def bury(engine: Engine, stored: StateRecord) -> Buried | None:
    """Replace the record with its tombstone. None if the saga has changed since it was found."""
    journal, record, data = Journal.open(engine.storage, stored)
    machine = Machine(record, data, engine.storage.writer)
    if not record.purged:
        machine.bury()
        journal.begin_anew(record.life)
        if not await journal.write(machine.record, machine.data, (), PURGING, record.since, None):
            return None
    return journal, machine


async def finish(engine: Engine, buried: Sequence[Buried], forget: bool) -> None:
    """Remove the logs and the links. A placeholder leaves no tombstone, as its id may be needed again."""
    await _remove_traces(engine, buried)
    writes = []
    for journal, machine in buried:
        if (forget or machine.record.state is None) and journal.stored is not None:
            writes.append(engine.storage.deletes.submit(journal.stored))
        else:
            machine.forget_associations()
            writes.append(_mark_purged(journal, machine))
    await asyncio.gather(*writes)


async def revive(visit: Visit) -> None:
    """Give the visited tombstone a new log."""
    engine = visit.engine
    if visit.journal.stored is not None and visit.journal.stored.label == PURGING:
        await _remove_traces(engine, [(visit.journal, visit.machine)])
    life = f"{engine.now():011x}{engine.storage.token()}"
    visit.journal.begin_anew(life)
    visit.machine.revive(life, visit.definition, engine.now())


async def _mark_purged(journal: Journal, machine: Machine) -> None:
    await journal.write(machine.record, machine.data, (), PURGED, machine.record.since, None)


async def _remove_traces(engine: Engine, buried: Sequence[Buried]) -> None:
    storage = engine.storage
    await guarded(storage.store.log.delete([journal.stream for journal, _ in buried]))
    linked = [
        (journal.stream.saga_id, each) for journal, machine in buried if (each := machine.record.associations)
    ]
    await asyncio.gather(*(links.remove(storage, saga_id, each.held) for saga_id, each in linked))
