"""Where the engine has to agree with the model."""

from typing import NamedTuple


class Look(NamedTuple):
    version: int
    shown: tuple
    """What an operator saw."""
    changes: int


def same_calls_and_messages(rig, model):
    assert rig.calls == model.calls
    assert sorted(rig.independent_calls) == sorted(model.independent_calls)
    published = [*rig.published.values()]
    assert published == model.published[: len(published) if model.abandoned else None]


def same_saga(view, life):
    assert (view.state, view.owner, len(view.acts)) == (life.state, life.owner, life.acts)
    shown = {each.message.tag: each for each in view.effects if each.name != "Released"}
    for effect in life.effects:
        each = shown[effect.message.tag]
        assert each.compensation == effect.compensation, effect
        if effect.compensation == "compensated":
            assert (each.in_doubt, each.due_at is not None) == (effect.looks_again,) * 2, effect
    tags = {each.sequence: each.message.tag for each in view.effects}
    assert sorted((tags[each.sequence], each.retrying) for each in view.attention) == life.cases()
    assert view.needs_attention == bool(life.cases())
    assert [each.message for each in view.timers] == [alarm for _, alarm in life.timers]


def version_follows(view, life, before):
    """It changes with an act, a state or a case, and with nothing else."""
    now = Look(view.version, (life.state, life.acts, [tag for tag, _ in life.cases()]), life.changes)
    if before is not None and now.shown != before.shown:
        assert now.version > before.version
    elif before is not None and now.changes == before.changes:
        assert now.version == before.version
    return now
