"""Removes ended sagas. A purge that is cut short is finished by the next."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chronicle_py.errors import UnreadableSaga
from chronicle_py.operations.finding import labels_for
from chronicle_py.operations.reading import record_of, summary_of
from chronicle_py.provider.records import Query, StateRecord
from chronicle_py.rules import agenda
from chronicle_py.rules.labels import EMPTIED, PURGED, PURGING, state_in
from chronicle_py.runtime import tombstones
from chronicle_py.runtime.engine import Engine
from chronicle_py.views import SagaState, SagaSummary

logger = logging.getLogger("chronicle_py")

_PAGE = 64
_ENDED = (SagaState.COMPLETED.value, SagaState.REJECTED.value)


@dataclass
class Purge:
    """One call of `purge`."""

    engine: Engine
    ended_by: int
    forget: bool
    progress: Callable[[int], object] | None
    on_left: Callable[[SagaSummary, str], object] | None
    count: int = 0

    async def all_of(self, sagas: Sequence[str]) -> int:
        labels = self._labels()
        if self.on_left is not None:
            labels = [*{*labels, *labels_for(_ENDED, None)}]
        if self.ended_by >= 0:
            async for page in self.engine.storage.pages(
                Query(sagas, labels, latest=self.ended_by, limit=_PAGE)
            ):
                await self.these(page)
        return self.count

    async def these(self, records: Sequence[StateRecord]) -> int:
        for start in range(0, len(records), _PAGE):
            found = await asyncio.gather(*map(self._bury, records[start : start + _PAGE]))
            if buried := [each for each in found if each is not None]:
                await tombstones.finish(self.engine, buried, self.forget)
            self.count += len(buried)
            if self.progress is not None:
                self.progress(self.count)
            await asyncio.sleep(0)
        return self.count

    def _labels(self) -> list[str]:
        """Whatever has something outstanding has another label, or a `wake_at`."""
        return [*_ENDED, EMPTIED, PURGING, *([PURGED] if self.forget else [])]

    async def _bury(self, stored: StateRecord) -> tombstones.Buried | None:
        why = None
        if stored.label in self._labels() and stored.wake_at is None and stored.since <= self.ended_by:
            try:
                if buried := await tombstones.bury(self.engine, stored):
                    return buried
                why = "it changed during the purge"
            except UnreadableSaga as error:
                logger.error("Not purged: %s", error)
                why = str(error).rstrip(".")
        if self.on_left is not None and stored.label not in (PURGING, PURGED):
            self.on_left(summary_of(self.engine, stored), why or self._outstanding(stored))
        return None

    def _outstanding(self, stored: StateRecord) -> str:
        record, _ = record_of(self.engine, stored)
        if cases := agenda.cases(record):
            return f"it needs a person ({cases[0].reason})"
        if state_in(stored.label) not in (*_ENDED, EMPTIED):
            return "it has not ended"
        if record.outbox is not None:
            return "it has unsent messages"
        if record.hooks:
            return f"its {record.hooks[0].name} has yet to run"
        if record.rejection is not None and record.rejection.undo_due is not None:
            return "an undo is to take a second look"
        if record.running or record.inbox or record.timers:
            return "it has a message still to handle"
        return "a worker has yet to finish with it" if stored.wake_at is not None else "it ended too recently"
