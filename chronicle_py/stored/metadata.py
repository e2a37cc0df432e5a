"""A message's metadata as JSON."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from msgspec import Raw
from pydantic import JsonValue
from pydantic_core import from_json, to_json

from chronicle_py.errors import InvalidMessage
from chronicle_py.stored.codec import Codec


@cache
def _codec() -> Codec:
    return Codec(dict[str, dict[str, JsonValue]])


def store_metadata(metadata: Mapping[str, Any]) -> Raw:
    # Checked one level down, since that is where an entry holds it.
    what = "The metadata, which must be JSON values,"
    return Raw(to_json(_codec().store({"metadata": dict(metadata)}, what, InvalidMessage)[1]["metadata"]))


def load_metadata(raw: Raw) -> dict[str, Any]:
    metadata: dict[str, Any] = from_json(bytes(raw)) if raw else {}
    return metadata
