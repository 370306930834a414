"""Ends everything that could still let a call run: when its agent ends, or the record cannot be trusted."""

from datetime import datetime

from accounts.actions.enrolment import end_trial
from accounts.actions.observation import end_observation
from accounts.locks import lock_all_agents
from accounts.models import Agent
from approvals.actions.cooldowns import shorten_cooldowns
from approvals.actions.runs import cancel_open
from approvals.actions.standing import end_standing_approvals
from approvals.models import ApprovalRequest, Cause, StandingApproval
from audit import clock
from audit.clock import ClockStep
from audit.entries import SYSTEM


def void_all_open(cause: Cause, now: datetime) -> None:
    end_trial()
    for agent in lock_all_agents():
        end_observation(agent, cause, now)
    cancel_open(ApprovalRequest.objects.all(), cause, now, actor=SYSTEM, reason="")
    ApprovalRequest.objects.exclude(attempt_digest="").update(attempt_digest="")
    end_standing_approvals(StandingApproval.objects.running(now), now, actor=SYSTEM)


def void_after_clock_step(step: ClockStep, **_: object) -> None:
    void_all_open(Cause.CLOCK, step.now)
    shorten_cooldowns(step)


def void_for_ended_agent(agent: Agent, actor: str, **_: object) -> None:
    """Answers `accounts.actions.agents.personal_agent_ended`."""
    now = clock.now()
    cancel_open(ApprovalRequest.objects.filter(agent=agent), Cause.AGENT_ENDED, now, actor=actor, reason="")
    end_standing_approvals(StandingApproval.objects.running(now).filter(agent=agent), now, actor=SYSTEM)
