"""One saga's effects, undos and operators' acts as a single history."""

from collections.abc import Iterator
from datetime import datetime
from itertools import zip_longest
from typing import Literal, NamedTuple

from chronicle_py import Effect, OperatorAct, SagaView
from chronicle_py.presentation.text import error_text

Tone = Literal["good", "bad", "busy", "undone", "person", "plain"]

_WORDS: dict[str, tuple[str, Tone]] = {
    "pending": ("pending", "busy"),
    "completed": ("completed", "good"),
    "compensating": ("compensating", "busy"),
    "compensation_failed": ("compensation failed", "bad"),
    "rejected": ("rejected", "undone"),
    "running": ("running", "busy"),
    "started": ("started", "busy"),
    "resumed": ("started again", "busy"),
    "setback": ("interrupted", "bad"),
    "interrupted": ("interrupted", "bad"),
    "succeeded": ("succeeded", "good"),
    "failed": ("failed", "bad"),
    "matched": ("answered an undo", "good"),
    "undo_started": ("undo started", "busy"),
    "undo_failed": ("undo failed", "bad"),
    "undo_returned": ("undo returned", "undone"),
    "undo_reopened": ("undo reopened", "busy"),
    "doubted": ("in doubt again", "bad"),
    "compensation_pending": ("undo pending", "busy"),
    "compensated": ("undone", "undone"),
    "compensation_rejected": ("undo refused", "bad"),
    "manual_resolution_required": ("needs a person", "bad"),
    "accepted_residual_effect": ("left standing", "person"),
}
_ACTS = {"retry": "retried", "resolve": "resolved", "accept": "accepted", "reject": "rejected it"}
_STARTS = ("started", "resumed", "undo_started")
_OUTCOMES = ("succeeded", "failed", "setback", "undo_failed", "undo_returned")
_FORWARD, _ACT, _BACKWARD = range(3)


class Moment(NamedTuple):
    at: datetime
    sequence: int | None
    subject: str
    """A message's type, or an operator."""
    what: str
    tone: Tone
    detail: str


_Placed = tuple[tuple[datetime, int, float], Moment]


def words(status: str) -> tuple[str, Tone]:
    """For a saga's state, an effect's status, its compensation, or an event."""
    return _WORDS.get(status, (status.replace("_", " "), "plain"))


def timeline(view: SagaView) -> list[Moment]:
    """By time. Within one millisecond, effects go forwards, then come acts, then undos go backwards."""
    last_steps = {effect.parent: effect.sequence for effect in view.effects}
    placed = [each for effect in view.effects for each in _moments(effect, last_steps.get(effect.sequence))]
    placed += [((act.at, _ACT, 0), act_moment(act)) for act in view.acts]
    return [moment for _, moment in sorted(placed, key=lambda each: each[0])]


def _moments(effect: Effect, last_step: int | None) -> Iterator[_Placed]:
    phase = _FORWARD
    for event, following in zip_longest(effect.events, effect.events[1:]):
        if event.what.startswith(("undo_", "compensat", "manual_", "accepted_")):
            phase = _BACKWARD
        # A start is worth a line only if steps ran under it, or its outcome never came.
        if event.what in _STARTS and following and following.what in _OUTCOMES:
            if last_step is None or phase == _BACKWARD:
                continue
        elif event.what == "undo_returned" and not following and effect.settled_at:
            yield (event.at, phase, -effect.sequence), _moment(effect, event.at, "compensated", None)
            continue
        ends_steps = last_step is not None and event.what in _OUTCOMES
        place = (last_step or 0) + 0.5 if ends_steps else effect.sequence
        rank = -effect.sequence if phase == _BACKWARD else place
        yield (event.at, phase, rank), _moment(effect, event.at, event.what, event.error)


def _moment(effect: Effect, at: datetime, what: str, error: Exception | None) -> Moment:
    return Moment(at, effect.sequence, effect.name, *words(what), error_text(error))


def act_moment(act: OperatorAct) -> Moment:
    """Who did what, and why."""
    what, detail = _ACTS.get(act.action, act.action), act.detail
    if act.action == "assign":
        what, detail = f"assigned it to {act.detail or 'nobody'}", None
    why = "; ".join(filter(None, (detail, act.note)))
    return Moment(act.at, act.sequence, act.by or "an operator", what, "person", why)
