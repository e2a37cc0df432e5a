"""What is stored beside a message."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import JsonValue

from chronicle_py.context import SagaContext
from chronicle_py.errors import InvalidMessage
from chronicle_py.stored.codec import Codec
from chronicle_py.stored.entries import Entry


@cache
def _metadata_codec() -> Codec:
    return Codec(dict[str, dict[str, JsonValue]])


def storable_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    # Checked one level down, since that is where an entry holds it.
    _, copy = _metadata_codec().store(
        {"metadata": dict(metadata)}, "The metadata, which must be JSON values,", InvalidMessage
    )
    stored: dict[str, Any] = copy["metadata"]
    return stored


def context_of(
    origin: Entry,
    saga_id: str,
    effect_key: str,
    attempt: int,
    error: Exception | None = None,
    forward_key: str = "",
) -> SagaContext:
    metadata = origin.get("metadata")
    return SagaContext(
        saga_id,
        origin.get("message_id"),
        origin.get("originator"),
        metadata and _copy(metadata),
        effect_key,
        attempt,
        error,
        forward_key,
    )


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(each) for key, each in value.items()}
    return [_copy(each) for each in value] if isinstance(value, list) else value
