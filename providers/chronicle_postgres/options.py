"""A URL's options, from which each reader takes its own."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from chronicle_py.errors import StoreError


class Options(dict[str, str]):
    def take(self, kind: Any, *names: str) -> Any:
        """Remove an option under each of its names. Its value as that type, or None if it was absent."""
        value = None
        for name in names:
            if name in self:
                try:
                    value = TypeAdapter(kind).validate_python(self.pop(name))
                except ValidationError as error:
                    raise refusal(f"a bad value for {name}. {error.errors()[0]['msg']}") from None
        return value


def refusal(fault: str) -> StoreError:
    return StoreError(f"The PostgreSQL store's URL has {fault}.")
