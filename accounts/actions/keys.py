import secrets
from collections.abc import Iterable
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone

from accounts.actions.checks import ensure_admin, save_valid
from accounts.events import Event, actor_of
from accounts.locks import lock_person
from accounts.models import Agent, Key, User
from accounts.scopes import Scope
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, NotPermitted, Refusal

AGENT_PREFIX = "sayso_agent_"
USER_PREFIX = "sayso_user_"
HINT_LENGTH = 6
MAX_TOKEN_DAYS = 3650
MAX_OVERLAP_HOURS = 24 * 365


def hash_secret(secret: str) -> str:
    # Secrets are random and long, so a slow hash would add nothing.
    return sha256(secret.encode()).hexdigest()


@log.transaction()
def issue_key(
    holder: Agent | User,
    *,
    name: str = "",
    scopes: Iterable[Scope] | None = None,
    days: int | None = None,
    actor: User | None,
) -> str:
    """Return the new secret, which cannot be shown again.

    `scopes` and `days` limit a token. With neither, it does what its holder's present roles allow, until revoked.
    """
    if isinstance(holder, Agent):
        ensure_admin(actor)
        if holder.personal and actor:
            raise NotPermitted(f"{holder} is personal. Its owner gets a key with `sayso-client login`.")
        return store_key(Key(agent=holder, name=name), actor=actor)
    if actor not in (holder, None):
        raise NotPermitted("A token decides in its holder's name, so only they may make one.")
    person = lock_person(holder)
    if not (chosen := set(person.usable_scopes if scopes is None else scopes)):
        raise Refusal("Choose at least one thing that the token is for.")
    if days is not None and not 1 <= days <= MAX_TOKEN_DAYS:
        raise Refusal(f"A token can last for 1 to {MAX_TOKEN_DAYS} days, or until it is revoked.")
    token = Key(user=person, name=name, scopes=[scope for scope in Scope if scope in chosen])
    token.ends_at = token.created_at + timedelta(days=days) if days else None
    return store_key(token, actor=actor)


def store_key(key: Key, *, actor: User | None) -> str:
    """Give a new key its secret, and return that. The caller has checked that the actor may."""
    prefix = AGENT_PREFIX if key.agent else USER_PREFIX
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
    end_key(key, after=after, actor=actor)


def end_key(key: Key, *, after: timedelta = timedelta(0), actor: User | None) -> None:
    """The caller has checked that the actor may."""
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
