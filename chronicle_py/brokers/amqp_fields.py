"""Fields that RabbitMQ passes on from other clients, and that pamqp can't read or write."""

import struct
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from pamqp import decode

_LONGEST_SHORT_STRING = 255
_LAST_SECOND = 0xFFFFFFFF


def read_leniently() -> None:
    """pamqp drops the connection at such a field, on each redelivery, and has no hook but these tables."""
    decode.METHODS["shortstr"] = _short_string
    decode.METHODS["timestamp"] = decode.TABLE_MAPPING[b"T"] = _timestamp


def _short_string(data: bytes) -> tuple[int, str]:
    """Binary ids become text that still tells them apart, and still fits the field."""
    with suppress(ValueError):
        return decode.short_str(data)
    end = data[0] + 1
    text = data[1:end].decode(errors="backslashreplace")
    return end, text if len(text.encode()) <= _LONGEST_SHORT_STRING else sha256(data[1:end]).hexdigest()


def _timestamp(data: bytes) -> tuple[int, datetime]:
    """Some producers count in microseconds or nanoseconds."""
    with suppress(ValueError, OverflowError, OSError):
        return decode.timestamp(data)
    [count] = struct.unpack_from(">Q", data)
    while count > _LAST_SECOND:
        count //= 1000
    return 8, datetime.fromtimestamp(count, UTC)


def writable(value: Any) -> Any:
    """A received header in a form that pamqp can send: it refuses bytes, and cuts a double to 32 bits."""
    match value:
        case dict():
            return {name: writable(each) for name, each in value.items()}
        case list():
            return [writable(each) for each in value]
        case bytes():
            return bytearray(value)
        case float():
            with suppress(OverflowError):
                if struct.unpack(">f", struct.pack(">f", value)) == (value,):
                    return value
            return repr(value)
    return value
