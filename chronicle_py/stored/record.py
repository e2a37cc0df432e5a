"""A saga's state record. It stays small: whatever has a payload is a position in the log."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from chronicle_py.clock import to_millis
from chronicle_py.errors import Failure
from chronicle_py.retry import PATIENT
from chronicle_py.views import AttentionReason, SagaState

FORMAT = 1

UNSTARTED = "unstarted"
PURGING = "purging"
PURGED = "purged"
ATTENTION = "+attention"
RETRYING = "+retrying"

# On Python 3.11, reaching a member through its enum costs as much as a call.
PENDING, COMPLETED = SagaState.PENDING, SagaState.COMPLETED
UNWINDING = (SagaState.COMPENSATING, SagaState.COMPENSATION_FAILED, SagaState.REJECTED)

AT_ONCE = 0
"""As a due time. The present would not do, since a clock can step back."""

_PATIENCE = 15 * 60 * 1000
_FEWEST_FAILURES = 5


def state_in(label: str) -> str:
    return label.partition("+")[0]


class Waiting(NamedTuple):
    """A parked message or a timer. They are handled in this order."""

    at: int
    position: int
    name: str


class Setback(NamedTuple):
    """A run of failures that the worker keeps trying past."""

    error: Failure
    since: int
    failures: int
    due: int
    stuck: bool

    @staticmethod
    def after(earlier: "Setback | None", error: Failure, now: int, jitter: float) -> "Setback":
        since, failures = (earlier.since, earlier.failures + 1) if earlier else (now, 1)
        # Both, so that neither a burst of redeliveries nor one long outage uses up the patience.
        stuck = now - since >= _PATIENCE and failures >= _FEWEST_FAILURES
        return Setback(error, since, failures, now + to_millis(PATIENT.pause(failures, jitter)), stuck)

    @staticmethod
    def cut_short(earlier: "Setback | None", now: int) -> "Setback":
        """Counted as a failure, so that code which kills its process ends up with a person."""
        error = "Interrupted", "The attempt was cut short by a crash, a cancellation or a store fault"
        return Setback.after(earlier, error, now, 0)._replace(due=AT_ONCE)


class Hook(NamedTuple):
    position: int
    name: str
    attempts: int = 0
    setback: Setback | None = None
    in_flight: bool = False

    @property
    def due(self) -> int | None:
        return AT_ONCE if self.setback is None else None if self.setback.stuck else self.setback.due


class Outbox(NamedTuple):
    """The published entries from `first` to `last` are unsent, but for those in `skipped`."""

    first: int
    last: int
    due: int
    """When to try next; while a process is sending, when its claim lapses."""
    sender: str | None = None
    setback: Setback | None = None
    skipped: tuple[int, ...] = ()


class Case(NamedTuple):
    reason: AttentionReason
    sequence: int | None = None
    name: str | None = None
    error: Failure | None = None


class _NoTypes(dict[str, bool]):
    __hash__ = object.__hash__  # type: ignore[assignment]  # Lets a dataclass take it as a default.


@dataclass(init=False)
class Record:
    """Only the fields that were set are stored. Collections are replaced, never changed in place."""

    CASES_KEPT: ClassVar[int] = 20

    format: int
    life: str
    """Tells this saga from an earlier one of the same id."""
    created: int
    updated: int
    since: int
    state: SagaState | None = None
    purged: bool = False
    length: int = 0
    """Of the log."""
    holder: str | None = None
    """Who has the lock. The lease ends at the stored record's `wake_at`."""
    types: Mapping[str, bool] = _NoTypes()
    """The logged message types, and whether each has an undo."""
    seen: tuple[str, ...] = ()
    """The keys of the first messages. The log indexes those of the rest."""
    unreturned: tuple[tuple[str, int], ...] = ()
    """Fingerprint and position of each message with no id whose `process` call has not returned."""

    running: int = 0
    """The position of the message in flight, or interrupted."""
    running_key: str | None = None
    attempts: int = 0
    harmless_attempts: int = 0
    """How many of them are known to have done nothing."""
    setback: Setback | None = None
    setback_attempt: int = 0
    steps_changed: bool = False

    inbox: tuple[Waiting, ...] = ()
    timers: tuple[Waiting, ...] = ()
    start_by: int | None = None
    never_started: bool = False

    error: Failure | None = None
    failed: int = 0
    rejected_at: int | None = None
    undo_due: int | None = None
    cases: tuple[Case, ...] = ()

    hooks: tuple[Hook, ...] = ()
    outbox: Outbox | None = None
    unreadable: str | None = None
    owner: str | None = None
    value: float | None = None

    def __init__(self, life: str, now: int) -> None:
        self.format = FORMAT
        self.life = life
        self.created = self.updated = self.since = now

    def reset(self, *fields: str) -> None:
        values = self.__dict__
        for field in fields:
            values.pop(field, None)

    def end_running(self) -> None:
        if self.setback is not None:
            self.reset("harmless_attempts", "setback", "setback_attempt", "steps_changed")
        self.reset("running", "running_key", "attempts")

    def enter(self, state: SagaState, now: int) -> None:
        if state is not self.state:
            self.state = state
            self.since = now

    def attention(self) -> list[Case]:
        cases = [*self.cases]
        if self.never_started:
            cases += [Case(AttentionReason.NEVER_STARTED, each.position, each.name) for each in self.inbox]
        if self.setback and self.setback.stuck:
            reason = AttentionReason.STEPS_CHANGED if self.steps_changed else AttentionReason.HANDLER_FAILING
            cases.append(Case(reason, self.running, None, self.setback.error))
        for hook in self.hooks:
            if hook.setback and hook.setback.stuck:
                cases.append(Case(AttentionReason.HOOK_FAILING, hook.position, hook.name, hook.setback.error))
        if self.outbox and self.outbox.setback and self.outbox.setback.stuck:
            cases.append(
                Case(AttentionReason.PUBLISH_FAILING, self.outbox.first, None, self.outbox.setback.error)
            )
        if self.unreadable:
            cases.append(Case(AttentionReason.UNREADABLE, error=("UnreadableSaga", self.unreadable)))
        return cases

    def label(self) -> str:
        state = UNSTARTED if self.state is None else self.state._value_
        if self.cases or self.setback or self.hooks or self.outbox or self.never_started or self.unreadable:
            return state + (ATTENTION if self.attention() else RETRYING if self.setback else "")
        return state

    def wake_at(self, now: int) -> int | None:
        """When there is next work to do, once the lock is released."""
        times = [self.undo_due, self.start_by]
        if self.running:
            times.append(now if self.setback is None else None if self.setback.stuck else self.setback.due)
        elif self.state is not None:
            if self.inbox:
                times.append(now)
            if self.timers:
                times.append(self.timers[0].at)
        if self.hooks:
            times += [hook.due for hook in self.hooks]
        if self.outbox:
            times.append(self.outbox.due)
        soonest = None
        for time in times:
            if time is not None and (soonest is None or time < soonest):
                soonest = time
        return now if soonest == AT_ONCE else soonest
