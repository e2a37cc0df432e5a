"""A log in a database of its own may have been restored to another moment than the saga's record."""

import asyncio
from collections.abc import Container

from chronicle_py.rules.machine import Machine
from chronicle_py.rules.record import Case
from chronicle_py.stored.journal import Journal
from chronicle_py.views import AttentionReason

_DISAGREES = AttentionReason.LOG_DISAGREES
_INCOMPLETE = "LogIncomplete"


async def compare(journal: Journal, machine: Machine, now: int) -> None:
    """Entries that the log lacks are only reported, as a later backup may bring them back."""
    record = machine.record
    last, is_behind = await asyncio.gather(journal.end_of_log(), journal.log_is_behind(record.gaps))
    if is_behind or any(map(_is_of_a_loss, record.cases)):
        cases = [case for case in record.cases if case.reason is _DISAGREES and not _is_of_a_loss(case)]
        if missing := await journal.missing(record.gaps):
            count = sum(end - start + 1 for start, end in missing)
            error = _INCOMPLETE, f"The log lacks {count} entries that the saga's record knows of"
            cases.append(Case(_DISAGREES, now, missing[0][0], error=error))
        machine.flag(_DISAGREES, cases)
    if last > record.length:
        machine.skip_gap(last, now)


async def write_off(journal: Journal, machine: Machine, accepted: Container[int | None]) -> None:
    """If an operator accepts the loss of entries, the saga goes on with those that are left."""
    if any(_is_of_a_loss(case) and case.sequence in accepted for case in machine.record.cases):
        machine.write_off(await journal.missing(machine.record.gaps))
        journal.drop_checksum()


def _is_of_a_loss(case: Case) -> bool:
    return case.reason is _DISAGREES and case.error is not None and case.error[0] == _INCOMPLETE
