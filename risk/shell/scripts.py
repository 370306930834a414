"""Following a command into the script or the task that it runs, whose steps then count as the call's own."""

import hashlib
import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from risk import effort, looks, windows
from risk.enums import Operation, Purpose, Risk
from risk.findings import build_step, drop_repeats
from risk.paths import excerpt, is_unresolved, normalise, places
from risk.programs import find_program
from risk.programs.entries import Trait
from risk.shell.files import Contents, is_changed_by
from risk.shell.invocation import Invocation
from risk.shell.project import is_in_environment, is_in_system_folder
from risk.shell.purposes import is_check_script
from risk.shell.script_languages import Followed, Run, could_hide_steps, follow_text
from risk.shell.values import Scope, Value
from risk.steps import Finding, Origin, Step
from risk.tasks import just, make, mise, packages
from risk.tasks.plans import Plan
from risk.wording import describe_purpose

DEEPEST = 8

Planner = Callable[[Plan, Sequence[str], str], None]

_PLANNERS: dict[str, Planner] = {
    **dict.fromkeys(("make", "gmake"), make.plan_make),
    **dict.fromkeys(("run-s", "run-p", "npm-run-all", "concurrently"), packages.plan_several),
    **dict.fromkeys(("turbo", "lerna"), packages.plan_everywhere),
    "just": just.plan_just,
}
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_UNREAD = Finding(
    "unread-script",
    Risk.MEDIUM,
    "Sayso could not read all that this runs, and the rest could be any command.",
)
_NOT_KNOWING = ("runs-code", "unknown-program")
_PLAIN_OPTIONS = frozenset({"-e", "-u", "-x", "-v", "-o", "-B", "-I", "-E", "-s"})
_WINDOWS_SCRIPT = re.compile(r"""(?<![^\s"'])[^\s"']{1,260}\.(?:bat|cmd|ps1)(?![^\s"';|&])""", re.IGNORECASE)


class Reading(Plan):
    """What one command reads of scripts and task files, and the steps that it finds there."""

    def __init__(self, invocation: Invocation, start: int, settings: Sequence[tuple[str, Value]]) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.changed: dict[str, None] = {}
        self.may_hide_steps = False
        """Commands may lie in a file that could not be had, or past a limit on what is read."""
        self._interpreter = "sh"
        """Of the files that it opens. Empty if they say that themselves."""
        self._invocation, self._context, self._start = invocation, invocation.context, start
        self._runner = invocation.context.steps[start]
        self._settings = dict(settings)
        self._contents: dict[str, Contents] = {}
        self._version = 0

    @property
    def is_blind(self) -> bool:
        return any(not (each.versions or each.is_missing) for each in self._contents.values())

    @property
    def has_read(self) -> bool:
        return any(each.versions for each in self._contents.values())

    def read(self, path: str) -> str | None:
        contents = self._open(path)
        text = "".join(contents.versions[: self._version + 1][-1:])
        return None if contents.is_missing else text.replace("\r\n", "\n")

    def glob(self, pattern: str) -> list[str]:
        if not re.search(r"[*?\[]", pattern):
            return [pattern]
        answer = None if is_unresolved(pattern) else looks.ask(looks.GLOB, pattern)
        if answer and isinstance(paths := answer.get("paths"), list):
            return [path for path in paths if isinstance(path, str)]
        self._contents[pattern], self.is_whole = Contents(), False
        if answer:
            self.note_limit(f"Sayso did not list {excerpt(pattern)}: {excerpt(str(answer.get('error')))}.")
        return []

    def note_limit(self, sentence: str) -> None:
        self.note_gap(sentence)
        self.may_hide_steps |= could_hide_steps(self._interpreter, Contents())

    def follow_task(self, planner: Planner) -> None:
        invocation = self._invocation
        words = [posixpath.basename(invocation.words[0].text), *(word.text for word in invocation.words[1:])]
        folders = [folder or "." for folder in invocation.scope.folders]
        # A file that the call may or may not have written is read both ways.
        while self._version < max([1, *(len(each.versions) for each in self._contents.values())]):
            for folder in folders:
                planner(self, words, folder)
            self._version += 1
        if self.commands and len(folders) > 1:
            # After `cd web; make`, the task need only be in one of the folders that the shell may be in.
            self.misses.clear()
        variables, known = self._settings, {word.text: word for word in invocation.words}
        for command in dict.fromkeys(self.commands):
            arguments = [known.get(text, Value(text)) for text in command.arguments]
            run = Run(
                command.path, command.text, arguments, Scope((command.folder,), variables), is_file=False
            )
            followed = self._follow(run, command.line)
            if command.is_lasting:
                variables = dict(followed.scope.variables)

    def follow_script(self, file: Value, interpreter: str, arguments: Sequence[Value]) -> None:
        invocation, context = self._invocation, self._context
        is_sourced = interpreter in ("source", ".")
        self._interpreter = interpreter
        # The shell would search its PATH first.
        self.is_whole &= "/" in file.text or (bool(interpreter) and not is_sourced)
        for folder in invocation.scope.folders:
            path = _locate(file.text, folder)
            scope = invocation.scope if is_sourced else Scope((folder,), self._settings)
            for text in self._open(path).versions:
                followed = self._follow(Run(path, text, arguments, scope, interpreter), 1)
                self.is_whole &= not is_changed_by(followed.steps, path)
                if is_sourced:
                    is_only = self.is_whole and len(invocation.scope.folders) == 1
                    context.scope = followed.scope if is_only else followed.scope.or_else(context.scope)
        if not self.has_read:
            self.note_missing(excerpt(file.text))

    def _open(self, path: str) -> Contents:
        if path not in self._contents:
            context = self._context
            earlier = context.list_earlier(self._start)
            self._contents[path] = contents = context.files.read(path, self._invocation.scope, earlier)
            self.is_whole &= contents.is_sure
            self.may_hide_steps |= contents.is_refused and could_hide_steps(self._interpreter, contents)
            if contents.is_changed:
                self.changed[path] = None
            elif contents.problem:
                self.note_gap(f"Sayso did not read {excerpt(path)}: {contents.problem}.")
        return self._contents[path]

    def _follow(self, run: Run, first_line: int) -> Followed:
        context = self._context
        context.files.texts.append(run.text)
        followed = follow_text(context, run, [*context.list_earlier(self._start), *self.steps])
        self.is_whole &= followed.is_whole
        breaks = [found.start() for found in re.finditer("\n", followed.text)]
        for step in followed.steps:
            if any(finding.code == "too-large" for finding in step.findings):
                self.note_limit(
                    f"Sayso did not read all of {excerpt(run.path)}: it is too long or too intricate."
                )
                continue
            line = first_line and step.span and first_line + bisect_left(breaks, step.span[0])
            origin = step.origin or Origin(_name_in_workspace(run.path), line or 0)
            findings = step.findings if step.origin else _place_findings(step.findings, origin)
            origin = replace(origin, runners=(self._runner, *origin.runners))
            self.steps.append(replace(step, findings=findings, origin=origin, span=self._runner.span))
        return followed


