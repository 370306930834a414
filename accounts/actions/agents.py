from collections.abc import Callable, Iterable
from typing import Any

from django.dispatch import Signal

from accounts.actions.checks import ensure_admin, save_valid
from accounts.actions.keys import end_key, issue_key
from accounts.actions.observation import observe_until, start_observing, stop_observing
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event, actor_of
from accounts.locks import lock_agent, lock_person
from accounts.models import DEFAULT_POLICY, Agent, Enrolment, User
from accounts.policy_names import ensure_policy_exists
from audit import clock, log
from audit.columns import STORED, read_columns
from core.errors import Conflict, Refusal

MAX_ENVIRONMENT_LENGTH = 200

# Sent in the transaction that ends a personal agent, with the locked `agent` and the `actor` as the log names them.
personal_agent_ended = Signal()
# Sent in the transaction that changes an agent's owner, with the locked `agent`.
owner_changed = Signal()


@log.transaction()
def add_agent(
    name: str,
    *,
    owner: User | None = None,
    team: str | None = None,
    environments: Iterable[str] = (),
    policy: str = DEFAULT_POLICY,
    trust_on_behalf_of: bool = False,
    personal: bool = False,
    observe_days: int | None = None,
    actor: User | None,
) -> tuple[Agent, str]:
    """Return the agent and its first key, which cannot be shown again."""
    ensure_admin(actor)
    ensure_policy_exists(policy)
    agent = Agent(
        name=name,
        owner=owner,
        team=find_or_add_teams([team], actor=actor)[0] if team else None,
        environments=_clean_environments(environments),
        policy=policy,
        trust_on_behalf_of=trust_on_behalf_of,
        personal=personal,
    )
    save_valid(agent)
    _record(Event.AGENT_CREATED, agent, actor)
    if observe_days is not None:
        agent = start_observing(agent, days=observe_days, actor=actor)
    return agent, issue_key(agent, actor=actor)


def store_personal_agent(name: str, *, owner: User, enrolment: Enrolment) -> Agent:
    """The caller has locked the owner, who has confirmed it. They choose none of its settings."""
    agent = Agent(name=name, owner=owner, personal=True, policy=enrolment.policy, team=enrolment.team)
    save_valid(agent)
    _record(Event.AGENT_CREATED, agent, owner)
    if enrolment.observed_until and enrolment.is_on_trial(now := clock.now()):
        observe_until(agent, enrolment.observed_until, now)
    return agent


@log.transaction()
def change_agent(
    agent: Agent,
    *,
    owner: User | None,
    team: str | None,
    environments: Iterable[str],
    policy: str,
    trust_on_behalf_of: bool,
    check: Callable[[Agent], None] | None = None,
    actor: User | None,
) -> Agent:
    ensure_admin(actor)
    agent = lock_agent(agent.pk)
    if check:
        check(agent)
    if agent.personal and owner != agent.owner:
        raise Conflict(f"{agent} is a personal agent, so its owner cannot change. Deactivate it instead.")
    ensure_policy_exists(policy)
    before = agent.describe()
    agent.owner = owner
    agent.team = find_or_add_teams([team], actor=actor)[0] if team else None
    agent.environments = _clean_environments(environments)
    agent.policy = policy
    agent.trust_on_behalf_of = trust_on_behalf_of
    if agent.describe() != before:
        save_valid(agent)
        _record(Event.AGENT_CHANGED, agent, actor)
    if agent.owner_id != before["owner"]:
        owner_changed.send(Agent, agent=agent)
    return agent


@log.transaction()
def amend_agent(
    agent: Agent,
    *,
    observe_days: int | None = None,
    active: bool | None = None,
    actor: User | None,
    **settings: Any,
) -> Agent:
    """Change what is given and leave the rest. `settings` are `change_agent`'s, and 0 days end observe mode."""
    ensure_admin(actor)
    agent = lock_agent(agent.pk)
    kept = {name: getattr(agent, name) for name in ("owner", "environments", "policy", "trust_on_behalf_of")}
    kept["team"] = agent.team.name if agent.team else None
    change_agent(agent, **kept | settings, actor=actor)
    if observe_days == 0:
        stop_observing(agent, actor=actor)
    elif observe_days is not None:
        start_observing(agent, days=observe_days, actor=actor)
    if active is not None:
        set_agent_active(agent, active=active, actor=actor)
    return lock_agent(agent.pk)


@log.transaction()
def set_agent_active(agent: Agent, *, active: bool, actor: User | None) -> None:
    """No key of a deactivated agent works. A personal one ends for good, and its owner may end it too."""
    if actor and agent.is_personal_to(actor):
        lock_person(actor)
    else:
        ensure_admin(actor)
    agent = lock_agent(agent.pk)
    if agent.is_active == active:
        return
    if agent.personal and active:
        raise Conflict(f"{agent} was personal, and has ended. Its owner can run `sayso-client login` again.")
    _set_active(agent, active, actor)


def end_personal_agents(owner: User, *, actor: User | None) -> None:
    """For somebody who has left. The caller has locked them, so they cannot enrol another meanwhile."""
    theirs = owner.agents.filter(personal=True, is_active=True).order_by("pk")
    for agent in map(lock_agent, theirs.values_list("pk", flat=True)):
        _set_active(agent, False, actor)


def _set_active(agent: Agent, active: bool, actor: User | None) -> None:
    agent.is_active = active
    agent.save(update_fields=["is_active"])
    _record(Event.AGENT_CHANGED, agent, actor)
    if agent.personal:
        for key in agent.keys.order_by("pk"):
            end_key(key, actor=actor)
        personal_agent_ended.send(Agent, agent=agent, actor=actor_of(actor))


def _clean_environments(names: Iterable[str]) -> list[str]:
    cleaned = list(dict.fromkeys(name.strip() for name in names))
    for name in cleaned:
        if not (0 < len(name) <= MAX_ENVIRONMENT_LENGTH and name.isprintable()):
            raise Refusal(f"{name!r} cannot be an environment. Use a short name such as “staging”.")
    return cleaned


def _record(event: Event, agent: Agent, actor: User | None) -> None:
    data = agent.describe()
    tags, payload = {"agent": agent.name, "team": data["team"]}, {STORED: read_columns(agent, "created_at")}
    log.record(event, actor=actor_of(actor), tags=tags, data=data, payload=payload)
