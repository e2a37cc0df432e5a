"""Finds where a refusal would not fail a load, but quietly give another value."""

from itertools import permutations

from chronicle_py.stored.values.schemas import (
    CLASSES,
    Node,
    Schema,
    children,
    has_rule,
    has_validator,
)


def rules_may_choose(schema: Schema) -> bool:
    """As in `FutureDatetime | str`, which reads as text once the time has passed."""
    return any(map(has_rule, schema.nodes)) and any(
        _has_fallback(schema, node) for node in schema.nodes if node.get("type") != "definitions"
    )


def _has_fallback(schema: Schema, node: Node) -> bool:
    if node.get("type") == "union":
        return any(
            _might_take(schema, other, refused) and any(map(has_rule, schema.within(refused)))
            for refused, other in permutations(children(node), 2)
        )
    catches = node.get("on_error", "raise") != "raise" or (
        node.get("type") == "function-wrap" and has_validator(node)
    )
    return catches and any(map(has_rule, schema.within(node["schema"])))


def _might_take(schema: Schema, taker: Node, choice: Node) -> bool:
    """False only if `taker` is sure to refuse the JSON of `choice`."""
    taker, choice = schema.core(taker), schema.core(choice)
    if not all(each["type"] in CLASSES and not each.get("root_model") for each in (taker, choice)):
        return True
    given = schema.fields(choice)
    for name, field in schema.fields(taker).items():
        if name not in given:
            if field["schema"]["type"] != "default":
                return False
            continue
        wanted, tags = (schema.core(each["schema"]).get("expected") for each in (field, given[name]))
        if wanted and tags and not any(tag in wanted for tag in tags):
            return False
    return True
