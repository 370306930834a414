"""RFC 8628: a machine asks for a code, a person confirms it in a browser, and the machine collects an agent's key."""

import hmac
import re
import secrets
from datetime import datetime, timedelta
from itertools import count
from typing import Any, NamedTuple

from django.dispatch import Signal
from django.utils import timezone
from django.utils.text import slugify

from accounts.actions.agents import store_personal_agent
from accounts.actions.keys import end_key, hash_secret, store_key
from accounts.events import Event
from accounts.locks import lock_agent, lock_enrolment, lock_people, lock_person
from accounts.models import Agent, DeviceCode, Enrolment, Key, User
from accounts.oidc.links import has_left
from accounts.throttling import count_call
from audit import log
from core import keys
from core.errors import NotFound, NotPermitted, Refusal

LIFETIME = timedelta(minutes=10)
INTERVAL_SECONDS = 2
SLOW_DOWN_SECONDS = 5  # Section 3.5.
# Section 6.1: no vowels, so no words, and nothing that looks like a digit.
ALPHABET = "BCDFGHJKLMNPQRSTVWXZ"
USER_CODE_LENGTH = 8
MAX_MACHINE_LENGTH = 100
MAX_OPEN_CODES = 2000
MAX_OPEN_CODES_PER_ADDRESS = 50
MAX_TRIES_PER_MINUTE = 10
MAX_MACHINES_EACH = 20
OFF = "Enrolment is off. An admin can turn it on under Settings, Enrolment."

# Each receiver returns the names of `owner`'s personal agents that are stopped.
stopped_machines_wanted = Signal()


class OAuthError(Refusal):
    """`code` is one of those in RFC 6749, section 5.2, or RFC 8628, section 3.5."""

    commits = True  # A poll is noted, and a dead code is deleted.

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class TooManyTries(Refusal):
    status = 429
    code = "rate_limited"


class Codes(NamedTuple):
    device_code: str
    user_code: str


@log.transaction()
def start_login(machine: str, *, address: str, previous_key: str = "") -> Codes:
    """Anyone may ask, so this is bounded and logs nothing. `previous_key` is what the machine holds now."""
    if not Enrolment.current():
        raise OAuthError("unauthorized_client", OFF)
    if not (machine.isprintable() and len(machine) <= MAX_MACHINE_LENGTH):
        raise OAuthError(
            "invalid_request", f"`machine` is plain text of up to {MAX_MACHINE_LENGTH} characters."
        )
    now = timezone.now()
    # Kept for a while past their end, so that a late poll is told that its code has expired.
    DeviceCode.objects.filter(expires_at__lt=now - LIFETIME).delete()
    running = DeviceCode.objects.filter(expires_at__gt=now)
    if (
        running.count() >= MAX_OPEN_CODES
        or running.filter(address=address).count() >= MAX_OPEN_CODES_PER_ADDRESS
    ):
        raise OAuthError("slow_down", "Too many logins are waiting. Try again in a few minutes.", 429)
    codes = Codes(secrets.token_urlsafe(32), _choose_user_code())
    previous = Key.objects.filter(digest=hash_secret(previous_key), agent__personal=True).first()
    DeviceCode.objects.create(
        digest=hash_secret(codes.device_code),
        user_code_digest=_digest(codes.user_code),
        machine=machine.strip(),
        address=address,
        previous_key=None if previous is None or previous.has_ended else previous,
        expires_at=now + LIFETIME,
        interval_seconds=INTERVAL_SECONDS,
    )
    return codes


def format_user_code(typed: str) -> str:
    """Case, spaces and dashes do not matter."""
    letters = re.sub(r"[^A-Z0-9]", "", typed.upper())
    return f"{letters[: USER_CODE_LENGTH // 2]}-{letters[USER_CODE_LENGTH // 2 :]}"


def find_login(user_code: str, *, person: User, lock: bool = False) -> DeviceCode:
    """The login that waits under this code. Every try counts, right or wrong, so that none can be guessed."""
    if count_call(f"user-code:{person.pk}") > MAX_TRIES_PER_MINUTE:
        raise TooManyTries("You have tried too many codes. Wait a minute.")
    logins = DeviceCode.objects.select_for_update(no_key=True) if lock else DeviceCode.objects.all()
    waiting = logins.filter(person=None, expires_at__gt=timezone.now())
    if not (login := waiting.filter(user_code_digest=_digest(user_code)).first()):
        raise NotFound("That code is wrong, used or expired. Check it, or log in again in your terminal.")
    return login


