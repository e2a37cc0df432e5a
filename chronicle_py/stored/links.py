"""The index of associations: a small record for each pair of a value and a saga, labelled by the value.

A saga's own record has the truth. A link is written after the commit that associates, and may be stale.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from hashlib import blake2b

from msgspec import Struct

from chronicle_py.provider.records import StateRecord, Write
from chronicle_py.rules.labels import RESERVED
from chronicle_py.stored.storage import Storage

NAME = RESERVED + "links"


class Link(Struct, forbid_unknown_fields=True):
    saga_id: str


async def add(storage: Storage, saga_id: str, digests: Iterable[str]) -> None:
    def write(digest: str) -> Write:
        id = _id_of(digest, saga_id)
        body = storage.format.encode_note(NAME, id, Link(saga_id))
        return Write(StateRecord(NAME, id, storage.token(), body, digest, 0, None), None)

    # One that is refused is there already.
    await asyncio.gather(*(storage.writes.submit(write(digest)) for digest in digests))


async def remove(storage: Storage, saga_id: str, digests: Iterable[str]) -> None:
    found = await asyncio.gather(*(storage.read((NAME, _id_of(digest, saga_id))) for digest in digests))
    await asyncio.gather(*(storage.deletes.submit(stored) for stored in found if stored is not None))


async def saga_ids(storage: Storage, digests: Sequence[str]) -> AsyncIterator[list[str]]:
    """In pages. The digests are those of one value, and a saga holds just one of them."""
    for digest in digests:
        async for page in storage.labelled(NAME, digest):
            yield [storage.format.decode_note(stored, Link)[0].saga_id for stored in page]


def _id_of(digest: str, saga_id: str) -> str:
    return digest + blake2b(saga_id.encode(), digest_size=16).hexdigest()
