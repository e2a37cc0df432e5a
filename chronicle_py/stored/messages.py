"""Messages as JSON. They also keep which fields their sender set, as partial updates depend on it."""

from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from chronicle_py.errors import ChronicleError, UnreadableSaga, UnstorableValue
from chronicle_py.stored.codec import MAX_VALUE_BYTES, Codec, fields_of

# A message with unset fields is stored as [message, unset], with a tab, which compact JSON never has.
_SEPARATOR = b",\t"

Unset = tuple[list[str], dict[str, Any]]
"""The unset fields of a value, and the `Unset` of each part that has any."""


class MessageCodec(Codec):
    def store(
        self,
        value: Any,
        what: str,
        error: type[ChronicleError] = UnstorableValue,
        before: bytes | None = None,
    ) -> tuple[bytes, Any]:
        raw, copy = super().store(value, what, error, before)
        if not self._has_defaults:
            return raw, copy
        as_set = self._to_json(value, exclude_unset=True, round_trip=True, by_alias=False, warnings=False)
        if len(as_set) == len(raw) or (unset := _unset_in(value)) is None:
            return raw, copy
        if len(listed := to_json(unset)) > MAX_VALUE_BYTES:
            raise error(f"{what} has so many unset fields that their names are over the limit of 2 MiB")
        _unset(copy, unset)
        return b"[%b%b%b]" % (raw, _SEPARATOR, listed), copy

    def copy(self, raw: bytes) -> Any:
        """A message that this process stored."""
        return self.read(raw, "The message")

    def read(self, raw: bytes, what: str) -> Any:
        message, unset = split_message(raw)
        value = super().read(message, what)
        try:
            if unset:
                _unset(value, from_json(unset))
        except (ValueError, TypeError, AttributeError):
            raise UnreadableSaga(f"{what} is corrupt. Restore it from a backup.") from None
        return value

    def canonical(self, raw: bytes) -> bytes:
        """The same bytes for equal messages, whatever the order of their sets and dicts in this process."""
        return self.canonical_in_format_1(raw)

    def canonical_in_format_1(self, raw: bytes) -> bytes:
        """What the fingerprints in records of format 1 were made from."""
        value = _ordered(self.load(split_message(raw)[0]))
        return to_json(value, fallback=repr, bytes_mode="hex", inf_nan_mode="strings")


def split_message(raw: bytes) -> tuple[bytes, bytes]:
    message, separator, unset = raw.partition(_SEPARATOR)
    return (message[1:], unset[:-1]) if separator else (raw, b"")


def _parts(value: Any) -> dict[str, Any]:
    parts = enumerate(value) if isinstance(value, list | tuple) else (fields_of(value) or {}).items()
    if isinstance(value, dict):
        parts = value.items()
    return {str(name): part for name, part in parts if not isinstance(part, str | int | float | None)}


def _unset_in(value: Any) -> Unset | None:
    own = [*type(value).model_fields.keys() - value.model_fields_set] if isinstance(value, BaseModel) else []
    within = {name: unset for name, part in _parts(value).items() if (unset := _unset_in(part))}
    return (sorted(own), within) if own or within else None


def _unset(value: Any, unset: Unset) -> None:
    own, within = unset
    if own and isinstance(value, BaseModel):
        value.model_fields_set.difference_update(own)
    if within:
        for name, part in _parts(value).items():
            if name in within:
                _unset(part, within[name])


def _ordered(value: Any) -> Any:
    if isinstance(value, str | int | float | None):
        return value
    if (fields := fields_of(value)) is not None:
        value = fields
    if isinstance(value, dict):
        return sorted(([repr(key), _ordered(each)] for key, each in value.items()), key=lambda pair: pair[0])
    if isinstance(value, set | frozenset):
        return sorted(map(_ordered, value), key=repr)
    return [_ordered(each) for each in value] if isinstance(value, list | tuple) else value
