"""Says what is wrong with a value by naming its fields. The value itself may be confidential."""

from collections.abc import Callable, Iterable
from typing import Any, get_args
from zoneinfo import ZoneInfoNotFoundError

from pydantic_core import PydanticKnownError, ValidationError, core_schema

from chronicle_py.stored.values.equality import ANY_KEY, fields_of
from chronicle_py.stored.values.schemas import Schema

_KNOWN = frozenset(get_args(core_schema.ErrorType)) - {"value_error", "assertion_error"}
_MAPPINGS = ("dict", "ordered-dict", "counter", "frozendict", "tagged-union")
_MAX_PROBLEMS = 5


class Explainer:
    """Uses only words that the type's definition has: no key, tag or validator's message."""

    def __init__(self, schema: Schema) -> None:
        self._names: set[str] = set()
        for node in schema.nodes:
            fields = node.get("fields", ())
            self._names.update(each if isinstance(each, str) else each["name"] for each in fields)
        self._may_have_int_keys = not schema.kinds.isdisjoint(_MAPPINGS)

    def place(self, path: Iterable[str | int]) -> str:
        """For a path in which each number is an index."""
        named = [str(part) if isinstance(part, int) or part in self._names else ANY_KEY for part in path]
        return f"field {'.'.join(named)!r}" if named else "its type or value"

    def unknown_field(self, path: tuple[Any, ...]) -> str:
        """Its name is other code's, unless what that code stored was a dict."""
        name = path[-1] if path[-1].isidentifier() else ANY_KEY
        return f"the field {name[:100]!r}" + (f" in {self.place(path[:-1])}" if path[:-1] else "")

    def fault(self, fault: Exception) -> str:
        if isinstance(fault, ZoneInfoNotFoundError):
            return "this machine's time zone database lacks one of its zones (the tzdata package has all)"
        if not isinstance(fault, ValidationError):
            return f"a validator raised {type(fault).__name__}"
        problems = fault.errors(include_input=False, include_url=False, include_context=False)
        lines = (
            f"{self._location(each['loc'])}: {_reason(each['type'])}" for each in problems[:_MAX_PROBLEMS]
        )
        return "; ".join(dict.fromkeys(lines))

    def unwritable(self, value: Any, write: Callable[..., bytes]) -> str:
        """Finds the field to blame by dumping each alone."""
        for name in [*(fields_of(value) or ()), None]:
            try:
                write(value, include=name and {name})
            except Exception as fault:
                where = self.place([name]) if name else f"this {type(value).__name__}"
                if "Circular" in str(fault) or "depth exceeded" in str(fault):
                    return f"{where} is nested too deeply, or contains itself"
                return f"{where} holds a value that has no JSON form"
        return "its serialiser failed"

    def _location(self, parts: tuple[str | int, ...]) -> str:
        return self.place(map(str, parts) if self._may_have_int_keys else parts)


def _reason(kind: Any) -> str:
    if kind == "json_invalid":
        return "it is nested too deeply, or is not valid JSON"
    if kind not in _KNOWN:
        return "a validator refused it"
    try:
        return PydanticKnownError(kind).message()
    except TypeError:
        # Its message has blanks, which may be filled from the value.
        return f"it fails the check {kind!r}"
