"""The sagas that have an association, from its index."""

import asyncio
from collections.abc import Sequence

from chronicle_py.errors import SagaUsageError
from chronicle_py.operations.reading import record_of
from chronicle_py.provider.records import StateRecord
from chronicle_py.runtime.digests import association_digests
from chronicle_py.runtime.engine import Engine
from chronicle_py.stored import links

Association = tuple[str, object]


async def associated(engine: Engine, sagas: Sequence[str], association: Association) -> list[StateRecord]:
    """The index may be behind a saga that has let go of the value, so each record has the last word."""
    if not isinstance(association, tuple | list) or len(association) != 2:
        raise SagaUsageError('An association is a field and a value, such as ("customer_id", 7)')
    found = []
    for saga in sagas:
        digests = association_digests(engine.index_key, saga, *association)
        async for ids in links.saga_ids(engine.storage, digests):
            reads = (engine.storage.read((saga, each)) for each in ids)
            for stored in filter(None, await asyncio.gather(*reads)):
                associations = record_of(engine, stored)[0].associations
                if associations is not None and not set(digests).isdisjoint(associations.held):
                    found.append(stored)
    return found
