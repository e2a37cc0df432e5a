"""Schemas that insist on a value's shape alone. Each rule still runs, and its refusal is only recorded."""

from collections.abc import Callable
from contextvars import ContextVar
from copy import deepcopy
from traceback import walk_tb
from typing import Any, NamedTuple

from pydantic_core import PydanticOmit, PydanticUseDefault, SchemaValidator

from chronicle_py.stored.values.schemas import CONFIGURED_CONSTRAINTS, CONSTRAINTS, Node, rebuilt

# A validator that upgrades or decodes has not refused but failed if it raises anything else.
_REFUSALS = (ValueError, AssertionError)
_OWN_REF = ":forgiving"


class Refusal(NamedTuple):
    rule: str
    """The same for the same rule in any type, within this process."""
    value: Any
    error: Exception
    check: Callable[[Any], object]
    """Runs the rule again."""

    def recurs_for(self, value: Any) -> bool:
        """Whether the rule refuses another value too, at the same line."""
        try:
            self.check(value)
        except Exception as error:
            return _origin(error) == _origin(self.error)
        return False


recorded: ContextVar[list[Refusal]] = ContextVar("refusals")


def forgiving(root: Node, *, by_shape: bool) -> Node:
    """Unless `by_shape`, a union takes a choice whose rules pass before one that must be forgiven."""
    rewrite = _Rewrite(by_shape, {})
    if root["type"] != "definitions":
        return rewrite(root)
    own = [rewrite(each) | {"ref": each["ref"] + _OWN_REF} for each in root["definitions"]]
    return root | {"schema": rewrite(root["schema"]), "definitions": [*root["definitions"], *own]}


class _Rewrite:
    def __init__(self, by_shape: bool, config: dict[str, Any]) -> None:
        self._by_shape = by_shape
        self._config = config

    def __call__(self, original: Node) -> Node:
        node = rebuilt(original, _Rewrite(self._by_shape, original.get("config", self._config)))
        node.pop("ref", None)
        if "config" in node:
            node["config"] = _loosened(node["config"])
        if node.get("extra_behavior") == "forbid":
            node["extra_behavior"] = "ignore"
        match node.get("type"):
            case "definition-ref":
                return node | {"schema_ref": node["schema_ref"] + _OWN_REF}
            case "union" if not self._by_shape:
                return _first_of(original, node)
            case "default" if "on_error" in node and not self._by_shape:
                return original
            case "dataclass-field":
                # `__post_init__` may refuse before it has worked out a field, so the stored one is taken.
                return node | {"init": True}
            case "model" | "dataclass":
                return _class(node)
            case "function-before" | "function-after" | "function-wrap":
                return _validator(node)
            case "function-plain" if "schema" in node.get("serialization", ()):
                # `PlainValidator` keeps there the type that it stands in for.
                function = _instead(node["function"]["function"])
                inner = self(node["serialization"]["schema"])
                return _calling("wrap", function, inner, node["function"])
            case _:
                return self._constrained(node)

    def _constrained(self, node: Node) -> Node:
        rules = {
            name: self._config[setting]
            for setting, (kind, name) in CONFIGURED_CONSTRAINTS.items()
            if kind == node.get("type") and setting in self._config
        } | {name: node.pop(name) for name in sorted(CONSTRAINTS.intersection(node))}
        if not rules:
            return node
        if "allow_inf_nan" in rules:
            node["allow_inf_nan"] = True
        alone: Any = {"type": node["type"], **rules}
        rule = repr(alone)
        if node["type"] == "tuple":
            alone |= {"items_schema": [{"type": "any"}], "variadic_item_index": 0}
        if engine := node.get("regex_engine", self._config.get("regex_engine")):
            alone["regex_engine"] = engine
        return _checked_after(SchemaValidator(alone).validate_python, rule, node)


def _loosened(config: dict[str, Any]) -> dict[str, Any]:
    return {
        name: setting
        for name, setting in config.items()
        if name not in CONFIGURED_CONSTRAINTS and (name, setting) != ("extra_fields_behavior", "forbid")
    }


