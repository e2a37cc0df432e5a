"""JSON that is read and written again with no number changed."""

import json
import re
from typing import Any

import msgspec

from chronicle_py import InvalidMessage

Number = msgspec.Raw
"""A number with a point or an exponent, as it was written."""

_parse = json.JSONDecoder(parse_float=Number, parse_constant=Number).decode
_write = msgspec.json.Encoder().encode

# A float keeps 15 digits. These may match inside text too, which only costs time.
_LONG = r"(?<=\d{8}\.)\d++|\d{8,}+"
_LONG_OR_PADDED = re.compile(rf"\.(?:{_LONG}|\d*0)\s*[,}}\]]")
_DELIMITERS_ALIKE = bytes.maketrans(b":[]}E", b",,,,e")

may_round_an_integer = re.compile(rf"\.(?:{_LONG})[\deE+-]*+\s*[,}}\]]").search


def may_round_a_decimal(text: str) -> bool:
    """Whether a number has many digits, a zero at its end, or an exponent."""
    if _LONG_OR_PADDED.search(text):
        return True
    # Without its digits, a number with an exponent is a lone `e`. A pattern would be ten times slower.
    return (
        text.encode(errors="replace").translate(_DELIMITERS_ALIKE, b"0123456789.+- \t\r\n").find(b",e,") >= 0
    )


def text_of(body: bytes | bytearray) -> str:
    try:
        return body.decode("utf-8" if body[:2] == b'{"' else json.detect_encoding(body))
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
        return _write(value)
    except UnicodeEncodeError:
        raise InvalidMessage("The body holds a lone surrogate, which is not valid Unicode") from None
    except RecursionError:
        raise InvalidMessage("The body is nested too deeply") from None
