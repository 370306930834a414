"""Connecting a workspace, and linking its users to people."""

from typing import Any

from django.utils import timezone

from accounts.actions.checks import ensure_admin
from accounts.events import actor_of
from accounts.locks import lock_people, lock_person
from accounts.models import User
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, Refusal
from notifications.encryption import Address, SlackTokens
from notifications.errors import Undelivered
from notifications.events import Event, SlackEvent, record
from notifications.fanout import log_size
from notifications.models import SLACK_KINDS, Destination, Kind, SlackAccount, SlackWorkspace
from notifications.slack import api
from notifications.slack.links import DeadLink, Link
from notifications.topics import ASKS


def connect_workspace(tokens: SlackTokens, *, actor: User | None) -> SlackWorkspace:
    """Or replace the tokens of the one that is connected."""
    team = check_tokens(tokens)
    with log.transaction():
        ensure_admin(actor)
        workspace = _lock_workspace() or SlackWorkspace(team_id=team.id)
        if workspace.team_id != team.id:
            raise Conflict(f"These tokens are for {team.name}. Disconnect {workspace.name} first.")
        workspace.name, workspace.sealed_tokens, workspace.problem = team.name, tokens.encrypt(), ""
        workspace.save()
        stored = read_columns(workspace, "created_at") | {"sealed_tokens": workspace.fingerprint}
        payload = {"name": workspace.name, STORED: stored}
        log.record(SlackEvent.CONNECTED, actor=actor_of(actor), data={"slack_team": team.id}, payload=payload)
        Destination.objects.filter(kind__in=SLACK_KINDS).update(rests_until=timezone.now())
    return workspace


def check_tokens(tokens: SlackTokens) -> api.Team:
    """This asks Slack, so it comes before any transaction."""
    which = "The bot token"
    try:
        team = api.check_bot_token(tokens.bot)
        which = "The app-level token"
        api.check_app_token(tokens.app)
    except Undelivered as error:
        raise Refusal(f"{which} could not be used. {error}") from None
    return team


@log.transaction()
def disconnect_workspace(*, actor: User | None) -> None:
    """Its channels and every link go with it."""
    ensure_admin(actor)
    if (workspace := _lock_workspace()) is None:
        return
    for account in SlackAccount.objects.order_by("pk"):
        _unlink(account, actor, cause="disconnected")
    _remove_destinations(actor, kind=Kind.SLACK)
    log.record(SlackEvent.DISCONNECTED, actor=actor_of(actor), data={"slack_team": workspace.team_id})
    workspace.delete()


@log.transaction()
def link_account(token: str, *, actor: User) -> SlackAccount:
    person, workspace = lock_person(actor), _lock_workspace()
    link = Link.read(token)
    if workspace is None or workspace.team_id != link.team_id:
        raise DeadLink
    if earlier := SlackAccount.objects.filter(person=person).first():
        raise Conflict(f"You are already linked to @{earlier.name}. Unlink that account first.")
    if SlackAccount.objects.filter(team_id=link.team_id, user_id=link.user_id).exists():
        raise Conflict(f"@{link.name} is already linked to somebody else.")
    account = SlackAccount.objects.create(
        person=person, team_id=link.team_id, user_id=link.user_id, name=link.name
    )
    payload = {"name": account.name, STORED: read_columns(account, "created_at")}
    log.record(SlackEvent.LINKED, actor=person.actor, data=_describe(account), payload=payload)
    messages = Destination.objects.create(
        kind=Kind.SLACK_DM,
        person=person,
        hint=account.user_id,
        sealed_address=Address(account.user_id).encrypt(),
        topics=list(ASKS),
        first_seq=log_size(),
    )
    record(Event.CREATED, messages, person)
    return account


@log.transaction()
def unlink_account(person: User, *, actor: User | None) -> None:
    """Their own, or anybody's for an admin."""
    lock_people({person.pk, (actor or person).pk})
    if actor != person:
        ensure_admin(actor)
    _unlink_person(person, actor, cause="person")


def unlink_leaver(person: User, **_: Any) -> None:
    """Receives `accounts.actions.people.person_left`."""
    _unlink_person(person, None, cause="left")


def _unlink_person(person: User, actor: User | None, *, cause: str) -> None:
    _lock_workspace()
    if account := SlackAccount.objects.filter(person=person).first():
        _unlink(account, actor, cause=cause)


def _unlink(account: SlackAccount, actor: User | None, *, cause: str) -> None:
    log.record(SlackEvent.UNLINKED, actor=actor_of(actor), data=_describe(account) | {"cause": cause})
    _remove_destinations(actor, kind=Kind.SLACK_DM, person=account.person_id)
    account.delete()


def _remove_destinations(actor: User | None, **which: Any) -> None:
    for destination in Destination.objects.select_for_update(no_key=True).filter(**which).order_by("pk"):
        record(Event.REMOVED, destination, actor)
        destination.delete()


def _lock_workspace() -> SlackWorkspace | None:
    """Links change only under this lock, which comes after those on people and agents."""
    return SlackWorkspace.objects.select_for_update(no_key=True).first()


def _describe(account: SlackAccount) -> dict[str, Any]:
    return {"user": account.person_id, "slack_team": account.team_id, "slack_user": account.user_id}
