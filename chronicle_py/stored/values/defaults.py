"""Fields that hold their defaults, which code that lacks them may drop.

That code can't know the defaults, so a payload notes them: once for each class, however many instances
it has. A class is known there by the names of its fields, which is all that its JSON shows.
"""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import RootModel
from pydantic_core import SchemaSerializer, SchemaValidator, from_json, to_json

from chronicle_py.stored.values.equality import fields_of, same_value
from chronicle_py.stored.values.schemas import SETS, Node, Schema, has_serializer, has_validator

Noted = dict[str, dict[str, list[Any]]]
"""For each class and field, the JSON that stands for its default."""

_EMPTY = (list, dict, set, frozenset, tuple)
_COLLECTIONS = ("list", "dict", "tuple", "deque", "ordered-dict", "counter", "frozendict", *SETS)


def class_key(names: Iterable[str]) -> str:
    return f"{zlib.crc32(to_json(sorted(names))):x}"


def holds_default(stored: dict[str, Any], name: str, noted: Noted) -> bool:
    """Whether a field of a stored object held its default, by the word of the code that stored it."""
    return to_json(stored[name]) in map(to_json, noted.get(class_key(stored), {}).get(name, ()))


class Defaults:
    """The defaults of all the classes within one type."""

    def __init__(self, schema: Schema) -> None:
        self.values: dict[type, dict[str, list[Any]]] = {}
        """Each default as it is declared, and as it comes back from the store."""
        self.factories: dict[type, dict[str, Any]] = {}
        """The factories whose values never count as defaults."""
        self._schema = schema
        self._has_serializers = any(map(has_serializer, schema.nodes))
        self._forms: Noted = {}
        self._varying: dict[type, set[str]] = {}
        for owner in schema.classes:
            self._add_class(owner)
        self._signs = [
            (key, [to_json({name: form})[1:-1] for name, forms in fields.items() for form in forms])
            for key, fields in self._forms.items()
        ]
        pattern = b"|".join(re.escape(sign) for _, signs in self._signs for sign in signs)
        self.may_be_in: Callable[[bytes], object] = bool if self._varying else re.compile(pattern).search

    def note(self, value: Any, body: bytes) -> Noted:
        noted: Noted = {}
        for key, signs in self._signs:
            for sign in signs:
                if sign in body:
                    noted[key] = self._forms[key]
                    break
        if self._varying:
            found: dict[tuple[str, str], dict[bytes, Any]] = {}
            for stored, name in self._varying_at_default(value, from_json(body)):
                found.setdefault((class_key(stored), name), {})[to_json(stored[name])] = stored[name]
            for (key, name), forms in found.items():
                noted[key] = noted.get(key, {}) | {name: [*forms.values()]}
        return noted

    def is_default(self, owner: type, name: str, value: Any) -> bool:
        return any(same_value(value, default) for default in self.values.get(owner, {}).get(name, ()))

    def _add_class(self, owner: Node) -> None:
        kind, fields = owner["cls"], self._schema.fields(owner)
        keys_vary = has_serializer(owner) or any(
            each.get("serialization_exclude_if") for each in fields.values()
        )
        forms: dict[str, list[Any]] = {}
        for name, field in fields.items():
            if (node := field["schema"])["type"] != "default":
                continue
            if not (values := self._declared(node)):
                self.factories.setdefault(kind, {})[name] = node["default_factory"]
                continue
            self.values.setdefault(kind, {})[name] = values
            if keys_vary or self._dumps_vary(node, values[0]):
                self._varying.setdefault(kind, set()).add(name)
            else:
                forms[name] = self._forms_of(node, owner.get("config"), values)
        # Classes with the same fields can't be told apart, so only what they agree on holds.
        known = self._forms.get(key := class_key(fields), forms)
        self._forms[key] = {name: each for name, each in forms.items() if known.get(name) == each}

    def _declared(self, node: Node) -> list[Any]:
        if "default" in node:
            return [node["default"]]
        factory = node["default_factory"]
        # Other factories are not called, since they may count, or draw from a pool.
        if factory in _EMPTY or self._is_collection(node):
            with suppress(Exception):
                if isinstance(made := factory(), Collection) and not made:
                    return [made]
        return []

    def _is_collection(self, node: Node) -> bool:
        node = self._schema.core(node)
        for key in "schema", "lax_schema", "json_schema":
            if key in node:
                return self._is_collection(node[key])
        return node["type"] in _COLLECTIONS

    def _dumps_vary(self, node: Node, default: Any) -> bool:
        if has_serializer(node) or has_serializer(node["schema"]):
            return True
        if default is None and node["schema"]["type"] == "nullable":
            return False
        if isinstance(default, _EMPTY) and not default and node["schema"]["type"] in _COLLECTIONS:
            return False
        if not self._has_serializers and self._schema.kinds.isdisjoint(SETS):
            return False
        return any(has_serializer(each) or each.get("type") in SETS for each in self._schema.within(node))

    def _forms_of(self, node: Node, config: Any, values: list[Any]) -> list[Any]:
        """Adds the default as it comes back to `values`: a Decimal field's `0` does so as `Decimal(0)`."""
        if values[0] is None:
            return [None]
        dumps = []
        # A default that can't be stored is in no payload.
        with suppress(Exception):
            alone = self._schema.alone(node)
            dump = SchemaSerializer(alone, config).to_json
            dumps.append(dump(values[0], round_trip=True, by_alias=False, warnings=False))
            if not any(map(has_validator, self._schema.within(node))):
                values.append(SchemaValidator(alone, config).validate_json(dumps[0], strict=False))
                dumps.append(dump(values[1], round_trip=True, by_alias=False, warnings=False))
        return [from_json(each) for each in dict.fromkeys(dumps)]

    def _varying_at_default(self, value: Any, stored: Any) -> Iterator[tuple[dict[str, Any], str]]:
        pairs = [(value, stored)]
        for value, stored in pairs:
            if not isinstance(stored, (dict, list)):
                continue
            if isinstance(value, RootModel):
                pairs.append((value.root, stored))
            elif (fields := fields_of(value)) is not None and isinstance(stored, dict):
                for name in sorted(self._varying.get(type(value), ())):
                    if name in stored and self.is_default(type(value), name, fields[name]):
                        yield stored, name
                pairs += [(part, stored.get(name)) for name, part in fields.items()]
            elif isinstance(value, Mapping) and isinstance(stored, dict):
                pairs += zip(value.values(), stored.values(), strict=False)
            elif isinstance(value, Collection) and isinstance(stored, list):
                pairs += zip(value, stored, strict=False)
