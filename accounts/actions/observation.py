"""Observe mode: for a time, an agent's calls are rated and logged, and go ahead whatever the verdict."""

from datetime import datetime, timedelta

from accounts.actions.checks import ensure_admin
from accounts.events import Event, actor_of
from accounts.locks import lock_agent
from accounts.models import MAX_OBSERVED_DAYS, Agent, User
from audit import clock, log
from audit.entries import format_time
from core.errors import Refusal


@log.transaction()
def start_observing(agent: Agent, *, days: int, actor: User | None) -> Agent:
    """The period runs from now, and replaces any that is running."""
    ensure_admin(actor)
    agent, now = lock_agent(agent.pk), clock.now()
    observe_until(agent, find_deadline(days, now), now, actor=actor)
    return agent


def find_deadline(days: int, now: datetime) -> datetime:
    if not 1 <= days <= MAX_OBSERVED_DAYS:
        raise Refusal(f"An agent can be observed for 1 to {MAX_OBSERVED_DAYS} days.")
    return now + timedelta(days=days)


def observe_until(agent: Agent, deadline: datetime, now: datetime, *, actor: User | None = None) -> None:
    """The caller has locked the agent."""
    agent.observed_since, agent.observed_until = now, deadline
    _save(Event.OBSERVATION_STARTED, agent, now, actor, deadline=format_time(deadline))


@log.transaction()
def stop_observing(agent: Agent, *, actor: User | None) -> None:
    ensure_admin(actor)
    agent, now = lock_agent(agent.pk), clock.now()
    end_observation(agent, "person" if agent.is_observed(now) else "timeout", now, actor=actor)


def record_ended_observations() -> None:
    """A period ends at its deadline, whether or not this has recorded it."""
    for agent_id in Agent.objects.filter(observed_until__lte=clock.now()).values_list("pk", flat=True):
        with log.transaction():
            agent, now = lock_agent(agent_id), clock.now()
            if not agent.is_observed(now):  # It may just have been renewed.
                end_observation(agent, "timeout", now)


def end_observation(agent: Agent, cause: str, now: datetime, *, actor: User | None = None) -> None:
    """The caller has locked the agent."""
    if agent.observed_until:
        agent.observed_since = agent.observed_until = None
        _save(Event.OBSERVATION_ENDED, agent, now, actor, cause=cause)


def _save(event: Event, agent: Agent, now: datetime, actor: User | None, **data: str) -> None:
    agent.save(update_fields=["observed_since", "observed_until"])
    log.record(
        event,
        actor=actor_of(actor),
        tags={"agent": agent.name, "team": ",".join(agent.team_names)},
        data={"agent": agent.pk, "checked": format_time(now), **data},
    )
