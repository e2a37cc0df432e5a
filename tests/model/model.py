"""What one saga should do, as the documented promises have it. It shares no code with the engine."""

import itertools
from contextlib import suppress

from tests.model import handling, undoing
from tests.model.messages import (
    LEASE,
    Alarm,
    Note,
    Pay,
    Ship,
    Start,
    Tally,
    Webhook,
)
from tests.model.state import PENDING, UNWINDING, WITH_A_PERSON, Effect, Life, Tries

KEYS_IN_TOMBSTONE = 16


class Stalled(Exception):
    """The process hangs in the user's code. What the model holds by then is what was durable."""


class Model:
    def __init__(self):
        self.now = 0
        self.places = itertools.count()
        self.life = Life()
        self.tombstone = False
        self.mail = []
        self.unassociated = []
        """Both have (time, message) pairs that have not reached the saga."""
        self.locked_until = 0
        self.abandoned = False
        """A stalled process has the saga's lock, and nobody has taken it over."""
        self.stall_in = self.reject_in = None
        self.stalled = []
        self.calls = []
        self.independent_calls = []
        self.published = []

    @property
    def locked(self):
        return self.now < self.locked_until

    @property
    def exists(self):
        return bool(self.life.seen) and not self.tombstone

    def deliver(self, message):
        life = self.life
        if isinstance(message, Webhook) and not life.associated:
            return self._keep_unassociated(message)
        self._grant()
        resumes = life.running and life.running.message == message
        if not resumes and (refusal := self._admit(self.now, message)):
            return refusal
        self._work("redelivered" if resumes else "hurried")
        if any(each == message for _, each in life.inbox) or (
            life.running and life.running.message == message
        ):
            return "parked"
        return (
            "handled"
            if any(each.message == message and each.attempts for each in life.effects)
            else "ignored"
        )

    def submit(self, message):
        self.mail.append((self.now, message))

    def work_if_free(self):
        with suppress(Stalled):
            while not self.locked:
                self._grant()
                mail, self.mail = self.mail, []
                for since, message in mail:
                    self._admit(since, message)
                self._work()
                if not (self.life.associated and self.unassociated):
                    return
                self.mail, self.unassociated = self.unassociated, []

    def reject(self):
        if self.life.asked_to_reject or self.life.state not in (None, "pending"):
            return "refused"
        self.life.asked_to_reject = True
        return None if self.locked else self._work()

    def assign(self, owner):
        if owner == self.life.owner:
            return "refused"
        self.life.owner = owner
        self.life.acts += 1
        return None

    def retry(self):
        life = self.life
        stuck = [
            each
            for each in life.effects
            if each.compensation in (*WITH_A_PERSON, PENDING) and not each.awaiting
        ]
        if not (stuck or life.running):
            return "refused"
        for effect in stuck:
            undoing.reopen(effect)
        if life.running:
            life.running.retry_at = None
            if life.running.tries.since is not None:
                life.running.tries.afresh(self.now)
        return self._acted()

    def settle(self, effect, act):
        if effect is self.life.running and act == "accept":
            self.life.running = None
        elif effect.compensation in (*WITH_A_PERSON, PENDING) or effect.looks_again:
            undoing.settle(effect, "compensated" if act == "resolve" else "accepted_residual_effect")
        else:
            return "refused"
        return self._acted()

    def dismiss_late(self):
        self.life.late.pop()
        return self._acted()

    def confirm(self, effect):
        undoing.settle(effect, "compensated")
        self._work()

    def purge(self, forget):
        life = self.life
        outstanding = life.late or self.abandoned or any(each.looks_again for each in life.effects)
        if life.state in ("completed", "rejected") and not outstanding:
            seen = dict(itertools.islice(life.seen.items(), KEYS_IN_TOMBSTONE))
            self.life = Life() if forget else Life(life.state, seen=seen, after_purge=True)
            self.tombstone = not forget

    def wake(self, index):
        """A process that lost its lock gets to the end of the handlers that it was in."""
        for effect in self.stalled.pop(index):
            if effect in self.life.effects and not isinstance(effect.message, Tally):
                undoing.doubt(effect)
        self._work()

    def call(self, call, handlers=()):
        self.calls.append(call)
        if self.reject_in is not None and handlers:
            self.life.asked_to_reject |= self.reject_in == 0
            self.reject_in -= 1
        if self.stall_in is not None:
            self.stall_in -= 1
            if self.stall_in < 0:
                self.stall_in, self.locked_until, self.abandoned = None, self.now + LEASE, True
                self.stalled.append(handlers)
                for effect in handlers:
                    effect.cut_off = True
                raise Stalled

    def log(self, message, place=None):
        effect = Effect(message, next(self.places) if place is None else place, Tries(self.now))
        self.life.effects.append(effect)
        self.life.effects.sort(key=lambda each: each.place)
        return effect

    def end(self, state):
        life = self.life
        life.enter(state)
        life.running, life.timers = None, []
        for effect in life.effects:
            has_undo = not isinstance(effect.message, Note | Alarm | Webhook)
            if state != "completed" and has_undo and not effect.harmless:
                undoing.reopen(effect)
        while life.inbox:
            self._ignore(life.inbox.pop(0)[1])

    def _acted(self):
        self.life.acts += 1
        self._work()

    def _keep_unassociated(self, message):
        if any(each == message for _, each in self.unassociated):
            return "duplicate"
        self.unassociated.append((self.now, message))
        return "parked"

    def _admit(self, since, message):
        """The outcome, if the message is not logged."""
        life = self.life
        if message.tag in life.seen:
            return "duplicate"
        if self.tombstone and not (life.state == "rejected" and isinstance(message, Pay | Ship)):
            return "ignored"
        self.tombstone, life.seen[message.tag] = False, next(self.places)
        if life.state is None and isinstance(message, Start):
            life.enter("pending")
            life.inbox.insert(0, (since, message))
        elif life.state in (None, "pending"):
            life.inbox.append((since, message))
        else:
            self._ignore(message)
        return None

    def _grant(self):
        life = self.life
        if life.asked_to_reject and life.state in (None, "pending"):
            life.acts += 1
            self.end("compensating")
        life.asked_to_reject = False

    def _work(self, urge=None):
        life = self.life
        self.abandoned = False
        self._grant()
        while life.state == "pending":
            if life.running is None and (message := self._take_next()):
                life.running = self.log(message)
            elif life.running is None or not handling.may_resume(self, life.running, urge):
                break
            handling.handle(self, life.running)
            self._grant()
            urge = None
        if life.state in UNWINDING:
            undoing.unwind(self)

    def _take_next(self):
        life = self.life
        timer_first = life.timers and life.timers[0][0] <= (life.inbox[0][0] if life.inbox else self.now)
        waiting = life.timers if timer_first else life.inbox
        return waiting.pop(0)[1] if waiting else None

    def _ignore(self, message):
        life = self.life
        if life.state in UNWINDING and isinstance(message, Pay) and not life.after_purge:
            undoing.reopen(self.log(message, life.seen[message.tag]))
        elif life.state in UNWINDING and isinstance(message, Pay | Ship):
            life.late.append(message)
