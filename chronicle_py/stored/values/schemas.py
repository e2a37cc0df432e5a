"""What a type's pydantic core schema says about its values."""

from collections.abc import Callable, Iterator
from typing import Any

Node = dict[str, Any]

CLASSES = ("model", "dataclass")
MOMENTS = ("datetime", "time")
SETS = ("set", "frozenset")
VALIDATORS = ("function-before", "function-after", "function-wrap", "function-plain")

CONSTRAINTS = frozenset(
    {"le", "ge", "lt", "gt", "multiple_of", "allow_inf_nan", "max_digits", "decimal_places"}
    | {"min_length", "max_length", "pattern", "ascii_only", "version", "allowed_schemes", "host_required"}
    | {"now_op", "now_utc_offset", "tz_constraint"}
)
CONFIGURED_CONSTRAINTS = {
    "str_min_length": ("str", "min_length"),
    "str_max_length": ("str", "max_length"),
    "allow_inf_nan": ("float", "allow_inf_nan"),
}
"""The settings of a model that constrain all its fields of one type."""

# Not `python_schema`, which validation from JSON never enters.
_PARTS = frozenset(
    {"schema", "items_schema", "keys_schema", "values_schema", "extras_schema", "extras_keys_schema"}
    | {"fields", "choices", "steps", "definitions", "lax_schema", "strict_schema", "json_schema"}
    | {"arguments_schema", "var_args_schema", "var_kwargs_schema", "return_schema"}
)


def rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy of a node, with `change` applied to each node directly below it."""

    def changed(part: Any) -> Any:
        if isinstance(part, list | tuple):
            return type(part)(map(changed, part))
        if not isinstance(part, dict):
            return part
        # A table of fields or choices has nodes for values, even under a key such as "type".
        is_node = isinstance(part.get("type", part.get("name")), str)
        return change(part) if is_node else {key: changed(each) for key, each in part.items()}

    return {key: changed(part) if key in _PARTS else part for key, part in node.items()}


def children(node: Node) -> list[Node]:
    found: list[Node] = []

    def collect(child: Node) -> Node:
        found.append(child)
        return child

    rebuilt(node, collect)
    return found


def _is_users(function: Any) -> bool:
    module = getattr(getattr(function, "func", function), "__module__", None) or ""
    # The encoded types there call an encoder that may be the user's.
    return not module.startswith("pydantic.") or module == "pydantic.types"


def has_serializer(node: Node) -> bool:
    """If so, equal values may be dumped differently each time."""
    function = node.get("serialization", {}).get("function")
    return function is not None and _is_users(function)


def has_validator(node: Node) -> bool:
    """Whether validating this node calls the user's code."""
    if node.get("type") in VALIDATORS:
        return _is_users(node["function"]["function"])
    return bool(node.get("post_init") or node.get("custom_init"))


def has_rule(node: Node) -> bool:
    """Whether this node may refuse a value of the right shape."""
    return (
        node.get("type") in VALIDATORS
        or has_validator(node)
        or not CONSTRAINTS.isdisjoint(node)
        or not CONFIGURED_CONSTRAINTS.keys().isdisjoint(node.get("config", ()))
    )


class Schema:
    """A core schema, with its references resolved."""

    def __init__(self, root: Any) -> None:
        self.root: Node = root
        self.nodes = [self.root]
        for node in self.nodes:
            self.nodes += children(node)
        self.kinds = {node.get("type") for node in self.nodes}
        self._referred = {node["ref"]: node for node in self.nodes if "ref" in node}
        self.classes = [node for node in self.nodes if node.get("type") in CLASSES]

    def has_setting(self, key: str, value: object) -> bool:
        return any(value in (node.get(key), node.get("config", {}).get(key)) for node in self.nodes)

    def within(self, node: Node, stop_at: tuple[str, ...] = ()) -> Iterator[Node]:
        """A node and all below it, following references, but entering no node of the types `stop_at`."""
        nodes, seen = [node], set()
        for each in nodes:
            yield each
            nodes += children(each) if each.get("type") not in stop_at else ()
            if (ref := each.get("schema_ref")) is not None and ref not in seen:
                seen.add(ref)
                nodes.append(self._referred[ref])

    def core(self, node: Node) -> Node:
        """What a node is, inside any references, defaults and validators."""
        while True:
            if "schema_ref" in node:
                node = self._referred[node["schema_ref"]]
            elif "schema" in node and node["type"] in ("definitions", "default", *VALIDATORS):
                node = node["schema"]
            else:
                return node

    def fields(self, owner: Node) -> dict[str, Node]:
        """The stored fields of a model or a dataclass. Each has its type under "schema"."""
        if owner.get("root_model"):
            return {"root": {"type": "model-field", "schema": owner["schema"]}}
        fields = self.core(owner["schema"]).get("fields", {})
        if isinstance(fields, dict):
            return fields
        return {field["name"]: field for field in fields if not field.get("init_only")}

    def alone(self, node: Node) -> Any:
        """A node as a schema of its own."""
        return {"type": "definitions", "schema": node, "definitions": self.root.get("definitions", [])}
