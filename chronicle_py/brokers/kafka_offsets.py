"""How far a consumer has come in a Kafka partition, and what it may therefore commit."""

import heapq
import re
from collections import deque
from itertools import pairwise

Span = tuple[int, int]
"""The offsets from the first up to, but not including, the second."""

_MOST_SPANS = 80
"""Their note stays within the 4,096 bytes that a broker keeps with an offset."""
_NOTE = re.compile(r"chronicle (\d{1,19})((?: \d{1,19}-\d{1,19})*)", re.ASCII)


class Progress:
    """The committed offset is that of the oldest unfinished message.

    A note beside it lists what is finished further on, so that after one stuck message the next owner of the
    partition need not go through all of that again.
    """

    def __init__(self) -> None:
        self.next: int | None = None
        """Every offset before this one has been taken or passed over."""
        self.unfinished: dict[int, None] = {}
        self.has_read_note = False
        self.is_lost = False
        """Another consumer has the partition now."""
        self._done_ahead: deque[Span] = deque()

    def read_note(self, committed: int, note: str | None) -> None:
        """Learn what earlier owners have finished. Notes of other programs, or offsets, say nothing."""
        self._done_ahead = deque([(0, committed)])
        if (match := _NOTE.fullmatch(note or "")) and int(match[1]) == committed:
            bounds = (span.split("-") for span in match[2].split())
            self._done_ahead += sorted((int(start), int(end)) for start, end in bounds)

    def end_of_done(self, offset: int) -> int | None:
        """Where to go on, if an earlier owner has finished this offset."""
        while self._done_ahead and self._done_ahead[0][1] <= offset:
            self._done_ahead.popleft()
        if self._done_ahead and self._done_ahead[0][0] <= offset:
            return self._done_ahead[0][1]
        return None

    def to_commit(self) -> tuple[int, str] | None:
        """The offset and its note."""
        if self.next is None:
            return None
        marks = [*self.unfinished, self.next]
        done = [(before + 1, after) for before, after in pairwise(marks) if after > before + 1]
        done += [(max(start, self.next), end) for start, end in self._done_ahead if end > self.next]
        longest = sorted(heapq.nlargest(_MOST_SPANS, done, key=lambda span: span[1] - span[0]))
        spans = "".join(f" {start}-{end}" for start, end in longest)
        return marks[0], f"chronicle {marks[0]}{spans}" if spans else ""
