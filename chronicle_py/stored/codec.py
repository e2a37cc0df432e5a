"""Users' values as JSON: what comes back equals what went in, or it is refused."""

import dataclasses
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, Secret, SecretBytes, SecretStr, TypeAdapter, ValidationError
from pydantic_core import from_json

from chronicle_py.errors import ChronicleError, UnreadableSaga, UnstorableValue

MAX_VALUE_BYTES = 2 * 1024 * 1024

_CODE = ("default_factory", "function", "post_init", "custom_init")
_NO_CODE = (None, False, list, dict, set)


def is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and (
        issubclass(annotation, BaseModel) or dataclasses.is_dataclass(annotation)
    )


def _settings(schema: object) -> Iterator[tuple[object, object]]:
    """Each key of a pydantic core schema with its value, at any depth."""
    if isinstance(schema, dict):
        yield from schema.items()
        schema = [*schema.values()]
    if isinstance(schema, list | tuple):
        for part in schema:
            yield from _settings(part)


class Codec:
    """Errors name fields, never values, which may be confidential."""

    def __init__(self, annotation: Any, scope: Mapping[str, Any] | None = None) -> None:
        if fault := next(_never_storable(annotation, getattr(annotation, "__name__", ""), set()), None):
            raise TypeError(fault)
        adapter: TypeAdapter[Any] = TypeAdapter(annotation)
        adapter.rebuild(_types_namespace=scope or {})
        self._annotation = annotation
        settings = [*_settings(adapter.core_schema)]
        self._keeps_extras = ("extra_fields_behavior", "allow") in settings
        self._has_defaults = ("type", "default") in settings
        self.runs_user_code = any(key in _CODE and value not in _NO_CODE for key, value in settings)
        """If not, a model built with no arguments is the same every time."""
        self._to_json = adapter.serializer.to_json
        self._from_json = adapter.validator.validate_json

    def dump(self, value: Any, only: set[str] | None = None) -> bytes:
        # Without warnings, which cost more than the dump: `store` finds the same faults by reading back.
        return self._to_json(value, include=only, round_trip=True, by_alias=False, warnings=False)

    def load(self, raw: bytes) -> Any:
        # Not strict, or a before-validator would leave a Decimal or a datetime as text that is refused.
        return self._from_json(raw, strict=False, by_name=True, by_alias=False)

    def store(
        self,
        value: Any,
        what: str,
        error: type[ChronicleError] = UnstorableValue,
        before: bytes | None = None,
    ) -> tuple[bytes, Any]:
        """The JSON for a value, and the copy that it gives back. The JSON is `before` if nothing changed."""
        try:
            raw = self.dump(value)
        except Exception as fault:
            raise error(f"{what} can't be stored: {self._why_unwritable(value, fault)}") from None
        if len(raw) > MAX_VALUE_BYTES:
            raise error(f"{what} is {len(raw):,} bytes as JSON, over the limit of 2 MiB")
        try:
            copy = self.load(raw)
            if _plainly_equal(value, copy) or (path := _difference(value, copy)) is None:
                return (before if before == raw else raw), copy
        except Exception as fault:
            raise error(f"{what} could not be read back once stored: {_explain(fault)}") from None
        hint = "; annotate its type" if self._annotation is Any else ""
        raise error(f"{what} would not come back from the store as it is: {_name(path)} would change{hint}")

    def read(self, raw: bytes, what: str) -> Any:
        """Load what other code may have stored. It refuses to drop a field, which may have been renamed."""
        try:
            value = self._from_json(raw, strict=False, by_name=True, by_alias=False, extra="forbid")
            return self.load(raw) if self._keeps_extras else value
        except Exception as fault:
            problems = fault.errors() if isinstance(fault, ValidationError) else []
        try:
            value = self.load(raw)
        except Exception as fault:
            raise UnreadableSaga(
                f"{what} can't be read by this code: {_explain(fault)}. "
                "Deploy code that can, or upgrade the stored form in a before-validator."
            ) from None
        # The model may keep extra fields of its own accord.
        extra = {each["loc"][-1] for each in problems if each["type"].startswith(("extra_", "unexpected_"))}
        for path in _dropped(from_json(raw), from_json(self.dump(value))):
            if path[-1] in extra:
                raise UnreadableSaga(
                    f"{what} has {_name(path)}, which this code would drop. "
                    "Deploy code that has it, or remove it in a before-validator."
                )
        return value

    def _why_unwritable(self, value: Any, fault: Exception) -> str:
        deep = "Circular" in str(fault) or "depth exceeded" in str(fault)
        why = "is nested too deeply, or contains itself" if deep else "holds a value that has no JSON form"
        for name in fields_of(value) or ():
            try:
                self.dump(value, {name})
            except Exception:
                return f"field {name!r} {why}"
        return f"this {type(value).__name__} {why}"


