"""The base class of steps."""

from typing import Any, Generic

from pydantic import BaseModel
from typing_extensions import TypeVar

TResult = TypeVar("TResult", covariant=True, default=None)


class Step(BaseModel, Generic[TResult]):
    """A message that a saga hands to itself with `run`, and whose handler returns a `TResult`."""


def promised_result(message_type: type) -> Any:
    """The `TResult` of a step that states one; otherwise `Any`."""
    for base in message_type.__mro__:
        generic = vars(base).get("__pydantic_generic_metadata__")
        if generic and generic["origin"] is Step and not isinstance(generic["args"][0], TypeVar):
            return generic["args"][0]
    return Any
