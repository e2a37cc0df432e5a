"""How an operator's act has ended, read from the saga as it is now."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from chronicle_py import CompensationStatus, SagaState, SagaSummary, SagaView
from chronicle_py.presentation.cards import Card, can_reject, cards
from chronicle_py.presentation.text import counted
from chronicle_py.presentation.timeline import Tone

_WORKER_PATIENCE = timedelta(seconds=30)


class Ending(NamedTuple):
    """A verdict in a few words, and what it leaves open."""

    headline: str
    tone: Tone
    detail: str
    unfinished: bool = False


def lacks_worker(saga: SagaSummary) -> bool:
    """Its work has been due for longer than a worker takes to find it."""
    return saga.wake_at is not None and datetime.now(UTC) - saga.wake_at > _WORKER_PATIENCE


def ending(view: SagaView, number: int) -> Ending:
    """Of `view.acts[number]`."""
    act, left = view.acts[number], cards(view)
    if act.action == "retry":
        if any(later.action != "assign" for later in view.acts[number + 1 :]):
            # What became of the saga may be their doing, and must not read as a retry that worked.
            return Ending("Retried, and acted on again since", "plain", _remaining(view, left))
        return _of_retry(view, left, act.at)
    headline = {
        "resolve": "Recorded as undone by hand",
        "accept": "Accepted as it is",
        "reject": "Rejected",
        "assign": f"Assigned to {act.detail or 'nobody'}",
    }[act.action]
    if act.action == "reject" and can_reject(view):
        detail = "It takes effect when the call that is under way has ended."
        return Ending("The rejection is recorded", "busy", detail, unfinished=True)
    if act.action == "reject" and view.state is SagaState.COMPLETED:
        return Ending("The rejection came too late", "bad", "The saga completed first.")
    if view.busy and act.action != "assign":
        return Ending(headline, "busy", "What follows from it is running in the background.", unfinished=True)
    return Ending(headline, "good", _remaining(view, left))


def _of_retry(view: SagaView, left: list[Card], began: datetime) -> Ending:
    if view.busy:
        detail = "It goes on in the background, and you may leave this page."
        return Ending("The retry is still running", "busy", detail, unfinished=True)
    events = (event for card in left if card.effect for event in card.effect.events)
    has_failed = any(event.error and event.at >= began for event in events)
    if left and not has_failed and view.wake_at is not None and view.wake_at <= datetime.now(UTC):
        return Ending("The retry is waiting for a worker", "busy", "It is recorded.", unfinished=True)
    if any("retry" in card.actions for card in left):
        return Ending("The retry failed", "bad", _remaining(view, left))
    if any(effect.awaiting_confirmation for effect in view.effects):
        return Ending("The undo was requested again", "busy", "The service has not confirmed it yet.")
    return Ending("The retry worked", "good", _remaining(view, left))


def _remaining(view: SagaView, left: list[Card]) -> str:
    if view.attention:
        return f"This saga still has {counted(len(view.attention), 'open case')}."
    if any(each.compensation is CompensationStatus.COMPENSATION_PENDING for each in view.effects) or left:
        return "The worker goes on with what is left."
    return "Nothing in this saga needs a person now."
