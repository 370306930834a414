"""Ranks what interrupts people, and drafts rules for what they always approve.

Drafted rules go after the policy's own. A step takes the first rule that matches, so they override none of those.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Max, QuerySet

from approvals.judging import describe_call, fold_name
from approvals.models import ApprovalRequest, PolicyVersion
from policy import Handling, Policy, PolicyError, load_policy
from policy.globs import Globs
from policy_admin.backtest import open_replay
from policy_admin.backtest.history import each_revision, select_held, select_newest, select_refused
from policy_admin.suggestions.cases import Kind, Obstacle, each_case
from policy_admin.suggestions.drafting import GUARD, Pattern, Proposal, draft_proposals, find_patterns
from policy_admin.suggestions.ranking import REFUSALS, Tally
from policy_admin.suggestions.writing import Entry, add_rules
from risk import Call

__all__ = ["Row", "Survey", "add_proposed", "survey_history"]

ROWS = 30
EXAMPLES = 2


@dataclass(eq=False)
class Row:
    tally: Tally
    is_focus: bool = False
    proposals: list[Proposal] = field(default_factory=list)
    setback: Obstacle | None = None
    """What became of a rule that had enough approvals."""

    @property
    def obstacle(self) -> Obstacle:
        obstacles = self.tally.obstacles
        if self.setback:
            return self.setback
        if 2 * obstacles.total() < self.tally.calls:
            return Obstacle.RARE
        return obstacles.most_common(1)[0][0]

    def withdraw(self, proposal: Proposal, setback: Obstacle) -> None:
        self.proposals.remove(proposal)
        self.setback = setback


@dataclass
class Survey:
    rows: list[Row] = field(default_factory=list)
    unlisted: int = 0
    waiting: int = 0
    """The calls that were read, and that the active policy still holds."""
    freed: int = 0
    """Those that would have gone ahead with every proposal that rests on approvals."""
    freed_unapproved: int = 0
    """Those that also needed a proposal that rests on observed calls."""
    since: datetime | None = None
    is_partial: bool = False
    """Older calls were left unread."""

    @property
    def proposals(self) -> list[Proposal]:
        return sorted((each for row in self.rows for each in row.proposals), key=lambda each: each.observed)


def survey_history(
    version: PolicyVersion,
    requests: QuerySet[ApprovalRequest],
    *,
    last: int,
    seconds: float = math.inf,
    refusal_seconds: float = math.inf,
    focus: ApprovalRequest | None = None,
) -> Survey:
    """Rank the `last` of these requests that were held, of the agents that have this policy.

    Every refusal counts, however old, of whichever agent, and whoever may see it.
    Ranking stops after `seconds`. If the refusals take longer than `refusal_seconds`, nothing is drafted.
    Both are processor time, so that a busy machine gives the same answer. The rows for `focus` come first.
    """
    policy = load_policy(version.text, check=False)
    held = select_held(requests).filter(erased_at=None, agent__policy=version.name)
    newest = select_newest(held, last).order_by("-created_at")
    survey = Survey()
    tallies, waiting = _rank(survey, policy, newest, time.thread_time() + seconds)
    survey.waiting = len(waiting)
    survey.is_partial = bool(survey.since) and held.filter(created_at__lt=survey.since).exists()
    first = _find_kinds(policy, focus) if focus else set()
    ranked = sorted(
        tallies, key=lambda tally: (tally.kind not in first, -tally.interruptions, tally.kind[:2])
    )
    rows = [(Row(tally, tally.kind in first), find_patterns(tally)) for tally in ranked]
    # Far down the ranking there may still be a rule to draft, and above it only what must wait.
    rows = rows[:ROWS] + [(row, patterns) for row, patterns in rows[ROWS:] if patterns][:ROWS]
    survey.rows, survey.unlisted = [row for row, _ in rows], len(ranked) - len(rows)

    is_checked = _mark_refused(
        policy, [each for _, own in rows for each in own], time.thread_time() + refusal_seconds
    )
    for row, patterns in rows:
        if patterns:
            row.proposals = list(draft_proposals(row.tally, patterns)) if is_checked else []
            row.setback = Obstacle.REFUSED if is_checked else Obstacle.UNCHECKED
    if survey.proposals:
        draft = _load_draft(survey, version.text)
        drafted = {row.tally for row in survey.rows if row.proposals}
        concerned = {request for request, own in waiting.items() if own & drafted}
        _backtest(survey, draft, newest.filter(created_at__gte=survey.since), concerned)
    return survey


def add_proposed(text: str, rules: Sequence[Entry]) -> str:
    """The policy's text with those of these rules that it lacks, behind the rule that limits them."""
    names = {rule.name for rule in load_policy(text, check=False).rules}
    lacking = {rule["name"]: rule for rule in rules if rule["name"] not in names}
    guard = [GUARD] if lacking and GUARD["name"] not in names else []
    return add_rules(text, [*guard, *lacking.values()])


