"""Idempotency keys. Each derives from its cause, not from its sequence, which a restore can reuse."""

from hashlib import blake2b

from chronicle_py.rules.entries import Named


def seed_from(cause: str, place: str, value: bytes = b"") -> str:
    return blake2b(f"{cause}\n{place}\n".encode(errors="surrogatepass") + value, digest_size=12).hexdigest()


def effect_key(life: str, sequence: int, entry: Named) -> str:
    if entry.seed is None:
        return f"{life}-{sequence}"
    return blake2b(f"{life}\n{entry.seed}".encode(), digest_size=16).hexdigest()


def undo_key(forward_key: str, times_doubted: int) -> str:
    return f"{forward_key}-u{times_doubted or ''}"
