"""Who may decide a request. Checked at the moment of deciding, against the person as they then stand."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from accounts.models import Agent, User
from approvals.models import ApprovalRequest, Channel
from approvals.requirements import Seat
from core.db import rows
from policy import Approver, Choice


@dataclass(frozen=True, slots=True)
class Via:
    """How a person reached Sayso."""

    channel: Channel
    authenticated_recently: bool = False


def can_see(person: User, approval: ApprovalRequest) -> bool:
    """`RequestQuerySet.visible_to`, for a request already in hand."""
    if person.is_active and (person.is_supervisor or person.is_auditor):
        return True
    teams = approval.requirements.teams
    return person.decides and (not teams or bool({*teams} & {*person.team_names}))


def can_watch(person: User, agent: Agent) -> bool:
    """Whether this person may open the agent's page and its runs."""
    return person.is_supervisor or person.is_auditor or agent.owner_id == person.pk


def reason_cannot_decide(person: User) -> str | None:
    """Why this person may not even reject or escalate what they see."""
    return None if person.decides else _("Deciding needs the reviewer or supervisor role.")


def reason_lacks_authority(person: User, approval: ApprovalRequest) -> str | None:
    """Why this request is not this person's to approve, edit or extend."""
    return reason_cannot_decide(person) or approval.requirements.reason_cannot_approve(
        person,
        escalated=approval.escalated_at is not None,
        interested=approval.requirements.independent and _has_conflict(person, approval),
    )


def reason_cannot_approve(person: User, approval: ApprovalRequest) -> str | None:
    """Why this person's approval would not count, wherever they gave it."""
    if denial := reason_lacks_authority(person, approval):
        return denial
    last_place = approval.approvals_given >= approval.approvals_needed - 1
    if (
        approval.supervisor_required
        and last_place
        and not (approval.supervisor_approved or person.is_supervisor)
    ):
        return _("This was escalated, so the last approval needs the supervisor role.")
    return None


def reason_channel_refused(via: Via, approval: ApprovalRequest) -> str | None:
    if not approval.requirements.browser_only:
        return None
    if via.channel != Channel.BROWSER:
        return _("The policy says browser_only: approve this in the browser, not with a token.")
    if not via.authenticated_recently:
        return _("The policy says browser_only: confirm who you are again, then approve.")
    return None


def has_approved(person: User, approval: ApprovalRequest) -> bool:
    mine = {"person": person, "revision": approval.revision, "choice": Choice.APPROVE}
    return approval.approvals_given > 0 and approval.decisions.filter(**mine).exists()


def possible_approvers(approval: ApprovalRequest) -> list[User]:
    """Everyone with authority over it as it stands, including those who have already approved."""
    return [person for person in User.objects.deciders() if not reason_lacks_authority(person, approval)]


def count_approvers(approval: ApprovalRequest, seat: Seat, *, up_to: int) -> int:
    """How many could fill the seat, in one query, for a submit. `excluded` must already hold the interested."""
    needs = approval.requirements
    condition, values = _in_all_teams(seat.teams)
    if approval.escalated_at and seat.escalate_to:
        stands_in, names = _in_all_teams(seat.escalate_to)
        condition, values = f"({condition} OR (is_supervisor AND {stands_in}))", [*values, *names]
    if needs.independent and needs.excluded:
        condition += f" AND id NOT IN ({rows.placeholders(needs.excluded)})"
        values += needs.excluded
    role = "is_supervisor" if seat.role is Approver.SUPERVISOR else "(is_reviewer OR is_supervisor)"
    sql = f"SELECT id FROM accounts_user WHERE is_active AND {role} AND {condition} LIMIT %s"
    return len(rows.query(sql, *values, up_to))


def _in_all_teams(names: Sequence[str]) -> tuple[str, list[object]]:
    is_member = (
        "id IN (SELECT user_id FROM accounts_user_teams"
        " JOIN accounts_team ON accounts_team.id = team_id WHERE name = %s)"
    )
    return " AND ".join([is_member] * len(names)) or "TRUE", [*names]


def find_conflicted(approval: ApprovalRequest) -> set[int]:
    """The ids that `independent` rules out as things stand."""
    ids = {approval.owner_id, approval.agent.owner_id}
    if approval.on_behalf_of:
        # Compared here, because a database may fold only ASCII letters.
        people = User.objects.only("username", "email")
        ids.update(person.pk for person in people if _has_conflict(person, approval))
    return {pk for pk in ids if pk is not None}


def _has_conflict(person: User, approval: ApprovalRequest) -> bool:
    # An agent's claim to act for someone counts here even if it is not trusted: it can only rule people out.
    names = {name.casefold() for name in (person.username, person.email) if name}
    return (
        person.pk in (approval.owner_id, approval.agent.owner_id) or approval.on_behalf_of.casefold() in names
    )
