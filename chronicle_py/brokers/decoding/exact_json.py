"""JSON that is read and written again with no number changed."""

import json
from typing import Any

import msgspec

from chronicle_py import InvalidMessage

Number = msgspec.Raw
"""A number with a point or an exponent, as it was written."""

_parse = json.JSONDecoder(parse_float=Number, parse_constant=Number).decode


def text_of(body: bytes | bytearray) -> str:
    try:
        return body.decode(json.detect_encoding(body))
    except UnicodeDecodeError as error:
        raise InvalidMessage(
            f"The body is not JSON: byte {error.start} is not valid {error.encoding}. "
            "Send it as UTF-8, or read it with `decode`."
        ) from None


def parse(text: str, what: str) -> Any:
    try:
        return _parse(text)
    except RecursionError:
        problem = "recursion limit exceeded"
    except json.JSONDecodeError as error:
        problem = str(error)
    except ValueError:
        problem = "a number is too long"
    raise InvalidMessage(f"The body is no valid {what}: Invalid JSON: {problem}")


def write(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        raise InvalidMessage("The body holds a lone surrogate, which is not valid Unicode") from None
    except RecursionError:
        raise InvalidMessage("The body is nested too deeply") from None
