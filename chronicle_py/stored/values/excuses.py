"""Tells a rule's refusal of what was stored already from its refusal of something new."""

from collections import defaultdict, deque
from copy import copy
from typing import Any, NoReturn

from chronicle_py.stored.values.equality import fields_of, label, same_value, set_field
from chronicle_py.stored.values.forgiving import Refusal


class _Changed:
    """Stands in for a part that has changed, and trips a rule that looks at it."""

    def _trip(self, *_: object) -> NoReturn:
        raise TypeError

    __bool__ = __eq__ = __hash__ = __str__ = _trip

    def __format__(self, specification: str) -> str:
        return ""


_CHANGED = _Changed()


def unexcused(refusals: list[Refusal], earlier: list[Refusal]) -> Refusal | None:
    """The first refusal that is new. Each earlier one excuses one, wherever its value has moved."""
    unused: defaultdict[tuple[str, str], deque[Refusal]] = defaultdict(deque)
    for each in earlier:
        unused[each.rule, label(each.value)].append(each)
    changed = []
    for refusal in refusals:
        alike = unused[refusal.rule, label(refusal.value)]
        if alike and same_value(alike[0].value, refusal.value):
            alike.popleft()
        else:
            changed.append(refusal)
    left: defaultdict[str, deque[Refusal]] = defaultdict(deque)
    spare = {id(each) for alike in unused.values() for each in alike}
    # In their first order, so that a list's items find theirs at the first try.
    for each in earlier:
        if id(each) in spare:
            left[each.rule].append(each)
    return next((each for each in changed if not _use_excuse(each, left[each.rule])), None)


def _use_excuse(refusal: Refusal, earlier: deque[Refusal]) -> bool:
    """A rule for a whole model may refuse it for fields that have not changed, though others have."""
    for _ in range(len(earlier)):
        candidate = earlier.popleft()
        unchanged = _masked(refusal.value, candidate.value)
        if unchanged is not _CHANGED and refusal.recurs_for(unchanged):
            return True
        earlier.append(candidate)
    return False


def _masked(new: Any, old: Any) -> Any:
    """A copy of `new` in which each part that differs from `old` can't be looked at."""
    if same_value(new, old):
        return new
    if type(new) is not type(old):
        return _CHANGED
    if (fields := fields_of(new)) is not None:
        masked, before = copy(new), fields_of(old) or {}
        for name, part in fields.items():
            set_field(masked, name, _masked(part, before[name]) if name in before else _CHANGED)
        return masked
    if type(new) is dict and new.keys() == old.keys():
        return {key: _masked(part, old[key]) for key, part in new.items()}
    if type(new) in (list, tuple) and len(new) == len(old):
        return type(new)(map(_masked, new, old))
    return _CHANGED
