"""Types that can be refused before any value of theirs is seen."""

import dataclasses
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from pydantic import BaseModel, Secret, SecretBytes, SecretStr


def is_model(annotation: Any) -> bool:
    """Whether it is a pydantic model or a dataclass."""
    return isinstance(annotation, type) and (
        issubclass(annotation, BaseModel) or dataclasses.is_dataclass(annotation)
    )


def never_storable(annotation: Any, path: str, seen: set[type]) -> Iterator[str]:
    base = get_origin(annotation) or annotation
    if isinstance(base, type) and issubclass(base, SecretStr | SecretBytes | Secret):
        yield f"{path} is a secret, which would be stored as asterisks"
    for argument in get_args(annotation):
        yield from never_storable(argument, path, seen)
    if is_model(annotation) and annotation not in seen:
        seen.add(annotation)
        described = getattr(annotation, "__pydantic_fields__", None)
        for name, field in (described or getattr(annotation, "__dataclass_fields__", {})).items():
            if described and field.exclude:
                yield f"{path}.{name} is excluded from serialisation"
            yield from never_storable(field.annotation if described else field.type, f"{path}.{name}", seen)
