"""Nothing here holds a request's content, so erasure has nothing to chase. Messages are written as they are sent."""

from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from core import keys
from notifications.topics import Topic


class Kind(models.TextChoices):
    CHAT = "chat", _("Chat or pager")
    WEBHOOK = "webhook", _("Webhook")
    EMAIL = "email", _("Shared e-mail address")
    MAILBOX = "mailbox", _("E-mail")
    SLACK = "slack", _("Slack channel")
    SLACK_DM = "slack_dm", _("Slack direct messages")


SLACK_KINDS = (Kind.SLACK, Kind.SLACK_DM)
OWN_KINDS = (Kind.MAILBOX, Kind.SLACK_DM)
"""They come with a person's account, and no admin manages them."""


class LowestRisk(models.TextChoices):
    LOW = "low", _("Any risk")
    MEDIUM = "medium", _("Medium or high risk")
    HIGH = "high", _("High risk only")


class Destination(models.Model):
    """Somewhere that messages go. Admins add them, except for a person's own. A mailbox holds their preferences."""

    kind = models.TextField(choices=Kind)
    name = models.CharField(max_length=100, blank=True)
    sealed_address = models.TextField(blank=True)
    hint = models.TextField(blank=True)
    """The part of the address that is no secret: a service's name, a host, an e-mail address."""

    topics = models.JSONField(default=list)
    teams = models.JSONField(default=list)
    """Names. An empty list means every team."""
    lowest_risk = models.TextField(choices=LowestRisk, default=LowestRisk.LOW)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="destinations")
    """If set, it hears only what concerns this person."""
    is_active = models.BooleanField(default=True)
    first_seq = models.BigIntegerField(default=0)
    """It hears nothing of earlier entries."""
    created_at = models.DateTimeField(default=timezone.now)

    leased_until = models.DateTimeField(default=timezone.now)
    """One sender at a time serves a destination. If that sender dies, another takes over from this moment."""
    rests_until = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)
    """In a row."""
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["person"], condition=Q(kind="mailbox"), name="one_mailbox_each")
        ]

    def __str__(self) -> str:
        return self.name or str(self.person)

    def get_absolute_url(self) -> str:
        return f"/settings/destinations/{self.pk}/"

    @property
    def fingerprint(self) -> str:
        """Stands for the address in the log, and shows it if another is put in its place."""
        return keys.digest("destination", self.sealed_address)

    @property
    def topic_labels(self) -> list[str]:
        return [str(topic.label) for topic in Topic if topic in self.topics]


class State(models.TextChoices):
    WAITING = "waiting"
    SENT = "sent"
    SKIPPED = "skipped"
    FAILED = "failed"


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def waiting(self) -> Self:
        return self.filter(state=State.WAITING)

    def due(self, now: datetime) -> Self:
        return self.waiting().filter(due_at__lte=now)

    def troubled(self) -> Self:
        """Those being retried, and those given up on."""
        return self.filter(Q(state=State.FAILED) | Q(state=State.WAITING, attempts__gt=0))

    def finish(self, state: State, note: str = "") -> int:
        return self.update(state=state, note=note, finished_at=timezone.now())


class Delivery(models.Model):
    """One thing to tell one destination. Several may leave in one digest."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries", db_index=False)
    topic = models.TextField(choices=Topic)
    key = models.TextField()
    """Names the occasion, so that noticing it twice tells nobody twice."""
    seq = models.BigIntegerField(null=True)
    request_id = models.UUIDField(null=True)
    agent_id = models.BigIntegerField(null=True)
    verification_id = models.BigIntegerField(null=True)

    state = models.TextField(choices=State, default=State.WAITING)
    note = models.TextField(blank=True)
    """Why it failed or was skipped, in Sayso's own words: a receiver's answer could quote the message."""
    attempts = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["state", "due_at"], name="delivery_due"),
            models.Index(fields=["destination", "state", "due_at"], name="delivery_queue"),
            models.Index(fields=["destination", "topic", "finished_at"], name="delivery_history"),
        ]
        constraints = [models.UniqueConstraint(fields=["destination", "key"], name="told_once")]

    def __str__(self) -> str:
        return f"{self.topic} to {self.destination_id}"

    @property
    def is_troubled(self) -> bool:
        return self.state == State.FAILED or (self.state == State.WAITING and self.attempts > 0)


class Position(models.Model):
    """How far notifications have got. There is no row while nobody listens."""

    ID = 1

    id = models.SmallIntegerField(primary_key=True, default=ID)
    next_seq = models.BigIntegerField()
    reminded_until = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_position")]

    def __str__(self) -> str:
        return f"before entry {self.next_seq}"


class SlackWorkspace(models.Model):
    """The one workspace that Sayso's app is installed in."""

    ID = 1

    id = models.SmallIntegerField(primary_key=True, default=ID)
    team_id = models.TextField()
    name = models.TextField()
    sealed_tokens = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    listener = models.TextField(blank=True)
    """The process that holds the connection for clicks. If it dies, another takes over at `listening_until`."""
    listening_until = models.DateTimeField(default=timezone.now)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_slack_workspace")]

    def __str__(self) -> str:
        return self.name

    @property
    def fingerprint(self) -> str:
        return keys.digest("Slack tokens", self.sealed_tokens)

    @property
    def is_heard(self) -> bool:
        return self.listening_until > timezone.now() and not self.problem


class SlackAccount(models.Model):
    """A Slack user whose clicks are this person's."""

    person = models.OneToOneField(User, models.PROTECT, primary_key=True, related_name="slack_account")
    team_id = models.TextField()
    user_id = models.TextField()
    name = models.TextField()
    """As it was when they were linked. Only the ids say who they are."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team_id", "user_id"], name="one_person_in_slack")]

    def __str__(self) -> str:
        return self.name


class SlackPost(models.Model):
    """Where a request's message is, so that it can be changed."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="slack_posts")
    request = models.TextField()
    """Its id, written as in the log."""
    channel = models.TextField()
    ts = models.TextField()
    digest = models.TextField()
    """Keyed, and of the message as it was last sent. An erasure changes the message, and so this too."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["request", "destination"], name="one_post_each")]

    def __str__(self) -> str:
        return f"{self.request} in {self.channel}"
