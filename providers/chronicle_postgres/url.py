"""Reads a URL as libpq, SQLAlchemy, Prisma or a hosting service wrote it.

asyncpg knows few of their options, and would send the rest to the server as settings.
"""

import re
import socket
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from chronicle_postgres.options import Options
from chronicle_postgres.security import translate_security

POOL_SIZE = 8

_FOR_ASYNCPG = frozenset(
    """host port user password passfile dbname database service krbsrvname gsslib sslmode sslcert sslkey
    sslpassword sslrootcert sslcrl sslnegotiation ssl_min_protocol_version ssl_max_protocol_version
    application_name options""".split()  # noqa: SIM905
)
# They tune what only their own client has, or label a link. The store's `timeout` bounds each call.
_OF_NO_CONCERN = ("pool_timeout", "socket_timeout", "command_timeout", "supa", "sslcompression")
_SETTING_IN_OPTIONS = re.compile(r"(?<!\S)(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)")
_TCP_OPTIONS = {
    "keepalives_idle": getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None)),
    "keepalives_interval": getattr(socket, "TCP_KEEPINTVL", None),
    "keepalives_count": getattr(socket, "TCP_KEEPCNT", None),
    "tcp_user_timeout": getattr(socket, "TCP_USER_TIMEOUT", None),
}


@dataclass(frozen=True, repr=False)
class Address:
    """All that a URL says about how to connect."""

    urls: list[str]
    """One for each host, as asyncpg takes it."""
    settings: dict[str, str]
    """The server's settings, such as `search_path`."""
    socket_options: list[tuple[int, int, int]]
    connect_timeout: float | None
    pool_size: int
    pooled: bool | None
    """Whether a pooler may give each transaction another session; None if that is to be found out."""
    wanted_server: str | None
    """libpq's `target_session_attrs`."""
    advice: str
    """What to add to the error of a certificate or a server that doesn't meet the URL's demands."""


def read_url(url: str) -> Address:
    parts = urlsplit(url)
    fields = parse_qs(parts.query, strict_parsing=True)
    # SQLAlchemy repeats `host` for each one.
    options = Options({name: ",".join(each) if name == "host" else each[-1] for name, each in fields.items()})
    for name in _OF_NO_CONCERN:
        options.pop(name, None)
    if fallback := options.pop("fallback_application_name", None):
        options.setdefault("application_name", fallback)
    taken: dict[str, Any] = {
        "advice": translate_security(options),
        "socket_options": _take_socket_options(options),
        "connect_timeout": options.take(NonNegativeFloat, "connect_timeout", "timeout") or None,
        "pool_size": options.take(PositiveInt, "connection_limit") or POOL_SIZE,
        "pooled": _take_pooled(options),
        "wanted_server": options.pop("target_session_attrs", None),
    }
    settings = _take_settings(options)
    login, at, hosts = parts.netloc.rpartition("@")
    login = login.replace("@", "%40") + at  # asyncpg would end the login at the first one.
    urls = [f"postgresql://{login}{host}{parts.path}?{urlencode(options)}" for host in hosts.split(",")]
    return Address(urls, settings, **taken)


def _take_pooled(options: Options) -> bool | None:
    pooled: bool | None = options.take(bool, "pgbouncer")
    cache_size = options.take(NonNegativeInt, "statement_cache_size", "prepared_statement_cache_size")
    return True if cache_size == 0 else pooled


def _take_socket_options(options: Options) -> list[tuple[int, int, int]]:
    """As in libpq, 0 leaves the system's default, and an option that the system lacks has no effect."""
    chosen = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, int(options.take(bool, "keepalives") is not False))]
    for name, option in _TCP_OPTIONS.items():
        if (value := options.take(NonNegativeInt, name)) and option is not None:
            chosen.append((socket.IPPROTO_TCP, option, value))
    return chosen


def _take_settings(options: Options) -> dict[str, str]:
    """What else `options` holds, such as Neon's `endpoint=`, is for a proxy, which reads it at login."""
    switches = options.pop("options", "")
    settings = {
        name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value)
        for name, value in _SETTING_IN_OPTIONS.findall(switches)
    }
    if rest := _SETTING_IN_OPTIONS.sub("", switches).strip():
        options["options"] = rest
    if schema := options.take(str, "schema", "currentSchema"):
        settings["search_path"] = '"' + schema.replace('"', '""') + '"'
    return settings | {name: options.pop(name) for name in [*options] if name not in _FOR_ASYNCPG}
