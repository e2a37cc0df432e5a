"""From anyone's JSON to a registered message and its context."""

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple, TypedDict

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from chronicle_py import InvalidMessage, SagaContext, SagaDefinitionError
from chronicle_py.brokers.encoding import CONTEXT_HEADER, adapter_for

_CLOUD_EVENTS_PREFIX = re.compile(r"^(ce[-_]|cloudevents[:_])")
_ENVELOPE = frozenset({"specversion", "id", "source", "type"})
_LONGEST_ID = 512


@dataclass(slots=True)
class Delivery:
    """A message as a broker hands it over."""

    body: bytes
    headers: Mapping[str, Any] | None = None
    route: str | None = None
    """The routing key, subject or stream."""
    message_id: str | None = None
    """The broker's id, if it is the same on each redelivery. An id in the headers or envelope comes first."""
    type: str | None = None
    """The broker's own type property, as AMQP has."""


class Naming(TypedDict, total=False):
    types: Mapping[str, type]
    """Producers' own type names and routes, each with the class that it stands for."""
    type_header: str


class Decoded(NamedTuple):
    message: Any
    context: SagaContext
    headers: dict[str, str]
    """As text, under lower-case names; a CloudEvent's attributes start with `ce-`."""


class Decoder:
    def __init__(
        self,
        message_types: Mapping[str, type],
        *,
        types: Mapping[str, type] | None = None,
        type_header: str = "type",
    ) -> None:
        self._types = {**message_types, **(types or {})}
        self._type_header = _header_name(type_header)
        for name, each in self._types.items():
            if each not in message_types.values():
                raise SagaDefinitionError(f"`types` maps {name!r} to {each!r}, which no saga here declares")

    def decode(self, delivery: Delivery) -> Decoded:
        """Raises `InvalidMessage`, whose text names fields but never their values."""
        headers = {
            _header_name(name): text
            for name, value in (delivery.headers or {}).items()
            if value is not None and (text := as_text(value).strip())
        }
        body = _body_text(delivery.body)
        if '"specversion"' in body and "ce-type" not in headers:
            body = self._unwrap(body, headers, delivery)
        message_type = self._type_of(headers, delivery)
        try:
            message = adapter_for(message_type).validate_json(body, by_alias=True, by_name=True)
        except Exception as error:
            raise InvalidMessage(f"The body is no valid {message_type.__name__}: {_explain(error)}") from None
        if "ce-traceparent" in headers and "traceparent" not in headers:
            headers.update(traceparent=headers["ce-traceparent"], tracestate=headers.get("ce-tracestate", ""))
        return Decoded(message, _context(headers, delivery), headers)

    def _type_name(self, headers: dict[str, str], delivery: Delivery) -> str | None:
        own = headers.get("ce-type") or headers.get(self._type_header)
        return own or headers.get("message-type") or (delivery.type or "").strip() or None

    def _named(self, headers: dict[str, str], delivery: Delivery) -> type | None:
        if (name := self._type_name(headers, delivery)) is not None:
            return self._types.get(name)
        route = delivery.route or ""
        return self._types.get(route) or self._types.get(re.split("[.:/]", route)[-1])

    def _type_of(self, headers: dict[str, str], delivery: Delivery) -> type:
        if (found := self._named(headers, delivery)) is not None:
            return found
        if (name := self._type_name(headers, delivery)) is not None:
            raise InvalidMessage(f"Unknown type {name[:200]!r}. Map it to a message class with `types`.")
        raise InvalidMessage(
            f"Unknown type: there is no {self._type_header!r} header, and the route "
            f"{(delivery.route or '')[:200]!r} names none. Map it to a message class with `types`."
        )

    def _unwrap(self, body: str, headers: dict[str, str], delivery: Delivery) -> str:
        """The data of a CloudEvent, whose attributes join the headers. Any other body comes back as it is."""
        named = self._named(headers, delivery)
        if "specversion" in getattr(named, "__pydantic_fields__", getattr(named, "__dataclass_fields__", ())):
            return body
        try:
            event = from_json(body)
            if not isinstance(event, dict) or not event.keys() >= _ENVELOPE:
                return body
            data, packed = event.pop("data", None), event.pop("data_base64", None)
            unpacked = None if packed is None else base64.b64decode(packed)
        except (ValueError, TypeError) as error:
            raise InvalidMessage(f"The body is no valid CloudEvent: {error}") from None
        headers.update(
            {f"ce-{name}": str(value).strip() for name, value in event.items() if value is not None}
        )
        return _body_text(to_json({} if data is None else data) if unpacked is None else unpacked)


def as_text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, (bytes, bytearray)) else str(value)


@lru_cache(maxsize=256)
def _header_name(name: object) -> str:
    return _CLOUD_EVENTS_PREFIX.sub("ce-", as_text(name).strip().lower()).replace("_", "-")


def _body_text(body: bytes) -> str:
    try:
        return body.decode(json.detect_encoding(body))
    except UnicodeDecodeError as error:
        raise InvalidMessage(
            f"The body is not JSON: byte {error.start} is not valid {error.encoding}. Send it as UTF-8."
        ) from None


def _context(headers: dict[str, str], delivery: Delivery) -> SagaContext:
    if headers.get("ce-id"):
        # A CloudEvent's id is unique only within its source, which is a URI and so holds no space.
        message_id = f"{headers.get('ce-source', '')} {headers['ce-id']}"
    else:
        message_id = headers.get("message-id") or (delivery.message_id or "").strip()
    if len(raw := message_id.encode(errors="backslashreplace")) > _LONGEST_ID:
        message_id = sha256(raw).hexdigest()
    if CONTEXT_HEADER not in headers:
        return SagaContext(message_id=message_id or None, originator=headers.get("ce-source"))
    try:
        carried = adapter_for(_Carried).validate_json(headers[CONTEXT_HEADER])
    except ValidationError as error:
        raise InvalidMessage(f"The header {CONTEXT_HEADER!r} is not valid: {_explain(error)}") from None
    return SagaContext(carried.saga_id, message_id or None, carried.originator, carried.metadata)


@dataclass(slots=True)
class _Carried:
    saga_id: str | int | None = None
    originator: str | None = None
    metadata: dict[str, Any] | None = None


def _explain(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return f"a validator raised {type(error).__name__}"
    problems = []
    for each in error.errors(include_input=False)[:5]:
        # A validator's own words, and a union's unknown tag, may quote the value.
        quotes = each["type"] in ("value_error", "assertion_error", "union_tag_invalid")
        where = ".".join(str(part)[:50] for part in each["loc"])
        problems.append(f"{where}: " * bool(where) + (each["type"] if quotes else each["msg"][:200]))
    return "; ".join(problems)
