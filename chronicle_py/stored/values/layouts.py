"""Which fields of each class need a closer look than `==` gives. It is decided once, for speed."""

from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import Any, Literal, NamedTuple

from chronicle_py.stored.values.schemas import CLASSES, MOMENTS, VALIDATORS, Node, Schema

Depth = Literal["plain", "untyped", "deep"]
"""Plain values are judged by `==`. So are untyped ones, if they turn out to hold only built-in types."""

Getter = Callable[[Any], Any]

_DEEP = (*CLASSES, *MOMENTS, *VALIDATORS, "is-instance", "call")


class Layout(NamedTuple):
    is_model: bool
    """If so, the getters take the instance's `__dict__`."""
    plain: Getter | None
    untyped: Getter | None
    deep: tuple[Getter, ...]
    keeps_extras: bool
    not_plain: tuple[str, ...]


Layouts = dict[type, Layout]


def depth_of(schema: Schema, node: Node) -> Depth:
    depth: Depth = "plain"
    for each in schema.within(node):
        if each.get("type") in _DEEP:
            return "deep"
        if each.get("type") == "any":
            depth = "untyped"
    return depth


def layouts_of(schema: Schema) -> Layouts:
    return {kind: _layout(schema, node) for kind, node in schema.classes.items()}


def _layout(schema: Schema, owner: Node) -> Layout:
    names: dict[Depth, list[str]] = {"plain": [], "untyped": [], "deep": []}
    for name, field in schema.fields(owner).items():
        names[depth_of(schema, field)].append(name)
    is_model = owner["type"] == "model"
    getter: Callable[..., Getter] = itemgetter if is_model else attrgetter
    return Layout(
        is_model,
        getter(*names["plain"]) if names["plain"] else None,
        getter(*names["untyped"]) if names["untyped"] else None,
        tuple(map(getter, names["deep"])),
        is_model and owner.get("config", {}).get("extra_fields_behavior") == "allow",
        (*names["untyped"], *names["deep"]),
    )
