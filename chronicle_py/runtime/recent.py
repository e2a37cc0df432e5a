"""The sagas that this process wrote last. Guessing that they are unchanged saves a read."""

from collections import OrderedDict
from time import monotonic

from chronicle_py.runtime.fairness import LONGEST_GAP
from chronicle_py.runtime.locks import Key
from chronicle_py.stored.journal import Journal

_BUDGET = 8 * 1024 * 1024
_OVERHEAD = 2000


class Recent:
    def __init__(self) -> None:
        self._visits: OrderedDict[Key, tuple[Journal, float, float, int]] = OrderedDict()
        self._size = 0

    def take(self, key: Key) -> tuple[Journal | None, float]:
        """The saga as it was left, and for how long this process has had it without a break."""
        if (visit := self._visits.pop(key, None)) is None:
            return None, 0
        journal, streak_began, released, size = visit
        self._size -= size
        now = monotonic()
        return journal, now - streak_began if now - released < LONGEST_GAP else 0

    def put(self, key: Key, journal: Journal, streak_began: float) -> None:
        if journal.stored is not None:
            size = 2 * (len(journal.stored.body) + journal.kept_bytes) + _OVERHEAD
            self._visits[key] = journal, streak_began, monotonic(), size
            self._size += size
            while self._size > _BUDGET:
                self._size -= self._visits.popitem(last=False)[1][-1]
