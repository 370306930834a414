"""Lays out the scripts and task files that a client read for a call, with the lines that are held marked."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.safestring import SafeString

from approvals.models import ApprovalRequest
from approvals.views.highlight import MAX_COLOURED, show_code
from policy import Handling
from risk import looks
from risk.paths import normalise
from risk.workspace import find_workspace

MAX_OPEN = 3

_TASK_FILE = re.compile(r"(gnu)?makefile.*|\.?justfile|.*\.(json|toml|yaml|mk|just)", re.IGNORECASE)


@dataclass
class Script:
    name: str
    code: SafeString
    line_count: int
    is_open: bool
    """A task's file is mostly about other tasks, and the list of steps has the lines that count."""


def show_scripts(approval: ApprovalRequest) -> list[Script]:
    workspace, colours_left = find_workspace(approval.facts), MAX_COLOURED
    scripts: list[Script] = []
    for path, text in looks.list_texts(approval.facts).items():
        name = normalise(path).removeprefix(f"{workspace}/")
        text = text.replace("\r\n", "\n").removesuffix("\n")
        is_script = not _TASK_FILE.fullmatch(posixpath.basename(name))
        colours_left -= len(text)
        language = _guess_language(name, text) if is_script and colours_left >= 0 else ""
        code = show_code(text, language, _mark_held_lines(approval, name, text))
        is_open = is_script and sum(each.is_open for each in scripts) < MAX_OPEN
        scripts.append(Script(name, code, text.count("\n") + 1, is_open))
    return scripts


def _guess_language(name: str, text: str) -> str:
    first = text.partition("\n")[0]
    if name.endswith(".py") or (first.startswith("#!") and "python" in first):
        return "python"
    return "shell" if name.endswith("sh") or (first.startswith("#!") and "sh" in first) else ""


def _mark_held_lines(approval: ApprovalRequest, name: str, text: str) -> Iterator[tuple[int, int, str]]:
    lines = [line.span() for line in re.finditer(r"^.*", text, re.MULTILINE)]
    for step in sorted(approval.assessment.steps, key=lambda step: -step.risk.rank):
        path, _, number = step.origin.rpartition(":")
        is_held = step.handling in (Handling.REVIEW, Handling.DENY)
        if is_held and path == name and number.isdecimal() and 0 < int(number) <= len(lines):
            yield *lines[int(number) - 1], step.risk.value
