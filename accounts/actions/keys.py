import secrets
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone

from accounts.actions.checks import ensure_admin, save_valid
from accounts.events import Event, actor_of
from accounts.locks import lock_person
from accounts.models import Agent, Key, User
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, NotPermitted

AGENT_PREFIX = "sayso_agent_"
USER_PREFIX = "sayso_user_"
HINT_LENGTH = 6


def hash_secret(secret: str) -> str:
    # Secrets are random and long, so a slow hash would add nothing.
    return sha256(secret.encode()).hexdigest()


@log.transaction()
def issue_key(holder: Agent | User, *, name: str = "", actor: User | None) -> str:
    """Return the new secret, which cannot be shown again."""
    if isinstance(holder, Agent):
        ensure_admin(actor)
        prefix, key = AGENT_PREFIX, Key(agent=holder, name=name)
    elif actor in (holder, None):
        prefix, key = USER_PREFIX, Key(user=lock_person(holder), name=name)
    else:
        raise NotPermitted("A token decides in its holder's name, so only they may make one.")
    secret = prefix + secrets.token_hex(24)
    key.digest, key.hint = hash_secret(secret), secret[: len(prefix) + HINT_LENGTH]
    save_valid(key)
    _record(Event.KEY_CREATED, key, actor)
    return secret


@log.transaction()
def revoke_key(key: Key, *, after: timedelta = timedelta(0), actor: User | None) -> None:
    """`after` leaves the key working for a while, so that its successor can be rolled out."""
    if key.user != actor:
        ensure_admin(actor)
    key = Key.objects.select_for_update(no_key=True).get(pk=key.pk)
    ends_at = timezone.now() + after
    if key.ends_at is None or ends_at < key.ends_at:
        key.ends_at = ends_at
        key.save(update_fields=["ends_at"])
        _record(Event.KEY_REVOKED, key, actor)


@log.transaction()
def rotate_key(key: Key, *, overlap: timedelta, actor: User | None) -> str:
    """Return the secret of an agent key's successor. Both work until the overlap ends."""
    ensure_admin(actor)
    key = Key.objects.select_for_update(no_key=True).get(pk=key.pk)
    if key.ends_at is not None:
        raise Conflict("That key has already been rotated or revoked. Make a new key instead.")
    secret = issue_key(key.holder, name=key.name, actor=actor)
    revoke_key(key, after=overlap, actor=actor)
    return secret


@log.transaction()
def replace_keys(agent: Agent, *, overlap: timedelta, actor: User | None) -> str:
    """Return a new secret, and end every other key of the agent after the overlap."""
    ensure_admin(actor)
    for key in agent.keys.order_by("pk"):
        revoke_key(key, after=overlap, actor=actor)
    return issue_key(agent, actor=actor)


def _record(event: Event, key: Key, actor: User | None) -> None:
    log.record(
        event,
        actor=actor_of(actor),
        tags={"agent": key.agent.name} if key.agent else {},
        data=key.describe(),
        payload={"name": key.name, "hint": key.hint, STORED: read_columns(key, "created_at")},
    )
