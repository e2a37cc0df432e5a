"""Saga ids and message ids, as text."""

import re
from uuid import UUID

from chronicle_py.errors import InvalidMessage

MAX_ID_BYTES = 512

_UUID_FORM = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")


def id_text(given: object, what: str) -> str:
    """In its one spelling."""
    text = checked_text(given, what)
    return text.lower() if len(text) == 36 and _UUID_FORM.fullmatch(text) else text


def checked_text(given: object, what: str) -> str:
    if type(given) is str:
        if 0 < len(given) <= MAX_ID_BYTES and given.isascii() and not given.isspace():
            return given
        text = given
    elif type(given) is int and -(2**64) < given < 2**64:
        return str(given)
    elif isinstance(given, str):
        text = str.__str__(given)
    elif isinstance(given, UUID):
        return str(given)
    elif isinstance(given, int) and not isinstance(given, bool):
        text = int.__repr__(given) if given.bit_length() < MAX_ID_BYTES * 4 else "9" * (MAX_ID_BYTES + 1)
    else:
        raise InvalidMessage(f"{what} must be a str, an int or a UUID, not {type(given).__name__}")
    size = len(text)
    if size <= MAX_ID_BYTES and not text.isascii():
        try:
            size = len(text.encode())
        except UnicodeEncodeError:
            raise InvalidMessage(f"{what} holds a lone surrogate, which is not valid Unicode") from None
    if size > MAX_ID_BYTES:
        raise InvalidMessage(f"{what} is longer than the limit of {MAX_ID_BYTES} bytes")
    if not size or text.isspace():
        raise InvalidMessage(f"{what} is empty")
    return text
