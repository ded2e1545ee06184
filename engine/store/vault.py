"""Encryption of stored secrets."""

import base64
import hmac
import os
from typing import Any

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from engine.base import redaction
from engine.errors import StartError

KEY_FILE = "encryption-key"
_NONCE_BYTES = 12


class Vault:
    """AES-GCM. A secret opens only with the binding (its row and URL) that it was sealed with."""

    def __init__(self, key: str, source: str = "STELLWERK_ENCRYPTION_KEY") -> None:
        try:
            self._key = base64.urlsafe_b64decode(key.strip() + "==")
        except ValueError:
            self._key = b""
        if len(self._key) != 32:
            raise StartError(f"{source} must hold 32 bytes in URL-safe base64.")
        self._cipher = AESGCM(self._key)
        self.lasting_secret: str | None = None
        """A secret of this installation that is stored sealed, and stays the same when the key is rotated."""

    def seal(self, secrets: dict[str, Any], *binding: str, owner: str = "") -> bytes:
        redaction.remember(secrets, owner)
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, msgspec.json.encode(secrets), msgspec.json.encode(binding))

    def unseal(self, sealed: bytes, *binding: str, owner: str = "") -> dict[str, Any]:
        nonce, body = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        plain = self._cipher.decrypt(nonce, body, msgspec.json.encode(binding))
        secrets = msgspec.json.decode(plain, type=dict[str, Any])
        redaction.remember(secrets, owner)
        return secrets

    def derive(self, purpose: str) -> str:
        """A secret that follows from the key, and so needs no storage. It changes when the key is rotated."""
        return hmac.new(self._key, purpose.encode(), "sha256").hexdigest()

    def derive_lasting(self, purpose: str) -> str:
        """A derived secret that survives a rotation of the key, for values that are stored or handed out."""
        assert self.lasting_secret
        return hmac.new(self.lasting_secret.encode(), purpose.encode(), "sha256").hexdigest()
