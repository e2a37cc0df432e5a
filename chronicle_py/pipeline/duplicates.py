"""Tells a redelivery from a new message.

A message with an id is known by its key for the saga's whole life. One without is known by its
fingerprint, and only from its arrival until a `process` call for it returns.
"""

from chronicle_py.pipeline.seeker import Delivery
from chronicle_py.runtime.engine import Engine, Unreturned
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.session import Session


def in_record(session: Session, delivery: Delivery) -> bool:
    record = session.record
    for key in delivery.keys:
        if key == record.running_key:
            session.watched = record.running
            return True
        if key in record.seen:
            return True
    for fingerprint, position in record.unreturned:
        if fingerprint == delivery.fingerprint:
            delivery.unreturned = Unreturned(fingerprint, record.life, position, None)
            if position == record.running:
                session.watched = position
            return True
    return False


async def in_log(session: Session, delivery: Delivery) -> bool:
    for key in delivery.keys:
        if await session.journal.logged(key):
            return True
    return False


def note_arrival(session: Session, delivery: Delivery, position: int) -> None:
    session.watched = position
    if delivery.fingerprint is not None:
        record = session.record
        record.unreturned += ((delivery.fingerprint, position),)
        delivery.unreturned = Unreturned(
            delivery.fingerprint, record.life, position, session.journal.pending[-1]
        )


def note_return(session: Session, unreturned: Unreturned) -> None:
    record = session.record
    record.unreturned = tuple(each for each in record.unreturned if each[1] != unreturned.position)
    session.dirty = True


async def restore(session: Session) -> list[Unreturned]:
    """Put back the fingerprints of calls that raised after their last write had cleared them."""
    record, known = session.record, [*session.engine.unreturned.get(session.key, ())]
    for each in known:
        mark = each.fingerprint, each.position
        if each.life == record.life and mark not in record.unreturned and not record.purged:  # noqa: SIM102
            if each.proof is None or await session.journal.holds(each.proof):
                record.unreturned += (mark,)
                session.dirty = True
    return known


def forget(engine: Engine, key: Key, restored: list[Unreturned]) -> None:
    if remaining := [each for each in engine.unreturned.pop(key, ()) if each not in restored]:
        engine.unreturned[key] = remaining
