"""The options that `Decoder`, `Intake` and every `bind` share."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal, TypedDict

from chronicle_py.brokers.decoding.delivery import Delivery

OnUnknown = Literal["dead_letter", "ignore", "redeliver"]


class DecoderOptions(TypedDict, total=False):
    """How a delivery becomes a message."""

    types: Mapping[str, type]
    """Producers' own type names and routes, each with the class that it stands for."""
    type_header: str
    """The header that names the type, if it is not `type`."""
    headers: Collection[str]
    """The headers to copy into the context's `metadata`."""
    decode: Callable[[Delivery], object] | None
    """For bodies that aren't JSON. It returns a message, a mapping of its fields, or JSON."""


class IntakeOptions(DecoderOptions, total=False):
    """How a delivery becomes a message, and what is done with one that no saga here takes."""

    unknown: OnUnknown
    """What becomes of a delivery of an unknown type. The default is `dead_letter`."""
