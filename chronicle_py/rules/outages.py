"""Tells a service that is out of reach from one that said no."""

import errno
import socket

from chronicle_py.errors import CompensationRejected, SagaRejected, StepFailed

_BUILT_IN = (ConnectionError, TimeoutError, MemoryError, socket.gaierror)
_NETWORK_ERRNOS = [
    getattr(errno, name, -1)
    for name in ("ENETDOWN", "ENETUNREACH", "ENETRESET", "EHOSTDOWN", "EHOSTUNREACH", "ENOTCONN", "ENOBUFS",
                 "EADDRNOTAVAIL", "EMFILE")
]  # fmt: skip

_HTTP = {"TimeoutException", "NetworkError", "RemoteProtocolError", "ProxyError"}
_CLIENTS = {
    "http": {"IncompleteRead"},
    "asyncio": {"IncompleteReadError"},
    "ssl": {"SSLEOFError", "SSLZeroReturnError", "SSLSyscallError"},
    "httpx": _HTTP,
    "httpcore": _HTTP,
    "aiohttp": {"ClientConnectionError", "ClientPayloadError"},
    "requests": {"ConnectionError", "Timeout", "ChunkedEncodingError"},
    "urllib3": {"TimeoutError", "ProtocolError", "EmptyPoolError"},
    "sqlalchemy": {"TimeoutError", "DisconnectionError", "OperationalError"},
    "asyncpg": {"PostgresConnectionError", "OperatorInterventionError", "TooManyConnectionsError"},
    "psycopg": {"OperationalError"},
    "psycopg2": {"OperationalError"},
    "pymysql": {"OperationalError"},
    "MySQLdb": {"OperationalError"},
    "redis": {"ConnectionError", "TimeoutError", "ClusterDownError"},
    "pymongo": {"ConnectionFailure", "ExecutionTimeout", "WTimeoutError"},
    "botocore": {"ConnectionError", "HTTPClientError"},
}
"""Base classes by package and name, so that no client is imported."""

_MYSQL = ("pymysql", "MySQLdb", "asyncmy")
_MYSQL_OUTAGES = (1040, 1053, 1203, 1205, 1213, 1290, 1927, 2002, 2003, 2005, 2006, 2013, 2055, 3024, 4031)
"""Too many connections, a shutdown, a wait for a lock, a failover, a lost connection or a timeout."""
_SQLITE_OUTAGES = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_CANTOPEN", "SQLITE_IOERR")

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
        package = _package_of(kind)
        if kind.__name__ in _CLIENTS.get(package, ()):
            return not _refuses_statement(getattr(error, "orig", None) or error)
        if (package, kind.__name__) == ("urllib", "URLError"):
            return isinstance(reason := getattr(error, "reason", None), OSError) and _looks_like_one(reason)
        if kind.__name__ == "InterfaceError" and package in _CLIENTS and "closed" in str(error):
            return True  # Its other meanings are mistakes in the caller's code.
    return getattr(error, "connection_invalidated", None) is True


def _refuses_statement(error: BaseException) -> bool:
    """The drivers of MySQL and SQLite also call it operational when a CHECK fails, or a table is missing."""
    package = _package_of(type(error))
    if package == "sqlite3":
        return not getattr(error, "sqlite_errorname", "SQLITE_BUSY").startswith(_SQLITE_OUTAGES)
    code = error.args[0] if package in _MYSQL and error.args else None
    return isinstance(code, int) and code not in _MYSQL_OUTAGES


def _package_of(kind: type) -> str:
    return kind.__module__.partition(".")[0]
