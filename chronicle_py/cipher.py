"""Encryption of what sagas store."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

from chronicle_py.errors import SagaDefinitionError

KEY_BYTES = 32
_SALT, _NONCE = 16, 12
_USES_OF_A_SUBKEY = 2**24
"""Random nonces are safe for about 2**32 uses of one key, which a busy service would reach in days."""


class Cipher(Protocol):
    """Authenticated encryption. It is called on the event loop, so keep a KMS's data keys at hand."""

    def encrypt(self, plain: bytes, context: bytes, /) -> bytes:
        """Seal `plain`, bound to `context`, which is not stored with it."""

    def decrypt(self, sealed: bytes, context: bytes, /) -> bytes:
        """Raise any exception if the key or the context is another, or `sealed` was changed."""


class AesCipher:
    """AES-256-GCM. Each key has 32 random bytes. The first encrypts, and each is tried to decrypt."""

    def __init__(self, keys: Sequence[bytes]) -> None:
        if isinstance(keys, bytes | str) or not keys:
            raise SagaDefinitionError("AesCipher takes a list of keys, the newest first")
        if not all(isinstance(key, bytes) and len(key) == KEY_BYTES for key in keys):
            raise SagaDefinitionError(
                f"Each key of AesCipher must be {KEY_BYTES} bytes. Decode one that is in base64 or hex first."
            )
        self._keys = [*keys]
        self._subkey = lru_cache(maxsize=1024)(self._derive)
        self._renew()

    def encrypt(self, plain: bytes, context: bytes, /) -> bytes:
        """With the first key."""
        self._uses += 1
        if self._uses > _USES_OF_A_SUBKEY:
            self._renew()
        (salt, aes), nonce = self._current, os.urandom(_NONCE)
        return b"".join((salt, nonce, aes.encrypt(nonce, plain, context)))

    def decrypt(self, sealed: bytes, context: bytes, /) -> bytes:
        """With whichever key fits."""
        from cryptography.exceptions import InvalidTag

        salt, nonce, body = sealed[:_SALT], sealed[_SALT : _SALT + _NONCE], sealed[_SALT + _NONCE :]
        for index in range(len(self._keys)):
            try:
                plain: bytes = self._subkey(index, salt).decrypt(nonce, body, context)
            except InvalidTag:
                continue
            return plain
        raise ValueError("No key fits, or the ciphertext was changed")

    def _renew(self) -> None:
        salt = os.urandom(_SALT)
        self._current, self._uses = (salt, self._subkey(0, salt)), 0

    def _derive(self, index: int, salt: bytes) -> Any:
        try:
            from cryptography.hazmat.primitives.ciphers.aead import AESGCM
            from cryptography.hazmat.primitives.hashes import SHA256
            from cryptography.hazmat.primitives.kdf.hkdf import HKDF
        except ImportError as error:
            raise ImportError(
                "AesCipher needs the 'encryption' extra: chronicle-saga[encryption]."
            ) from error
        return AESGCM(HKDF(SHA256(), KEY_BYTES, salt, b"chronicle").derive(self._keys[index]))
