import hmac
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from audit.entries import NO_PREVIOUS, TAGS, Header, format_time
from audit.merkle import Frontier, split_hashes
from core import jsontext, keys
from core.db.compression import CompressedTextField


class Entry(models.Model):
    """`header` is the record. The other columns repeat parts of it for searching, and are verified against it."""

    seq = models.BigIntegerField(primary_key=True)
    header = models.TextField()
    subtrees = models.BinaryField()
    """The hashes that `Frontier.append` returned for this leaf, from which any proof can be put together."""
    time = models.DateTimeField(db_index=True)
    type = models.TextField()
    actor = models.TextField()
    agent = models.TextField(blank=True)
    run = models.TextField(blank=True)
    request = models.TextField(blank=True)
    risk = models.TextField(blank=True)
    environment = models.TextField(blank=True)
    tool = models.TextField(blank=True)
    team = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "entries"
        default_permissions = ("view",)
        indexes = [
            models.Index(fields=["request"], name="entry_request"),
            models.Index(fields=["type", "seq"], name="entry_type"),
        ]

    def __str__(self) -> str:
        return f"{self.seq} {self.type}"

    @cached_property
    def decoded(self) -> Header:
        return Header.decode(self.header)

    @staticmethod
    def columns_for(header: Header) -> dict[str, Any]:
        tags = {name: header.tags.get(name, "") for name in TAGS}
        return {"seq": header.seq, "time": header.time, "type": header.type, "actor": header.actor, **tags}


class Payload(models.Model):
    """An entry's content. It sits apart so that it can be erased while the chain stays whole."""

    seq = models.BigIntegerField(primary_key=True)
    salt = models.BinaryField()
    text = CompressedTextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"payload {self.seq}"

    @cached_property
    def content(self) -> dict[str, Any]:
        return dict(jsontext.loads(self.text))


class Head(models.Model):
    """The end of the log. Its seal needs the key, so someone with only the database cannot move it."""

    ID = 1

    id = models.SmallIntegerField(primary_key=True, default=ID)
    origin = models.TextField()
    size = models.BigIntegerField(default=0)
    leaf = models.BinaryField(default=NO_PREVIOUS)
    frontier = models.BinaryField(default=b"")
    time = models.DateTimeField()
    seal = models.TextField()
    lost_size = models.BigIntegerField(null=True)
    """Set by a process that saw the log at this size, and then found the database to be an older copy."""

    class Meta:
        default_permissions = ()
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_head")]

    def __str__(self) -> str:
        return f"{self.origin} at {self.size}"

    @property
    def tree(self) -> Frontier:
        return Frontier(self.size, split_hashes(bytes(self.frontier)))

    @property
    def is_sealed(self) -> bool:
        return hmac.compare_digest(self.seal.encode(), self.compute_seal().encode())

    def compute_seal(self) -> str:
        parts = (self.origin, self.size, self.leaf.hex(), self.frontier.hex(), format_time(self.time))
        return keys.digest("log head", "\n".join(map(str, parts)))


class IssuedCheckpoint(models.Model):
    """The size of a checkpoint that somebody may hold, and will want an export checked against."""

    size = models.BigIntegerField(primary_key=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"checkpoint at {self.size}"


class Verification(models.Model):
    """One check of the live log; the highest id is the latest. It is no entry, as a broken log may take none."""

    finished_at = models.DateTimeField(default=timezone.now)
    sound = models.BooleanField()
    problem = models.TextField(blank=True)
    size = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()
        get_latest_by = "id"

    def __str__(self) -> str:
        return self.problem or f"sound at {self.size}"
