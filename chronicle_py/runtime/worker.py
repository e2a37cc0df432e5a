"""Does the work that is due: interrupted messages, undos, hooks, timers and unsent messages.

Each kind of work has a gate with so many slots, and a line of the sagas that wait for one. A saga in a line
costs its key and no task, so that one kind, however much of it is hung, holds up no other.
"""

import asyncio
import heapq
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic

from chronicle_py.definition.decorators import UndoMark
from chronicle_py.definition.methods import Method
from chronicle_py.errors import SagaBusy, StoreError, UnreadableSaga, describe
from chronicle_py.provider.records import Query, StateRecord
from chronicle_py.rules import agenda
from chronicle_py.rules.machine import Machine
from chronicle_py.rules.patience import is_suspect
from chronicle_py.rules.record import Case, Record
from chronicle_py.runtime.editing import edit, is_locked
from chronicle_py.runtime.engine import Engine
from chronicle_py.runtime.locks import Key
from chronicle_py.runtime.passes import Pass
from chronicle_py.runtime.sender import Senders, Sends
from chronicle_py.runtime.slots import LOOKING, Gate
from chronicle_py.runtime.sweeper import POLL, Faults, Sweeper
from chronicle_py.runtime.visit import Visit
from chronicle_py.views import AttentionReason

_SHORTEST_REST = 0.01
_LONGEST_LINE = 50_000
_KEPT_BYTES = 16 * 1024 * 1024
"""Of the records of sagas in line. The rest are read again when their turn comes."""

Attend = Callable[[Visit, StateRecord], Awaitable[None]]
Line = OrderedDict[Key, tuple[int, StateRecord | None]]


