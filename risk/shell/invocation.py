"""One simple command while it is being judged."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from risk import effort
from risk.enums import Action, Operation, Purpose, Risk
from risk.paths import as_target, assess_path, excerpt, normalise
from risk.programs import redact_command
from risk.programs.effects import Effect
from risk.programs.entries import Entry, Trait
from risk.shell.arguments import Arguments
from risk.shell.context import Context
from risk.shell.values import SUBSTITUTED, Stream, Value, as_command
from risk.steps import Change, Finding, Place, Step, Wrapper
from risk.wording import attribute, describe_purpose, withhold

MOST_FINDINGS = 6

_NOTHING_KNOWN = Entry()
_REMOTE_PATH = re.compile(r"(?![A-Za-z]:\\|[./~])([^:\s]+):(?!//)(.*)", re.DOTALL)
_PLACEHOLDER = re.compile(r"\{(name|: |)\}")
# A check or a build may write its results. Where it may do so is for the policy to say.
_OUTPUT = "file-write"
# What these do is rated as a deletion, though the file stays.
_KEEPING_THE_FILE = dict.fromkeys((">", ">|", "&>", "sed", "gsed", "cp"), "Empties") | {
    "truncate": "Truncates"
}
# At equal risk, a command is named for the most that it does.
_REACH = (Operation.READ, Operation.WRITE, Operation.DELETE, Operation.EXECUTE)


class Invocation:
    def __init__(self, context: Context, words: Sequence[Value], *, name: str) -> None:
        self.context = context
        self.words = words
        self.name = name
        """The program and as much of its subcommand as is known."""
        self.entry = _NOTHING_KNOWN
        self.rest: Sequence[Value] = ()
        """The words after the subcommand."""
        self.arguments = Arguments()
        self.scope = context.scope
        self.stdin = context.stdin
        self.output = Stream()
        self.host: str | None = None
        """Where the command that this one wraps will run."""
        self.was_given_code = False
        self.is_understood = True
        self.is_privileged = False
        self.shares_shell = False
        """Whether what the wrapped command does to the shell outlasts it, as with `eval`."""
        self.judged: list[Value] = []
        """The words that have been judged as paths, or as steps of their own."""
        self.wrapper: Wrapper | None = None
        self.script: tuple[Value, str] | None = None
        """The file that it runs, and the interpreter."""
        self.changes: dict[Change, None] = {}
        self._span = context.span
        self._findings: dict[Finding, Operation] = {}
        self._purposes: dict[Finding, Purpose] = {}
        self._risks = {Risk.LOW}
        self._targets: dict[str, None] = {}
        self._places: dict[Place, None] = {}
        self._reaches_further = False

    @property
    def risk(self) -> Risk:
        return max(self._risks, key=lambda risk: risk.rank)

    @property
    def only_touches_paths(self) -> bool:
        return not self._reaches_further

    @property
    def purpose(self) -> Purpose | None:
        """The last says most: `.venv/bin/pip install -e .` is an install, whichever pip it is."""
        return next(reversed(self._purposes.values()), None)

    @property
    def reads_terminal(self) -> bool:
        return self.stdin is None or self.stdin.typed

    def has_finding(self, code: str) -> bool:
        return any(finding.code == code for finding in self._findings)

    def warn(
        self, code: str, message: str, risk: Risk = Risk.MEDIUM, operation: Operation = Operation.EXECUTE
    ) -> None:
        self._note(Finding(code, risk, message), operation)
        self._reaches_further |= operation is not Operation.READ

    def doubt(self, code: str, message: str, risk: Risk = Risk.MEDIUM) -> None:
        """Hold a command that could do more than it seems to. No standing approval covers it."""
        self.warn(code, message, risk)
        self.is_understood = False

    def cause(self, effect: Effect, operands: Sequence[Value] = ()) -> None:
        if effect.risk is Risk.LOW:
            return
        things = excerpt(" ".join(operand.text[:200] for operand in operands[:20]))
        message, outside = (
            _fill(effect, excerpt(self.name), things),
            _fill(effect, redact_command(self.name), ""),
        )
        finding = Finding(effect.code, effect.risk, message, outside)
        if effect.stands_apart:
            self.include([Step(effect.operation, effect.risk, (finding,))])
            return
        self._note(finding, effect.operation, effect.purpose)
        self._reaches_further |= effect.operation is not Operation.READ

    def explain(self, code: str, purpose: Purpose) -> None:
        """Say what the findings so far with this code are for."""
        self._purposes |= {finding: purpose for finding in self._findings if finding.code == code}

    def forget_purposes(self) -> None:
        self._purposes.clear()

    def touch(self, operation: Operation, path: Value, *, recursive: bool = False) -> None:
        self.judged.append(path)
        for step in self.paths(operation, path, recursive=recursive):
            # An unquoted variable that holds a wildcard's match is split at its spaces.
            if path.unknown or (path.splits and re.search(r"[*?\[]", path.text)):
                step = replace(step, changes=tuple(each._replace(path=None) for each in step.changes))
            self.absorb(step)
        variables = [
            name for name in path.unknown if name != SUBSTITUTED and name in path.text and "$" in name
        ]
        if operation is Operation.DELETE and variables:
            # `$DIR/x` becomes `/x`, where a lone `$FILE` becomes nothing.
            widens = recursive or f"{variables[0]}/" in path.text or f"{variables[0]}*" in path.text
            does = _KEEPING_THE_FILE.get(self.name, "Deletes").lower()
            message = (
                f"If {excerpt(variables[0])} is empty or wrong, this {does} something other than was meant."
            )
            self._note(Finding("unset-variable", Risk.HIGH if widens else Risk.MEDIUM, message), operation)

    def note_output(self, path: Value) -> None:
        """A file that it has touched is written anew, and not edited."""
        for change in (each for step in self.paths(Operation.WRITE, path) for each in step.changes):
            if change in self.changes:
                del self.changes[change]
                self.changes[change._replace(action=Action.OVERWRITE)] = None

    def note_replaced(self, path: Value, endings: tuple[str, ...] = ()) -> None:
        """A file that it writes anew, under a name that it makes from one of its arguments."""
        for step in self.paths(Operation.WRITE, path):
            if not path.unknown:
                replaced = (each._replace(action=Action.OVERWRITE, endings=endings) for each in step.changes)
                self.changes |= dict.fromkeys(replaced)
            if step.risk.rank > max(Risk.MEDIUM.rank, self.risk.rank) or step.involves_credential:
                self.absorb(step)

    def paths(self, operation: Operation, path: Value, *, recursive: bool = False) -> list[Step]:
        """The path as judged from each folder that the shell may be in."""
        if Trait.REMOTE_PATHS in self.entry.traits and (remote := _REMOTE_PATH.fullmatch(path.text)):
            return [assess_path(operation, remote[2], recursive=recursive, host=remote[1])]
        self.context.spend(sum(len(cwd or "") // 8 for cwd in self.scope.folders[1:]))
        edits = () if self.name == "mkdir" and not self.arguments.has("-m") else None
        verb = None if recursive else _KEEPING_THE_FILE.get(self.name)
        return [
            assess_path(
                operation,
                path.text,
                cwd=cwd,
                recursive=recursive,
                host=self.scope.host,
                edits=edits,
                deletes_as=verb,
            )
            for cwd in self.scope.folders
        ]

    def mention(self, path: Value) -> None:
        """A path whose contents are not read."""
        for cwd in self.scope.folders:
            effort.spend(effort.WORD, path.text)
            self._targets[as_target(normalise(path.text, cwd), self.scope.host)] = None

    def absorb(self, step: Step) -> None:
        self._targets.update(dict.fromkeys(step.targets))
        self._places.update(dict.fromkeys(step.places))
        self.changes.update(dict.fromkeys(step.changes))
        for finding in self.vouch_for(step.findings):
            self._note(finding, step.operation)

    def include(self, steps: Iterable[Step]) -> None:
        """Add the steps of another language, such as the SQL that this command sends."""
        self.context.steps += [
            replace(step, findings=self.vouch_for(step.findings), span=self._span) for step in steps
        ]

    def step(self) -> Step:
        findings = sorted(self._findings, key=lambda finding: -finding.risk.rank)
        gravest = [self._findings[finding] for finding in findings if finding.risk is findings[0].risk]
        operation = max(gravest, key=_REACH.index, default=Operation.READ)
        findings += self._state_purposes()
        targets = list(self._targets)
        if (
            targets
            and self._reaches_further
            and (operation is not Operation.EXECUTE or not self.is_understood)
        ):
            # A rule about these paths must not carry whatever else the command does.
            targets.append(f"program://{self.name}")
        return Step(
            operation,
            self.risk,
            attribute(_fewest(findings), self._name_outside()) if findings else (),
            tuple(targets),
            as_command(self.words),
            self.name if self.is_understood else None,
            self._span,
            tuple(self._places),
            changes=tuple(self.changes),
        )

    def _state_purposes(self) -> list[Finding]:
        if not (self.purpose and self.is_understood and self.risk is Risk.MEDIUM):
            return []
        if any(each not in self._purposes and each.code != _OUTPUT for each in self._findings):
            return []
        return [describe_purpose(self.purpose)]

    def _name_outside(self) -> str:
        name = redact_command(self.name)
        return "The call" if name == "…" else f"`{name}`"

    def vouch_for(self, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
        """An option that Sayso does not know may take a password, which then looks like a path or a host."""
        return withhold(findings) if self.arguments.unlisted else findings

    def _note(self, finding: Finding, operation: Operation, purpose: Purpose | None = None) -> None:
        if purpose is None:
            self._purposes.pop(finding, None)
        elif finding not in self._findings:
            self._purposes[finding] = purpose
        self._findings[finding] = operation
        self._risks.add(finding.risk)


def _fill(effect: Effect, name: str, things: str) -> str:
    fillings = {"name": name, "": things or "something", ": ": things and f": {things}"}
    return _PLACEHOLDER.sub(lambda found: fillings[found[1]], effect.sentence) + "."


def _fewest(findings: list[Finding]) -> tuple[Finding, ...]:
    """The first few, and the first of each further kind, since rules match on the kind."""
    first_of_kind = {(finding.code, finding.risk): finding for finding in reversed(findings)}
    kept = {*findings[:MOST_FINDINGS], *first_of_kind.values()}
    return tuple(finding for finding in findings if finding in kept)