@log.transaction()
def answer_login(user_code: str, *, confirmed: bool, actor: User) -> DeviceCode:
    login = find_login(user_code, person=actor, lock=True)
    login.person = lock_person(actor)
    if confirmed:
        if reason := reason_cannot_enrol(login.person, login):
            raise NotPermitted(reason)
        login.seal = _seal(login)
    login.save(update_fields=["person", "seal"])
    log.record(
        Event.ENROLMENT_CONFIRMED if confirmed else Event.ENROLMENT_DECLINED,
        actor=actor.actor,
        data={"user": actor.pk},
        payload={"machine": login.machine, "address": login.address},
    )
    return login


@log.transaction()
def collect_key(device_code: str) -> tuple[Agent, str]:
    """Once. The agent is made only now, so that a login which nobody finishes leaves nothing behind."""
    logins = DeviceCode.objects.select_for_update(no_key=True)
    if not (login := logins.filter(digest=hash_secret(device_code)).first()):
        raise OAuthError("invalid_grant", "Sayso does not know this code, or it has been used.")
    if (now := timezone.now()) >= login.expires_at:
        raise OAuthError("expired_token", "The code expired before the login was finished.")
    if login.person_id is None:
        raise _note_poll(login, now)
    [person] = lock_people([login.person_id])
    enrolment = lock_enrolment()
    confirmed = hmac.compare_digest(login.seal, _seal(login))
    if login.previous_key and login.previous_key.agent_id:
        lock_agent(login.previous_key.agent_id)
        login.previous_key.refresh_from_db()
    reason = reason_cannot_enrol(person, login) if confirmed else "The login was declined in the browser."
    DeviceCode.objects.filter(pk=login.pk).delete()
    if reason or not enrolment:
        raise OAuthError("access_denied", reason or OFF)
    agent = find_renewed_agent(person, login) or store_personal_agent(
        _choose_name(person, login.machine), owner=person, enrolment=enrolment
    )
    if login.previous_key:
        end_key(login.previous_key, actor=person)
    return agent, store_key(Key(agent=agent, name=login.machine), actor=person)


def find_renewed_agent(person: User, login: DeviceCode) -> Agent | None:
    """A machine that shows a working key of this person's keeps its agent, and whatever an admin set for it."""
    key = login.previous_key
    agent = key.agent if key and not key.has_ended else None
    return agent if agent and agent.is_active and agent.owner_id == person.pk else None


def reason_cannot_enrol(person: User, login: DeviceCode) -> str | None:
    if not Enrolment.current():
        return OFF
    if has_left(person):
        return "This account no longer has access to Sayso."
    if find_renewed_agent(person, login):
        return None
    # A new agent has no stop, so enrolling again would be a way to resume.
    answers: list[tuple[Any, Any]] = stopped_machines_wanted.send(None, owner=person)
    if stopped := [name for _, names in answers for name in names]:
        return f"Your agent {stopped[0]} is stopped. A supervisor must resume it before you enrol another."
    machines = person.agents.filter(personal=True, is_active=True).count()
    if machines >= MAX_MACHINES_EACH:
        return f"You already have {machines} machines. Revoke one under Settings, Your machines."
    return None


def _note_poll(login: DeviceCode, now: datetime) -> OAuthError:
    is_early = login.polled_at and (now - login.polled_at).total_seconds() < login.interval_seconds
    login.polled_at = now
    if is_early:
        login.interval_seconds = min(login.interval_seconds + SLOW_DOWN_SECONDS, LIFETIME.seconds)
    login.save(update_fields=["polled_at", "interval_seconds"])
    if is_early:
        return OAuthError("slow_down", f"Poll at most every {login.interval_seconds} seconds.")
    return OAuthError("authorization_pending", "Nobody has confirmed the code yet.")


def _choose_user_code() -> str:
    while True:
        code = format_user_code("".join(secrets.choice(ALPHABET) for _ in range(USER_CODE_LENGTH)))
        if not DeviceCode.objects.filter(user_code_digest=_digest(code)).exists():
            return code


def _choose_name(person: User, machine: str) -> str:
    """Such as ada-thinkpad, and then ada-thinkpad-2."""
    who = slugify(person.username.partition("@")[0].replace(".", "-"))[:24] or f"user{person.pk}"
    stem = f"{who}-{slugify(machine.partition('.')[0])[:30] or 'machine'}"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not Agent.objects.filter(name__iexact=name).exists())


def _digest(user_code: str) -> str:
    # Keyed, since a code this short could be found from a plain hash.
    return keys.digest("user code", format_user_code(user_code))


def _seal(login: DeviceCode) -> str:
    """These rows are not compared with the log, so writing to the database must not be enough to confirm one."""
    return keys.digest("device code", f"{login.digest} {login.person_id} {login.previous_key_id}")