class Worker:
    def __init__(self, engine: Engine, senders: Senders, attend: Attend, faults: Faults, works: bool) -> None:
        """Unless it `works`, it only sends what this process publishes, and does what `run_due` finds."""
        self._faults = faults
        self.writes = 0
        self._engine = engine
        self._senders = senders
        self._attend = attend
        self._works = works
        self._closed = False
        self._definitions = engine.settings.catalog.definitions
        self.sweeper = Sweeper(
            engine, Query([*self._definitions]), self._offer, self._faults, self._forget_others
        )
        self._lines: dict[Gate, Line] = {}
        self._overflowed: set[Gate] = set()
        self._kept_bytes = 0
        self._known: dict[Key, str] = {}
        """The due sagas that are in a line or left to other code, and the version at which they were."""
        self._later: list[tuple[int, Key]] = []
        """A heap of when those have other work."""

    async def run(self) -> None:
        engine = self._engine
        while True:
            began, engine.next_sweep = monotonic(), engine.now() + int(POLL * 1000)
            self._take_later()
            await self.sweeper.look()
            await asyncio.sleep(min(max(monotonic() - began, _SHORTEST_REST), POLL))
            with suppress(TimeoutError):
                while (left := engine.next_sweep - engine.now()) > 0:
                    engine.sweep_moved.clear()
                    async with asyncio.timeout(min((left + 1) / 1000, POLL)):
                        await engine.sweep_moved.wait()

    async def sweep(self) -> None:
        self._take_later()
        await self.sweeper.sweep_fully()

    def close(self) -> None:
        """Start nothing more but sends."""
        self._closed = True
        for gate, line in self._lines.items():
            if not isinstance(gate, Sends):
                line.clear()

    def take_deferred(self, visit: Visit) -> None:
        gates = [gate for gate in visit.deferred if self._works or visit.by_worker or isinstance(gate, Sends)]
        if gates and (stored := visit.journal.stored) is not None:
            self._line_up(stored, visit.record, gates)

    def _offer(self, stored: StateRecord) -> None:
        key = stored.saga, stored.saga_id
        if self._known.get(key) == stored.version or key in self._engine.visits:
            return
        try:
            record = self._engine.storage.format.header(stored)
            now = self._engine.now()
            gates = {self._gate_for(key, record, task) for task in agenda.tasks(record) if task.due <= now}
        except UnreadableSaga:
            record, gates = None, set()
        self._line_up(stored, record, [*gates] or [LOOKING])

    def _gate_for(self, key: Key, record: Record, task: agenda.Task) -> Gate:
        definition = self._definitions[key[0]]
        if task.kind == "send":
            return LOOKING if key in self._senders.sending else Sends(task.name)
        if task.kind == "hook":
            return definition.hooks.get(task.name, LOOKING)
        if (
            task.kind == "handler"
            and task.name
            and not (record.running and is_suspect(record.running.backoff))
        ):
            return definition.route_named(task.name).handler or LOOKING
        return LOOKING

    def _line_up(self, stored: StateRecord, record: Record | None, gates: list[Gate]) -> None:
        key, size = (stored.saga, stored.saga_id), len(stored.body)
        if record is not None and record.large_data is not None:
            size += record.large_data.size
        self._note(stored, record)
        for gate in gates:
            if self._engine.stopping or (self._closed and not isinstance(gate, Sends)):
                continue
            if gate not in self._lines:
                self._lines[gate] = OrderedDict()
                self._engine.spawn(self._feed(gate))
            line = self._lines[gate]
            if key not in line and len(line) >= _LONGEST_LINE:
                self._overflowed.add(gate)
                self._known.pop(key, None)
                continue
            self._let_go(line.get(key, (0, None))[1])
            keeps = self._kept_bytes + len(stored.body) <= _KEPT_BYTES
            self._kept_bytes += len(stored.body) * keeps
            line[key] = size, stored if keeps else None

    def _note(self, stored: StateRecord, record: Record | None) -> None:
        """Pass this version over in sweeps, until it has other work than it has now."""
        key, now = (stored.saga, stored.saga_id), self._engine.now()
        self._known[key] = stored.version
        if later := [task.due for task in agenda.tasks(record) if task.due > now] if record else []:
            heapq.heappush(self._later, (min(later), key))

    def _take_later(self) -> None:
        now = self._engine.now()
        while self._later and self._later[0][0] <= now:
            if self._known.pop(key := heapq.heappop(self._later)[1], None) is not None:
                self._engine.spawn(self._offer_afresh(key))

    async def _offer_afresh(self, key: Key) -> None:
        with suppress(StoreError):
            if (stored := await self._engine.storage.read(key)) is not None and stored.wake_at is not None:
                self._offer(stored)

    def _forget_others(self, due: set[Key]) -> None:
        in_line = [line for line in self._lines.values() if line]
        self._known = {
            key: version
            for key, version in self._known.items()
            if key in due or any(key in each for each in in_line)
        }

    def _let_go(self, stored: StateRecord | None) -> None:
        self._kept_bytes -= len(stored.body) if stored else 0

    async def _feed(self, gate: Gate) -> None:
        line = self._lines[gate]
        try:
            while line:
                granted = Pass(self._engine, gate)
                await granted.wait_for_slot(next(iter(line.values()))[0])
                if not line:
                    return granted.release()
                key, (_, stored) = line.popitem(last=False)
                self._let_go(stored)
                task = self._engine.spawn(self._visit(key, stored, granted))
                task.add_done_callback(lambda done, unused=granted: done.cancelled() and unused.release())  # type: ignore[misc]
        finally:
            del self._lines[gate]
            if gate in self._overflowed:
                self._overflowed.discard(gate)
                self.sweeper.hurry()

    async def _visit(self, key: Key, stored: StateRecord | None, granted: Pass) -> None:
        engine, gate, visit = self._engine, granted.gate, None
        try:
            if isinstance(gate, Method) and (throttle := gate.mark.throttle) is not None:
                # Here, so that the saga is not locked meanwhile.
                await granted.get_permit(throttle, urgent=isinstance(gate.mark, UndoMark), patience=None)
            if stored is None or stored.version != self._known.get(key):
                stored = await engine.storage.read(key)
            self._known.pop(key, None)
            if stored is None or key in engine.visits or (self._closed and not isinstance(gate, Sends)):
                return
            visit = Visit(
                engine,
                self._definitions[key[0]],
                key[1],
                by_worker=self._works or not isinstance(gate, Sends),
            )
            visit.passes = visit.spare = (granted,)
            await (
                self._attend(visit, stored)
                if visit.by_worker
                else visit.run(_only_send, None, found=stored, patient=False)
            )
            self.writes += visit.wrote
        except SagaBusy:
            pass
        except StoreError as error:
            self._known.pop(key, None)
            self._faults.report(error)
        except UnreadableSaga as error:
            await self._leave_to_others(key, error)
        finally:
            if visit is None:
                granted.release()

    async def _leave_to_others(self, key: Key, error: UnreadableSaga) -> None:
        """Note the error for operators. The saga stays due, for a process that can read it."""
        engine, record = self._engine, None
        engine.log(key, logging.ERROR, f"is left to another process: {error}")

        def note(machine: Machine, _: object) -> None:
            if not (machine.record.purged or (stored and is_locked(stored, machine.record, engine.now()))):
                case = Case(AttentionReason.UNREADABLE, engine.now(), error=describe(error))
                machine.flag(AttentionReason.UNREADABLE, [case])

        with suppress(StoreError):
            if (stored := await engine.storage.read(key)) is not None:
                with suppress(UnreadableSaga):
                    stored = await edit(engine, stored, note) or stored
                    record = engine.storage.format.header(stored)
                self._note(stored, record)


async def _only_send(visit: Visit, _: None) -> None:
    """A visit claims a due outbox as it ends."""
