"""Checkpoints as text: a C2SP tlog-checkpoint inside a C2SP signed-note, signed with Ed25519."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from core.errors import LogError

ED25519 = b"\x01"

_KEY = re.compile(r"([!-*,-~]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})")
_BODY = re.compile(r"([!-*,-~]+)\n(0|[1-9][0-9]{0,17})\n([A-Za-z0-9+/]{43}=)\n")
# 68 bytes: a key id and an Ed25519 signature. Other lines, such as a witness's, are passed over.
_SIGNATURE = re.compile(r"^— (\S+) ([A-Za-z0-9+/]{91}=)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes

    @property
    def body(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"

    @classmethod
    def read_unverified(cls, note: str) -> Self:
        if not (match := _BODY.match(note)):
            raise LogError(
                "That is not a checkpoint, which has an origin, a size, a root, an empty line and a signature."
            )
        return cls(match[1], int(match[2]), b64decode(match[3]))

    def ensure_within(self, size: int) -> None:
        if size < self.size:
            raise LogError(
                f"Entry {size} is missing: the checkpoint covers {self.size:,} entries, and the log has {size:,}."
            )

    def describe_rewrite(self) -> str:
        return (
            f"Entries 0 to {self.size - 1} are not those that the checkpoint covers: the log was rewritten."
        )

    def sign(self, private: Ed25519PrivateKey) -> str:
        key = VerifierKey(self.origin, private.public_key().public_bytes_raw())
        signature = b64encode(key.id + private.sign(self.body.encode())).decode()
        return f"{self.body}\n— {self.origin} {signature}\n"


@dataclass(frozen=True, slots=True)
class VerifierKey:
    origin: str
    public: bytes

    def __str__(self) -> str:
        return f"{self.origin}+{self.id.hex()}+{b64encode(ED25519 + self.public).decode()}"

    @property
    def id(self) -> bytes:
        return sha256(f"{self.origin}\n".encode() + ED25519 + self.public).digest()[:4]

    @classmethod
    def parse(cls, text: str) -> Self:
        if match := _KEY.fullmatch(text := text.strip()):
            key = cls(match[1], b64decode(match[3])[1:])
            if str(key) == text:
                return key
        raise ValueError("That is not a whole verifier key. `sayso audit key` prints one: ORIGIN+ID+KEY.")

    def open(self, note: str) -> Checkpoint:
        """The checkpoint in this note, if this key signed it."""
        checkpoint = Checkpoint.read_unverified(note)
        if checkpoint.origin != self.origin:
            raise LogError(
                f"The checkpoint is of the log {checkpoint.origin}, but the key is for {self.origin}."
            )
        signatures = _SIGNATURE.findall(note) if note.startswith(checkpoint.body + "\n") else []
        if not any(name == self.origin and self._signed(checkpoint, b64decode(s)) for name, s in signatures):
            raise LogError("The checkpoint was not signed with this key, or was altered afterwards.")
        return checkpoint

    def open_earlier(self, note: str) -> Checkpoint:
        """As `open`, but under any origin: a restore changes the origin and keeps the key and the entries."""
        return replace(self, origin=Checkpoint.read_unverified(note).origin).open(note)

    def _signed(self, checkpoint: Checkpoint, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature[4:], checkpoint.body.encode())
        except InvalidSignature:
            return False
        return signature[:4] == self.id


def tidy_note(text: str) -> str:
    """Undo what mail programs and editors do to a note: a byte order mark, CRLF, indentation."""
    return "".join(line.strip() + "\n" for line in text.removeprefix("\ufeff").strip().splitlines())
