"""`inspect` and `wait`. They take no lock, and need no saga class."""

import asyncio
import math
from typing import Any

from chronicle_py.clock import to_datetime
from chronicle_py.errors import SagaNotFound, UnreadableSaga, WaitTimeout, describe, revive
from chronicle_py.operations.attention import explain
from chronicle_py.provider.records import StateRecord
from chronicle_py.reporting import EffectReader, effect_cases, optional_time, saga_error
from chronicle_py.runtime.engine import Engine
from chronicle_py.stored.codec import plain_json
from chronicle_py.stored.encoding import decode_record
from chronicle_py.stored.entries import NO_PAYLOAD, effect_key
from chronicle_py.stored.history import History
from chronicle_py.stored.journal import Journal
from chronicle_py.stored.record import ATTENTION, PURGED, PURGING, Case, Record, state_in
from chronicle_py.views import (
    AttentionReason,
    OperatorAct,
    SagaState,
    SagaSummary,
    SagaView,
    Timer,
    UnsentMessage,
)

_ENDED = (SagaState.COMPLETED, SagaState.REJECTED)
_HOOKS_GRACE = 1.0


async def inspect(engine: Engine, saga: str, saga_id: str) -> SagaView | None:
    stored = await engine.storage.reads.submit((saga, saga_id))
    return None if stored is None else await view_of(engine, stored)


async def wait(engine: Engine, saga: str, saga_id: str, timeout: float | None) -> SagaView:
    began, ended_at = engine.loop.time(), math.inf
    while True:
        engine.storage.require_open()
        stored = await engine.storage.reads.submit((saga, saga_id))
        if stored is not None and stored.label in (PURGING, PURGED):
            raise SagaNotFound(f"{saga} {saga_id!r} has ended, and was purged")
        waited = engine.loop.time() - began
        out_of_time = timeout is not None and waited >= timeout
        ended = stored is not None and state_in(stored.label) in _ENDED
        if stored is not None and ended:
            # Callers expect the transition's hooks to have run, so those get a moment.
            ended_at = min(ended_at, waited)
            ended = _decoded(stored)[0].holder is None or out_of_time or waited - ended_at > _HOOKS_GRACE
        if stored is not None and (ended or stored.label.endswith(ATTENTION)):
            view = await view_of(engine, stored)
            if view is not None and (view.needs_attention or view.state in _ENDED):
                return view
        if out_of_time:
            state = "not started" if stored is None else state_in(stored.label)
            raise WaitTimeout(f"{saga} {saga_id!r} is still {state} after {timeout:g} s")
        pause = min(max(waited / 10, 0.005), 0.25)
        await asyncio.sleep(pause if timeout is None else min(pause, timeout - waited))


def summary_of(stored: StateRecord) -> SagaSummary:
    record, _ = _decoded(stored)
    return SagaSummary(**_summary_fields(stored, record, record.attention()))


async def view_of(engine: Engine, stored: StateRecord) -> SagaView | None:
    record, data = _decoded(stored)
    if record.purged:
        return None
    definition = engine.settings.catalog.definitions.get(stored.saga)
    history, value = History(), plain_json(data)
    try:
        history = await Journal(engine.storage, stored.saga, stored.saga_id, stored, 0).fold()
        record.cases = tuple(effect_cases(history))
        if definition is not None:
            # What counts is whether this code can read the saga, whatever another process has noted.
            record.unreadable = None
            definition.check_readable(record, data)
            value = None if record.state is None else definition.data.load(data)
    except UnreadableSaga as error:
        latest = await engine.storage.reads.submit((stored.saga, stored.saga_id))
        if latest is None or latest.label in (PURGING, PURGED):
            return None
        record.unreadable = describe(error)[1]

    reader = EffectReader(definition, record, history)
    effects = [reader.effect(each) for each in history.effects.values()]
    timers = [
        Timer(position, name, reader.message(name, history.scheduled[position][1]), to_datetime(due))
        for due, position, name in record.timers
        if position in history.scheduled
    ]
    unsent = [
        UnsentMessage(
            at, name, reader.message(name, payload), effect_key(record.life, at), to_datetime(entry["at"])
        )
        for at, (entry, payload) in history.published.items()
        if record.outbox and at >= record.outbox.first and at not in record.outbox.skipped
        for name in [entry["name"]]
    ]
    acts = [
        OperatorAct(
            to_datetime(act["at"]),
            act["name"],
            act.get("of"),
            act.get("by"),
            act.get("note"),
            act.get("detail"),
        )
        for act in history.acts
    ]
    if reader.unreadable is not None and record.unreadable is None:
        record.unreadable = describe(reader.unreadable)[1]
    names = {each.sequence: each.name for each in effects} | {each.sequence: each.name for each in unsent}
    cases = [case._replace(name=case.name or names.get(case.sequence or 0)) for case in record.attention()]
    fields = _summary_fields(stored, record, cases)
    return SagaView(**fields, data=value, effects=effects, timers=timers, unsent=unsent, acts=acts)


def _decoded(stored: StateRecord) -> tuple[Record, bytes]:
    """For a record that can't be read, what its index says of it."""
    try:
        return decode_record(stored)[:2]
    except UnreadableSaga as error:
        record = Record("", stored.since)
        record.state = next((state for state in SagaState if state == state_in(stored.label)), None)
        record.unreadable = str(error)
        return record, NO_PAYLOAD


def _summary_fields(stored: StateRecord, record: Record, cases: list[Case]) -> dict[str, Any]:
    attention = [explain(case, record.state) for case in cases]
    interruption = record.setback and revive(record.setback.error)
    unreadable = next((each.error for each in attention if each.reason is AttentionReason.UNREADABLE), None)
    return {
        "saga": stored.saga,
        "saga_id": stored.saga_id,
        "state": record.state,
        "error": unreadable or saga_error(record) or interruption,
        "needs_attention": bool(attention),
        "attention": attention,
        "owner": record.owner,
        "value": record.value,
        "created_at": to_datetime(record.created),
        "updated_at": to_datetime(record.updated),
        "since": to_datetime(record.since),
        "rejected_at": optional_time(record.rejected_at),
        "wake_at": optional_time(stored.wake_at),
    }
