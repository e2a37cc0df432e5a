"""Which fields of a message its sender left unset. Partial updates depend on it."""

from typing import Any

from pydantic import BaseModel

from chronicle_py.stored.values.equality import ATOMS, SEQUENCES, fields_of, label

Unset = list[Any]
"""A pair: the unset fields of a value, and the `Unset` of each part that has any."""


def unset_in(value: Any) -> Unset | None:
    own = (
        type(value).__pydantic_fields__.keys() - value.model_fields_set
        if isinstance(value, BaseModel)
        else ()
    )
    within = {name: unset for name, part in _parts(value).items() if (unset := unset_in(part))}
    return [sorted(own), within] if own or within else None


def mark_unset(value: Any, unset: Unset) -> None:
    own, within = unset
    if own and isinstance(value, BaseModel):
        value.model_fields_set.difference_update(own)
    if within:
        for name, part in _parts(value).items():
            if name in within:
                mark_unset(part, within[name])


def _parts(value: Any) -> dict[str, Any]:
    if isinstance(value, set | frozenset):
        return {label(member): member for member in value if type(member) not in ATOMS}
    parts = enumerate(value) if isinstance(value, SEQUENCES) else (fields_of(value) or {}).items()
    if isinstance(value, dict):
        parts = value.items()
    return {str(name): part for name, part in parts if type(part) not in ATOMS}
