"""Keeps the index of associations, and wakes the messages that wait for one.

A saga writes its link and then looks for a placeholder; a message parks in its placeholder and then looks
for links. So whichever comes second sees the other.
"""

import asyncio

from msgspec.structs import replace

from chronicle_py.pipeline.placeholders import id_for
from chronicle_py.rules.machine import Machine
from chronicle_py.rules.record import AT_ONCE, Associations
from chronicle_py.runtime.editing import edit
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored import links


async def write_index(visit: Visit, associations: Associations) -> None:
    engine, (saga, saga_id) = visit.engine, visit.key
    held = set(associations.held)
    added = [digest for digest in associations.unindexed if digest in held]
    await visit.lease.save()
    await links.remove(engine.storage, saga_id, [each for each in associations.unindexed if each not in held])
    await links.add(engine.storage, saga_id, added)
    await asyncio.gather(*(_nudge(engine, (saga, id_for(digest))) for digest in added))
    visit.machine.index_associations()


async def _nudge(engine: Engine, placeholder: Key) -> None:
    def make_due(machine: Machine, _: object) -> None:
        if (forwarding := machine.record.forwarding) is not None and machine.record.inbox is not None:
            machine.forward(replace(forwarding, due=AT_ONCE, nudges=forwarding.nudges + 1))

    while (stored := await engine.storage.read(placeholder)) and not await edit(engine, stored, make_due):
        pass