def follow_command(invocation: Invocation, settings: Sequence[tuple[str, Value]], start: int) -> None:
    """Add the steps of what the command runs. Its own step is the one at `start`."""
    context, files = invocation.context, invocation.context.files
    if (
        context.steps[start].risk is Risk.LOW
        or invocation.scope.host is not None
        or invocation.host is not None
    ):
        return
    script, planner = _find_script(invocation), _find_planner(invocation)
    key = [word.text for word in invocation.words], invocation.scope.folders, dict(settings)
    if not (script or planner) or key in files.running:
        return
    reading, first_text = Reading(invocation, start, settings), len(files.texts)
    with _within_limits(reading, invocation, key):
        if len(files.running) > DEEPEST:
            reading.note_limit(
                f"Sayso did not follow `{excerpt(invocation.name)}`: scripts are nested too deeply."
            )
        elif script:
            reading.follow_script(*script)
        elif planner:
            reading.follow_task(planner)
    own = context.steps[start]
    if reading.has_read:
        is_whole = reading.is_whole and not reading.changed and _is_plain(invocation, own)
        own = (
            _rate_script(own, script[0], is_whole=is_whole) if script else _rate_task(own, is_whole=is_whole)
        )
        own = replace(own, is_read_task=not script and reading.is_whole and not reading.changed)
    steps = [own, *context.steps[start + 1 :], *drop_repeats(reading.steps), *_say_gaps(reading, own)]
    if reading.may_hide_steps:
        steps.append(replace(build_step(Operation.EXECUTE, [_UNREAD]), span=own.span))
    if texts := files.texts[first_text:]:
        digest = hashlib.sha256("\0".join(texts).encode(errors="surrogatepass")).hexdigest()[:32]
        steps = [replace(step, script_digest=digest) for step in steps]
    context.steps[start:] = steps


@contextmanager
def _within_limits(reading: Reading, invocation: Invocation, key: object) -> Iterator[None]:
    files = invocation.context.files
    # An inner script shares what is left of the outer one's allowance.
    allowance = effort.Allowance(0)
    files.running.append(key)
    try:
        if len(files.running) > 1:
            yield
        else:
            with effort.limit(files.effort_left) as allowance:
                yield
            files.effort_left = max(0, allowance.left)
    except (effort.Exhausted, RecursionError):
        allowance.left = -1
    finally:
        files.running.pop()
    if allowance.ran_out:
        reading.note_limit(
            f"Sayso did not read all that `{excerpt(invocation.name)}` runs: there is too much."
        )


