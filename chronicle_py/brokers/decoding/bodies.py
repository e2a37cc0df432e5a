"""Builds a class from a body. A refusal names fields, but never a value or a validator's words."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from chronicle_py import InvalidMessage
from chronicle_py.brokers.decoding.exact_json import parse, write
from chronicle_py.brokers.decoding.layout import Layout
from chronicle_py.brokers.decoding.shapes import Misfit

# Numbers that a float may change. A match inside text only costs time.
_RISKY_DECIMAL = re.compile(r"[:,\[]\s*-?(?:\d+\.\d*0\s*[,}\]]|[\d.]{16}|[\d.]+[eE])")
_RISKY_INTEGER = re.compile(r"\.(?:(?<=\d{8}\.)|\d{8})[\d.eE+-]*\s*[,}\]]")
_FROM_INPUT = frozenset({"error", "tag", "tz_actual", "encoding_error"})
"""The parts of pydantic's messages that may quote a value."""
_STRAY = ("extra_forbidden", "unexpected_keyword_argument")


class Reader:
    """Reads the bodies of one class."""

    def __init__(self, message_type: type) -> None:
        adapter: TypeAdapter[Any] = TypeAdapter(message_type)
        adapter.rebuild()
        self._name = message_type.__name__
        self._validator = adapter.validator
        self._layout = layout = Layout(adapter.core_schema)
        self._risky_number = (_RISKY_DECIMAL if layout.has_decimals else _RISKY_INTEGER).search

    def from_json(self, text: str) -> Any:
        if self._layout.shows_strays and not self._risky_number(text):
            # A body with just the class's own keys needs no second look.
            with suppress(Exception):
                return self._validator.validate_json(text, by_alias=True, by_name=True, extra="forbid")
        parsed = parse(text, self._name)
        fitted = self._fit(parsed)
        return self._validate(self._validator.validate_json, text if fitted is parsed else write(fitted))

    def from_mapping(self, fields: Mapping[str, Any]) -> Any:
        return self._validate(self._validator.validate_python, self._fit(dict(fields)))

    def _fit(self, value: Any) -> Any:
        try:
            return self._layout.shape.fit(value)
        except Misfit as misfit:
            raise self._refusal(_at(misfit.path, misfit.problem)) from None
        except RecursionError:
            raise self._refusal("it is nested too deeply") from None

    def _validate(self, validate: Callable[..., Any], value: Any) -> Any:
        try:
            return validate(value, by_alias=True, by_name=True)
        except ValidationError as error:
            raise self._refusal(explain(error, self._layout.names)) from None
        except Exception as error:
            raise self._refusal(f"a validator raised {type(error).__name__}") from None

    def _refusal(self, why: str) -> InvalidMessage:
        return InvalidMessage(f"The body is no valid {self._name}: {why}")


reader_for: Callable[[type], Reader] = cache(Reader)


def explain(error: ValidationError, names: Collection[str]) -> str:
    """The first few problems. Any part of a path that is not among `names` is data, and is left out."""
    problems = []
    for each in error.errors(include_input=False)[:5]:
        path = [str(part) if part in names or isinstance(part, int) else "*" for part in each["loc"]]
        if each["type"] in _STRAY and path:
            path[-1] = repr(str(each["loc"][-1])[:50])
        problems.append(_at(path, _problem(each)))
    return "; ".join(problems)


def _problem(error: ErrorDetails) -> str:
    # Only pydantic's own errors have a URL.
    quotes = "url" not in error or not _FROM_INPUT.isdisjoint(error.get("ctx", ()))
    return error["type"][:50] if quotes and error["type"] != "json_invalid" else error["msg"][:200]


def _at(path: list[str], problem: str) -> str:
    return f"{'.'.join(path)}: {problem}" if path else problem
