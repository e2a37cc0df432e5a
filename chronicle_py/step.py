"""The base class of steps."""

from typing import Generic

from pydantic import BaseModel
from typing_extensions import TypeVar

TResult = TypeVar("TResult", covariant=True, default=None)


class Step(BaseModel, Generic[TResult]):
    """A message that a saga hands to itself with `run`, and whose handler returns a `TResult`."""
