"""Tells a service that is out of reach from one that said no."""

import errno
import socket

from chronicle_py.errors import CompensationRejected, SagaRejected, StepFailed

_BUILT_IN = (ConnectionError, TimeoutError, MemoryError, socket.gaierror)
_NETWORK_ERRNOS = {
    getattr(errno, name, -1)
    for name in ("ENETDOWN", "ENETUNREACH", "ENETRESET", "EHOSTDOWN", "EHOSTUNREACH", "ENOTCONN", "ENOBUFS",
                 "EADDRNOTAVAIL", "EMFILE")
}  # fmt: skip

_HTTP = {"TimeoutException", "NetworkError", "RemoteProtocolError", "ProxyError"}
_CLIENTS = {
    "httpx": _HTTP,
    "httpcore": _HTTP,
    "aiohttp": {"ClientConnectionError", "ClientPayloadError"},
    "requests": {"ConnectionError", "Timeout", "ChunkedEncodingError"},
    "urllib3": {"TimeoutError", "ProtocolError", "EmptyPoolError"},
    "sqlalchemy": {"TimeoutError", "DisconnectionError", "OperationalError"},
    "asyncpg": {"PostgresConnectionError", "OperatorInterventionError", "TooManyConnectionsError"},
    "psycopg": {"OperationalError"},
    "psycopg2": {"OperationalError"},
    "redis": {"ConnectionError", "TimeoutError", "ClusterDownError"},
    "pymongo": {"ConnectionFailure", "ExecutionTimeout", "WTimeoutError"},
    "botocore": {"ConnectionError", "HTTPClientError"},
}
"""Base classes by package and name, so that no client is imported."""

_VERDICTS = (SagaRejected, CompensationRejected, StepFailed)
"""They say what their cause means, so it is not looked at."""

_DEEPEST = 20


def is_outage(error: BaseException, fatal: tuple[type[Exception], ...] = (), depth: int = 0) -> bool:
    if isinstance(error, fatal + _VERDICTS) or depth > _DEEPEST:
        return False
    if isinstance(error, BaseExceptionGroup):
        return all(is_outage(member, fatal, depth + 1) for member in error.exceptions)
    cause = error.__cause__
    return _looks_like_one(error) or (cause is not None and is_outage(cause, fatal, depth + 1))


def _looks_like_one(error: BaseException) -> bool:
    if isinstance(error, _BUILT_IN) or (isinstance(error, OSError) and error.errno in _NETWORK_ERRNOS):
        return True
    if type(error) is OSError and str(error).startswith("Multiple exceptions: "):
        return True  # What asyncio raises when each of a host's addresses refuses.
    for kind in type(error).__mro__:
        package = kind.__module__.partition(".")[0]
        if kind.__name__ in _CLIENTS.get(package, ()):
            return True
        if kind.__name__ == "InterfaceError" and package in _CLIENTS and "closed" in str(error):
            return True  # Its other meanings are mistakes in the caller's code.
    return getattr(error, "connection_invalidated", None) is True
