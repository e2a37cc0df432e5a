"""Mail: a submitted message, in a record of its own until its saga has taken it in.

Its label names where it is going, so that a saga can ask for its own.
"""

from functools import cache
from hashlib import blake2b

from msgspec import Struct

from chronicle_py.provider.records import StateRecord
from chronicle_py.rules.entries import Origin
from chronicle_py.rules.labels import RESERVED
from chronicle_py.stored.storage import Storage

Address = tuple[str, str]
"""The name and the label of some mail."""

STALE = 5000
"""Mail that is older than this and can't be delivered is looked at less and less often."""


class Mail(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Its payload is the message."""

    name: str
    origin: Origin
    seed: str
    keys: tuple[str, ...]
    saga_id: str = ""
    association: tuple[str, ...] = ()
    """The digests of the value by which it finds its sagas, if it has no id."""


@cache
def name_for(saga: str) -> str:
    return f"{RESERVED}mail.{_digest(saga)}"


def label_for(saga_id: str) -> str:
    return _digest(saga_id)


def record_for(
    storage: Storage, saga: str, mail: Mail, payload: bytes, since: int, wake_at: int, rank: str = ""
) -> StateRecord:
    """`rank` gives it the place of an earlier record, among the mail of one millisecond."""
    # Of one process's mail in one millisecond, the ids give the order.
    name, id = name_for(saga), f"{rank}{storage.writer}{next(storage.serials):012x}"
    body = storage.format.encode_note(name, id, mail, payload)
    label = mail.association[0] if mail.association else label_for(mail.saga_id)
    return StateRecord(name, id, id, body, label, since, wake_at)


def was_held_up(stored: StateRecord) -> bool:
    """Mail is written again only after a try to deliver it has failed."""
    return stored.version != stored.saga_id


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=12, person=b"mail").hexdigest()
