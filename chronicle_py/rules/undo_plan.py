"""What is left to undo, and in which order.

The plan follows the history as it grows, so that a saga of 10,000 effects pays only for those that changed.
"""

import heapq
from collections import Counter
from itertools import islice
from typing import Any

from chronicle_py.rules.history import SETTLED, WITH_A_PERSON, History, Logged
from chronicle_py.rules.policy import Rulebook
from chronicle_py.rules.record import AT_ONCE, Case
from chronicle_py.rules.states import COMPENSATING, COMPENSATION_FAILED, REJECTED
from chronicle_py.views import SagaState

CASES_KEPT = 20

Group = tuple[int, int]


def group_of(effect: Logged) -> Group | None:
    place = effect.place
    return (place.parent, place.call) if place is not None and place.size is not None else None


class UndoPlan:
    def __init__(self, history: History, rulebook: Rulebook, settled_to: int) -> None:
        self.history = history
        self._rulebook = rulebook
        self.settled_to = settled_to
        self._followed = 0
        self._owed: dict[int, type | None] = {}
        self._unsettled: Counter[type | None] = Counter()
        self._with_a_person: set[int] = set()
        self._cases: dict[int, Case] = {}
        """Oldest first."""
        self._due: list[tuple[int, int]] = []
        """A heap of (time, sequence). What an effect's later entries have outdated is dropped on sight."""
        self._held: dict[type | None, list[Logged]] = {}
        """By the type that they wait for."""
        self._ranks: dict[Group, int] = {}
        self._changes_data: dict[Group, bool] = {}
        self.last_decided: Logged | None = None
        self.answers: Any = None
        """An index for confirmations, which is kept for as long as the plan is."""
        self._follow()
        self._cases = dict(sorted(self._cases.items(), key=lambda item: (item[1].since, item[0])))

    def owes(self, effect: Logged) -> bool:
        self._follow()
        return effect.sequence in self._owed

    def take_due(self, now: int) -> list[Logged]:
        """The effects whose undos can go ahead. Each comes again only once it changes, or is put back."""
        self._follow()
        due: dict[int, Logged] = {}
        while (time := self._soonest()) is not None and time <= now:
            effect = self.history.effects[heapq.heappop(self._due)[1]]
            undo = self._rulebook.route_named(effect.name).undo_policy
            if awaited := [each for each in (undo.after if undo else ()) if self._unsettled[each]]:
                self._held.setdefault(awaited[0], []).append(effect)
            else:
                due[effect.sequence] = effect
        return [*due.values()]

    def put_back(self, effect: Logged) -> None:
        heapq.heappush(self._due, (effect.undo.due or AT_ONCE, effect.sequence))

    def rank(self, effect: Logged) -> int:
        """Undos go from the highest rank down. A group's members share one."""
        group = group_of(effect)
        return effect.sequence if group is None else self._ranks[group]

    def may_run_side_by_side(self, effect: Logged) -> bool:
        """In a saga with data: whether an undo of this effect's group has returned, and changed none."""
        self._follow()
        return (group := group_of(effect)) is not None and self._changes_data.get(group) is False

    def next_due(self) -> int | None:
        self._follow()
        return self._soonest()

    def cases(self) -> tuple[tuple[Case, ...], int]:
        """The oldest, and how many there are in all."""
        self._follow()
        return tuple(islice(self._cases.values(), CASES_KEPT)), len(self._cases)

    def state(self) -> SagaState:
        self._follow()
        return COMPENSATION_FAILED if self._with_a_person else COMPENSATING if self._owed else REJECTED

    def _soonest(self) -> int | None:
        while self._due:
            time, sequence = self._due[0]
            effect = self.history.effects[sequence]
            if self._has_work(effect) and time == (effect.undo.due or AT_ONCE):
                return time
            heapq.heappop(self._due)
        return None

    def _has_work(self, effect: Logged) -> bool:
        owed = effect.sequence in self._owed and effect.sequence not in self._with_a_person
        return owed or effect.undo.looks_again

    def _follow(self) -> None:
        touched = self.history.touched
        for effect in dict.fromkeys(touched[self._followed :]):
            self._file(effect)
        self._followed = len(touched)

    def _file(self, effect: Logged) -> None:
        sequence, undo = effect.sequence, effect.undo
        policy = self._rulebook.route_named(effect.name)
        owed = undo.status not in SETTLED and effect.owes(policy.undo_kind, self.settled_to)
        if owed and sequence not in self._owed:
            self._owed[sequence] = policy.handled_as
            self._unsettled[policy.handled_as] += 1
        elif not owed and sequence in self._owed:
            self._unsettled[kind := self._owed.pop(sequence)] -= 1
            for freed in () if self._unsettled[kind] else self._held.pop(kind, ()):
                self.put_back(freed)
        if undo.status in WITH_A_PERSON:
            self._with_a_person.add(sequence)
        else:
            self._with_a_person.discard(sequence)
        if (case := effect.case()) is None:
            self._cases.pop(sequence, None)
        else:
            self._cases[sequence] = case
        if (group := group_of(effect)) is not None:
            self._ranks[group] = min(self._ranks.get(group, sequence), sequence)
            if undo.returns:
                self._changes_data[group] = self._changes_data.get(group, False) or undo.changed_data
        if undo.decided > (self.last_decided.undo.decided if self.last_decided else 0):
            self.last_decided = effect
        if self._has_work(effect):
            self.put_back(effect)