def _rank(
    survey: Survey, policy: Policy, requests: QuerySet[ApprovalRequest], deadline: float
) -> tuple[list[Tally], dict[UUID, set[Tally]]]:
    """Each kind's tally, and the tallies of each request that the policy holds."""
    tallies: dict[Kind, Tally] = {}
    waiting: dict[UUID, set[Tally]] = {}
    forgotten = _find_erased_refusals()
    with open_replay(policy, requests) as replay:
        for revision in each_revision(requests):
            approval = revision.approval
            survey.since = approval.created_at
            if (
                not revision.is_edit
                and (verdict := replay.judge(revision).verdict).handling is Handling.REVIEW
            ):
                waiting[approval.pk] = set()
                erased = forgotten.get((approval.agent_id, fold_name(approval.tool)))
                for case in each_case(revision, verdict):
                    kind = case.kind
                    tally = tallies.setdefault(kind, Tally(kind))
                    waiting[approval.pk].add(tally)
                    tally.add(case, is_evidence=erased is None or approval.created_at > erased)
            if time.thread_time() > deadline:
                break
    return list(tallies.values()), waiting


def _find_erased_refusals() -> dict[tuple[int, str], datetime]:
    """Nobody can tell any more what was refused, so only later approvals for that agent and tool count."""
    erased = select_refused().exclude(erased_at=None).values_list("agent", "tool")
    latest = erased.annotate(at=Max("created_at")).order_by("at")
    return {(agent, fold_name(tool)): at for agent, tool, at in latest}


def _find_kinds(policy: Policy, request: ApprovalRequest) -> set[Kind]:
    return {
        case.kind
        for revision in each_revision(ApprovalRequest.objects.filter(pk=request.pk, erased_at=None))
        for case in each_case(revision, policy.judge(describe_call(revision.approval, revision.arguments)))
    }


def _mark_refused(policy: Policy, patterns: Sequence[Pattern], deadline: float) -> bool:
    """Whether there was time to read every refusal. A refusal counts against each step of its call."""
    if not patterns:
        return True
    steps = [step for pattern in patterns for step in pattern.steps]
    commands = Globs(glob for step in steps for glob in step.commands)
    targets = Globs(glob for step in steps for glob in step.targets)
    for revision in each_revision(select_refused().filter(erased_at=None)):
        if time.thread_time() > deadline:
            return False
        if revision.answer not in REFUSALS:
            continue
        for step in policy.judge(describe_call(revision.approval, revision.arguments)).steps:
            if commands.match(step.command) or any(map(targets.match, step.targets)):
                for pattern in patterns:
                    pattern.refused = pattern.refused or pattern.touches(step)
    return True


def _load_draft(survey: Survey, text: str) -> Policy:
    """The policy with every proposal that it can take. Each gets the examples that hold with it alone."""
    known = _count_problems(text)
    if _count_problems(text, _list_rules(survey.proposals)) > known:
        kept: list[Proposal] = []
        for row, proposal in _list_proposals(survey):
            if _count_problems(text, _list_rules([*kept, proposal])) > known:
                row.withdraw(proposal, Obstacle.EXAMPLE)
            else:
                kept.append(proposal)
    draft = load_policy(add_proposed(text, _list_rules(survey.proposals)), check=False)
    drafted = {rule["name"] for rule in _list_rules(survey.proposals)}
    for proposal in survey.proposals:
        _add_examples(proposal, draft, others=drafted - proposal.examples.keys())
    return draft


def _count_problems(text: str, rules: Sequence[Entry] = ()) -> float:
    """An example of the active policy may fail already, if this release rates it differently."""
    changed = add_proposed(text, rules)
    try:
        load_policy(changed, check=False)
    except PolicyError:
        return math.inf
    try:
        load_policy(changed)
    except PolicyError as error:
        return len(error.problems)
    return 0


def _add_examples(proposal: Proposal, draft: Policy, *, others: set[str]) -> None:
    for rule in proposal.rules:
        agent, environment = (_first(rule["match"][key]) for key in ("agent", "environment"))
        examples = []
        for example in proposal.examples[rule["name"]]:
            verdict = draft.judge(Call(agent=agent, environment=environment, **example))
            takers = {step.rule for step in verdict.steps}
            if verdict.handling is Handling.ALLOW and rule["name"] in takers and others.isdisjoint(takers):
                examples.append(example | {"handling": "allow"})
        if examples:
            rule["examples"] = examples[:EXAMPLES]


def _backtest(
    survey: Survey, draft: Policy, requests: QuerySet[ApprovalRequest], concerned: set[UUID]
) -> None:
    owners = {rule["name"]: proposal for proposal in survey.proposals for rule in proposal.rules}
    with open_replay(draft, requests) as replay:
        for revision in each_revision(requests):
            if revision.is_edit or revision.approval.pk not in concerned:
                continue
            verdict = replay.judge(revision).verdict
            if verdict.handling.rank >= Handling.REVIEW.rank:
                continue
            needed = {owners[step.rule] for step in verdict.steps if step.rule in owners}
            is_unapproved = any(proposal.observed for proposal in needed)
            survey.freed += not is_unapproved
            survey.freed_unapproved += is_unapproved
            for proposal in needed:
                proposal.frees += len(needed) == 1
                proposal.helps += len(needed) > 1
    for row, proposal in _list_proposals(survey):
        if not proposal.frees + proposal.helps:
            row.withdraw(proposal, Obstacle.COMPANY)


def _list_proposals(survey: Survey) -> list[tuple[Row, Proposal]]:
    return [(row, proposal) for row in survey.rows for proposal in row.proposals]


def _list_rules(proposals: Sequence[Proposal]) -> list[Entry]:
    return [rule for proposal in proposals for rule in proposal.rules]


def _first(globs: str | list[str]) -> str:
    return globs if isinstance(globs, str) else globs[0]
