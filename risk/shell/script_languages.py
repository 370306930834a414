"""The steps in the text of one script, by its language."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from risk import windows
from risk.enums import Operation, Risk
from risk.findings import build_step
from risk.paths import assess_path, excerpt, is_unresolved, normalise, places
from risk.paths.scratch import is_in_temporary_folder
from risk.python import find_reads
from risk.python.actions import Action, Kind, find_actions
from risk.shell.context import Context
from risk.shell.files import Contents
from risk.shell.languages import DESTRUCTIVE_CODE, PYTHON, READ_DIFFERENTLY
from risk.shell.values import Scope, Value
from risk.steps import Finding, Step

_SHEBANG = re.compile(r"#![ \t]*(?:\S*/env[ \t]+(?:-S[ \t]+)?)?(\S+)(.*)")
SHELLS = ("sh", "dash", "ash", "bash", "zsh", "ksh", "source", ".")
# The usual ways for a script to find its own folder.
_ITSELF = r""""?\$(?:0|\{0\}|BASH_SOURCE|\{BASH_SOURCE(?:\[0\])?(?::-\$0)?\})"?"""
_OWN_FOLDER = re.compile(
    rf"\$\( *dirname (?:-- )?{_ITSELF} *\)|`dirname {_ITSELF}`|\$\{{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\}}"
)
_ENTERED = re.compile(
    r"""\$\( *(?:CDPATH=(?:''|"")? )?cd (?:-- )?"?(\$\{script_folder\})"?((?:/\.\.)*)/?"?"""
    r"(?: *[2&]?> ?/dev/null)?(?: 2>&1)? *(?:&&|;) *pwd *\)"
)
# A carriage return is part of a word to a shell, which changes where a command or a here-document ends.
_BROKEN_BY_CRLF = re.compile(r"\\\r|<<[^\r]{0,200}\r")
_OPERATIONS = {Kind.WIPE: Operation.DELETE, Kind.DELETE: Operation.DELETE, Kind.WRITE: Operation.WRITE}


class Run(NamedTuple):
    path: str
    text: str
    arguments: Sequence[Value]
    scope: Scope
    interpreter: str = ""
    """Empty if the script says that itself."""
    is_file: bool = True
    """False for a task's command, whose arguments are put after it."""


class Followed(NamedTuple):
    steps: list[Step]
    text: str
    """What their spans refer to. It has the script's own lines."""
    scope: Scope
    is_whole: bool
    """Whether the script can do nothing else."""


def could_hide_steps(interpreter: str, unread: Contents) -> bool:
    """Whether Sayso would have followed it. A program in another language is trusted as much, read or not."""
    if not interpreter and unread.is_compiled:
        return False
    if not interpreter and (shebang := _SHEBANG.match(unread.shebang)):
        interpreter = posixpath.basename(shebang[1])
    return interpreter in ("", "uv", *SHELLS) or any(
        each.fullmatch(interpreter) for each in (PYTHON, windows.SHELL)
    )


def follow_text(context: Context, run: Run, earlier: Sequence[Step]) -> Followed:
    text, interpreter, is_plain = run.text.replace("\r\n", "\n"), run.interpreter, True
    if not interpreter and (shebang := _SHEBANG.match(text)):
        interpreter, is_plain = (
            posixpath.basename(shebang[1]),
            bool(re.fullmatch(r"( +-[eux]+)* *", shebang[2])),
        )
        is_plain &= bool(re.fullmatch(r"((/usr(/local)?)?/bin/)?[\w.]+", shebang[1]))
        interpreter = "python" if interpreter == "uv" else interpreter
    elif not interpreter and run.is_file and run.path.endswith(".py"):  # As after `uv run`.
        interpreter, is_plain = "python", False
    if not interpreter or interpreter in SHELLS:
        is_plain &= not _BROKEN_BY_CRLF.search(run.text) and "\0" not in text
        is_plain &= interpreter not in ("", "sh", "dash", "ash") or not READ_DIFFERENTLY.search(text)
        followed = _follow_shell(context, run._replace(text=text), earlier)
    elif PYTHON.fullmatch(interpreter):
        followed = _follow_python(context, run._replace(text=text), earlier)
    elif windows.SHELL.fullmatch(interpreter):
        followed = Followed(list(_search_windows(text, run.scope)), text, run.scope, is_whole=False)
    else:
        # A build script may delete its own output, which cannot be told apart here.
        steps = [] if len(context.files.running) > 1 else list(_search_code(text))
        followed = Followed(steps, text, run.scope, is_whole=False)
    return followed._replace(is_whole=followed.is_whole and is_plain)


