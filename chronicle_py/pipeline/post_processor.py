"""Stage 4: what follows a transition. The saga's hooks, the caller's hook, then compensation."""

from chronicle_py.compensation.walk import walk
from chronicle_py.pipeline.seeker import Delivery
from chronicle_py.reporting import EffectReader, saga_error
from chronicle_py.runtime.calls import call_back
from chronicle_py.runtime.hooks import run_due_hooks
from chronicle_py.runtime.session import Session
from chronicle_py.stored.entries import effect_key
from chronicle_py.stored.envelope import context_of
from chronicle_py.views import CompensationStatus, EffectStatus, SagaResult, SagaState


async def follow_up(session: Session, delivery: Delivery | None) -> None:
    record = session.record
    if record.hooks:
        await run_due_hooks(session)
    transitions, session.transitions = session.transitions, ()
    if delivery is not None:
        for state in transitions:
            await _tell_caller(session, delivery, state)
    if record.undo_due is not None and record.undo_due <= session.engine.now():
        await walk(session)
        await run_due_hooks(session)


async def _tell_caller(session: Session, delivery: Delivery, state: SagaState) -> None:
    hook = delivery.on_completed if state is SagaState.COMPLETED else delivery.on_rejected
    if hook is None:
        return
    await session.save()
    record = session.record
    key = f"{effect_key(record.life, session.watched)}-{state}"
    context = context_of(delivery.origin, session.saga_id, key, 1, saga_error(record, session.errors))
    try:
        await call_back(session.engine, session, hook, delivery.route.codec.copy(delivery.payload), context)
    except Exception as error:
        delivery.hook_error = delivery.hook_error or error


def result_of(session: Session) -> SagaResult:
    record, journal = session.record, session.journal
    data = session.data_copy
    if data is None and record.state is not None and not record.purged:
        data = session.definition.data.load(journal.data)
    result = SagaResult(session.key[0], session.saga_id, session.outcome, record.state, data, session.error)
    if record.error is not None:
        result.error = saga_error(record, session.errors)
        if journal.history is not None:
            reader = EffectReader(session.definition, record, journal.history, session.errors)
            logged = journal.history.effects
            effects = {sequence: reader.effect(each) for sequence, each in logged.items()}
            result.failed = effects.get(record.failed)
            succeeded = (each for each in effects.values() if each.status is EffectStatus.SUCCEEDED)
            result.executed = sorted(succeeded, key=lambda effect: logged[effect.sequence].ended)
            for effect in sorted(effects.values(), key=lambda effect: logged[effect.sequence].decided):
                if effect.compensation is CompensationStatus.COMPENSATED:
                    result.compensated.append(effect)
                elif effect.compensation_error and not effect.settled_at:
                    result.compensation_errors.append(effect)
    return result
