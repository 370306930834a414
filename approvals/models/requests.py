import uuid
from copy import copy
from datetime import datetime
from enum import Flag, auto
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.db.models.base import ModelState
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import DEFAULT_POLICY, NO_ENVIRONMENT, Agent, User
from approvals.assessments import Assessment
from approvals.cover import list_covered
from approvals.models.decisions import Decision
from approvals.models.fields import DataclassField, JSONTextField
from approvals.requirements import ApprovalRequirements, list_audience_keys, stand_in_key
from core import jsontext
from core.db import rows
from policy import Choice
from policy.cards import Card


class Status(models.TextChoices):
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    REDEEMED = "redeemed", _("Redeemed")
    REJECTED = "rejected", _("Rejected")
    DENIED = "denied", _("Denied")
    EXPIRED = "expired", _("Expired")
    CANCELLED = "cancelled", _("Cancelled")
    ANSWERED = "answered", _("Answered")


class RequestKind(Flag):
    CALL = auto()
    QUESTION = auto()
    ANY = CALL | QUESTION


OPEN = (Status.PENDING, Status.APPROVED)
QUESTION = "question"
"""The `handling` of a request that wants an answer and not an approval."""
QUESTION_STATUSES = (Status.PENDING, Status.ANSWERED, Status.EXPIRED, Status.CANCELLED)

PROGRESS = (
    *(
        "status",
        "cause",
        "expires_at",
        "extended",
        "escalated_at",
        "assigned_until",
        "supervisor_required",
        "supervisor_approved",
    ),
    *(
        "approvals_given",
        "decided_at",
        "redeemed_at",
        "attempt_digest",
        "comment",
        "outcome",
        "findings",
        "assessment",
    ),
)


class Cause(models.TextChoices):
    POLICY = "policy"
    PERSON = "person"
    STANDING_APPROVAL = "standing_approval"
    OBSERVED = "observed"
    TERMINAL = "terminal"
    FORBIDDEN = "forbidden"
    ENVIRONMENT = "environment"
    REPEAT = "repeat"
    STOPPED = "stopped"
    TIMEOUT = "timeout"
    UNUSED = "unused"
    AGENT = "agent"
    FACTS_CHANGED = "facts_changed"
    RESTORED = "restored"
    CLOCK = "clock"
    OBSERVATION_ENDED = "observation_ended"
    ASKED = "asked"
    AGENT_ENDED = "agent_ended"


# Matched as stored, since a value that an earlier release wrote may be spelled differently today.
_STORED_REQUIREMENTS = Cast("requirements", models.TextField())