def _follow_shell(context: Context, run: Run, earlier: Sequence[Step]) -> Followed:
    text, scope, is_sourced = run.text, run.scope, run.interpreter in ("source", ".")
    if not run.is_file:
        text += ' "$@"' if run.arguments else ""
    elif not (is_sourced and re.search(r"\$\{?0", text)):
        text = _ENTERED.sub(r"\1\2", _OWN_FOLDER.sub("${script_folder}", text))
        scope = scope.setting("script_folder", Value(posixpath.dirname(run.path) or "."))
        scope = scope if is_sourced else scope.setting("0", Value(run.path))
    arguments = None if is_sourced and not run.arguments else run.arguments
    steps, scope = context.follow_script(text, scope, arguments, earlier, is_sourced=is_sourced)
    return Followed(steps, text, scope, is_whole=True)


def _follow_python(context: Context, run: Run, earlier: Sequence[Step]) -> Followed:
    [folder, *_], given = run.scope.folders, [word.text for word in run.arguments]
    is_known = not any(word.unknown or re.search(r"[*?\[]", word.text) for word in run.arguments)
    reads = find_reads(run.text, [None, *given] if is_known else [])
    # Python looks for a module beside the script first, and anybody may write to a temporary folder.
    place = normalise(run.path).lower()
    if reads and not (reads.modules and is_in_temporary_folder(place) and not places.is_in_workspace(place)):
        steps = [assess_path(Operation.READ, path, cwd=folder) for path in dict.fromkeys(reads.paths)]
        steps += [
            step for statement in dict.fromkeys(reads.statements) for step in _assess_sql(statement, "sqlite")
        ]
        return Followed([replace(step, span=None) for step in steps], run.text, run.scope, is_whole=True)
    starts = [0, *accumulate(len(line) + 1 for line in run.text.split("\n"))]
    steps = [
        replace(step, span=(start := starts[min(action.line, len(starts)) - 1], start))
        for action in find_actions(run.text, run.path, given) or ()
        for step in _assess_action(context, action, run.scope, earlier)
    ]
    return Followed(steps, run.text, run.scope, is_whole=False)


def _assess_action(context: Context, action: Action, scope: Scope, earlier: Sequence[Step]) -> list[Step]:
    kind, text, _ = action
    if kind is Kind.SHELL:
        return context.follow_script(text, scope, None, earlier, is_sourced=False)[0]
    if kind is Kind.SQL:
        return _assess_sql(re.sub(r"\$\{(\w+)\}", r"\1", text).replace("%s", "?"), None)
    if kind is Kind.REQUEST and re.match(r"\w+ https?://[^$/]+(/|$)", text):
        from risk.http import assess_http

        method, url = text.split(" ", 1)
        return list(assess_http(method, url, None))
    if kind is Kind.REQUEST or (is_unresolved(text) and not text.startswith(("/", "~"))):
        does = {Kind.REQUEST: "Sends", Kind.WRITE: "Writes"}.get(kind, "Deletes")
        finding = Finding("runs-code", Risk.MEDIUM, f"{does} {excerpt(text)}, as worked out when it runs.")
        return [build_step(Operation.EXECUTE, [finding], command=f"{does.lower().removesuffix('s')} {text}")]
    return [assess_path(_OPERATIONS[kind], text, cwd=scope.folders[0], recursive=kind is Kind.WIPE)]


def _assess_sql(text: str, dialect: str | None) -> list[Step]:
    from risk.sql import assess_sql  # sqlglot is slow to import

    return list(assess_sql(text, dialect=dialect))


def _search_windows(text: str, scope: Scope) -> Iterator[Step]:
    for line in re.finditer(r"(?>(?:[`^]\n|.)+)", text):
        yield from (
            replace(step, span=line.span()) for step in windows.find_dangers(line[0], cwd=scope.folders[0])
        )


def _search_code(text: str) -> Iterator[Step]:
    if found := DESTRUCTIVE_CODE.search(text):
        finding = Finding(
            "data-loss", Risk.HIGH, f"The code looks as if it deletes data: {excerpt(found[0])}."
        )
        yield replace(build_step(Operation.DELETE, [finding], command=excerpt(found[0])), span=found.span())
