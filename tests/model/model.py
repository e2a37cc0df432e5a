"""What one saga should do, as the documented promises have it. It shares no code with the engine."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, field

from tests.model.messages import (
    DEADLINE,
    LEASE,
    TIMER,
    UNDO_TRIES,
    Alarm,
    Hold,
    Note,
    Pay,
    Ship,
    Start,
    alarm_for,
)

KEYS_IN_TOMBSTONE = 16
UNWINDING = ("compensating", "compensation_failed", "rejected")
WITH_A_PERSON = ("manual_resolution_required", "compensation_rejected")


class Stalled(Exception):
    """The process hangs in the user's code. What the model holds by then is what was durable."""


@dataclass(eq=False)
class Effect:
    message: object
    place: int
    began: int
    attempts: int = 0
    ended: bool = False
    returned: bool = False
    harmless: bool = False
    steps: dict = field(default_factory=dict)
    compensation: str | None = None
    undo_attempts: int = 0
    undo_failures: int = 0
    undo_keys: int = 1
    due: int = 0
    awaiting: bool = False
    flagged: bool = False
    """It has come to need a person, which only success ends."""


@dataclass
class Life:
    state: str | None = None
    data: list = field(default_factory=list)
    seen: dict = field(default_factory=dict)
    """The place at which each message arrived, by its tag."""
    inbox: list = field(default_factory=list)
    timers: list = field(default_factory=list)
    effects: list = field(default_factory=list)
    running: Effect | None = None
    asked_to_reject: bool = False
    after_purge: bool = False
    late: list = field(default_factory=list)
    """The tags of late messages that wait for a person."""