TCodec = TypeVar("TCodec", bound=Codec)

_codecs: dict[tuple[type, type], Any] = {}


def codec_for(kind: type[TCodec], annotation: Any, scope: Mapping[str, Any] | None = None) -> TCodec:
    """`scope` has local names that the type's postponed annotations may use."""
    if not isinstance(annotation, type):
        return kind(annotation, scope)
    if (kind, annotation) not in _codecs:
        _codecs[kind, annotation] = kind(annotation, scope)
    codec: TCodec = _codecs[kind, annotation]
    return codec


Path = tuple[Any, ...]


def _name(path: Path) -> str:
    return f"field {'.'.join(str(part)[:100] for part in path)!r}" if path else "its type or value"


def _explain(fault: Exception) -> str:
    if not isinstance(fault, ValidationError):
        return f"a validator raised {type(fault).__name__}"
    problems = fault.errors(include_input=False)[:5]
    return "; ".join(f"{_name(each['loc'])}: {each['msg']}" for each in problems)


def fields_of(value: Any) -> dict[str, Any] | None:
    if isinstance(value, BaseModel):
        return {
            **{name: vars(value).get(name) for name in type(value).model_fields},
            **(value.model_extra or {}),
        }
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return None


def same_value(one: Any, other: Any) -> bool:
    """Equality by value."""
    return _difference(one, other) is None


def plain_json(raw: bytes) -> Any:
    """A payload as plain JSON, for readers with no classes. It never raises."""
    value, separator, _ = raw.partition(b",\t")
    try:
        return from_json(value[1:] if separator else raw)
    except ValueError:
        return raw.decode(errors="replace")


def _plainly_equal(value: Any, copy: Any) -> bool:
    if type(value) is not type(copy):
        return False
    fields = getattr(value, "__dict__", None)
    if fields is None or isinstance(value, dict | list):
        return bool(value == copy)
    return bool(fields == copy.__dict__) and not getattr(value, "__pydantic_extra__", None)


def _difference(value: Any, copy: Any, path: Path = ()) -> Path | None:
    """Where two values first differ. Private attributes don't count, as they aren't stored."""
    if (fields := fields_of(value)) is not None:
        if type(value) is not type(copy):
            return path
        value, copy = fields, fields_of(copy)
    elif value == copy:
        return None
    elif isinstance(value, datetime) and isinstance(copy, datetime):
        # In the hour that a zone repeats, `==` is false even for the same instant.
        return None if value.isoformat() == copy.isoformat() else path
    if isinstance(value, dict) and isinstance(copy, dict) and value.keys() == copy.keys():
        parts = list(value)
    elif isinstance(value, list | tuple) and type(value) is type(copy) and len(value) == len(copy):
        parts = list(range(len(value)))
    else:
        return path
    differences = (_difference(value[part], copy[part], (*path, part)) for part in parts)
    return next(filter(None, differences), None)


def _dropped(stored: Any, kept: Any, path: Path = ()) -> Iterator[Path]:
    if isinstance(stored, dict) and isinstance(kept, dict):
        for key, value in stored.items():
            yield from _dropped(value, kept[key], (*path, key)) if key in kept else [(*path, key)]
    elif isinstance(stored, list) and isinstance(kept, list):
        for index, (value, other) in enumerate(zip(stored, kept, strict=False)):
            yield from _dropped(value, other, (*path, index))


def _never_storable(annotation: Any, path: str, seen: set[type]) -> Iterator[str]:
    base = get_origin(annotation) or annotation
    if isinstance(base, type) and issubclass(base, SecretStr | SecretBytes | Secret):
        yield f"{path} is a secret, which would be stored as asterisks"
    for argument in get_args(annotation):
        yield from _never_storable(argument, path, seen)
    if is_model(annotation) and annotation not in seen:
        seen.add(annotation)
        described = getattr(annotation, "__pydantic_fields__", None)
        for name, field in (described or getattr(annotation, "__dataclass_fields__", {})).items():
            if described and field.exclude:
                yield f"{path}.{name} is excluded from serialisation"
            yield from _never_storable(field.annotation if described else field.type, f"{path}.{name}", seen)
