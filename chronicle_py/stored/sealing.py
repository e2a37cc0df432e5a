"""The way into a user's cipher, and what of a record stays out of it."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from chronicle_py.cipher import Cipher
from chronicle_py.errors import EncryptedSaga, StoreError
from chronicle_py.rules.outages import is_outage
from chronicle_py.rules.record import Associations, Record

_NESTING: tuple[type[Any], ...] = tuple, Struct


def seal(cipher: Cipher, plain: bytes, context: bytes) -> bytes:
    """A cipher that fails is like a store that does: it must never reject a saga."""
    try:
        return cipher.encrypt(plain, context)
    except Exception as error:
        fault = _fault(error)
    raise fault  # Apart from the cipher's exception, which may quote what it was given.


def unseal(cipher: Cipher | None, sealed: bytes, context: bytes, what: str) -> bytes:
    if cipher is None:
        raise EncryptedSaga(f"{what} is encrypted. Give the coordinator its `cipher`.")
    try:
        return cipher.decrypt(sealed, context)
    except Exception as error:
        refusal = EncryptedSaga(
            f"{what} can't be decrypted ({type(error).__name__}). Either the cipher lacks the key that it "
            "was encrypted with, or what is stored has been changed."
        )
        fault = _fault(error) if is_outage(error) else refusal
    raise fault


def redacted(record: Record) -> Record | None:
    """A copy without users' text and figures; None if the record has none."""
    associations = record.associations
    backs_off = record.running and record.running.backoff
    troubled = backs_off or record.rejection or record.hooks or record.outbox or record.cases
    indexing = associations is not None and associations.unindexed
    if not (troubled or indexing or record.requests or record.forwarding or record.value is not None):
        return None
    bare = replace(
        record,
        requests=(),
        value=None,
        version=record.version + len(record.requests),
        # These have digests with no key, from which a value could be guessed.
        associations=Associations(associations.held, ("",)) if associations and indexing else associations,
        forwarding=record.forwarding and replace(record.forwarding, labels=()),
    )
    public: Record = _without_error_text(bare)
    return public


def _without_error_text(value: Any) -> Any:
    """Wherever a part has an `error`, so that a new one can't be forgotten."""
    if type(value) is tuple:
        return tuple(map(_without_error_text, value)) if isinstance(value[0], Struct) else value
    parts = {
        name: (part[0], "(encrypted)") if name == "error" else _without_error_text(part)
        for name, part in zip(value.__struct_fields__, astuple(value), strict=True)
        if part and isinstance(part, _NESTING)
    }
    return replace(value, **parts) if parts else value


def _fault(error: Exception) -> StoreError:
    return StoreError(f"The cipher failed ({type(error).__name__}), so the store can't be used for now")
