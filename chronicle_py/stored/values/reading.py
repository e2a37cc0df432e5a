"""The careful ways to load a value, for when today's rules refuse it or today's classes differ."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Literal

from pydantic_core import SchemaValidator, ValidationError, from_json

from chronicle_py.stored.values import zones
from chronicle_py.stored.values.choices import rules_may_choose
from chronicle_py.stored.values.defaults import holds_default
from chronicle_py.stored.values.explaining import Explainer
from chronicle_py.stored.values.forgiving import Refusal, forgiving, recorded
from chronicle_py.stored.values.payloads import Notes, field_paths
from chronicle_py.stored.values.schemas import Schema

Way = Literal["by_rules", "forgiving", "by_shape"]

_ADVICE = "Deploy code that can, or upgrade the stored form in a before-validator."


class Unfit(Exception):
    """Says why a value can't be read or stored, in words that follow its description and quote none of it."""


class Reader:
    """Loads one type's JSON. Its validators are built when they are first needed."""

    def __init__(self, schema: Schema, write: Callable[[Any], bytes]) -> None:
        self.rules_may_choose = rules_may_choose(schema)
        self.keeps_extras = schema.has_setting("extra_fields_behavior", "allow")
        self.is_untyped = schema.root["type"] == "any"
        self._schema = schema
        self._write = write
        self._validators: dict[Way, SchemaValidator] = {}

    @cached_property
    def explain(self) -> Explainer:
        return Explainer(self._schema)

    def load(self, way: Way, body: bytes, notes: Notes, extra: Any = None) -> tuple[Any, list[Refusal]]:
        """A value, and the refusals that were passed over to get it."""
        refusals: list[Refusal] = []
        tokens = recorded.set(refusals), zones.being_read.set(notes.get("zones", {}))
        try:
            validate = self._validator(way).validate_json
            return validate(body, strict=False, by_name=True, by_alias=False, extra=extra), refusals
        finally:
            recorded.reset(tokens[0])
            zones.being_read.reset(tokens[1])

    def ways(self, by_shape: bool = False) -> tuple[Way, ...]:
        if by_shape:
            return ("by_shape", "by_rules", "forgiving")
        return ("by_rules", "forgiving", "by_shape") if self.rules_may_choose else ("by_rules", "forgiving")

    def read(self, body: bytes, notes: Notes) -> Any:
        """Load what other code may have stored. It refuses to drop a field, which may have been renamed."""
        by_shape = bool(notes.get("by_shape"))
        reshaped, unfit, problem = [], "", ""
        for way in self.ways(by_shape):
            try:
                value = self._read_whole(way, body, notes)
                # Where a refusal may have led to another choice, the one with the stored fields is right.
                if by_shape or not self.rules_may_choose or self._has_shape(value, body):
                    return value
                reshaped.append(value)
            except Unfit as fault:
                unfit = str(fault)
            except Exception as fault:
                problem = f"can't be read by this code: {self.explain.fault(fault)}. {_ADVICE}"
        if reshaped:
            return reshaped[0]
        raise Unfit(unfit or problem)

    def _validator(self, way: Way) -> SchemaValidator:
        if way not in self._validators:
            root: Any = zones.restoring_zones(self._schema.root)
            if way != "by_rules":
                root = forgiving(root, by_shape=way == "by_shape" or not self.rules_may_choose)
            # Or each class would bring its own validator, and undo the rewriting.
            self._validators[way] = SchemaValidator(root, _use_prebuilt=False)
        return self._validators[way]

    def _has_shape(self, value: Any, body: bytes) -> bool:
        return (again := self._write(value)) == body or field_paths(again) == field_paths(body)

    def _read_whole(self, way: Way, body: bytes, notes: Notes) -> Any:
        unknown: set[str | int] = set()
        try:
            value, refusals = self.load(way, body, notes, extra="forbid")
        except ValidationError as fault:
            problems = fault.errors(include_input=False, include_url=False)
            unknown = {
                each["loc"][-1] for each in problems if each["type"].startswith(("extra_", "unexpected_"))
            }
            if not unknown:
                raise
        if unknown or self.keeps_extras:
            value, refusals = self.load(way, body, notes)
        if unknown or refusals:
            stored, kept = from_json(body), from_json(self._write(value))
            self._check_decoded(refusals, stored, kept)
            for owner, path in _dropped(stored, kept):
                if path[-1] in unknown and not holds_default(owner, path[-1], notes.get("defaults", {})):
                    raise Unfit(
                        f"has {self.explain.unknown_field(path)}, which this code would drop. "
                        "Deploy code that has it, or remove it in a before-validator."
                    )
        return value

    def _check_decoded(self, refusals: list[Refusal], stored: Any, kept: Any) -> None:
        """A validator that failed to decrypt some text has not refused a value: there is none without it."""
        given = (
            each.value[0] if type(each.value) is tuple and each.value else each.value for each in refusals
        )
        texts = {each for each in given if isinstance(each, str)}
        if texts and texts.intersection(_texts(stored)).difference(_texts(kept)):
            raise Unfit(f"can't be read by this code: a validator could not decode it. {_ADVICE}")


def _texts(stored: Any) -> Iterator[str]:
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict | list):
        for part in stored.values() if isinstance(stored, dict) else stored:
            yield from _texts(part)


def _dropped(stored: Any, kept: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each key that only `stored` has: the object that has it, and its path."""
    if isinstance(stored, dict) and isinstance(kept, dict):
        for key, value in stored.items():
            yield from _dropped(value, kept[key], (*path, key)) if key in kept else [(stored, (*path, key))]
    elif isinstance(stored, list) and isinstance(kept, list):
        for index, (value, other) in enumerate(zip(stored, kept, strict=False)):
            yield from _dropped(value, other, (*path, index))
