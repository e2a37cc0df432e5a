"""Takes a body out of a CloudEvent or MassTransit's envelope, and finds its id and the names of its type."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from chronicle_py import InvalidMessage
from chronicle_py.brokers.decoding.delivery import Delivery, header_name, read_headers
from chronicle_py.brokers.decoding.exact_json import parse, text_of, write
from chronicle_py.brokers.encoding import CONTEXT_HEADER

MASSTRANSIT_TYPES = "mt-messagetype"
NSERVICEBUS_TYPES = "nservicebus.enclosedmessagetypes"

_EVENT_ATTRIBUTES = frozenset({"specversion", "id", "source", "type"})
_EVENT_MEDIA = "application/cloudevents"
_MASSTRANSIT_MEDIA = "application/vnd.masstransit+json"


@dataclass(slots=True)
class Opened:
    """A delivery with no envelope: what that said is among the headers."""

    body: bytes
    headers: dict[str, str]
    delivery: Delivery

    def identify(self) -> tuple[str, str | None]:
        """The message's id, which may be empty, and its originator."""
        get = self.headers.get
        if event_id := get("ce-id"):
            # A CloudEvent's id is unique only within its source, which is a URI and so holds no space.
            return f"{get('ce-source', '')} {event_id}", get("ce-source")
        their_id = originator = None
        if MASSTRANSIT_TYPES in self.headers:
            their_id, originator = get("messageid"), get("mt-source-address")
        elif "nservicebus.messageid" in self.headers:
            their_id, originator = get("nservicebus.messageid"), get("nservicebus.originatingendpoint")
        message_id = get("message-id") or their_id or (self.delivery.message_id or "").strip()
        return message_id, get("ce-source") or originator


def open_delivery(delivery: Delivery, wants_envelope: Callable[[Opened, tuple[str, ...]], bool]) -> Opened:
    """`wants_envelope` tells whether the delivery names a class with those fields, which gets it whole."""
    headers = read_headers(delivery.headers) if delivery.headers else {}
    if delivery.content_type:
        headers["content-type"] = delivery.content_type.strip()
    opened = Opened(delivery.body, headers, delivery)
    media = _media_type(headers["content-type"]) if "content-type" in headers else ""
    # Many producers send an envelope as plain JSON, or with no content type. Zeros are UTF-16's or UTF-32's.
    letters = delivery.body.replace(b"\0", b"")
    binary_mode = media and "ce-type" in headers
    if (not binary_mode and letters.find(b'"specversion"') >= 0) or media.startswith(_EVENT_MEDIA):
        if not wants_envelope(opened, ("specversion",)):
            _open_event(opened, media)
    elif media == _MASSTRANSIT_MEDIA or (not media and letters.find(b'"urn:message:') >= 0):
        if not wants_envelope(opened, ("messagetype", "message")):
            _open_masstransit(opened, declared=bool(media))
    elif CONTEXT_HEADER in headers and MASSTRANSIT_TYPES in headers:
        # MassTransit copies the headers of a message that it consumes to those that it sends in answer.
        _drop_own_naming(headers)
    if "traceparent" not in headers:
        if "ce-traceparent" in headers:
            headers.update(traceparent=headers["ce-traceparent"], tracestate=headers.get("ce-tracestate", ""))
        elif "mt-activity-id" in headers:
            headers["traceparent"] = headers["mt-activity-id"]
    return opened


@lru_cache(maxsize=64)
def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def _open_event(opened: Opened, media: str) -> None:
    headers, declared = opened.headers, media.startswith(_EVENT_MEDIA)
    if media.startswith(f"{_EVENT_MEDIA}-batch"):
        raise InvalidMessage("The body is a batch of CloudEvents. Send each event as a message of its own.")
    if (declared and media not in (_EVENT_MEDIA, f"{_EVENT_MEDIA}+json")) or not _may_be_json(
        opened, declared
    ):
        return
    event = parse(text_of(opened.body), "CloudEvent")
    if not (isinstance(event, dict) and event.keys() >= _EVENT_ATTRIBUTES):
        if declared:
            raise InvalidMessage("The body is no valid CloudEvent: it needs specversion, id, source and type")
        return
    if not declared and "ce-type" in headers and _attribute(event["id"]) != headers.get("ce-id"):
        return  # One event as the data of another.
    opened.body = _event_data(event)
    for name, value in event.items():
        if value is not None:
            headers[f"ce-{name}"] = _attribute(value)
    headers["content-type"] = headers.get("ce-datacontenttype", "application/json")


def _may_be_json(opened: Opened, declared: bool) -> bool:
    """A binary body may hold an envelope's words by chance."""
    return declared or opened.body.lstrip(b"\0\t\n\r \xbb\xbf\xef\xfe\xff").startswith(b"{")


def _event_data(event: dict[str, Any]) -> bytes:
    data, packed = event.pop("data", None), event.pop("data_base64", None)
    if packed is None:
        media = _media_type(str(event.get("datacontenttype") or "application/json"))
        if isinstance(data, str) and not media.endswith(("/json", "+json")):
            return data.encode(errors="surrogatepass")
        return b"" if data is None else write(data)
    if data is not None:
        raise InvalidMessage("The body is no valid CloudEvent: it has both data and data_base64")
    try:
        return base64.b64decode(packed if isinstance(packed, str) else "?", validate=True)
    except ValueError:
        raise InvalidMessage("The body is no valid CloudEvent: data_base64 is not Base64") from None


def _open_masstransit(opened: Opened, declared: bool) -> None:
    if not _may_be_json(opened, declared):
        return
    parsed = parse(text_of(opened.body), "MassTransit envelope")
    envelope = {name.lower(): value for name, value in parsed.items()} if isinstance(parsed, dict) else {}
    names, inner = envelope.get("messagetype"), envelope.get("headers")
    if not (isinstance(names, list) and names and "message" in envelope):
        if declared:
            raise InvalidMessage(
                "The body is no valid MassTransit envelope: it needs messageType and message"
            )
        return
    opened.body, headers = write(envelope["message"]), opened.headers
    for name, value in inner.items() if isinstance(inner, dict) else ():
        if value is not None:
            headers.setdefault(header_name(name), _attribute(value))
    _drop_own_naming(headers)
    headers.update({MASSTRANSIT_TYPES: ";".join(map(_attribute, names)), "content-type": "application/json"})
    for field, header in ("messageid", "messageid"), ("sourceaddress", "mt-source-address"):
        if envelope.get(field):
            headers[header] = _attribute(envelope[field])


def _drop_own_naming(headers: dict[str, str]) -> None:
    for name in "type", "message-type", "message-id", "ce-type", "ce-id":
        headers.pop(name, None)


def _attribute(value: Any) -> str:
    return value.strip() if isinstance(value, str) else write(value).decode()
