from collections.abc import Iterator
from contextlib import contextmanager

from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes

from accounts.actions.checks import ensure_admin
from accounts.events import Event, actor_of
from accounts.locks import lock_people
from accounts.models import User
from accounts.second_factors import lacks_second_factor, second_factors_of
from accounts.sessions import end_sessions
from audit import log
from core.errors import Conflict, NotPermitted


@contextmanager
def changing_second_factors(
    person: User, *, actor: User | None, session: str | None = None
) -> Iterator[None]:
    """Log whatever the block adds or removes, in its transaction. allauth's signals come after the commit.

    A first factor ends every session but `session`, since the others never showed it.
    """
    with log.transaction():
        lock_people({person.pk, (actor or person).pk})
        before = _kinds_by_id(person)
        yield
        after = _kinds_by_id(person)
        for event, kinds, others in (
            (Event.SECOND_FACTOR_REMOVED, before, after),
            (Event.SECOND_FACTOR_ADDED, after, before),
        ):
            for pk in sorted(kinds.keys() - others.keys()):
                log.record(
                    event, actor=actor_of(actor), data={"user": person.pk, "factor": pk, "kind": kinds[pk]}
                )
        if after and not before:
            end_sessions(person, keep=session)


def remove_second_factor(person: User, factor_id: int) -> None:
    with changing_second_factors(person, actor=person):
        second_factors_of(person).filter(pk=factor_id).delete()
        if lacks_second_factor(person):
            raise Conflict("Everyone here needs a second factor. Add another before you remove this one.")
        if not second_factors_of(person).exists():
            Authenticator.objects.filter(user=person).delete()


def renew_recovery_codes(person: User) -> None:
    with changing_second_factors(person, actor=person):
        if not second_factors_of(person).exists():
            raise Conflict("Recovery codes stand in for a second factor. Add one first.")
        Authenticator.objects.filter(user=person, type=Authenticator.Type.RECOVERY_CODES).delete()
        RecoveryCodes.activate(person)


def reset_second_factors(person: User, *, actor: User | None) -> None:
    """The way back in for somebody who has lost their device, on which they may still be signed in."""
    if person == actor:
        raise NotPermitted("Another admin has to reset your second factors.")
    with changing_second_factors(person, actor=actor):
        ensure_admin(actor)
        Authenticator.objects.filter(user=person).delete()
        end_sessions(person)


def _kinds_by_id(person: User) -> dict[int, str]:
    return dict(Authenticator.objects.filter(user=person).values_list("pk", "type"))
