from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.scopes import Scope
from audit.entries import format_time
from core import keys
from core.db import rows

validate_username = RegexValidator(
    r"^\w[\w.@+-]*\Z", _("A user name has letters, digits and . @ + - _, and starts with a letter or digit.")
)
validate_team_name = RegexValidator(
    r"^[a-z0-9][a-z0-9._-]*\Z", _("A team's name has letters, digits and . - _, such as “finance”.")
)
validate_agent_name = RegexValidator(
    r"^(?!(?i:me)\Z)[A-Za-z0-9][A-Za-z0-9._-]*\Z",
    _("An agent's name has letters, digits and . - _, such as “deploy-bot”. The name “me” is reserved."),
)

DEFAULT_POLICY = "default"
MAX_OBSERVED_DAYS = 90
# People are warned when a fifth of the period is left, but no earlier than this.
OBSERVATION_WARNING_SHARE = 5
MAX_OBSERVATION_WARNING = timedelta(days=3)

NO_ENVIRONMENT = "default"
"""Where a call is made if neither it nor its agent says."""


class Role(StrEnum):
    REVIEWER = "reviewer"
    SUPERVISOR = "supervisor"
    AUDITOR = "auditor"
    ADMIN = "admin"


class Team(models.Model):
    """Policies and the log refer to a team by name, so a name never changes."""

    name = models.CharField(_("name"), max_length=64, unique=True, validators=[validate_team_name])

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)

    def named(self, username: str) -> "User | None":
        """In any case. The exact spelling wins, since the database's constraint may allow Émile beside émile."""
        return self.filter(username=username).first() or self.filter(username__iexact=username).first()

    def with_teams(self, *conditions: Q) -> list["User"]:
        """With their teams held. Prefetching would build a query set for each of hundreds."""
        people = list(self.filter(*conditions))
        teams = defaultdict(list)
        for person_id, name in Team.objects.values_list("members", "name"):
            teams[person_id].append(name)
        for person in people:
            person._held_team_names = sorted(teams[person.pk])
        return people


class User(AbstractBaseUser):
    """A person. Accounts are deactivated, never deleted, because the log refers to them."""

    username = models.CharField(_("user name"), max_length=150, unique=True, validators=[validate_username])
    email = models.EmailField(_("e-mail address"), blank=True)
    is_active = models.BooleanField(default=True)
    is_reviewer = models.BooleanField(default=False)
    is_supervisor = models.BooleanField(default=False)
    is_auditor = models.BooleanField(default=False)
    is_admin = models.BooleanField(default=False)
    is_admitted = models.BooleanField(default=False)
    """One of their groups at the identity provider lets them in without a role."""
    teams = models.ManyToManyField(Team, related_name="members", blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"
    EMAIL_FIELD = "email"

    _held_team_names: list[str] | None = None

    class Meta:
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="username_unique_in_any_case",
                violation_error_message=_("Somebody already has that user name."),
            ),
            # Independence rules and the identity provider both find a person by their address.
            models.UniqueConstraint(
                Lower("email"),
                condition=~Q(email=""),
                name="email_unique_in_any_case",
                violation_error_message=_("Somebody already has that e-mail address."),
            ),
        ]

    @property
    def actor(self) -> str:
        return f"user:{self.pk}"

    @property
    def roles(self) -> list[Role]:
        return [role for role in Role if getattr(self, f"is_{role}")]

    @property
    def team_names(self) -> list[str]:
        if self._held_team_names is not None:
            return self._held_team_names
        teams = getattr(self, "_prefetched_objects_cache", {}).get("teams")
        if teams is None:
            teams = rows.select(
                Team, "id IN (SELECT team_id FROM accounts_user_teams WHERE user_id = %s)", self.pk
            )
        return sorted(team.name for team in teams)

    def hold_teams(self) -> None:
        """Read the teams once, for a copy that is locked and is asked for them many times."""
        self._held_team_names = self.team_names

    @property
    def decides(self) -> bool:
        return self.is_active and (self.is_reviewer or self.is_supervisor)

    @property
    def usable_scopes(self) -> list[Scope]:
        """Those that open something to their roles. Anyone may own an agent, and so have calls to decide."""
        by_role = {Scope.DECIDE: True, Scope.AUDIT: self.is_auditor}
        by_role[Scope.POLICIES] = self.is_admin or self.is_auditor
        return [scope for scope in Scope if by_role.get(scope, self.is_admin)]

    def describe(self) -> dict[str, Any]:
        """What the log says of an account."""
        account = {"user": self.pk, "roles": self.roles, "teams": self.team_names, "active": self.is_active}
        return account | {"admitted": True} if self.is_admitted else account

    def set_roles(self, roles: Iterable[Role]) -> None:
        held = set(roles)
        for role in Role:
            setattr(self, f"is_{role}", role in held)


class AgentManager(models.Manager["Agent"]):
    def with_observation_ending(self) -> list["Agent"]:
        now = timezone.now()
        soon = self.filter(is_active=True, observed_until__range=(now, now + MAX_OBSERVATION_WARNING))
        return [agent for agent in soon.select_related("team") if agent.is_observation_ending(now)]


