"""Agents, their keys, and enrolment."""

from datetime import timedelta
from typing import Any, TypedDict

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actions.agents import add_agent, amend_agent
from accounts.actions.enrolment import close_enrolment, open_enrolment
from accounts.actions.keys import MAX_OVERLAP_HOURS, issue_key, replace_keys, revoke_key
from accounts.models import MAX_OBSERVED_DAYS, Agent, Enrolment, Role
from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.api.pagination import paginate
from approvals.api.serializers.fields import (
    OPTIONAL,
    StrictBooleanField,
    StrictCharField,
    StrictIntegerField,
    StrictSerializer,
    optional_text_field,
)
from approvals.api.serializers.inputs import EmptySerializer, PageQuerySerializer
from approvals.api.views.base import PersonView
from audit.entries import format_time
from core.errors import NotFound, Refusal
from sayso.admin_api.base import (
    ChangeSerializer,
    KeyObject,
    ensure_teams_exist,
    find_person,
    names_field,
    present_keys,
    present_time,
)


class NewAgentSerializer(StrictSerializer):
    name = StrictCharField(max_length=64)
    owner = StrictCharField(max_length=150, help_text="A user name.", **OPTIONAL)
    team = StrictCharField(max_length=64, **OPTIONAL)
    environments = names_field(200, allow_null=True, help_text="Its default first. Empty means anywhere.")
    policy = StrictCharField(max_length=64, **OPTIONAL)
    trust_on_behalf_of = StrictBooleanField(**OPTIONAL)
    observe_days = StrictIntegerField(min_value=1, max_value=MAX_OBSERVED_DAYS, **OPTIONAL)


class AgentChangeSerializer(ChangeSerializer):
    owner = StrictCharField(max_length=150, help_text="A user name, or null for nobody.", **OPTIONAL)
    team = StrictCharField(max_length=64, help_text="Null for none.", **OPTIONAL)
    environments = names_field(200)
    policy = StrictCharField(max_length=64, required=False)
    trust_on_behalf_of = StrictBooleanField(required=False)
    observe_days = StrictIntegerField(
        min_value=0, max_value=MAX_OBSERVED_DAYS, required=False, help_text="From now. 0 ends observe mode."
    )
    active = StrictBooleanField(required=False)


class NewKeySerializer(StrictSerializer):
    name = optional_text_field("Where it will be used.", 100)


class RotationSerializer(StrictSerializer):
    overlap_hours = StrictIntegerField(
        min_value=0, max_value=MAX_OVERLAP_HOURS, help_text="How long its other keys last: 24.", **OPTIONAL
    )


class EnrolmentSerializer(StrictSerializer):
    enabled = StrictBooleanField()
    policy = StrictCharField(max_length=64, help_text="Needed when it is enabled.", **OPTIONAL)
    team = StrictCharField(max_length=64, **OPTIONAL)
    observe_days = StrictIntegerField(
        min_value=0, max_value=MAX_OBSERVED_DAYS, help_text="A trial, from now. 0 ends it.", **OPTIONAL
    )


class AgentObject(TypedDict):
    name: str
    owner: str | None
    team: str | None
    environments: list[str]
    policy: str
    trust_on_behalf_of: bool
    personal: bool
    active: bool
    observed_until: str | None
    created_at: str
    keys: list[KeyObject]


class AgentWithKey(AgentObject):
    key: str


class AgentPage(TypedDict):
    results: list[AgentObject]
    next: str | None


class EnrolmentState(TypedDict):
    enabled: bool
    policy: str | None
    team: str | None
    observed_until: str | None


class AgentsView(PersonView):
    access = Access((Scope.AGENTS,), (Role.ADMIN,))


class AgentListView(AgentsView):
    @extend_schema(operation_id="list_agents", parameters=[PageQuerySerializer], responses=AgentPage)
    def get(self, request: Request) -> Response:
        """Every agent, newest first."""
        agents = Agent.objects.select_related("owner", "team").prefetch_related("keys")
        query = PageQuerySerializer.read(request.query_params)
        return paginate(agents, request, query, lambda page: [_present(agent) for agent in page])

    @extend_schema(operation_id="add_agent", request=NewAgentSerializer, responses={201: AgentWithKey})
    def post(self, request: Request) -> Response:
        """Add an agent. Its `key` cannot be shown again."""
        body = _resolve(NewAgentSerializer.read(request.data))
        return _answer_with_key(*add_agent(**body, actor=self.person))


