"""One attempt at one undo."""

import logging
from typing import Any

from pydantic_core import to_json

from chronicle_py.definition.route import Route
from chronicle_py.errors import UnstorableValue
from chronicle_py.reporting import EffectReader, saga_error
from chronicle_py.rules import undoing
from chronicle_py.rules.endings import Returned, heals
from chronicle_py.rules.history import History, Logged
from chronicle_py.runtime.invoke import call_back, invoke
from chronicle_py.runtime.passes import Pass
from chronicle_py.runtime.turn import Call, Turn
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored.codec import MAX_VALUE_BYTES, Codec


async def attempt(
    visit: Visit, history: History, effect: Logged, route: Route, granted: Pass, alone: bool
) -> bool:
    """False if it changed data that another undo has changed meanwhile, so that nothing of it counts."""
    engine, machine, method, policy = visit.engine, visit.machine, route.undo, route.undo_policy
    assert method is not None and policy is not None
    message = route.codec.read(effect.payload, f"The logged {effect.name}")
    result = effect.result and route.results.read(effect.result, f"The result of {effect.name}")
    await visit.lease.make_room()
    machine.note_undo(undoing.start(effect, policy), engine.now())
    await (visit.lease.save() if alone else visit.lease.save_with_others())

    sources: list[tuple[Codec, bytes]] = [
        (route.codec, effect.payload),
        (route.results, effect.result or b"null"),
    ]
    call = Call(
        "undo", method, effect.sequence, effect.entry, history.origin(effect), message, sources, granted
    )
    call.attempt, call.undoes, call.result = effect.undo.attempts, effect, result
    call.error = saga_error(visit.record, machine.errors)
    ending = await invoke(turn := Turn(visit, call, machine.data))
    await visit.lease.make_room()
    if not isinstance(ending, Returned):
        await _fail(visit, history, effect, route, ending.error)
        return True
    try:
        changed_data = (data := turn.freeze()) is not turn.base
    except UnstorableValue as error:
        await _fail(visit, history, effect, route, error)
        return True
    if changed_data and machine.data is not turn.base:
        return False
    now, published = engine.now(), bool(turn.changes and turn.changes.published)
    machine.commit(data if changed_data else machine.data, turn.changes, now)
    entry = undoing.after_return(effect, policy, ending.value, changed_data, published, now)
    machine.note_undo(entry, now, _as_evidence(ending.value))
    return True


async def _fail(visit: Visit, history: History, effect: Logged, route: Route, error: Exception) -> None:
    engine, machine, policy = visit.engine, visit.machine, route.undo_policy
    assert policy is not None
    now, may_heal = engine.now(), heals(error, visit.definition)
    machine.note_undo(undoing.after_failure(effect, policy, error, may_heal, now, engine.clock.jitter()), now)
    machine.errors["undo", effect.sequence] = error
    machine.notice(logging.ERROR, f"failed in {policy.name}, the undo of effect {effect.sequence}", error)
    if (listener := engine.settings.on_compensation_error) is not None:
        await visit.lease.save_with_others()
        shown = EffectReader(visit.definition, visit.record, history, machine.errors).effect(effect)
        if failure := await call_back(engine, visit, listener, shown, error):
            engine.log(visit.key, logging.ERROR, "had on_compensation_error raise", failure)


def _as_evidence(value: Any) -> bytes:
    """An undo that worked must not count as failed for the shape of what it returned."""
    try:
        raw = to_json(value, by_alias=False, inf_nan_mode="strings", bytes_mode="base64", fallback=repr)
    except Exception:
        return to_json(f"(a {type(value).__name__} that has no JSON form)")
    return raw if len(raw) <= MAX_VALUE_BYTES else to_json(f"(a {type(value).__name__} of over 2 MiB)")