def _first_of(*choices: Node) -> Node:
    unnamed = [{key: part for key, part in choice.items() if key != "ref"} for choice in choices]
    return {"type": "union", "mode": "left_to_right", "choices": unnamed}


def _calling(mode: str, function: Callable[..., Any], inner: Node, like: Node | None = None) -> Node:
    described = (like or {"type": "no-info"}) | {"function": function}
    return {"type": f"function-{mode}", "function": described, "schema": inner}


def _class(node: Node) -> Node:
    """Calls a class's own hooks from outside it, where their refusals can be caught."""
    kind, post_init = node["cls"], node.get("post_init")
    bare = {key: part for key, part in node.items() if key not in ("post_init", "custom_init")}
    if post_init:
        # A model's hook takes a context. A dataclass's takes each `InitVar`, which is never stored.
        hook = getattr(kind, "__post_init__" if post_init is True else post_init)
        arguments = _init_defaults(node) if post_init is True else [None]
        bare = _checked_after(lambda value: hook(value, *arguments), repr(hook), bare)
    if node.get("custom_init"):
        return _calling("wrap", _instead(lambda fields: kind(**fields), repr(kind)), bare)
    return bare


def _init_defaults(node: Node) -> list[Any]:
    while node["type"] != "dataclass-args":
        node = node["schema"]
    return [field["schema"].get("default") for field in node["fields"] if field.get("init_only")]


def _validator(node: Node) -> Node:
    function, mode = node["function"]["function"], node["type"].removeprefix("function-")
    if mode == "after" and isinstance(function, type):
        # It makes the value, so without it there would be one of another type.
        return node
    forgiven = {"before": _before, "after": _after, "wrap": _around}[mode](function)
    return _calling(mode, forgiven, node["schema"], node["function"])


def _record(rule: str, value: Any, error: Exception, check: Callable[[Any], object]) -> None:
    if isinstance(error, PydanticOmit | PydanticUseDefault):
        raise error
    recorded.get().append(Refusal(rule, value, error, check))


def _checked_after(check: Callable[[Any], object], rule: str, inner: Node) -> Node:
    def run(value: Any) -> Any:
        try:
            check(value)
        except Exception as error:
            _record(rule, value, error, check)
        return value

    return _calling("after", run, inner)


def _after(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(value: Any, *info: Any) -> Any:
        try:
            return function(value, *info)
        except Exception as error:
            _record(repr(function), value, error, lambda other: function(other, *info))
        return value

    return run


def _before(function: Callable[..., Any], rule: str = "") -> Callable[..., Any]:
    def run(value: Any, *info: Any) -> Any:
        try:
            # A copy, since it may refuse halfway through an upgrade.
            return function(deepcopy(value), *info)
        except _REFUSALS as error:
            _record(rule or repr(function), value, error, lambda other: function(deepcopy(other), *info))
        return value

    return run


def _instead(function: Callable[..., Any], rule: str = "") -> Callable[..., Any]:
    attempt = _before(function, rule)

    def run(value: Any, handler: Callable[[Any], Any], *info: Any) -> Any:
        refused = len(recorded.get())
        made = attempt(value, *info)
        return made if len(recorded.get()) == refused else handler(value)

    return run


def _around(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(value: Any, handler: Callable[..., Any], *info: Any) -> Any:
        handled = []

        def handle(*arguments: Any) -> Any:
            handled.append(handler(*arguments))
            return handled[-1]

        try:
            return function(deepcopy(value), handle, *info)
        except _REFUSALS as error:
            result = handled[-1] if handled else handler(value)
            _record(
                repr(function),
                (value, result),
                error,
                lambda other: function(deepcopy(other[0]), lambda *_: other[1], *info),
            )
            return result

    return run


def _origin(error: Exception) -> tuple[object, ...]:
    frame, line = [*walk_tb(error.__traceback__)][-1]
    # A rule written in Rust has no line of its own.
    return (type(error),) if frame.f_globals is globals() else (type(error), frame.f_code, line)