def _find_script(invocation: Invocation) -> tuple[Value, str, Sequence[Value]] | None:
    """The file, its interpreter if the command names one, and its arguments."""
    words, context = invocation.words, invocation.context
    if invocation.script:
        file, interpreter = invocation.script
        is_activation = interpreter in ("source", ".") and invocation.purpose is Purpose.ENVIRONMENT
        if is_activation or invocation.arguments.has("-m"):
            return None
        index = next((index for index, word in enumerate(words) if word is file), len(words))
        return file, posixpath.basename(interpreter), words[index + 1 :]
    named = words[:6] if windows.SHELL.fullmatch(words[0].text[-80:]) else words[:1]
    if any(_WINDOWS_SCRIPT.search(word.text[-260:]) for word in named):
        # A POSIX shell would have dropped its backslashes.
        found = (
            _WINDOWS_SCRIPT.search(context.files.source, *context.span) if not context.files.running else None
        )
        return (Value(found[0].replace("\\", "/")), "cmd", ()) if found else None
    program = words[0]
    entry = find_program(posixpath.basename(program.text)[:80])
    if "/" not in program.text and (entry or not program.text.endswith(".py")):  # As in `uv run a.py`.
        return None
    if is_in_system_folder(program) or is_in_environment(program, invocation.scope):
        return None
    if entry and Trait.PROJECT_SCRIPT in entry.traits and not is_check_script(program, ()):
        return None
    return program, "", words[1:]


def _find_planner(invocation: Invocation) -> Planner | None:
    program, entry = posixpath.basename(invocation.words[0].text), invocation.entry
    if program in _PACKAGE_MANAGERS:
        is_script = Trait.NAMED_TASK in entry.traits or invocation.name == "npm t"
        return partial(packages.plan_script, is_script=is_script)
    if program == "mise":
        return mise.plan_mise if Trait.NAMED_TASK in entry.traits else None
    return _PLANNERS.get(program)


def _locate(file: str, folder: str | None) -> str:
    if ".." not in file.split("/") or is_unresolved(file):
        return normalise(file, folder)
    return file if file.startswith(("/", "~")) or not folder else f"{normalise(folder)}/{file}"


def _name_in_workspace(path: str) -> str:
    path = normalise(path)
    return path[len(places.get_workspace() or "") + 1 :] if places.is_in_workspace(path.lower()) else path


def _is_plain(invocation: Invocation, own: Step) -> bool:
    """Whether the command is held only because what it runs was not known, and runs once, now."""
    if invocation.script and not (
        is_in_system_folder(invocation.words[0]) or "/" not in invocation.words[0].text
    ):
        return False
    options = {name for name, _ in invocation.arguments.options} if invocation.script else set()
    return (
        own.risk is Risk.MEDIUM
        and own.signature is not None
        and all(finding.code in _NOT_KNOWING for finding in own.findings)
        and options <= _PLAIN_OPTIONS
        and not any(word.unknown or word.opaque for word in invocation.words)
        and not invocation.context.runs_later
    )


def _place_findings(findings: Sequence[Finding], origin: Origin) -> tuple[Finding, ...]:
    where = excerpt(origin.path) + f", line {origin.line}" * bool(origin.line)
    return tuple(
        each if each.code in set(Purpose) else replace(each, message=f"{where}: {each.message}")
        for each in findings
    )


def _rate_script(own: Step, file: Value, *, is_whole: bool) -> Step:
    if is_whole:
        return replace(own, operation=Operation.READ, risk=Risk.LOW, findings=())
    message = f"Runs {excerpt(file.text)}, which may do more than Sayso found in it."
    reworded = (
        replace(each, message=message) if each.code in _NOT_KNOWING and "not " in each.message[-40:] else each
        for each in own.findings
    )
    return replace(own, findings=tuple(dict.fromkeys(reworded)))


def _rate_task(own: Step, *, is_whole: bool) -> Step:
    """A runner does more than its commands, such as putting the project's tools first, so it is never low."""
    return replace(own, findings=(*own.findings, describe_purpose(Purpose.ENVIRONMENT))) if is_whole else own


def _say_gaps(reading: Reading, own: Step) -> Iterator[Step]:
    for path in reading.changed:
        message = f"This call changes {excerpt(path)} and then runs it, so Sayso cannot read what will run."
        finding = Finding("changed-script", Risk.MEDIUM, message)
        yield replace(build_step(Operation.EXECUTE, [finding]), span=own.span)
    if gaps := [*reading.misses, *reading.gaps]:
        findings = [Finding("not-read", Risk.LOW, gap) for gap in gaps[:5]]
        yield replace(build_step(Operation.READ, findings), span=own.span)