class Agent(models.Model):
    name = models.CharField(_("name"), max_length=64, unique=True, validators=[validate_agent_name])
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="agents")
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="agents")
    environments = models.JSONField(default=list, blank=True)
    """Where it may act, its default first. An empty list allows any."""
    policy = models.CharField(max_length=64, default=DEFAULT_POLICY)
    """The name of the policy that judges its calls."""
    trust_on_behalf_of = models.BooleanField(default=False)
    personal = models.BooleanField(default=False)
    """One person's own, such as their laptop. Neither this nor its owner ever changes."""
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    observed_since = models.DateTimeField(null=True, blank=True)
    observed_until = models.DateTimeField(null=True, blank=True)
    """When observe mode ends. Both are cleared once the end is logged."""

    objects: ClassVar[AgentManager] = AgentManager()

    is_authenticated = True

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="agent_name_unique_in_any_case",
                violation_error_message=_("Another agent already has that name."),
            ),
            models.CheckConstraint(
                condition=Q(personal=False) | Q(owner__isnull=False),
                name="personal_agent_has_an_owner",
                violation_error_message=_("A personal agent needs an owner."),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def actor(self) -> str:
        return f"agent:{self.pk}"

    def is_personal_to(self, person: User | None) -> bool:
        return self.personal and person is not None and self.owner_id == person.pk

    @property
    def team_names(self) -> list[str]:
        return [self.team.name] if self.team else []

    @property
    def default_environment(self) -> str:
        return str(self.environments[0]) if self.environments else NO_ENVIRONMENT

    def may_act_in(self, environment: str) -> bool:
        return not self.environments or environment in self.environments

    def concerns(self, person: User) -> bool:
        """Whether they are told of its observe mode."""
        return person.is_admin or person.is_supervisor or self.owner_id == person.pk

    def is_observed(self, now: datetime | None = None) -> bool:
        return self.observed_until is not None and (now or timezone.now()) < self.observed_until

    def is_observation_ending(self, now: datetime | None = None) -> bool:
        if self.observed_since is None or self.observed_until is None:
            return False
        share = (self.observed_until - self.observed_since) / OBSERVATION_WARNING_SHARE
        warned_from = self.observed_until - min(share, MAX_OBSERVATION_WARNING)
        return warned_from <= (now or timezone.now()) < self.observed_until

    def describe(self) -> dict[str, Any]:
        return {
            "agent": self.pk,
            "owner": self.owner_id,
            "team": self.team.name if self.team else None,
            "environments": self.environments,
            "policy_name": self.policy,
            "trust_on_behalf_of": self.trust_on_behalf_of,
            "personal": self.personal,
            "active": self.is_active,
        }


class Key(models.Model):
    """An agent's key or a person's token. Only a hash of the secret is kept."""

    agent = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="keys")
    user = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="keys")
    name = models.CharField(_("name"), max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=32)
    """The start of the secret, by which its holder can tell it from others."""
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    """When it was revoked, or will be: at the end of a token's term, or of a rotation's overlap."""
    scopes = models.JSONField(default=list, blank=True)
    """What a token may be used for. An agent's key has none."""

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=Q(agent=None, user__isnull=False) | Q(user=None, agent__isnull=False),
                name="key_has_one_holder",
            )
        ]

    def __str__(self) -> str:
        return f"{self.hint}…"

    @property
    def holder(self) -> Agent | User:
        holder = self.agent or self.user
        assert holder is not None
        return holder

    @property
    def has_ended(self) -> bool:
        return self.ends_at is not None and self.ends_at <= timezone.now()

    @property
    def fingerprint(self) -> str:
        """Stands for the secret in the log, and shows it if another is put in its place."""
        return keys.digest("key", self.digest)

    def describe(self) -> dict[str, Any]:
        return {
            "key": self.pk,
            "holder": self.holder.actor,
            "fingerprint": self.fingerprint,
            "ends": format_time(self.ends_at) if self.ends_at else None,
            "scopes": self.scopes,
        }


class Invitation(models.Model):
    """A one-time link that makes an account. The first-run link is the one that nobody sent."""

    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="+")
    email = models.EmailField(_("e-mail address"), blank=True)
    roles = models.JSONField(default=list, blank=True)
    teams = models.ManyToManyField(Team, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.email or f"invitation {self.pk}"

    @property
    def fingerprint(self) -> str:
        return keys.digest("invitation", self.digest)

    @property
    def is_first_run(self) -> bool:
        return self.invited_by_id is None

    @property
    def works(self) -> bool:
        """It gives roles on its sender's authority, so it lapses when they stop being an admin."""
        if self.expires_at <= timezone.now():
            return False
        sender = self.invited_by
        return sender.is_admin and sender.is_active if sender else not User.objects.exists()


class Enrolment(models.Model):
    """What a machine gets when a person enrols it. There is one row while enrolment is on, and none otherwise."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    policy = models.CharField(max_length=64)
    team = models.ForeignKey(Team, models.PROTECT, null=True, related_name="+")
    observed_until = models.DateTimeField(null=True)
    """The end of the trial. It is one time for every machine, so that enrolling again cannot prolong it."""

    def __str__(self) -> str:
        return f"enrolment under {self.policy}"

    @classmethod
    def current(cls) -> "Enrolment | None":
        return cls.objects.select_related("team").first()

    @property
    def team_name(self) -> str | None:
        return self.team.name if self.team else None

    def describe(self) -> dict[str, Any]:
        deadline = format_time(self.observed_until) if self.observed_until else None
        return {"policy_name": self.policy, "team": self.team_name, "deadline": deadline}

    def is_on_trial(self, now: datetime | None = None) -> bool:
        return self.observed_until is not None and (now or timezone.now()) < self.observed_until


class DeviceCode(models.Model):
    """A `sayso-client login` that has not finished. Only hashes of its two codes are kept."""

    digest = models.CharField(max_length=64, unique=True)
    user_code_digest = models.CharField(max_length=64, unique=True)
    machine = models.TextField(blank=True)
    """What the machine calls itself."""
    address = models.TextField(blank=True)
    previous_key = models.ForeignKey(Key, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    polled_at = models.DateTimeField(null=True)
    interval_seconds = models.PositiveIntegerField()
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """Who answered it in a browser."""
    seal = models.CharField(max_length=64, blank=True)
    """Set if they confirmed it."""

    def __str__(self) -> str:
        return f"login of {self.machine}"
