"""What a tier or a rule sets, and how settings add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from policy.enums import Approver, Choice, Handling
from policy.verdicts import Requirements
from risk.enums import Risk


@dataclass(frozen=True, slots=True)
class Settings:
    """Only what was written. The rest comes from the tier."""

    handling: Handling | None = None
    require_reason: bool | None = None
    message: str = ""
    requirements: Mapping[str, Any] = field(default_factory=dict)
    """Values for fields of `Requirements`."""
    needs_review: bool = False
    """It says who must approve, so what would otherwise go ahead waits."""


@dataclass(frozen=True, slots=True)
class Treatment:
    """Settings with nothing left open."""

    handling: Handling
    requirements: Requirements = field(default_factory=Requirements)
    """If the handling asks for no review, these are what a review would need all the same."""
    require_reason: bool = False
    message: str = ""
    asks: bool = False
    """Its review was written as `ask`."""

    def amend(self, settings: Settings) -> "Treatment":
        handling = settings.handling or (Handling.ASK if self.asks else self.handling)
        if settings.needs_review and handling is not Handling.DENY:
            handling = Handling.REVIEW
        return Treatment(
            Handling.REVIEW if handling is Handling.ASK else handling,
            _amend(self.requirements, settings.requirements),
            self.require_reason if settings.require_reason is None else settings.require_reason,
            settings.message or self.message,
            asks=handling is Handling.ASK,
        )


def _amend(inherited: Requirements, written: Mapping[str, Any]) -> Requirements:
    if "approvers" in written:
        inherited = replace(inherited, role=Approver.REVIEWER, teams=(), approvals=0)
    elif written.keys() & {"role", "teams"}:
        inherited = replace(inherited, approvals=max(inherited.approvals, 1))
    # A rule that names a team means that team to decide, and not just to stand behind the tier's owner.
    if inherited.role is Approver.OWNER and (written.get("teams") or written.get("independent")):
        inherited = replace(inherited, role=Approver.REVIEWER)
    needs = replace(inherited, **written)
    groups = (
        tuple(replace(seat, escalate_to=needs.escalate_to) for seat in each) for each in needs.approvers
    )
    return replace(needs, approvers=tuple(groups))


MEDIUM = Treatment(Handling.REVIEW, Requirements(escalate_after_seconds=600))
HIGH = Treatment(Handling.REVIEW, Requirements(role=Approver.SUPERVISOR, confirm=True, timeout_seconds=1800))


def resolve_tiers(written: Mapping[Risk, Settings]) -> dict[Risk, Treatment]:
    """What a tier leaves unset is built in. A low call that is held after all is reviewed as a medium one."""
    medium = MEDIUM.amend(written.get(Risk.MEDIUM, Settings()))
    defaults = {
        Risk.LOW: Treatment(Handling.ALLOW, medium.requirements),
        Risk.MEDIUM: MEDIUM,
        Risk.HIGH: HIGH,
        Risk.FORBIDDEN: replace(HIGH, handling=Handling.DENY),
    }
    return {risk: tier.amend(written.get(risk, Settings())) for risk, tier in defaults.items()}


def add_up(all_of: Sequence[Requirements]) -> Requirements:
    """The least that meets every one of them."""
    timeout = min(each.timeout_seconds for each in all_of)
    escalations = [each.escalate_after_seconds for each in all_of if each.escalate_after_seconds]
    windows = [each.redeem_within_seconds for each in all_of if each.redeem_within_seconds]
    plain = [each for each in all_of if each.approvals]
    owners = [each for each in plain if each.role is Approver.OWNER]
    groups = [group for each in all_of for group in each.approvers]
    if others := [each for each in plain if each.role is not Approver.OWNER]:
        plain, groups = others, [*groups, *(each.groups[0] for each in owners)]
    return Requirements(
        role=max((each.role for each in plain), key=lambda role: role.rank, default=Approver.REVIEWER),
        teams=tuple(dict.fromkeys(team for each in plain for team in each.teams)),
        approvals=max((each.approvals for each in plain), default=0),
        approvers=tuple(dict.fromkeys(groups)),
        independent=any(each.independent for each in all_of),
        confirm=any(each.confirm for each in all_of),
        browser_only=any(each.browser_only for each in all_of),
        chat=all(each.chat and not (each.confirm or each.browser_only) for each in all_of),
        decisions=tuple(
            choice
            for choice in Choice
            if choice is Choice.REJECT or all(choice in each.decisions for each in all_of)
        ),
        escalate_to=_add_up_escalation(plain),
        timeout_seconds=timeout,
        escalate_after_seconds=min((seconds for seconds in escalations if seconds < timeout), default=None),
        redeem_within_seconds=min(windows, default=None),
    )


def raise_role(needs: Requirements, role: Approver) -> Requirements:
    """Ask for this role too. An owner, or a list of seats, is still needed beside it."""
    if needs.approvals and needs.role is not Approver.OWNER:
        return replace(needs, role=max(needs.role, role, key=lambda each: each.rank))
    return replace(needs, role=role, approvals=1, approvers=needs.groups)


def _add_up_escalation(all_of: Sequence[Requirements]) -> tuple[str, ...]:
    """One rule's `escalate_to` stands in for its own team, never for the team of another rule."""
    if not any(each.escalate_to for each in all_of):
        return ()
    return tuple(dict.fromkeys(team for each in all_of for team in each.escalate_to or each.teams))
