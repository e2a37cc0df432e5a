"""Named time zones and folds, which JSON's offsets lose.

A note finds a time by its value rather than its place, so that it outlives the renaming of a field.
"""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from datetime import MAXYEAR, MINYEAR, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from pydantic_core import core_schema

from chronicle_py.stored.values.equality import ATOMS, fields_of, is_leaf, label, set_field
from chronicle_py.stored.values.layouts import Layouts
from chronicle_py.stored.values.schemas import MOMENTS, Node, rebuilt

Moment = datetime | time

Zones = dict[str, str | dict[str, str]]
"""For each time, its mark; or a mark for each place, where one time occurs with several.

A mark is a zone's name, if there is one, and then `_FOLD` for the second pass through a repeated hour.
"""

_FOLD = " fold"

being_read: ContextVar[Zones] = ContextVar("zones")
"""The zones of the payload that is being validated."""


def zones_in(value: Any, layouts: Layouts) -> Zones:
    marks: dict[str, str] = {}
    places: dict[str, dict[str, str]] = {}

    def note(moment: Moment, place: str) -> Moment:
        key, mark = _key(moment), _mark(moment)
        if marks.setdefault(key, mark) != mark:
            places[key] = {}
        return moment

    def note_place(moment: Moment, place: str) -> Moment:
        if (key := _key(moment)) in places and (mark := _mark(moment)):
            places[key][place] = mark
        return moment

    _Walk(layouts, note).visit(value, "")
    if places:
        _Walk(layouts, note_place).visit(value, ".")
    return {key: mark for key, mark in marks.items() if mark} | places


def with_zones(value: Any, zones: Zones, layouts: Layouts) -> Any:
    """Give a value that was just loaded its zones back, in place where that can be done."""

    def restore(moment: Moment, place: str) -> Moment:
        mark = zones.get(_key(moment), "")
        return _marked(moment, mark if isinstance(mark, str) else mark.get(place, ""))

    needs_places = dict in map(type, zones.values())
    return _Walk(layouts, restore, writes=True).visit(value, "." if needs_places else "")


def restoring_zones(node: Node) -> Node:
    """A schema in which times have their zones again before the user's validators see them."""
    if node.get("type") not in MOMENTS:
        return rebuilt(node, restoring_zones)
    inner = {key: part for key, part in node.items() if key != "ref"}
    return dict(core_schema.no_info_after_validator_function(_restore, inner, ref=node.get("ref")))


def _restore(moment: Moment) -> Moment:
    mark = being_read.get().get(_key(moment))
    return _marked(moment, mark) if isinstance(mark, str) else moment


def _key(moment: Moment) -> str:
    # The instant, since a serialiser may store that alone.
    if isinstance(moment, datetime) and moment.tzinfo is not None:
        return repr(moment.timestamp())
    return moment.isoformat()


def _mark(moment: Moment) -> str:
    name = (moment.tzinfo.key or "") if isinstance(moment.tzinfo, ZoneInfo) else ""
    return name + _FOLD if moment.fold else name


def _marked(moment: Moment, mark: str) -> Moment:
    if not mark:
        return moment
    name = mark.removesuffix(_FOLD)
    if name == mark and isinstance(moment, datetime) and moment.tzinfo and MINYEAR < moment.year < MAXYEAR:
        # Much the quickest way, but it moves a time in the hour that a zone skips.
        converted = moment.astimezone(ZoneInfo(name))
        if converted.hour == moment.hour and converted.minute == moment.minute:
            return converted
    marked = moment.replace(tzinfo=ZoneInfo(name) if name else moment.tzinfo, fold=int(name != mark))
    if isinstance(moment, datetime) and moment.tzinfo and marked.utcoffset() != moment.utcoffset():
        # It was stored in UTC, or the zone's rules have changed since: the instant stands.
        return moment.astimezone(marked.tzinfo)
    return marked


class _Walk:
    """Calls `change` for each time in a value. Places are worked out only if the first one isn't empty."""

    def __init__(self, layouts: Layouts, change: Callable[[Moment, str], Moment], writes: bool = False):
        self._layouts = layouts
        self._change = change
        self._writes = writes

    def visit(self, value: Any, place: str) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return value
        if (layout := self._layouts.get(kind)) is not None and not layout.keeps_extras:
            state = vars(value) if layout.is_model else fields_of(value) or {}
            self._visit_fields(value, layout.not_plain, state, place)
        elif isinstance(value, (datetime, time)):
            return self._change(value, place)
        elif isinstance(value, (list, tuple, deque)):
            parts = [self.visit(part, place and f"{place}/{index}") for index, part in enumerate(value)]
            return self._refilled(value, parts)
        elif isinstance(value, (set, frozenset)):
            return self._refilled(value, [self.visit(each, place and place + label(each)) for each in value])
        elif isinstance(value, dict):
            items = {}
            for key, part in value.items():
                within = place and place + label(key)
                items[self.visit(key, within and f"{within}/key")] = self.visit(part, within)
            return self._refilled(value, items)
        elif not is_leaf(kind) and (fields := fields_of(value)) is not None:
            self._visit_fields(value, tuple(fields), fields, place)
        return value

    def _visit_fields(self, owner: Any, names: tuple[str, ...], state: dict[str, Any], place: str) -> None:
        for name in names:
            part = state.get(name)
            if (changed := self.visit(part, place and f"{place}/{name}")) is not part:
                set_field(owner, name, changed)

    def _refilled(self, container: Any, parts: Any) -> Any:
        if not self._writes:
            return container
        if isinstance(container, (tuple, frozenset)):
            return getattr(container, "_make", type(container))(parts)
        container.clear()
        (container.update if isinstance(container, (set, dict)) else container.extend)(parts)
        return container