class RequestQuerySet(models.QuerySet["ApprovalRequest"]):
    def calls(self) -> Self:
        return self.exclude(handling=QUESTION)

    def questions(self) -> Self:
        return self.filter(handling=QUESTION)

    def visible_to(self, viewer: User | Agent) -> Self:
        if isinstance(viewer, Agent):
            return self.filter(agent=viewer)
        if viewer.is_active and (viewer.is_supervisor or viewer.is_auditor):
            return self.all()
        if not viewer.is_active:
            return self.none()
        seen = Q(team_keys__has_any_keys=list_audience_keys(viewer))
        for absence in list_covered(viewer):
            lately = Q(decided_at=None) | Q(decided_at__gte=absence.starts_at)
            seen |= Q(team_keys__has_key=stand_in_key(absence.person_id)) & lately
        return self.filter(Q(team_keys={}) | seen if viewer.decides else seen)

    def with_status(self, status: Status, now: datetime) -> Self:
        """A request past its deadline counts as expired, whether or not that has been recorded yet."""
        if status == Status.EXPIRED:
            return self.filter(Q(status=status) | Q(status__in=OPEN, expires_at__lte=now))
        if status in OPEN:
            return self.filter(status=status, expires_at__gt=now)
        return self.filter(status=status)

    def pending(self, now: datetime) -> Self:
        return self.with_status(Status.PENDING, now)

    def live(self, now: datetime) -> Self:
        """Those that have run or still may."""
        return self.filter(Q(status=Status.REDEEMED) | Q(status__in=OPEN, expires_at__gt=now))

    def escalated(self, now: datetime) -> Self:
        return self.filter(_is_escalated(now))

    def due(self, now: datetime) -> Self:
        """Those with an expiry, an escalation or the end of an assignment to record."""
        escalating = Q(status=Status.PENDING, escalated_at=None, escalate_at__lte=now)
        unassigning = Q(status=Status.PENDING, assigned_until__isnull=False) & ~_is_assigned(now)
        return self.filter(Q(status__in=OPEN, expires_at__lte=now) | escalating | unassigning)

    def not_assigned_to_others(self, person: User, now: datetime) -> Self:
        return self.filter(Q(assigned_until=None) | Q(assignee=person) | ~_is_assigned(now))

    def awaiting(self, person: User, now: datetime) -> Self:
        """Those that this person could approve now: `eligibility.reason_cannot_approve`, as a query.

        Pending requests share a few distinct requirements. One query reads those, and each is asked about the
        person, so SQL only has to match the text and check how far each request has got.
        """
        if not person.is_active:
            return self.none()
        person = copy(person)
        person.hold_teams()
        pending = self.pending(now).alias(stored=_STORED_REQUIREMENTS)
        admitting, once_escalated, independent, either, one_seat = [], [], [], [], []
        for text in pending.order_by().values_list(_STORED_REQUIREMENTS, flat=True).distinct():
            needs = ApprovalRequirements.from_json(jsontext.loads(text))
            if needs.reason_cannot_approve(person, escalated=True):
                continue
            admitting.append(text)
            if needs.reason_cannot_approve(person, escalated=False):
                once_escalated.append(text)
            if needs.reason_cannot_approve(person, escalated=True, interested=True):
                independent.append(text)
            elif needs.reason_cannot_approve(person, escalated=False, interested=True):
                either.append(text)
            if len(needs.seats) == 1:
                one_seat.append(text)

        if not person.is_supervisor:
            last_place = Q(stored__in=one_seat, approvals_given__gte=F("approvals_needed") - 1)
            pending = pending.exclude(last_place, supervisor_required=True, supervisor_approved=False)
        interested = Q(owner=person) | Q(agent__in=person.agents.all())
        for name in filter(None, (person.username, person.email)):
            interested |= Q(on_behalf_of__iexact=name)
        approved = Decision.objects.filter(
            request=OuterRef("pk"), revision=OuterRef("revision"), person=person, choice=Choice.APPROVE
        )
        return pending.filter(
            Q(stored__in=admitting),
            ~Q(stored__in=once_escalated) | _is_escalated(now),
            ~Q(stored__in=independent) | ~interested,
            ~Q(stored__in=either) | ~interested | _is_escalated(now),
            Q(approvals_given=0) | ~Exists(approved),
        )


def _is_assigned(now: datetime) -> Q:
    return Q(assigned_until__gt=now, approvals_given=0, revision=1, escalated_at=None)


def _is_escalated(now: datetime) -> Q:
    due = Q(status=Status.PENDING, escalate_at__lte=now, expires_at__gt=now)
    return Q(escalated_at__isnull=False) | due


