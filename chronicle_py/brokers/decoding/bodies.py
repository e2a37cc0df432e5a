"""Builds a class from a body. A refusal names fields, but never a value or a validator's words."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from chronicle_py import InvalidMessage
from chronicle_py.brokers.decoding.exact_json import may_round_a_decimal, may_round_an_integer, parse, write
from chronicle_py.brokers.decoding.layout import Layout
from chronicle_py.brokers.decoding.shapes import Misfit, fold

_FROM_INPUT = frozenset({"error", "tag", "tz_actual", "encoding_error"})
"""The parts of pydantic's messages that may quote a value."""
_FIXED_WORDS = re.compile("json_invalid|(date|time).*_parsing")
"""The errors in which those parts never do."""
_STRAY = ("extra_forbidden", "unexpected_keyword_argument")


class Reader:
    """Reads the bodies of one class."""

    def __init__(self, message_type: type) -> None:
        adapter: TypeAdapter[Any] = TypeAdapter(message_type)
        adapter.rebuild()
        self._name = message_type.__name__
        self._validator = adapter.validator
        self._layout = layout = Layout(adapter.core_schema)
        self._may_round = may_round_a_decimal if layout.has_decimals else may_round_an_integer
        self._spellings = frozenset(map(fold, layout.names))

    def from_json(self, text: str) -> Any:
        # Most bodies need no fitting, which pydantic can tell several times faster than Python can.
        if self._layout.shows_strays and not self._may_round(text):
            try:
                return self._validator.validate_json(text, by_alias=True, by_name=True, extra="forbid")
            except Exception as error:
                harmless = self._only_other_fields(error)
            if harmless:
                return self._validate(self._validator.validate_json, text)
        parsed = parse(text, self._name)
        fitted = self._fit(parsed)
        return self._validate(self._validator.validate_json, text if fitted is parsed else write(fitted))

    def from_mapping(self, fields: Mapping[str, Any]) -> Any:
        return self._validate(self._validator.validate_python, self._fit(dict(fields)))

    def _only_other_fields(self, error: Exception) -> bool:
        return isinstance(error, ValidationError) and all(
            each["type"] in _STRAY and each["loc"] and fold(str(each["loc"][-1])) not in self._spellings
            for each in error.errors(include_url=False, include_input=False, include_context=False)
        )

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
    safe = _FROM_INPUT.isdisjoint(error.get("ctx", ())) or _FIXED_WORDS.fullmatch(error["type"])
    # Only pydantic's own errors have a URL.
    return error["msg"][:200] if safe and "url" in error else error["type"][:50]


def _at(path: list[str], problem: str) -> str:
    return f"{'.'.join(path)}: {problem}" if path else problem
