"""The due sagas that a worker knows of, but can't visit yet."""

import heapq
from collections import OrderedDict
from collections.abc import Iterator

from chronicle_py.provider.records import StateRecord
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.slots import Gate

_LONGEST_LINE = 50_000
_KEPT_BYTES, _LARGEST_KEPT = 8 * 1024 * 1024, 16 * 1024
"""Of the records of sagas in line. The rest are read again when their turn comes."""


class Lines:
    """For each gate, the sagas that wait for one of its slots, with their sizes."""

    def __init__(self) -> None:
        self._lines: dict[Gate, OrderedDict[Key, tuple[int, StateRecord | None]]] = {}
        self._kept_bytes = 0

    def __contains__(self, key: Key) -> bool:
        return any(key in line for line in self._lines.values())

    def join(self, gate: Gate, stored: StateRecord, size: int) -> bool:
        """A saga that is in the line keeps its place. False if the line is full."""
        line, key = self._lines.setdefault(gate, OrderedDict()), (stored.saga, stored.saga_id)
        if key in line:
            self._let_go(line[key][1])
        elif len(line) >= _LONGEST_LINE:
            return False
        keeps = len(stored.body) <= _LARGEST_KEPT and self._kept_bytes + len(stored.body) <= _KEPT_BYTES
        self._kept_bytes += len(stored.body) * keeps
        line[key] = size, stored if keeps else None
        return True

    def next_size(self, gate: Gate) -> int | None:
        line = self._lines.get(gate)
        return next(iter(line.values()))[0] if line else None

    def pop(self, gate: Gate) -> tuple[Key, StateRecord | None]:
        key, (_, stored) = self._lines[gate].popitem(last=False)
        self._let_go(stored)
        if not self._lines[gate]:
            del self._lines[gate]
        return key, stored

    def _let_go(self, stored: StateRecord | None) -> None:
        self._kept_bytes -= len(stored.body) if stored else 0


class Known:
    """The versions that sweeps pass over, as they are in a line or left to other code."""

    def __init__(self) -> None:
        self.versions: dict[Key, str] = {}
        self.reported: set[Key] = set()
        """The sagas that have been logged as unreadable."""
        self._later: list[tuple[int, Key]] = []
        """A heap of when those sagas have other work."""
        self._unseen: set[Key] = set()

    def note(self, stored: StateRecord, other_work_at: int | None) -> None:
        self.versions[key := (stored.saga, stored.saga_id)] = stored.version
        if other_work_at is not None:
            heapq.heappush(self._later, (other_work_at, key))

    def with_other_work(self, now: int) -> Iterator[Key]:
        while self._later and self._later[0][0] <= now:
            self.versions.pop(key := heapq.heappop(self._later)[1], None)
            yield key

    def keep_only(self, due: set[Key], lines: Lines) -> None:
        """Given what a full sweep saw. It takes two, as a saga written meanwhile moves out of sight."""
        unseen = {key for key in self.versions if key not in due and key not in lines}
        for key in unseen & self._unseen:
            del self.versions[key]
        self._unseen = unseen
        self.reported = {key for key in self.reported if key in due or key in self.versions}
        self._later = sorted({each for each in self._later if each[1] in self.versions or each[1] in due})
