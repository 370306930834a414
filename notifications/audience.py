"""Who hears of what. Asked when something happens, and again just before it is sent."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from approvals import eligibility
from approvals.events import Event
from approvals.models import Absence, ApprovalRequest, Status
from audit import log
from notifications.models import Delivery, Destination, Kind
from notifications.notices import Notice
from notifications.topics import (
    ABOUT_QUESTIONS,
    ASKS,
    FOR_PEOPLE,
    MAILED_BY_DEFAULT,
    Topic,
    chosen_as,
    digested_with,
)
from risk import Risk

# How long the first of a burst waits for the rest.
GATHER_SECONDS = 3


def active_destinations() -> QuerySet[Destination]:
    active = Destination.objects.filter(is_active=True)
    return active if settings.EMAIL_ENABLED else active.exclude(kind=Kind.MAILBOX)


def load_listeners() -> list[Destination]:
    if settings.EMAIL_ENABLED:
        _open_mailboxes()
    return list(
        active_destinations()
        .select_related("person__absence")
        .prefetch_related("person__teams", "person__covers")
        .order_by("pk")
    )


def mailbox_of(person: User) -> Destination:
    """Their preferences, which are the defaults until the row is saved."""
    return person.destinations.filter(kind=Kind.MAILBOX).first() or new_mailbox(person)


def address_to(listeners: list[Destination], notices: Iterable[Notice]) -> list[Delivery]:
    """A delivery, not yet saved, for each listener that wants each notice."""
    now = timezone.now()
    gathered = now + timedelta(seconds=min(GATHER_SECONDS, settings.DIGEST_SECONDS))
    return [
        Delivery(
            destination=listener,
            topic=notice.topic,
            key=notice.key,
            seq=notice.entry.seq if notice.entry else None,
            request_id=notice.approval.pk if notice.approval else None,
            agent_id=notice.agent.pk if notice.agent else None,
            verification_id=notice.verification_id,
            due_at=gathered if listener.kind != Kind.WEBHOOK and digested_with(notice.topic) else now,
        )
        for notice in notices
        if not is_stale(notice)
        for listener in listeners
        if wants(listener, notice) and not (notice.entry and notice.entry.seq < listener.first_seq)
    ]


def is_stale(notice: Notice) -> bool:
    """Whether it asks for a decision that can no longer be made, or warns of an end that is no longer near."""
    if notice.topic == Topic.OBSERVATION and notice.entry is None:
        return not (notice.agent and notice.agent.is_observation_ending())
    asks = notice.topic in (*ASKS, Topic.QUESTION_ASKED)
    return asks and (notice.approval is None or notice.approval.status != Status.PENDING)


def wants(destination: Destination, notice: Notice) -> bool:
    if notice.topic in (Topic.TEST, Topic.CHANGED):
        return True
    if chosen_as(notice.topic) not in destination.topics:
        return False
    if notice.approval and not _is_meant_for(destination, notice, notice.approval):
        return False
    if notice.approval and Risk(notice.approval.risk).rank < Risk(destination.lowest_risk).rank:
        return False
    if _is_wake_up(destination, notice):
        return True
    if not _is_for_its_teams(destination, notice):
        return False
    absence = notice.entry.decoded if notice.entry and notice.entry.type == Event.ABSENCE_STARTED else None
    if absence and destination.person_id != absence.data["stand_in"]:
        return False
    if (person := destination.person) is None:
        return _may_be_shared(destination, notice)
    reachable = bool(person.email) or destination.kind != Kind.MAILBOX
    return person.is_active and reachable and _concerns(person, notice)


def may_read(destination: Destination, approval: ApprovalRequest) -> bool:
    """Whether a message that it already has may go on showing this request, which may have moved since."""
    if person := destination.person:
        return eligibility.can_see(person, approval)
    notice = Notice(Topic.CHANGED, "", approval=approval)
    return _is_for_its_teams(destination, notice) and _may_be_shared(destination, notice)


def topics_open_to(person: User) -> list[Topic]:
    """Those that could ever concern this person, as they stand."""
    is_asked = eligibility.may_be_asked(person)
    only_for = {
        Topic.ESCALATED: person.is_supervisor,
        Topic.STOPPED: person.is_supervisor or person.agents.exists(),
        Topic.OBSERVATION: person.is_admin or person.is_supervisor or person.agents.exists(),
        Topic.VERIFICATION_FAILED: person.is_auditor or person.is_admin,
        Topic.CHECKPOINT: person.is_auditor,
    }
    return [topic for topic in FOR_PEOPLE if only_for.get(topic, is_asked)]


def _may_be_shared(destination: Destination, notice: Notice) -> bool:
    """Anybody may read a destination that is not one person's, so it hears nothing that is private."""
    if (approval := notice.approval) is None:
        return not (notice.agent and notice.agent.personal)
    seats = approval.requirements.seats
    shared = [seat for seat in seats if seat.is_shared]
    if len(shared) == len(seats) and approval.requirements.owner is None:
        return True
    named = {team for seat in shared for team in seat.teams}
    if approval.escalated_at:
        named.update(approval.requirements.escalate_to)
    if destination.teams:
        return bool(named & set(destination.teams))
    return any(not (seat.teams and approval.agent.personal) for seat in shared)


