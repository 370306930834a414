"""Addresses, signing secrets and tokens, encrypted under a key that is not in the database."""

import base64
import json
from dataclasses import asdict, dataclass
from typing import ClassVar, Self

from cryptography.fernet import Fernet, InvalidToken

from core import keys
from notifications.errors import Undelivered


@dataclass(frozen=True, repr=False)
class Sealed:
    PURPOSE: ClassVar[str]
    """Each has a key of its own, so that none can be passed off as another."""
    UNREADABLE: ClassVar[str] = "It cannot be read."

    def encrypt(self) -> str:
        return self._cipher().encrypt(json.dumps(asdict(self)).encode()).decode()

    @classmethod
    def decrypt(cls, sealed: str, *, max_age_seconds: int | None = None) -> Self:
        try:
            return cls(**json.loads(cls._cipher().decrypt(sealed, max_age_seconds)))
        except InvalidToken:
            raise Undelivered(cls.UNREADABLE) from None

    @classmethod
    def _cipher(cls) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(keys.derive(cls.PURPOSE)))


@dataclass(frozen=True, repr=False)
class Address(Sealed):
    url: str
    secret: str = ""
    old_secret: str = ""
    old_secret_ends: float = 0

    PURPOSE = "notification destinations"
    UNREADABLE = "The address was saved under another audit key. Edit the destination and enter it again."


@dataclass(frozen=True, repr=False)
class SlackTokens(Sealed):
    bot: str
    app: str

    PURPOSE = "Slack tokens"
    UNREADABLE = "Slack's tokens were saved under another audit key. Enter them again under Settings → Slack."
