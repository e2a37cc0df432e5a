"""The optional packages behind the bindings."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This binding needs the {extra!r} extra: install chronicle-saga[{extra}]."
        ) from error