def _is_wake_up(destination: Destination, notice: Notice) -> bool:
    """A paused shared agent must learn that its request has settled, even if its webhook may not read the request."""
    is_settled = notice.topic in (Topic.SETTLED, Topic.QUESTION_SETTLED)
    if not (is_settled and destination.kind == Kind.WEBHOOK and notice.approval) or destination.person:
        return False
    agent, needs = notice.approval.agent, notice.approval.requirements
    if agent.personal or all(seat.is_shared for seat in needs.seats):
        return False
    teams = {team for seat in needs.seats for team in seat.teams}
    return not destination.teams or bool(teams & set(destination.teams))


def _is_meant_for(destination: Destination, notice: Notice, approval: ApprovalRequest) -> bool:
    if destination.kind == Kind.WEBHOOK and (
        notice.topic == Topic.LAPSED or (approval.is_question and notice.topic not in ABOUT_QUESTIONS)
    ):
        return False
    is_direct = destination.kind == Kind.SLACK_DM and notice.topic in ASKS
    if is_direct and destination.person and not _is_put_to(destination.person, approval):
        return False
    if notice.topic != Topic.REVIEW or notice.entry is None:
        return True
    # A call that replies to a question goes to its asker, and to other people when that assignment ends.
    is_other_person = destination.person_id not in (None, approval.assignee_id)
    if notice.entry.type == Event.UNASSIGNED:
        return is_other_person and not approval.is_edited  # An edit has told them.
    return not (notice.entry.type == Event.SUBMITTED and approval.assignee_id and is_other_person)


def _is_put_to(person: User, approval: ApprovalRequest) -> bool:
    """To them in particular, and not just to a team that they are in."""
    seats = (approval.requirements.seats[index] for index in eligibility.find_seats(person, approval))
    return approval.assignee_id == person.pk or not all(seat.is_shared for seat in seats)


def _is_for_its_teams(destination: Destination, notice: Notice) -> bool:
    teams = _teams_concerned(notice)
    return not destination.teams or teams is None or bool(teams & set(destination.teams))


def _teams_concerned(notice: Notice) -> set[str] | None:
    """None if it concerns everybody."""
    if approval := notice.approval:
        needs = approval.requirements
        return {*needs.teams, *(needs.escalate_to if approval.escalated_at else ())}
    if agent := notice.agent:
        return {agent.team.name} if agent.team else set()
    return None


def _concerns(person: User, notice: Notice) -> bool:
    if notice.approval:
        return _request_concerns(person, notice, notice.approval)
    if notice.topic == Topic.STOPPED:
        owns = notice.agent.owner_id == person.pk if notice.agent else person.agents.exists()
        return (person.is_supervisor or owns) and not _did_it(person, notice)
    if notice.topic == Topic.OBSERVATION and notice.agent:
        return notice.agent.concerns(person) and not _did_it(person, notice)
    return notice.topic in topics_open_to(person)


def _request_concerns(person: User, notice: Notice, approval: ApprovalRequest) -> bool:
    if notice.topic == Topic.LAPSED:
        return eligibility.can_see(person, approval) and eligibility.has_approved(person, approval)
    if notice.topic not in ASKS:
        owns = approval.agent.owner_id == person.pk and eligibility.can_see(person, approval)
        return owns or not eligibility.reason_lacks_authority(person, approval)
    if _did_it(person, notice) or (notice.topic == Topic.ESCALATED and not person.is_supervisor):
        return False
    return eligibility.could_add_approval(person, approval) and not _is_covered(person, approval)


def _is_covered(person: User, approval: ApprovalRequest) -> bool:
    """Somebody who is away is left in peace if their stand-in can give the one approval that is missing."""
    absence: Absence | None = getattr(person, "absence", None)
    if absence is None or not absence.is_running(timezone.now()) or not absence.stand_in.email:
        return False
    is_last = approval.approvals_needed - approval.approvals_given == 1
    return is_last and eligibility.could_add_approval(absence.stand_in, approval)


def _did_it(person: User, notice: Notice) -> bool:
    return notice.entry is not None and notice.entry.actor == person.actor


def _open_mailboxes() -> None:
    reachable = User.objects.filter(is_active=True).exclude(email="")
    if new := list(reachable.exclude(destinations__kind=Kind.MAILBOX).order_by("pk")):
        with log.transaction():
            Destination.objects.bulk_create(map(new_mailbox, new), ignore_conflicts=True)


def new_mailbox(person: User) -> Destination:
    return Destination(kind=Kind.MAILBOX, person=person, topics=MAILED_BY_DEFAULT)
