"""Digests by which users' values are looked up. With a cipher they are keyed, or they could be guessed."""

from hashlib import blake2b

from chronicle_py.errors import InvalidMessage, SagaUsageError
from chronicle_py.ids import id_text


def digests(index_key: bytes, content: bytes) -> tuple[str, ...]:
    """The one to store, and then the one that was stored before encryption was turned on."""
    plain = blake2b(content, digest_size=12).hexdigest()
    return (keyed(index_key, plain), plain) if index_key else (plain,)


def keyed(index_key: bytes, plain: str) -> str:
    """It needs no value, so what waits from before encryption was turned on can still be matched."""
    return blake2b(plain.encode(), digest_size=12, key=index_key).hexdigest()


def association_digests(index_key: bytes, saga: str, field: str, value: object) -> tuple[str, ...]:
    """Raises `InvalidMessage` for a value that could be no saga's id."""
    if not isinstance(field, str) or not field:
        raise SagaUsageError("An association's field is named with text")
    text = id_text(value, f"The value of the association {field!r}")
    return digests(index_key, f"{len(saga)} {saga}{field}\n{text}".encode(errors="surrogatepass"))


def timer_digests(index_key: bytes, key: object) -> tuple[str, ...]:
    try:
        return digests(index_key, id_text(key, "A timer's key").encode())
    except InvalidMessage as error:
        raise SagaUsageError(str(error)) from None
