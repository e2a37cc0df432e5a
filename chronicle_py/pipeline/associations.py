"""Keeps the index of associations, and wakes the messages that wait for one.

A saga writes its link and then looks for a placeholder; a message parks in its placeholder and then looks
for links. So whichever comes second sees the other.
"""

import asyncio

from chronicle_py.pipeline.placeholders import id_for, nudge
from chronicle_py.rules.record import Associations
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored import links


async def write_index(visit: Visit, associations: Associations) -> None:
    engine, (saga, saga_id) = visit.engine, visit.key
    held = set(associations.held)
    added = [digest for digest in associations.unindexed if digest in held]
    await visit.lease.save()
    await links.remove(engine.storage, saga_id, [each for each in associations.unindexed if each not in held])
    await links.add(engine.storage, saga_id, added)
    await asyncio.gather(*(nudge(engine, (saga, id_for(digest))) for digest in associations.unindexed))
    visit.machine.index_associations()
