"""The saga's own hooks. Each is owed from the commit of its transition until it has returned."""

import logging

from chronicle_py.errors import describe
from chronicle_py.reporting import saga_error
from chronicle_py.runtime.calls import call_method, saga_for
from chronicle_py.runtime.session import Session
from chronicle_py.runtime.turn import Draft, Turn
from chronicle_py.stored.entries import Entry, effect_key, origin_of
from chronicle_py.stored.envelope import context_of
from chronicle_py.stored.record import Hook, Record, Setback
from chronicle_py.views import EffectStatus

logger = logging.getLogger("chronicle_py")


def owe_hook(session: Session, name: str, origin: Entry, now: int) -> None:
    if name in session.definition.hooks:
        entry: Entry = origin_of(origin) | {"kind": "hook", "name": name}
        session.record.hooks += (Hook(session.journal.log(entry, now), name),)


def replace_hook(record: Record, position: int, hook: Hook | None) -> None:
    record.hooks = tuple(filter(None, (hook if each.position == position else each for each in record.hooks)))


async def run_due_hooks(session: Session) -> None:
    for hook in session.record.hooks:
        now = session.engine.now()
        if hook.in_flight:
            hook = hook._replace(setback=Setback.cut_short(hook.setback, now), in_flight=False)
            replace_hook(session.record, hook.position, hook)
            session.dirty = True
        if hook.due is not None and hook.due <= now:
            await _run(session, hook._replace(attempts=hook.attempts + 1))


async def _run(session: Session, hook: Hook) -> None:
    engine, journal, record = session.engine, session.journal, session.record
    session.dirty = True
    if (method := session.definition.hooks.get(hook.name)) is None:
        logger.warning("%s %r was owed %s, which its class no longer has", *session.key, hook.name)
        replace_hook(record, hook.position, None)
        return
    origin, _ = await journal.entry(hook.position)
    replace_hook(record, hook.position, hook._replace(in_flight=True))
    await session.save()
    key, error = effect_key(record.life, hook.position), saga_error(record, session.errors)
    turn = Turn(session, "hook", Draft(session.definition.data, journal.data), origin)
    try:
        await call_method(
            saga_for(turn), method, None, context_of(origin, session.saga_id, key, hook.attempts, error)
        )
        turn.commit(turn.draft.freeze(), engine.now())
    except Exception as raised:
        session.raise_if_cancelled(raised)
        logger.exception("%s %r: %s failed", *session.key, hook.name)
        setback = Setback.after(hook.setback, describe(raised), engine.now(), engine.clock.jitter())
        replace_hook(record, hook.position, hook._replace(setback=setback))
        journal.log({"kind": "setback", "of": hook.position, "error": setback.error}, engine.now())
    else:
        replace_hook(record, hook.position, None)
        journal.log({"kind": "ended", "of": hook.position, "status": EffectStatus.SUCCEEDED}, engine.now())
    finally:
        turn.over = True
