"""Whether a message is handled now, later, or not at all."""

from typing import Literal

from msgspec import Struct

from chronicle_py.rules import agenda
from chronicle_py.rules.entries import LateRule, Origin
from chronicle_py.rules.policy import Policy
from chronicle_py.rules.record import Record
from chronicle_py.rules.states import COMPLETED, PENDING, REJECTED

MAX_PARKED = 1000
START_PATIENCE = 7 * 24 * 3600 * 1000

Verdict = Literal["duplicate", "begin", "park", "close", "drop", "revive"]
"""To close a message is to log it without a handler: it is late, or answers an undo. To revive a purged
saga is to give it a log again."""


class Envelope(Struct, frozen=True):
    """A message as it is stored."""

    payload: bytes
    origin: Origin
    seed: str
    keys: tuple[str, ...] = ()
    """What tells its duplicates: the key to store, then those that earlier code would have stored."""


def decide(record: Record, policy: Policy, envelope: Envelope, now: int) -> Verdict:
    """By the record alone. A saga with many messages has more of their keys in its log."""
    for key in envelope.keys:
        if key in record.seen or (record.running is not None and key == record.running.key):
            return "duplicate"
    if record.purged:
        return "revive" if record.state is REJECTED and late_rule(policy) else "drop"
    if record.state is None:
        return "begin" if policy.starts else "drop" if policy.dropped_if_missing else "park"
    if not takes(record, policy):
        return "close"
    waits = (record.inbox or record.timers) and agenda.next_waiting(record, now, record.length)
    return "park" if record.running or waits else "begin"


def takes(record: Record, policy: Policy) -> bool:
    """Whether the saga, in its present state, runs a handler for the message."""
    state = record.state
    return policy.handled_as is not None and (
        state is PENDING or (state is COMPLETED and policy.after_completion)
    )


def late_rule(policy: Policy, after_purge: bool = False) -> LateRule | None:
    undo = policy.undo_policy
    if undo is None or undo.late is False:
        return None
    return "undo" if undo.late and not after_purge else "ask"
