"""All that concerns messages with no id.

Such a message is known by a fingerprint of what its sender set, and only from its arrival until a `process`
call for it returns. For that long the record has a mark, and an equal message counts as its redelivery.
"""

from typing import NamedTuple

from chronicle_py.pipeline.reply import Reply
from chronicle_py.pipeline.seeker import Addressed
from chronicle_py.rules.entries import Entry
from chronicle_py.runtime import reading
from chronicle_py.runtime.digests import digests
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.visit import Visit


class Mark(NamedTuple):
    fingerprint: str
    life: str
    sequence: int
    proof: Entry | None
    """The entry that is in the log if the message was stored. None if it surely was."""


async def recognise(visit: Visit, addressed: Addressed, reply: Reply) -> bool:
    """Whether the message is the redelivery of one whose call never returned."""
    reply.mark = None
    await restore_marks(visit)
    if record_marks := visit.record.unanswered:
        route, payload = addressed.route, addressed.envelope.payload
        in_format_1 = digests(b"", route.name.encode() + route.codec.canonical_in_format_1(payload))
        fingerprints = _fingerprints(visit.engine, addressed) + in_format_1
        for fingerprint, sequence in record_marks:
            if fingerprint in fingerprints:
                reply.mark = Mark(fingerprint, visit.record.life, sequence, None)
                return True
    return False


def note_arrival(visit: Visit, addressed: Addressed, reply: Reply) -> None:
    fingerprint = _fingerprints(visit.engine, addressed)[0]
    entry = next(line.entry for line in reversed(visit.machine.unwritten) if line.sequence == reply.sequence)
    visit.machine.await_answer(fingerprint, reply.sequence)
    reply.mark = Mark(fingerprint, visit.record.life, reply.sequence, entry)


def note_return(visit: Visit, mark: Mark) -> None:
    visit.machine.answer(mark.sequence)


def note_failure(engine: Engine, key: Key, mark: Mark) -> None:
    """The call raised, perhaps after its last write had cleared the mark. The next visit puts it back."""
    engine.unanswered.setdefault(key, []).append(mark)


async def restore_marks(visit: Visit) -> None:
    engine, record = visit.engine, visit.record
    marks: list[Mark] = [*engine.unanswered.get(visit.key, ())]
    for fingerprint, life, sequence, proof in marks:
        missing = (
            life == record.life and (fingerprint, sequence) not in record.unanswered and not record.purged
        )
        if (
            missing
            and sequence <= record.length
            and proof in (None, (await reading.line(visit, sequence)).entry)
        ):
            visit.machine.await_answer(fingerprint, sequence)
    if marks:
        visit.lease.after_write += (lambda: _forget(engine, visit.key, marks),)


def _forget(engine: Engine, key: Key, restored: list[Mark]) -> None:
    known = engine.unanswered.pop(key, ())
    if remaining := [mark for mark in known if not any(mark is each for each in restored)]:
        engine.unanswered[key] = remaining


def _fingerprints(engine: Engine, addressed: Addressed) -> tuple[str, ...]:
    route = addressed.route
    return digests(engine.index_key, route.name.encode() + route.codec.canonical(addressed.envelope.payload))
