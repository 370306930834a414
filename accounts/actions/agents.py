from collections.abc import Callable, Iterable

from accounts.actions.checks import ensure_admin, save_valid
from accounts.actions.keys import issue_key
from accounts.actions.observation import start_observing
from accounts.actions.teams import find_or_add_teams
from accounts.events import Event, actor_of
from accounts.locks import lock_agent
from accounts.models import DEFAULT_POLICY, Agent, User
from accounts.policy_names import ensure_policy_exists
from audit import log
from audit.columns import STORED, read_columns
from core.errors import Conflict, Refusal

MAX_ENVIRONMENT_LENGTH = 200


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
    return agent


@log.transaction()
def set_agent_active(agent: Agent, *, active: bool, actor: User | None) -> None:
    """No key of a deactivated agent works, so it can neither ask nor use an approval."""
    ensure_admin(actor)
    agent = lock_agent(agent.pk)
    if agent.is_active != active:
        agent.is_active = active
        agent.save(update_fields=["is_active"])
        _record(Event.AGENT_CHANGED, agent, actor)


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
