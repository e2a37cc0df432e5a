"""The model's undos."""

from tests.model.messages import DEADLINE, UNDO_TRIES, Charge, Gift, Hold, Ship
from tests.model.state import PENDING, WITH_A_PERSON, Tries

MANUAL, REFUSED = WITH_A_PERSON
RECHECK = 600


def reopen(effect):
    effect.compensation, effect.awaiting, effect.looks_again = PENDING, False, False
    effect.undo_tries.afresh()


def settle(effect, compensation):
    effect.compensation, effect.awaiting, effect.looks_again = compensation, False, False
    effect.undo_tries = Tries(effect.undo_tries.first_use)


def doubt(effect):
    """Its handler has ended in a process that had lost the lock."""
    undone = effect.undo_attempts or effect.compensation == "compensated"
    if undone and not effect.returned and effect.compensation != "accepted_residual_effect":
        reopen(effect)
        effect.undo_keys += 1
        effect.undo_attempts = max(effect.undo_attempts, 1)
        effect.undo_tries.first_use = None


def unwind(model):
    life = model.life
    if life.state == "rejected" and any(each.compensation == PENDING for each in life.effects):
        life.enter("compensating")
    # Those that are independent don't wait for an undo that hangs.
    in_order = sorted(life.effects, key=lambda each: (not isinstance(each.message, Gift), -each.place))
    for effect in in_order:
        if (effect.compensation == PENDING or effect.looks_again) and effect.undo_tries.due <= model.now:
            was_flagged = effect.undo_tries.flagged
            _undo(model, effect)
            effect.undo_tries.flagged |= effect.compensation in WITH_A_PERSON
            life.changes += effect.undo_tries.flagged != was_flagged
    compensations = {each.compensation for each in life.effects}
    with_a_person = compensations & {*WITH_A_PERSON}
    life.enter(
        "compensation_failed" if with_a_person else "compensating" if PENDING in compensations else "rejected"
    )


def _undo(model, effect):
    message, tries, now = effect.message, effect.undo_tries, model.now
    patient = isinstance(message, Charge | Gift)
    lacks_result = isinstance(message, Ship) and not effect.returned
    if effect.awaiting or lacks_result or (patient and tries.overslept(now)):
        effect.compensation, effect.awaiting = MANUAL, False
        return
    effect.undo_attempts += 1
    effect.has_looked_again |= effect.looks_again
    tries.first_use = now if tries.first_use is None else tries.first_use
    tries.due = now + 1  # If it is cut short, it is due again, but not for ever.
    call = "undo", message.tag, effect.undo_attempts, effect.returned, effect.undo_keys
    (model.independent_calls.append if isinstance(message, Gift) else model.call)(call)
    effect.looks_again = False
    if message.undo_refuses and effect.undo_attempts == 1:
        effect.compensation = REFUSED
    elif effect.undo_attempts <= message.undo_fails:
        if patient:
            tries.fail(now, heals=message.outage)
        else:
            tries.failures += 1
            tries.due = now + 1 if tries.failures < UNDO_TRIES else None
        effect.compensation = MANUAL if tries.due is None else PENDING
    else:
        _return(model, effect)


def _return(model, effect):
    message = effect.message
    settle(effect, "compensated")
    if effect.undo_attempts <= message.undo_finds_nothing:
        effect.looks_again = effect.cut_off and not (effect.returned or effect.has_looked_again)
        effect.undo_tries.due = model.now + RECHECK
    elif not isinstance(message, Gift):
        model.life.data.append(f"-{message.tag}")
        if isinstance(message, Hold):
            effect.compensation, effect.awaiting = PENDING, True
            effect.undo_tries.due = model.now + DEADLINE
