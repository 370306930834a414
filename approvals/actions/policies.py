"""Changes to the policy and to the other choices that belong to the organisation."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256

from django.db import IntegrityError

from accounts.actions.checks import ensure_admin
from accounts.events import actor_of
from accounts.locks import lock_with_admins
from accounts.models import DEFAULT_POLICY, User
from approvals.events import Event
from approvals.models import MediaOrigin, PolicyVersion
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, Refusal
from core.visible_text import one_line
from policy import load_policy

# Strict, because these go into the Content-Security-Policy header.
_ORIGIN = re.compile(r"https?://[a-z0-9]([a-z0-9.-]{0,150}[a-z0-9])?(:[0-9]{1,5})?")
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


def ensure_valid_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise Refusal(
            f"“{one_line(name, 80)}” cannot be a policy's name. "
            "Use up to 64 small letters, digits and . - _, such as “laptops”."
        )


def activate_policy(
    text: str, *, name: str = DEFAULT_POLICY, note: str = "", based_on: int | None = None, actor: User | None
) -> PolicyVersion:
    """Make this the active version of `name`, which may be new, or raise PolicyError and change nothing.

    `based_on` is the version that the author started from, so that they cannot overwrite a newer one unseen.
    """
    ensure_valid_name(name)
    load_policy(text)
    digest = sha256(text.encode()).hexdigest()
    overtaken = Conflict("Somebody else changed the policy meanwhile. Look at their version first.")
    with log.transaction():
        ensure_admin(actor)
        latest = PolicyVersion.objects.filter(name=name).first()
        if latest and latest.digest == digest:
            return latest
        previous = latest.number if latest else 0
        if based_on not in (None, previous):
            raise overtaken
        try:
            version = PolicyVersion.objects.create(
                name=name, number=previous + 1, digest=digest, text=text, note=note, author=actor
            )
        except IntegrityError:
            raise overtaken from None
        payload = {"text": text, "note": note, STORED: read_columns(version, "created_at")}
        data = {"policy": version.number, "policy_name": name}
        log.record(Event.POLICY_ACTIVATED, actor=actor_of(actor), data=data, payload=payload)
    return version


@log.transaction()
def set_media_origins(
    origins: Iterable[str],
    *,
    check: Callable[[Iterable[MediaOrigin]], None] | None = None,
    actor: User | None,
) -> None:
    if actor:
        lock_with_admins(actor, actor)  # The list has no row of its own to lock.
    ensure_admin(actor)
    if check:
        check(MediaOrigin.objects.all())
    wanted = sorted({origin.strip().lower().rstrip("/") for origin in origins} - {""})
    for origin in wanted:
        if not _ORIGIN.fullmatch(origin):
            raise Refusal(
                f"{origin} is not an origin. Write it like https://media.example.com, with no path."
            )
    MediaOrigin.objects.exclude(origin__in=wanted).delete()
    MediaOrigin.objects.bulk_create([MediaOrigin(origin=origin) for origin in wanted], ignore_conflicts=True)
    log.record(Event.MEDIA_ORIGINS_CHANGED, actor=actor_of(actor), payload={"origins": wanted})
