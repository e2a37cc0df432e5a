"""The outside service. It lives in the soak's own process, so no kill touches it."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass(slots=True)
class Account:
    """One effect of one order."""

    keys: list = field(default_factory=list)
    undo_keys: list = field(default_factory=list)
    first_attempts: list = field(default_factory=list)
    looks: int = 0
    """Calls of its undo."""
    spent_undo_keys: list = field(default_factory=list)
    """An undo that found nothing leaves no trace, so its key can be used to look again."""
    lingering: tuple | None = None
    """A call that is on its way, and lands just after the undo has looked."""
    refused: bool = False
    standing: int = 0
    applied_twice: bool = False
    rekeyed: bool = False

    def admit(self, keys, key, attempt):
        """Whether the key is new."""
        if attempt == 1:
            # A service with no keys is asked what stands only on later attempts, so it would act again.
            self.applied_twice |= key in self.first_attempts
            self.first_attempts.append(key)
        if key in keys:
            return False
        keys.append(key)
        return True


class Ledger:
    def __init__(self):
        self.accounts = defaultdict(lambda: defaultdict(Account))
        self.notices = defaultdict(dict)
        self.late = {}
        """The effects that landed after their undo and still stand, and the consumers that applied them."""
        self.landed_late = 0
        self.repeats = 0
        self.taken_back = set()
        """The orders that a restore took back in time, so that they may have forgotten an effect."""
        self.started_anew = set()
        """Those of them whose start it lost."""

    @property
    def awaits_an_undo(self):
        return any(order not in self.taken_back for order, _ in self.late)

    def apply(self, consumer, order, effect, key, attempt):
        account = self.accounts[order][effect]
        if not account.admit(account.keys, key, attempt):
            self.repeats += 1
            return
        account.standing += 1
        account.rekeyed |= len(account.keys) > 1
        if account.undo_keys:
            self.late[order, effect] = consumer
            self.landed_late += 1

    def linger(self, consumer, order, effect, *call):
        """A call that gets no answer, and takes effect at the worst moment."""
        account = self.accounts[order][effect]
        if account.looks:
            self.apply(consumer, order, effect, *call)
        else:
            account.lingering = call

    def depends_on(self, consumer):
        """Whether it applied an effect so late that no second look is left, so that only it can tell."""
        return any(
            by is consumer and order not in self.taken_back and self.accounts[order][effect].looks > 1
            for (order, effect), by in self.late.items()
        )

    def refuse(self, consumer, order, effect):
        """An attempt that applies nothing. The engine can't know that, so it may still undo it again."""
        self.accounts[order][effect].refused = True

    def undo(self, consumer, order, effect, key, attempt, forward_key, has_result):
        account = self.accounts[order][effect]
        account.looks += 1
        if not account.admit(account.undo_keys, key, attempt):
            self.repeats += 1
        elif len(account.undo_keys) > 1:
            # Only an effect that is in doubt may be undone again under a new key.
            account.rekeyed |= has_result or not (account.keys or account.refused)
        finds_it = has_result or (account.standing and forward_key in account.keys)
        if finds_it and key not in account.spent_undo_keys:
            account.spent_undo_keys.append(key)
            account.standing -= 1
            account.applied_twice |= account.standing < 0
            self.late.pop((order, effect), None)
        if (call := account.lingering) is not None:
            account.lingering = None
            self.apply(None, order, effect, *call)

    def notify(self, consumer, order, name, message_id):
        self.notices[order].setdefault(message_id, name)
