"""Who may decide a request. Checked at the moment of deciding, against the person as they then stand."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, prefetch_related_objects
from django.utils.translation import gettext as _

from accounts.models import Agent, User
from approvals.cover import list_covered
from approvals.models import Absence, ApprovalRequest, Channel, Status
from approvals.requirements import list_audience_keys, stand_in_key
from approvals.seats import Seat
from core.concealing import Concealer
from core.db import rows
from core.placeholders import PLACEHOLDER, Hidden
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
    if not (audience := approval.requirements.audience):
        return person.decides
    if not person.is_active:
        return False
    return not {*audience}.isdisjoint(list_audience_keys(person)) or any(
        stand_in_key(absence.person_id) in audience
        and (approval.decided_at is None or approval.decided_at >= absence.starts_at)
        for absence in list_covered(person)
    )


def may_be_asked(person: User) -> bool:
    """Whether any request could be theirs to decide."""
    return person.decides or person.agents.exists() or bool(list_covered(person))


def has_inbox(person: User) -> bool:
    return person.is_auditor or may_be_asked(person)


def can_watch(person: User, agent: Agent) -> bool:
    """Whether this person may open the agent's page and its runs."""
    return person.is_supervisor or person.is_auditor or agent.owner_id == person.pk


def reason_cannot_decide(person: User, approval: ApprovalRequest) -> str | None:
    """Why this person may not even reject or escalate what they see."""
    if person.decides or (person.is_active and approval.requirements.is_put_to(person)):
        return None
    if approval.status == Status.PENDING and not person.is_auditor:
        # They see it as an owner or a stand-in, and a role alone would seldom make it theirs.
        return _("This is not yours to decide. It needs %(who)s.") % {
            "who": approval.requirements.describe_open()
        }
    return _("Deciding needs the reviewer or supervisor role.")


def reason_lacks_authority(person: User, approval: ApprovalRequest) -> str | None:
    """Why this request is not this person's to approve, edit or extend."""
    return reason_cannot_decide(person, approval) or approval.requirements.reason_lacks_authority(
        person, **_read_circumstances(person, approval)
    )


def reason_cannot_approve(person: User, approval: ApprovalRequest) -> str | None:
    """Why this person's approval would not count, wherever they gave it."""
    needs = approval.requirements
    if denial := reason_cannot_decide(person, approval) or needs.reason_cannot_approve(
        person, **_read_circumstances(person, approval)
    ):
        return denial
    last_place = len(needs.seats) == 1 and approval.approvals_given >= approval.approvals_needed - 1
    if (
        approval.supervisor_required
        and last_place
        and not (approval.supervisor_approved or person.is_supervisor)
    ):
        return _("This was escalated, so the last approval needs the supervisor role.")
    return None


def find_seats(person: User, approval: ApprovalRequest) -> list[int]:
    return approval.requirements.find_seats(person, **_read_circumstances(person, approval))


def _read_circumstances(person: User, approval: ApprovalRequest) -> dict[str, bool]:
    return {"escalated": approval.escalated_at is not None, "interested": is_interested(person, approval)}


def is_interested(person: User, approval: ApprovalRequest) -> bool:
    """Whether `independent` rules this person out."""
    needs = approval.requirements
    return needs.independent and (person.pk in needs.excluded or _has_conflict(person, approval))


def reason_cannot_reassign(person: User, approval: ApprovalRequest) -> str | None:
    """Why this person may neither hand it to another team nor take it over."""
    if not person.is_supervisor:
        return _("Handing a request over, or taking it over, needs the supervisor role.")
    if is_interested(person, approval):
        return _("This needs an independent approver, so you cannot choose who decides it.")
    return None


def reason_cannot_take_over(person: User, approval: ApprovalRequest) -> str | None:
    if denial := reason_cannot_reassign(person, approval):
        return denial
    seats = enumerate(approval.requirements.seats)
    if not any(seat.person not in (None, person.pk) and approval.count_open(index) for index, seat in seats):
        return _(
            "This is not waiting for somebody else as the agent's owner, so there is nothing to take over."
        )
    if has_approved(person, approval):
        return _(
            "You have approved this, and one person cannot count twice. Another supervisor can take it over."
        )
    return None


def reason_channel_refused(via: Via, approval: ApprovalRequest) -> str | None:
    if via.channel == Channel.SLACK and not approval.requirements.chat:
        return _("The policy does not let this call be approved in chat. Open it in Sayso.")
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


def could_add_approval(person: User, approval: ApprovalRequest) -> bool:
    return not (reason_cannot_approve(person, approval) or has_approved(person, approval))


def possible_approvers(approval: ApprovalRequest) -> list[User]:
    """Everyone with authority over it as it stands, including those who have already approved."""
    named = [seat.person for seat in approval.requirements.seats if seat.person]
    stand_ins = Absence.objects.filter(person__in=named).values("stand_in")
    people = User.objects.with_teams(
        Q(is_reviewer=True) | Q(is_supervisor=True) | Q(pk__in=named) | Q(pk__in=stand_ins)
    )
    if named:
        prefetch_related_objects(people, "covers")
    return [person for person in people if not reason_lacks_authority(person, approval)]


def find_approver_ids(approval: ApprovalRequest, seat: Seat, *, up_to: int) -> list[int]:
    """Who could fill the seat, in one query, for a submit. `excluded` must already hold the interested."""
    if seat.person is not None:
        return [seat.person]
    needs = approval.requirements
    condition, values = _in_all_teams(seat.teams)
    if approval.escalated_at and seat.escalate_to:
        stands_in, names = _in_all_teams(seat.escalate_to)
        condition, values = f"({condition} OR (is_supervisor AND {stands_in}))", [*values, *names]
    if needs.independent and needs.excluded:
        condition += f" AND id NOT IN ({rows.placeholders(needs.excluded)})"
        values += needs.excluded
    if seat.private:
        condition += " AND (is_supervisor OR id = %s)"
        values.append(needs.owner or 0)
    role = "is_supervisor" if seat.role is Approver.SUPERVISOR else "(is_reviewer OR is_supervisor)"
    sql = f"SELECT id FROM accounts_user WHERE is_active AND {role} AND {condition} LIMIT %s"
    return [id for (id,) in rows.query(sql, *values, up_to)]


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
    if PLACEHOLDER.fullmatch(approval.on_behalf_of):
        names = {Concealer(approval.agent_id).name(Hidden.SENSITIVE, name) for name in names}
    return (
        person.pk in (approval.owner_id, approval.agent.owner_id) or approval.on_behalf_of.casefold() in names
    )
