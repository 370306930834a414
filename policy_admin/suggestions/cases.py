"""Cuts a held call into the things that a rule could allow, or says why no rule should be drafted for one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from core import jsontext
from core.masking import Masker
from core.visible_text import one_line, reveal
from policy import Approver, Verdict
from policy.globs import Globs
from policy_admin.backtest.history import Revision
from risk import Operation, Purpose, Risk, Step
from risk.routine import as_routine
from risk.workspace import find_workspace

MAX_LENGTH = 300
MAX_TARGETS = 10
TITLE_LENGTH = 100
# With one of these findings, the words of a step do not say what it reaches.
GUARDED = (
    *("credential-*", "outside-workspace", "dynamic-*", "unknown-option", "runs-program", "skips-checks"),
    *("inline-code", "privileged", "remote-command", "environment-change", "redefinition", "unparseable"),
    "agent-settings",
)
_GUARDED = Globs(GUARDED)
# These say what a step is for, beside the findings that say what it does.
PURPOSES = frozenset({"scratch-file", "host-notes", *Purpose})
# Sayso knows of nothing that such a step deletes, sends, installs or changes.
MILD = frozenset({"runs-code", "unknown-program", "unknown-subcommand", "unknown-tool"})
# The arguments of a plain tool that say what to write or which record is meant, rather than what to do or where.
FREE_ARGUMENT = re.compile(
    r"(?:^|[_-])(?:id|title|subject|body|text|message|comment|description|summary|content|note|reason)$"
    r"|[a-z](?:Id|ID)$"
)
PLACE_ID = re.compile(
    r"channel|chat|account|project|org|tenant|team|workspace|recipient|cluster|database", re.I
)


class Obstacle(TextChoices):
    """Why nothing is drafted."""

    HIGH = "high", _("It is high risk.")
    CREDENTIAL = "credential", _("It involves a credential, or holds what looks like a secret.")
    RULE = "rule", _("A rule holds it. To let it go ahead, change that rule.")
    DEMANDS = "demands", _("The policy asks for more than a reviewer to approve it, or it is a purchase.")
    REFUSED = "refused", _("Somebody rejected or edited a call with the same words or the same target.")
    UNWANTED = "unwanted", _("People rejected or edited calls of this kind.")
    INLINE = "inline", _("It runs code that is written into the call, which a rule cannot vouch for.")
    VAGUE = "vague", _("Its words alone do not say what it does or where, so a rule would allow too much.")
    COMPANY = "company", _("It comes with other steps that must wait.")
    EXAMPLE = "example", _("The policy would not load with the rule, as when an example says that it waits.")
    UNAPPROVED = "unapproved", _("Nobody approved it, and it changes, deletes or sends something.")
    UNCHECKED = "unchecked", _("There was no time to check every rejection. Run sayso policy suggest.")
    RARE = "rare", _("A rule needs the same call to be approved three times, or observed three times.")


class Kind(NamedTuple):
    """What the ranking counts together, such as the `git push` steps of Bash."""

    tool: str
    title: str
    risk: Risk
    rule: str | None


class Action(NamedTuple):
    """What a rule can see of a step."""

    command: str
    targets: tuple[str, ...]
    operation: Operation
    is_wrapped: bool
    """The rule for the case's first step takes this one too."""


