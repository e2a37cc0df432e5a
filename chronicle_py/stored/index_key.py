"""The key of the digests of users' values. It is made once, so that rotating keys changes no digest."""

import secrets
from contextlib import suppress

from msgspec import Struct

from chronicle_py.cipher import Cipher
from chronicle_py.errors import EncryptedSaga
from chronicle_py.provider.records import StateRecord, Write
from chronicle_py.rules.labels import RESERVED
from chronicle_py.stored.sealing import seal, unseal
from chronicle_py.stored.storage import Storage

NAME, ID = RESERVED + "keys", "index"

_CONTEXT = b"index key"
_COPIES = 16


class Copies(Struct, forbid_unknown_fields=True):
    """The key as the latest starts sealed it, so that it opens all through a rotation."""

    sealed: list[bytes]


async def load(storage: Storage, cipher: Cipher, *, may_write: bool) -> bytes:
    while True:
        stored = await storage.read((NAME, ID))
        copies = [] if stored is None else storage.format.decode_note(stored, Copies)[0].sealed
        key = _open(cipher, copies) if copies else secrets.token_bytes(32)
        if stored is not None and not may_write:
            return key
        body = storage.format.encode_note(NAME, ID, Copies([seal(cipher, key, _CONTEXT), *copies][:_COPIES]))
        if await storage.writes.submit(
            Write(StateRecord(NAME, ID, storage.token(), body, "key", 0, None), stored)
        ):
            return key


async def require_none(storage: Storage) -> None:
    if await storage.read((NAME, ID)) is not None:
        raise EncryptedSaga(
            "This store is encrypted, so associations can't be looked up without its key. Give the "
            "coordinator its `cipher`."
        )


def _open(cipher: Cipher, copies: list[bytes]) -> bytes:
    for sealed in copies:
        with suppress(EncryptedSaga):
            return unseal(cipher, sealed, _CONTEXT, "The index key")
    raise EncryptedSaga(
        "This store is encrypted with a key that the cipher lacks. Give it that too. Nothing was changed."
    )
