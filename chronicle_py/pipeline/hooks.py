"""The saga's own hooks. Each is owed from the commit of its transition until it has returned."""

import logging

from msgspec.structs import replace

from chronicle_py.errors import UnstorableValue, describe
from chronicle_py.reporting import saga_error
from chronicle_py.rules import agenda, patience
from chronicle_py.rules.endings import Ending, Failed, Returned, heals
from chronicle_py.rules.entries import AttemptFailed, Ended, HookOwed
from chronicle_py.rules.record import Hook
from chronicle_py.runtime import clearance, reading
from chronicle_py.runtime.invoke import invoke
from chronicle_py.runtime.turn import Call, Turn
from chronicle_py.runtime.visit import Visit
from chronicle_py.stored.format import damaged
from chronicle_py.views import EffectStatus


async def run_due_hooks(visit: Visit) -> None:
    """A hook that this code lacks is left to code that has it."""
    for hook in visit.record.hooks:
        if hook.name in visit.definition.hooks:
            now, backoff = visit.engine.now(), hook.backoff
            if hook.in_flight:
                backoff = patience.after_cut(backoff, visit.machine.crashed, hook.since, now)
            hook = replace(
                hook, in_flight=False, backoff=backoff and patience.lapsed(backoff, hook.since, now)
            )
            visit.machine.change_hook(hook.sequence, hook)
            if (due := agenda.hook_due(hook)) is not None and due <= now:
                await _run(visit, hook)


async def _run(visit: Visit, hook: Hook) -> None:
    engine, machine, method = visit.engine, visit.machine, visit.definition.hooks[hook.name]
    if not (granted := await clearance.clear(visit, method, suspect=patience.is_suspect(hook.backoff))):
        return
    if not isinstance(entry := (await reading.line(visit, hook.sequence)).entry, HookOwed):
        raise damaged(visit.journal.stream, hook.sequence)
    hook = replace(hook, attempts=hook.attempts + 1)
    machine.change_hook(hook.sequence, replace(hook, in_flight=True))
    await visit.lease.save()
    error = saga_error(visit.record, machine.errors)
    call = Call(
        "hook", method, hook.sequence, entry, entry.origin, None, (), granted, hook.attempts, error=error
    )
    turn = Turn(visit, call, machine.data)
    ending = _commit(turn, await invoke(turn))
    visit.release(granted)
    if isinstance(ending, Returned):
        machine.change_hook(hook.sequence, None)
        machine.log(Ended(hook.sequence, EffectStatus.SUCCEEDED), engine.now())
        return
    failure, may_heal = describe(ending.error), heals(ending.error, visit.definition)
    backoff = patience.after_failure(
        hook.backoff, failure, may_heal, hook.since, engine.now(), engine.clock.jitter()
    )
    machine.notice(logging.ERROR, f"failed in {hook.name}", ending.error)
    machine.change_hook(hook.sequence, replace(hook, backoff=backoff))
    machine.log(AttemptFailed(hook.sequence, failure), engine.now())


def _commit(turn: Turn, ending: Ending) -> Ending:
    if isinstance(ending, Returned):
        try:
            turn.visit.machine.commit(turn.freeze(), turn.changes, turn.visit.engine.now())
        except UnstorableValue as error:
            return Failed(error)
    return ending
