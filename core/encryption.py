"""Encrypts JSON under a key that is not in the database."""

import os
from base64 import b64decode, b64encode
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from core import jsontext, keys

NONCE_BYTES = 12


def encrypt(value: Any, *, purpose: str, holder: object) -> str:
    """It can be decrypted only for the same `holder`, so it is of no use in another row."""
    nonce = os.urandom(NONCE_BYTES)
    sealed = AESGCM(keys.derive(purpose)).encrypt(nonce, jsontext.dumps(value).encode(), str(holder).encode())
    return b64encode(nonce + sealed).decode()


def decrypt(text: str, *, purpose: str, holder: object) -> Any | None:
    """None if it was altered, or encrypted under another key."""
    try:
        data = b64decode(text)
        plain = AESGCM(keys.derive(purpose)).decrypt(
            data[:NONCE_BYTES], data[NONCE_BYTES:], str(holder).encode()
        )
    except (InvalidTag, ValueError):
        return None
    return jsontext.loads(plain.decode())
