"""Lets a worker's poll begin where the poll before it ended.

Every write leaves a dead entry in the index of wake times, and while any transaction in the database
stays open, a search from time 0 has to visit them all. So each family has a floor, a time below which
it had no record at the last poll. A write since then lowers it through the notes in `wakes`.
"""

from time import monotonic
from typing import NamedTuple

from chronicle_postgres.database import Database
from chronicle_py.errors import StoreError
from chronicle_py.provider import END_OF_TIME, Query

_FIRST_FORMAT_WITH_NOTES = 2
_NOTES_AT_ONCE = 10_000
_TRUSTED_FOR = 60
"""Seconds. Rows can arrive without a note: by hand, by replication, or from a write begun in format 1."""


class _Seen(NamedTuple):
    """Floors, and the snapshot in which they held."""

    floors: list[int]
    next_xid: int
    running: list[int]


class Floors:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: dict[tuple[bytes, ...], _Seen] = {}
        self._start_over_at = 0.0
        self._has_old_notes = False

    def serve(self, query: Query) -> bool:
        """Whether the query is for the first of everything that is due."""
        is_poll = query == Query(query.sagas, latest=query.latest, limit=query.limit)
        return is_poll and query.latest < END_OF_TIME and self._database.format >= _FIRST_FORMAT_WITH_NOTES

    async def of(self, families: list[bytes], latest: int) -> list[int]:
        """For each family, its first wake time up to `latest`, or else some time after `latest`."""
        if (now := monotonic()) >= self._start_over_at:
            self._seen, self._start_over_at, self._has_old_notes = {}, now + _TRUSTED_FOR, True
        seen, key = self._seen, tuple(families)
        before = seen.get(key) or _Seen([0] * len(families), 0, [])
        try:
            if self._has_old_notes:
                [[deleted]] = await self._database.fetch("SELECT chronicle_forget_wakes($1)", _NOTES_AT_ONCE)
                self._has_old_notes = deleted == _NOTES_AT_ONCE
            [row] = await self._database.fetch(
                "SELECT * FROM chronicle_floors($1, $2, $3, $4, $5)", families, latest + 1, *before
            )
        except StoreError:
            self._seen = {}  # The next answer may come from a standby that has taken over, with another past.
            raise
        seen[key] = _Seen(*row)
        return seen[key].floors