@dataclass(frozen=True, slots=True)
class Case:
    """A held step of one call, followed by the held steps that it wraps."""

    revision: Revision
    verdict: Verdict
    steps: tuple[Step, ...]

    @property
    def kind(self) -> Kind:
        names = [step.signature or re.split("[ =]", step.command, maxsplit=1)[0] for step in self.steps]
        if self.steps[0].operation is Operation.WRITE and self.codes == {"file-write"}:
            names += [place.name for place in self.steps[0].places[:1]]
        title = one_line(Masker()(" ".join(dict.fromkeys(names))[:MAX_LENGTH]), TITLE_LENGTH)
        risk = max((step.risk for step in self.steps), key=lambda risk: risk.rank)
        rule = next((step.rule for step in self.steps if step.rule), None)
        return Kind(self.tool, title or self.tool, risk, rule)

    @property
    def tool(self) -> str:
        return self.revision.approval.tool.strip()

    @property
    def environment(self) -> str:
        return self.revision.approval.environment.strip()

    @property
    def codes(self) -> set[str]:
        found = {each.code for step in self.steps for each in step.findings if each.risk is not Risk.LOW}
        return found - PURPOSES or found

    @property
    def is_mild(self) -> bool:
        """Whether a rule may be drafted for it though nobody approved it."""
        workspace = find_workspace(self.revision.approval.facts)
        targets = [target for step in self.steps for target in step.targets]
        stays_inside = workspace and targets and all(each.startswith(f"{workspace}/") for each in targets)
        return self.codes <= (MILD | {"file-write"} if stays_inside else MILD)

    @property
    def actions(self) -> tuple[Action, ...]:
        depth = len(self.steps[0].wrappers)
        return tuple(
            Action(step.command, step.targets, step.operation, len(step.wrappers) > depth)
            for step in self.steps
        )

    @property
    def free(self) -> dict[str, Any]:
        """The arguments that may differ between calls that count as the same."""
        if not (self.verdict.scope and self.verdict.scope.is_plain):
            return {}
        return {
            name: value
            for name, value in self.revision.arguments.items()
            if FREE_ARGUMENT.search(name) and not PLACE_ID.search(name) and isinstance(value, str | int)
        }

    @property
    def pinned(self) -> dict[str, Any]:
        """The arguments that the steps do not account for, such as the `host` of a shell tool."""
        names = self.verdict.scope.arguments.keys() - self.free.keys() if self.verdict.scope else set()
        return {name: self.revision.arguments[name] for name in sorted(names)}

    def reason_cannot_suggest(self) -> Obstacle | None:
        needs = self.verdict.requirements
        if any(step.risk.rank > Risk.MEDIUM.rank for step in self.steps):
            return Obstacle.HIGH
        if any(code.startswith("credential") for code in self.codes):
            return Obstacle.CREDENTIAL
        if "inline-code" in self.codes:
            return Obstacle.INLINE
        if any(map(_GUARDED.match, self.codes)) or not all(map(self._speaks_for_itself, self.steps)):
            return Obstacle.VAGUE
        if any(step.rule for step in self.steps):
            return Obstacle.RULE
        if self.verdict.risk is not Risk.MEDIUM and self.codes:
            return Obstacle.COMPANY
        safeguards = needs.confirm or needs.browser_only or needs.independent or needs.approvals > 1
        if (
            safeguards
            or needs.approvers
            or needs.role is Approver.SUPERVISOR
            or self.verdict.purchase
            or not self.codes
        ):
            return Obstacle.DEMANDS
        if self.verdict.scope is None:
            return Obstacle.COMPANY if len(self.verdict.held) > len(self.steps) else Obstacle.VAGUE
        return self._check_text()

    def build_example(self) -> dict[str, Any]:
        """A call of these steps alone. It has nothing that the rule does not say too, besides the folders."""
        step, source, approval = self.steps[0], self.verdict.source, self.revision.approval
        if source:
            arguments = {source.argument: step.command}
        else:
            arguments = {
                name: value
                for name, value in self.revision.arguments.items()
                if isinstance(value, str) and is_writable(name) and value and value in step.command
            }
        facts = {name: approval.facts.get(name) for name in ("cwd", "workspace")}
        facts["cwd"] = next((name for use, name in step.places if use == "folder"), facts["cwd"])
        mask = Masker(self.revision.arguments, approval.facts)
        facts = {name: each for name, each in facts.items() if is_writable(each) and mask(each) == each}
        example = {"tool": self.tool, "arguments": arguments | dict.fromkeys(self.free, "…") | self.pinned}
        return example | ({"facts": facts} if facts else {})

    def _speaks_for_itself(self, step: Step) -> bool:
        """Not so if it depends on its input, on a variable, or on the `psql -h` that runs it."""
        said = self.steps[0].command
        known = step.signature and step.details is not None and len(step.targets) <= MAX_TARGETS
        return bool(known) and all(word in said for word in (step.details or "").split())

    def _check_text(self) -> Obstacle | None:
        texts = [self.tool, self.environment, *self.free, *self.pinned]
        texts += [text for step in self.steps for text in (step.command, *step.targets)]
        texts += map(jsontext.dumps, self.pinned.values())
        if not all(map(is_writable, texts)):
            return Obstacle.VAGUE
        texts += [str(value)[: 10 * MAX_LENGTH] for value in self.free.values()]
        mask = Masker(self.revision.arguments, self.revision.approval.facts)
        holds_secret = any(mask(text) != text for text in texts) or Masker(self.pinned).knows_secrets
        return Obstacle.CREDENTIAL if holds_secret else None


def each_case(revision: Revision, verdict: Verdict) -> Iterator[Case]:
    # A rule for a task takes its routine steps too.
    workspace = find_workspace(revision.approval.facts)
    own = {step.command for step in verdict.held if not step.origin}
    held = [
        step
        for step in verdict.held
        if not (step.origin and step.origin.runners[0].command in own and as_routine(step, workspace))
    ]
    for steps in _group_wrapped(held):
        yield Case(revision, verdict, steps)


def is_writable(text: object) -> bool:
    """Whether it can stand in a policy, and be read there for what it is."""
    if not isinstance(text, str):
        return False
    return 0 < len(text) <= MAX_LENGTH and text.isprintable() and text == reveal(text).strip()


def _group_wrapped(steps: Sequence[Step]) -> list[tuple[Step, ...]]:
    groups: list[tuple[Step, ...]] = []
    wrapped: list[str] = []
    for step in steps:
        if (name := step.signature or "?") in wrapped:
            wrapped.remove(name)
            groups[-1] += (step,)
        else:
            wrapped = [place.name for place in step.places if place.use == "step"]
            groups.append((step,))
    return groups