class Model:
    def __init__(self):
        self.now = 0
        self.places = itertools.count()
        self.life = Life()
        self.tombstone = False
        self.locked_until = 0
        self.abandoned = False
        """A stalled process has the saga's lock, and nobody has taken it over."""
        self.stall_in = None
        self.stalled = []
        self.calls = []
        self.published = []

    @property
    def locked(self):
        return self.now < self.locked_until

    @property
    def with_a_person(self):
        return [each for each in self.life.effects if each.compensation in WITH_A_PERSON]

    def pass_time(self, seconds):
        self.now += seconds
        life = self.life
        life.inbox += [alarm for due, alarm in life.timers if due <= self.now]
        life.timers = [(due, alarm) for due, alarm in life.timers if due > self.now]

    def deliver(self, message):
        life = self.life
        if self.tombstone and message.tag in life.seen:
            return "duplicate"
        if self.tombstone and not (life.state == "rejected" and isinstance(message, Pay | Ship)):
            return "ignored"
        self.tombstone = False
        self._grant()
        if life.running and life.running.message == message:
            life.running.due = 0
        elif message.tag in life.seen:
            return "duplicate"
        elif life.state in (None, "pending"):
            life.seen[message.tag] = next(self.places)
            first = life.state is None and isinstance(message, Start)
            life.inbox.insert(0 if first else len(life.inbox), message)
            life.state = "pending" if first else life.state
            if life.running:
                life.running.due = 0
        else:
            life.seen[message.tag] = next(self.places)
            self._ignore(message)
        self.work()
        if message in life.inbox or (life.running and life.running.message == message):
            return "parked"
        return (
            "handled"
            if any(each.message == message and each.attempts for each in life.effects)
            else "ignored"
        )

    def dismiss_late(self):
        self.life.late.pop()

    def reject(self):
        if self.life.asked_to_reject:
            return "refused"
        self.life.asked_to_reject = True
        return None if self.locked else self.work()

    def _grant(self):
        if self.life.asked_to_reject:
            self.life.asked_to_reject = False
            self._end("compensating")

    def retry(self):
        for effect in self.life.effects:
            if effect.compensation in (*WITH_A_PERSON, "compensation_pending") and not effect.awaiting:
                self._reopen(effect)
        if self.life.running:
            self.life.running.due = 0
        self.work()

    def settle(self, effect, compensation):
        effect.compensation, effect.awaiting, effect.flagged = compensation, False, False
        self.work()

    def purge(self, forget):
        life = self.life
        if life.state in ("completed", "rejected") and not life.late and not self.abandoned:
            seen = dict(itertools.islice(life.seen.items(), KEYS_IN_TOMBSTONE))
            self.life = Life() if forget else Life(life.state, seen=seen, after_purge=True)
            self.tombstone = not forget

    def wake(self, index):
        """A process that lost its lock gets to the end of the handlers that it was in."""
        for effect in self.stalled.pop(index):
            undone = effect.undo_attempts or effect.compensation == "compensated"
            accepted = effect.compensation == "accepted_residual_effect"
            if effect in self.life.effects and undone and not effect.returned and not accepted:
                self._reopen(effect)
                effect.undo_keys += 1
        self.work()

    def work(self):
        life = self.life
        self.abandoned = False
        self._grant()
        while life.state == "pending" and (life.running or life.inbox):
            if life.running is None:
                life.running = self._log(life.inbox.pop(0))
            if life.running.due > self.now:
                break
            self._handle(life.running)
        if life.state in UNWINDING:
            self._unwind()

    def work_if_free(self):
        if not self.locked:
            with suppress(Stalled):
                self.work()

    def _log(self, message, place=None):
        effect = Effect(message, next(self.places) if place is None else place, self.now)
        self.life.effects.append(effect)
        self.life.effects.sort(key=lambda each: each.place)
        return effect

    def _call(self, call, handlers):
        self.calls.append(call)
        if self.stall_in is not None:
            self.stall_in -= 1
            if self.stall_in < 0:
                self.stall_in, self.locked_until, self.abandoned = None, self.now + LEASE, True
                self.stalled.append(handlers)
                raise Stalled

    def _attempt(self, effect, *outer):
        """How the attempt ends."""
        message = effect.message
        effect.attempts += 1
        self._call(("do", message.tag, effect.attempts), [*outer, effect])
        for leg in getattr(message, "legs", ()):
            step = effect.steps[leg.tag] = effect.steps.get(leg.tag) or self._log(leg)
            if not step.ended and self._attempt(step, effect) == "transient":
                return "transient"
            if not step.returned:
                effect.ended = True
                return "raise"
        if effect.attempts <= message.flaky:
            return "transient"
        effect.ended, effect.returned = True, message.then not in ("reject", "raise", "decline")
        nothing_happened = message.then == "decline" or (
            message.then == "reject" and isinstance(message, Ship)
        )
        effect.harmless = nothing_happened and effect.attempts == 1
        return message.then

    def _handle(self, effect):
        life, message = self.life, effect.message
        end = self._attempt(effect)
        if end == "transient":
            effect.due = self.now + 1
            return
        life.running = None
        life.data.append(message.tag)
        if end not in ("raise", "decline"):
            self.published.append(message.tag)
        if end == "schedule":
            life.timers.append((self.now + TIMER, alarm_for(message)))
        elif end == "unschedule":
            self._drop_timers()
        elif end != "return":
            self._end("completed" if end == "complete" else "compensating")

    def _drop_timers(self):
        self.life.timers = []
        self.life.inbox = [each for each in self.life.inbox if not isinstance(each, Alarm)]

    def _end(self, state):
        life = self.life
        life.state, life.running = state, None
        self._drop_timers()
        for effect in life.effects:
            if state != "completed" and not effect.harmless and not isinstance(effect.message, Note | Alarm):
                self._reopen(effect)
        while life.inbox:
            self._ignore(life.inbox.pop(0))

    def _ignore(self, message):
        if self.life.state in UNWINDING and isinstance(message, Pay) and not self.life.after_purge:
            self._reopen(self._log(message, self.life.seen[message.tag]))
        elif self.life.state in UNWINDING and isinstance(message, Pay | Ship):
            self.life.late.append(message.tag)

    def _reopen(self, effect):
        effect.compensation, effect.awaiting = "compensation_pending", False
        effect.undo_failures = effect.due = 0

    def _unwind(self):
        life = self.life
        for effect in reversed(life.effects):
            if effect.compensation == "compensation_pending" and effect.due <= self.now:
                life.state = "compensating" if life.state == "rejected" else life.state
                effect.compensation = self._undo(effect)
                effect.flagged |= effect.compensation in WITH_A_PERSON
        pending = any(each.compensation == "compensation_pending" for each in life.effects)
        life.state = (
            "compensation_failed" if self.with_a_person else "compensating" if pending else "rejected"
        )

    def _undo(self, effect):
        message = effect.message
        if effect.awaiting or (isinstance(message, Ship) and not effect.returned):
            effect.awaiting = False
            return "manual_resolution_required"
        effect.undo_attempts += 1
        self._call(("undo", message.tag, effect.undo_attempts, effect.returned, effect.undo_keys), [])
        if message.undo_refuses and effect.undo_attempts == 1:
            return "compensation_rejected"
        if effect.undo_attempts <= message.undo_fails:
            effect.undo_failures += 1
            effect.due = self.now + 1
            return (
                "compensation_pending" if effect.undo_failures < UNDO_TRIES else "manual_resolution_required"
            )
        self.life.data.append(f"-{message.tag}")
        effect.flagged = False
        if isinstance(message, Hold):
            effect.awaiting, effect.due = True, self.now + DEADLINE
            return "compensation_pending"
        return "compensated"
