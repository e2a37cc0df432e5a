"""The sagas that this process wrote last. Guessing that they are unchanged saves a read."""

from collections import OrderedDict
from typing import NamedTuple

from chronicle_py.runtime.locks import Key
from chronicle_py.stored.journal import Journal

_BUDGET = 8 * 1024 * 1024
_OVERHEAD = 2000


class Visit(NamedTuple):
    journal: Journal
    released: float
    streak_began: float
    """Since when this process has had the saga without a break."""
    size: int


class Recent:
    def __init__(self) -> None:
        self._visits: OrderedDict[Key, Visit] = OrderedDict()
        self._size = 0

    def take(self, key: Key) -> Visit | None:
        if visit := self._visits.pop(key, None):
            self._size -= visit.size
        return visit

    def put(self, key: Key, journal: Journal, released: float, streak_began: float) -> None:
        if journal.stored is not None:
            size = 2 * len(journal.stored.body) + _OVERHEAD  # Held both encoded and decoded.
            self._visits[key] = tuple.__new__(Visit, (journal, released, streak_began, size))
            self._size += size
            while self._size > _BUDGET:
                self._size -= self._visits.popitem(last=False)[1].size
