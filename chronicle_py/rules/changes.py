"""What one call of a saga's method asks for besides data, and what that does to timers and the outbox."""

from msgspec import Struct
from msgspec.structs import replace

from chronicle_py.errors import Failure
from chronicle_py.rules import patience
from chronicle_py.rules.entries import Published, Scheduled
from chronicle_py.rules.record import AT_ONCE, Associations, Outbox


class NewTimer(Struct):
    entry: Scheduled
    payload: bytes
    after: int | None
    """Its delay from the commit, unless the entry has its time."""
    key: str = ""


class Changes(Struct):
    published: list[tuple[Published, bytes]] = []
    timers: list[NewTimer] = []
    cancelled: set[int] = set()
    """The sequences of stored timers."""
    associated: dict[str, bool] = {}
    """By digest; False to dissociate."""
    unkeyed: list[str] = []
    """Digests of the new associations under which messages from before encryption may wait."""


def associations_with(before: Associations | None, asked: Changes) -> Associations | None:
    held, unindexed = (before.held, before.unindexed) if before else ((), ())
    had, changes = set(held), asked.associated
    if not (moved := [digest for digest, wanted in changes.items() if wanted != (digest in had)]):
        return before
    kept = [digest for digest in held if changes.get(digest, True)]
    added = [digest for digest in moved if changes[digest]]
    return Associations((*kept, *added), tuple(dict.fromkeys((*unindexed, *moved, *asked.unkeyed))))


def outbox_with(outbox: Outbox | None, sequence: int, name: str) -> Outbox:
    return Outbox(sequence, sequence, AT_ONCE, name) if outbox is None else replace(outbox, last=sequence)


def outbox_from(outbox: Outbox, sequence: int, name: str = "") -> Outbox | None:
    """What is left when everything before `sequence` is sent or set aside."""
    if sequence <= outbox.first:
        return replace(outbox, name=name) if name and sequence == outbox.first else outbox
    if sequence > outbox.last:
        return None
    skipped = tuple(each for each in outbox.skipped if each >= sequence)
    return replace(outbox, first=sequence, name=name, backoff=None, skipped=skipped)


def outbox_without(outbox: Outbox, sequence: int) -> Outbox | None:
    due = AT_ONCE if outbox.sender is None else outbox.due
    outbox = replace(outbox, skipped=(*outbox.skipped, sequence), due=due)
    return outbox_from(outbox, sequence + 1) if sequence == outbox.first else outbox


def outbox_unclaimed(outbox: Outbox, error: Failure | None, now: int, jitter: float) -> Outbox:
    if error is None:
        return replace(outbox, sender=None, due=AT_ONCE)
    backoff = patience.after_failed_delivery(outbox.backoff, error, now, jitter)
    return replace(outbox, sender=None, due=backoff.due, backoff=backoff)
