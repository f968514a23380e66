"""Encrypts what has to be stored with its secrets in it."""

import hashlib
import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

NONCE_BYTES = 12


def encrypt(clear: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, clear, None)


def decrypt(sealed: bytes | memoryview) -> bytes:
    """Raises `cryptography.exceptions.InvalidTag` for what another key encrypted."""
    return _cipher().decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)


def _cipher() -> AESGCM:
    return AESGCM(hashlib.sha256(settings.ENCRYPTION_KEY).digest())
