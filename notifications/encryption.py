"""A destination's address and signing secrets, encrypted under a key that is not in the database."""

import base64
import json
from dataclasses import asdict, dataclass
from typing import Self

from cryptography.fernet import Fernet, InvalidToken

from core import keys
from notifications.errors import Undelivered


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    secret: str = ""
    old_secret: str = ""
    old_secret_ends: float = 0

    def encrypt(self) -> str:
        return _cipher().encrypt(json.dumps(asdict(self)).encode()).decode()

    @classmethod
    def decrypt(cls, sealed: str) -> Self:
        try:
            return cls(**json.loads(_cipher().decrypt(sealed)))
        except InvalidToken:
            raise Undelivered(
                "The address was saved under another audit key. Edit the destination and enter it again."
            ) from None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(keys.derive("notification destinations")))
