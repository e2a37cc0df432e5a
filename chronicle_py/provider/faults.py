"""The errors that every provider raises."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from chronicle_py.errors import ChronicleError, StoreError

# Greedy, so that it also covers a password whose @, / or ? was not escaped.
_USER_PASSWORD = re.compile(r"(?:(?<=://)|^)[^:]*:(?!//)(.*)@", re.DOTALL)
_USER = re.compile(r"(?<=://)[^/]*@")  # In redis://secret@host, it is meant as the password.
_HOST = r"(?:\[[^]]*]|[^:/?@,[]*)(?::\d+)?"
# After a well-formed address, an @ in an option's value ends no password.
_BEFORE_OPTIONS = re.compile(rf"[^:/]*://(?:[^/?]*@)?{_HOST}(?:,{_HOST})*(?:/[^?@]*)?(?=\?[^=@]*=)")
_OPTION_PASSWORD = re.compile(r"password=([^&]*)", re.IGNORECASE)


class MissingDriver(ChronicleError, ImportError):
    """A store's driver is not installed."""


@contextmanager
def driver_from_extra(extra: str) -> Iterator[None]:
    """Wrap a provider's imports in this, to tell users which extra they lack."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingDriver(
            f"This store needs the {error.name!r} package. Install chronicle-saga with its "
            f"{extra!r} extra: chronicle-saga[{extra}].",
            name=error.name,
        ) from error


def check_format(found: int, supported: int, store: str) -> None:
    """Refuse a store that a later release has written."""
    if found > supported:
        raise StoreError(
            f"{store} has format version {found}, and this release reads up to version {supported}. "
            "Upgrade chronicle-saga. Nothing was changed."
        )


def _without_options(url: str) -> str:
    """All of the URL, if its options can't be told from a password."""
    address = _BEFORE_OPTIONS.match(url)
    return address[0] if address else url


def hide_passwords(text: str, url: str) -> str:
    """The text without the URL's passwords, or the pieces that a driver might split them into."""
    passwords = {*_USER_PASSWORD.findall(_without_options(url)), *_OPTION_PASSWORD.findall(url)}
    secrets = passwords | {
        piece for password in passwords for piece in re.split(r"[\s@/?#:,&=\[\]]", password)
    }
    secrets |= {unquote(secret) for secret in secrets}
    secrets |= {repr(secret)[1:-1] for secret in secrets}
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", text, flags=re.IGNORECASE)
    return text


class DriverErrors:
    """`with errors:` turns what a driver raises into a `StoreError` that holds no password.

    Make one for a connection and use it for every call; calls may overlap.
    """

    def __init__(self, kind: str, target: object = None) -> None:
        """`kind` is such as "Redis"; `target` is the URL, or the user's client."""
        self._url = target if isinstance(target, str) else ""
        address = _OPTION_PASSWORD.sub("", _without_options(self._url))
        address = _USER.sub("", _USER_PASSWORD.sub("", address).partition("?")[0])
        self.store = f"The {kind} store at {address}" if address else f"The {kind} store"
        """How a message names the store, at the start of a sentence."""

    def explain(self, error: Exception) -> str:
        """The cause in words. Override it where a driver's own text says too little."""
        if isinstance(error, TimeoutError) and not str(error):
            return "the server did not answer in time"
        return f"{type(error).__name__}: {error}"

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None or not isinstance(error, Exception) or isinstance(error, ChronicleError):
            return
        failure = StoreError(f"{self.store} failed: {hide_passwords(self.explain(error), self._url)}")
        try:
            raise failure
        finally:
            # `from None` would only hide the driver's exception, and error reporters still read it.
            failure.__context__ = None