class ApprovalRequest(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="requests", db_index=False)
    run = models.TextField(blank=True)
    environment = models.TextField()
    tool = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    idempotency_digest = models.TextField(blank=True)
    submitted_digest = models.TextField(blank=True)
    """Of the call as first sent, to tell a repeat under the same idempotency key from a conflict."""

    # Content: whatever an agent or a person wrote, and whatever quotes it. Erasure empties these.
    arguments = JSONTextField(default=dict)
    original_arguments = JSONTextField(null=True)
    facts = JSONTextField(default=dict)
    context = JSONTextField(default=dict)
    attachments = JSONTextField(default=list)
    reason = models.TextField(blank=True)
    impact = models.TextField(blank=True)
    on_behalf_of = models.TextField(blank=True)
    summary = models.TextField(blank=True)
    card = DataclassField(Card)
    findings = JSONTextField(default=list)
    assessment = DataclassField(Assessment)
    comment = models.TextField(blank=True)
    """The reason given by whoever edited or settled it last."""
    outcome = JSONTextField(null=True)
    sensitive = models.TextField(blank=True)
    """The values that the policy calls sensitive, encrypted. The other columns hold their placeholders."""
    erased_at = models.DateTimeField(null=True)

    # The verdict on the current revision.
    revision = models.PositiveIntegerField(default=1)
    policy_name = models.TextField(default=DEFAULT_POLICY)
    policy_version = models.PositiveIntegerField(default=0)
    declared_risk = models.TextField(blank=True)
    risk = models.TextField()
    handling = models.TextField()
    rule = models.TextField(blank=True)
    requirements = DataclassField(ApprovalRequirements)
    """Assigned through `set_requirements`, which copies out the two parts that SQL needs."""
    approvals_needed = models.PositiveIntegerField(default=0)
    team_keys = models.JSONField(default=dict)
    """The audience as the keys of an object, which both databases can search. SQLite cannot search a list."""
    timeout_seconds = models.PositiveIntegerField()
    redeem_within_seconds = models.PositiveIntegerField(null=True)
    """Null if the policy sets no limit. The window then depends on whether the caller is waiting."""
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    """The agent's owner when it asked, who stays interested even if the agent changes hands."""

    # Progress.
    status = models.TextField(choices=Status, default=Status.PENDING)
    cause = models.TextField(choices=Cause, blank=True)
    observed = models.BooleanField(default=False)
    """Approved by observe mode, so the verdict is only what would have happened. It stays if `cause` moves on."""
    expires_at = models.DateTimeField()
    extended = models.BooleanField(default=False)
    escalate_at = models.DateTimeField(null=True)
    escalated_at = models.DateTimeField(null=True)
    supervisor_required = models.BooleanField(default=False)
    supervisor_approved = models.BooleanField(default=False)
    approvals_given = models.PositiveIntegerField(default=0)
    decided_at = models.DateTimeField(null=True)
    """When it stopped being pending."""
    redeemed_at = models.DateTimeField(null=True)
    attempt_digest = models.TextField(blank=True)
    repeat_of = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    repeats = models.PositiveIntegerField(default=0)
    follows = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)
    """The request that went back to the agent with a reviewer's question, to which this one replies."""
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    """That reviewer, who hears of it first. It changes nothing about who may decide."""
    assigned_until = models.DateTimeField(null=True)

    objects = RequestQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "expires_at"], name="request_deadline"),
            models.Index(fields=["created_at"], name="request_age"),
            models.Index(fields=["agent", "status", "expires_at"], name="request_agent_status"),
            models.Index(fields=["agent", "created_at"], name="request_agent_age"),
            models.Index(fields=["agent", "run", "created_at"], name="request_run"),
            models.Index(fields=["repeat_of"], name="request_repeat", condition=Q(repeat_of__isnull=False)),
            models.Index(fields=["follows"], name="request_follows", condition=Q(follows__isnull=False)),
            models.Index(fields=["agent", "run"], name="request_asked", condition=Q(cause="asked")),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["agent", "idempotency_digest"],
                condition=Q(idempotency_digest__gt=""),
                name="one_request_for_a_key",
            ),
            models.CheckConstraint(condition=Q(status__in=Status.values), name="known_status"),
            models.CheckConstraint(
                condition=Q(handling=QUESTION, status__in=[status.value for status in QUESTION_STATUSES])
                | (~Q(handling=QUESTION) & ~Q(status=Status.ANSWERED)),
                name="an_answer_approves_nothing",
            ),
            models.CheckConstraint(
                condition=~Q(status__in=[Status.APPROVED, Status.REDEEMED])
                | Q(observed=True, cause=Cause.OBSERVED)
                | (Q(approvals_given__gte=F("approvals_needed")) & ~Q(risk="forbidden")),
                name="nothing_proceeds_unapproved",
            ),
            models.CheckConstraint(
                condition=Q(status=Status.REDEEMED, redeemed_at__isnull=False)
                | (~Q(status=Status.REDEEMED) & Q(redeemed_at=None)),
                name="redeemed_stays_redeemed",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.tool} ({self.pk})"

    def __copy__(self) -> Self:
        """Django's own goes by way of pickling, and every call is copied several times."""
        twin, state = self.__new__(type(self)), ModelState()
        vars(state).update(vars(self._state), fields_cache=dict(self._state.fields_cache))
        vars(twin).update(vars(self), _state=state)
        return twin

    def get_absolute_url(self) -> str:
        return f"/requests/{self.pk}/"

    @property
    def url(self) -> str:
        return settings.BASE_URL + self.get_absolute_url()

    @property
    def is_question(self) -> bool:
        return self.handling == QUESTION

    @property
    def kind(self) -> RequestKind:
        return RequestKind.QUESTION if self.is_question else RequestKind.CALL

    @property
    def status_label(self) -> str:
        if self.cause == Cause.TERMINAL:  # The answer there is not reported, and may have been No.
            return str(_("Left to the terminal"))
        return str(_("Sent back") if self.cause == Cause.ASKED else Status(self.status).label)

    @property
    def is_edited(self) -> bool:
        return self.revision > 1

    @property
    def claims_environment(self) -> bool:
        """Whether only the agent says where it works: its record does not list the environment that it named."""
        return self.environment not in (*self.agent.environments, self.agent.default_environment)

    @property
    def names_environment(self) -> bool:
        """Whether its environment tells a reader anything."""
        return self.environment != NO_ENVIRONMENT or bool(self.agent.environments)

    def set_requirements(self, requirements: ApprovalRequirements) -> None:
        self.requirements = requirements
        self.approvals_needed = requirements.approvals
        self.team_keys = dict.fromkeys(requirements.audience, True)

    def count_open(self, seat_index: int) -> int:
        """How many more approvals that seat can take."""
        if self.status != Status.PENDING:
            return 0
        if len(self.requirements.seats) == 1:
            return self.approvals_needed - self.approvals_given
        return self.requirements.count_open(seat_index)

    def save_requirements(self) -> None:
        """Seats change without an edit as they are filled or reassigned."""
        rows.update(self, ("requirements", "approvals_needed", "team_keys"))

    def save_progress(self) -> None:
        """Save what changes without an edit. The call itself may be a megabyte, and stays as it is."""
        rows.update(self, PROGRESS)

    def is_overdue(self, now: datetime) -> bool:
        return self.status in OPEN and self.expires_at <= now

    def is_due_to_escalate(self, now: datetime) -> bool:
        waiting = self.status == Status.PENDING and self.escalated_at is None
        return waiting and self.escalate_at is not None and self.escalate_at <= now < self.expires_at

    def is_assigned(self, now: datetime) -> bool:
        """Whether only its assignee is asked. That ends early once it needs somebody else."""
        untouched = not (self.approvals_given or self.is_edited or self.escalated_at)
        return self.assigned_until is not None and now < self.assigned_until and untouched

    def is_assigned_to_other(self, person: User, now: datetime) -> bool:
        return self.is_assigned(now) and self.assignee_id != person.pk

    def as_of(self, now: datetime) -> Self:
        """Bring this copy up to date with the clock, without saving it."""
        if self.is_overdue(now):
            self.cause = Cause.TIMEOUT if self.status == Status.PENDING else Cause.UNUSED
            self.status = Status.EXPIRED
        elif self.is_due_to_escalate(now):
            self.escalated_at = self.escalate_at
        return self
