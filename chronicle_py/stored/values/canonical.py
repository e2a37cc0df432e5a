"""What a message's sender set, in a form that is the same in every process.

Idempotency keys are derived from it, so a change to this form changes them.
"""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from pydantic_core import to_json

from chronicle_py.stored.values.defaults import Defaults
from chronicle_py.stored.values.equality import ATOMS, SEQUENCES, fields_of, is_leaf, state_of
from chronicle_py.stored.values.schemas import CLASSES, Schema

_IMMUTABLE = (*ATOMS, date, time, timedelta, Decimal, Enum, UUID)
_FLAT = {"model", "model-fields", "model-field", "str", "int", "bool", "float", "list", "nullable"}
_UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def _text(form: Any) -> bytes:
    return to_json(form, fallback=str, bytes_mode="hex", inf_nan_mode="strings")


class Canonical:
    def __init__(self, schema: Schema, defaults: Defaults | None) -> None:
        self._defaults = defaults
        self._rivals: set[type] = set()
        """Classes that share a union. With their defaults left out, only their names may tell them apart."""
        for union in (node for node in schema.nodes if node.get("type") in ("union", "tagged-union")):
            classes = {node["cls"] for node in schema.within(union, CLASSES) if node.get("type") in CLASSES}
            self._rivals |= classes if len(classes) > 1 else set()
        is_one_model = len(schema.classes) == 1 and not schema.has_setting("extra_fields_behavior", "allow")
        self._is_flat = is_one_model and schema.kinds <= _FLAT
        """Its form is then just its fields, in order."""

    def __call__(self, value: Any) -> bytes:
        return _text(dict(sorted(vars(value).items())) if self._is_flat else self._form(value))

    def _form(self, value: Any) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return value
        if isinstance(value, SEQUENCES):
            return [each if type(each) in ATOMS else self._form(each) for each in value]
        if (fields := fields_of(value)) is not None:
            return self._fields(value, fields)
        if isinstance(value, Mapping):
            pairs = [[self._form(key), self._form(each)] for key, each in value.items()]
            return sorted(pairs, key=lambda pair: _text(pair[0]))
        if isinstance(value, (set, frozenset)):
            return sorted(map(self._form, value), key=_text)
        if isinstance(value, (datetime, time)):
            return f"{value.isoformat()} {getattr(value.tzinfo, 'key', '')}"
        if isinstance(value, Decimal):
            return _UNROUNDED.normalize(value) if value.is_finite() else value
        if is_leaf(kind) or isinstance(value, (str, bytes, int, float)):
            return value
        return self._form(state_of(value)) or value

    def _fields(self, owner: Any, fields: dict[str, Any]) -> dict[str, Any]:
        kind, defaults = type(owner), self._defaults
        form = {"": kind.__name__} if kind in self._rivals else {}
        factories = defaults.factories.get(kind, {}) if defaults else {}
        for name in sorted(fields):
            part = fields[name]
            if defaults and defaults.is_default(kind, name, part):
                continue
            # A dataclass doesn't know which fields were set, so all that it holds counts.
            unset = isinstance(owner, BaseModel) and name not in owner.model_fields_set
            # An unset list may have been filled in place. An unset number is some release's default.
            if not (unset and (name in factories or isinstance(part, _IMMUTABLE))):
                form[name] = part if type(part) in ATOMS else self._form(part)
            elif factories.get(name) is type(part) and isinstance(part, BaseModel):
                # Its sender may have gone on to set a field of what the factory made.
                inner = self._form(part)
                form |= {name: inner} if inner.keys() - {""} else {}
        return form
