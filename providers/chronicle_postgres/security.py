"""Turns other clients' security options into asyncpg's. One that can't be met is refused."""

import logging
import os
import ssl
from typing import Literal

from chronicle_postgres.options import Options, refusal

logger = logging.getLogger("chronicle_py")

_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_SSL_WORDS = {"true": "verify-full", "1": "verify-full", "false": "disable", "0": "disable"}
_SSL_WORDS |= {"no-verify": "require"} | {mode: mode for mode in _MODES}

# libpq's options that asyncpg lacks, with the values that ask for nothing more than asyncpg does.
_UNSUPPORTED = {
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "sslsni": ("1",),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
}
_NO_CHANNEL_BINDING = (
    "asyncpg has no channel binding, so channel_binding=require is taken as sslmode=verify-full: the "
    "server's certificate must be for its host, from an authority in sslrootcert or else the system's."
)


def translate_security(options: Options) -> str:
    """Leave only options that asyncpg knows. Returns what a user must be told if TLS then fails."""
    for name, harmless in _UNSUPPORTED.items():
        if name in options and options.pop(name) not in harmless:
            raise refusal(f"a value for {name} that asyncpg can't enforce. Remove it if you can do without")
    _translate_ssl(options)
    if options.take(bool, "requiressl") and options.setdefault("sslmode", "require") in _MODES[:3]:
        raise refusal("requiressl, and an sslmode that doesn't require TLS. Give only sslmode")
    if options.take(Literal["strict", "accept_invalid_certs"], "sslaccept") == "strict":
        _verify_fully(options, "sslaccept=strict")
    binds = options.take(Literal["disable", "prefer", "require"], "channel_binding") == "require"
    if binds:
        _verify_fully(options, "channel_binding=require")
        logger.warning(_NO_CHANNEL_BINDING)
    if _roots(options) == "system":
        _verify_fully(options, "sslrootcert=system")
        options["sslrootcert"] = _system_roots()
    return _NO_CHANNEL_BINDING if binds else ""


def _translate_ssl(options: Options) -> None:
    if (word := options.pop("ssl", None)) is None:
        return
    if (mode := _SSL_WORDS.get(word.lower())) is None:
        raise refusal(f"a bad value for ssl. It should be true, false or one of {', '.join(_MODES)}")
    just_on = mode == "verify-full" and word not in _MODES
    if just_on and "sslmode" not in options:
        _verify_fully(options, "ssl=true")
    elif options.setdefault("sslmode", mode) not in (_MODES[3:] if just_on else [mode]):
        raise refusal("ssl and sslmode, which disagree. Give only sslmode")


def _verify_fully(options: Options, cause: str) -> None:
    if options.get("sslmode", "require") not in _MODES[1:]:
        raise refusal(f"{cause}, which needs TLS, and an sslmode that doesn't give it")
    options["sslmode"] = "verify-full"
    options["sslrootcert"] = _roots(options) or "system"


def _roots(options: Options) -> str | None:
    return options.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")


def _system_roots() -> str:
    if path := ssl.get_default_verify_paths().cafile:
        return path
    raise refusal(
        "an option that needs the system's root certificates, and OpenSSL knows no file of them here. "
        "Name one in sslrootcert, or in the environment as SSL_CERT_FILE"
    )