class AgentDetailView(AgentsView):
    @extend_schema(operation_id="get_agent", responses=AgentObject)
    def get(self, request: Request, name: str) -> Response:
        """One agent, with the keys that still work."""
        return Response(_present(_find(name)))

    @extend_schema(operation_id="change_agent", request=AgentChangeSerializer, responses=AgentObject)
    def patch(self, request: Request, name: str) -> Response:
        """Change what is given, and leave the rest."""
        agent = _find(name)
        changes = _resolve(AgentChangeSerializer.read(request.data), agent)
        return Response(_present(amend_agent(agent, **changes, actor=self.person)))


class KeyListView(AgentsView):
    @extend_schema(operation_id="add_key", request=NewKeySerializer, responses={201: AgentWithKey})
    def post(self, request: Request, name: str) -> Response:
        """Give the agent one more key."""
        agent, body = _find(name), NewKeySerializer.read(request.data)
        return _answer_with_key(agent, issue_key(agent, **body, actor=self.person))


class RotateView(AgentsView):
    @extend_schema(operation_id="rotate_keys", request=RotationSerializer, responses={201: AgentWithKey})
    def post(self, request: Request, name: str) -> Response:
        """Give the agent a new key, and end its others after the overlap."""
        agent, body = _find(name), RotationSerializer.read(request.data)
        overlap = timedelta(hours=body.get("overlap_hours", 24))
        return _answer_with_key(agent, replace_keys(agent, overlap=overlap, actor=self.person))


class RevokeKeyView(AgentsView):
    @extend_schema(operation_id="revoke_key", request=None, responses=AgentObject)
    def post(self, request: Request, name: str, id: int) -> Response:
        """End one key now."""
        agent = _find(name)
        if not (key := agent.keys.filter(pk=id).first()):
            raise NotFound(f"{agent} has no key with the id {id}.")
        EmptySerializer.read(request.data)
        revoke_key(key, actor=self.person)
        return Response(_present(agent))


class EnrolmentView(AgentsView):
    @extend_schema(operation_id="get_enrolment", responses=EnrolmentState)
    def get(self, request: Request) -> Response:
        """Whether people may enrol their own machines, and with which policy and team."""
        return Response(_present_enrolment())

    @extend_schema(operation_id="set_enrolment", request=EnrolmentSerializer, responses=EnrolmentState)
    def put(self, request: Request) -> Response:
        """Turn enrolment on or off. Machines that are enrolled already keep their policy and team."""
        body = EnrolmentSerializer.read(request.data)
        if not body["enabled"]:
            close_enrolment(actor=self.person)
        elif "policy" not in body:
            raise Refusal("policy: Name the policy that enrolled machines get.")
        else:
            ensure_teams_exist([body.get("team")])
            open_enrolment(
                policy=body["policy"],
                team=body.get("team"),
                observe_days=body.get("observe_days"),
                actor=self.person,
            )
        return Response(_present_enrolment())


def _find(name: str) -> Agent:
    if not (agent := Agent.objects.filter(name__iexact=name).first()):
        raise NotFound(f"There is no agent called {name}.")
    return agent


def _resolve(body: dict[str, Any], agent: Agent | None = None) -> dict[str, Any]:
    ensure_teams_exist([body.get("team")])
    if body.get("owner") is None:
        return body
    owner = find_person(body["owner"], Refusal)
    if not owner.is_active and not (agent and agent.owner_id == owner.pk):
        raise Refusal(f"{owner} is deactivated, and cannot become an owner.")
    return body | {"owner": owner}


def _answer_with_key(agent: Agent, secret: str) -> Response:
    return Response(AgentWithKey(**_present(agent), key=secret), status=201)


def _present(agent: Agent) -> AgentObject:
    return AgentObject(
        name=agent.name,
        owner=agent.owner.username if agent.owner else None,
        team=agent.team.name if agent.team else None,
        environments=agent.environments,
        policy=agent.policy,
        trust_on_behalf_of=agent.trust_on_behalf_of,
        personal=agent.personal,
        active=agent.is_active,
        observed_until=present_time(agent.observed_until) if agent.is_observed() else None,
        created_at=format_time(agent.created_at),
        keys=present_keys(agent.keys.all()),
    )


def _present_enrolment() -> EnrolmentState:
    if enrolment := Enrolment.current():
        until = present_time(enrolment.observed_until) if enrolment.is_on_trial() else None
        return EnrolmentState(
            enabled=True, policy=enrolment.policy, team=enrolment.team_name, observed_until=until
        )
    return EnrolmentState(enabled=False, policy=None, team=None, observed_until=None)
