"""What is left to undo, and in which order. No I/O."""

import heapq
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from chronicle_py.definition.route import Route
from chronicle_py.definition.table import Definition
from chronicle_py.stored.history import SETTLED, WITH_A_PERSON, History, Logged
from chronicle_py.views import SagaState


class Debt(NamedTuple):
    effect: Logged
    route: Route


def debts(history: History, definition: Definition) -> list[Debt]:
    """The effects that are not settled, oldest first."""
    unsettled = (effect for effect in history.effects.values() if effect.compensation not in SETTLED)
    routed = (Debt(effect, definition.route_named(effect.name)) for effect in unsettled)
    return [debt for debt in routed if debt.effect.owes(debt.route.undo_kind)]


def in_undo_order(owed: list[Debt]) -> Iterator[list[Debt]]:
    """Yields what holds one place in the walk: an effect, or members of one group.

    The caller works on each before taking the next, and so may free those that wait for it.
    """
    unsettled = Counter(debt.route.handled_as for debt in owed)
    places: dict[tuple[int, int], list[Debt]] = {}
    for debt in owed:
        entry = debt.effect.entry
        place = (entry["parent"], entry["call"]) if "member" in entry else (debt.effect.sequence, 0)
        places.setdefault(place, []).append(debt)
    ready = [(-members[0].effect.sequence, members) for members in places.values()]
    heapq.heapify(ready)
    held: list[tuple[int, list[Debt]]] = []
    while ready:
        rank, members = heapq.heappop(ready)
        free: list[Debt] = []
        waiting: list[Debt] = []
        for debt in members:
            after = debt.route.undo.mark.after if debt.route.undo else ()
            (waiting if any(unsettled[each] for each in after) else free).append(debt)
        if waiting:
            held.append((rank, waiting))
        if free:
            yield free[::-1]
        for effect, route in free:
            if effect.compensation in SETTLED:
                unsettled[route.handled_as] -= 1
                while held and not unsettled[route.handled_as]:
                    heapq.heappush(ready, held.pop())


def state_with(owed: list[Debt]) -> SagaState:
    if any(debt.effect.compensation in WITH_A_PERSON for debt in owed):
        return SagaState.COMPENSATION_FAILED
    return SagaState.COMPENSATING if owed else SagaState.REJECTED
