"""The steps that any test or build script may take, which a rule that allows the script allows with it."""

import re
from dataclasses import replace

from risk.enums import Purpose, Risk
from risk.environments import is_production
from risk.paths import is_unresolved, normalise, places
from risk.programs.vocabulary import vocabulary
from risk.scratch import SCRATCH, find_changed
from risk.shell.aims import names_shared_place
from risk.steps import Finding, Step
from risk.workspace import is_inside

# These say only that Sayso cannot tell what the step does. That was as true before it looked.
DOUBTS = frozenset(
    {"dynamic-command", "dynamic-argument", "unknown-option", "outside-workspace", "changed-script"}
)
UNKNOWNS = frozenset(
    {
        "unknown-program",
        "unknown-subcommand",
        "unparseable",
        "runs-code",
        "runs-program",
        "inline-code",
        "redefinition",
    }
)
OWN_WORK = frozenset({Purpose.CHECKS, Purpose.BUILD, Purpose.ENVIRONMENT, Purpose.OWN_JOB, SCRATCH.code})

_OPTIMISED = re.compile(r"(NODE|BABEL)_ENV=production")


def as_routine(step: Step, workspace: str | None) -> Step | None:
    """The step without its doubts, or None if it is seen to do more than run code and change build output."""
    # Its further places are those that its arguments name, such as a folder of headers.
    folders = [name for use, name in step.places if use in ("folder", "project")][:1]
    if step.origin is None or not all(_may_be_inside(folder, workspace) for folder in folders):
        return None
    if not all(_is_routine(finding, step, workspace) for finding in step.findings):
        return None
    return replace(step, findings=tuple(finding for finding in step.findings if finding.code not in DOUBTS))


def _is_routine(finding: Finding, step: Step, workspace: str | None) -> bool:
    match finding.code:
        case "file-write":
            return all(_may_be_inside(path, workspace) for path in _list_paths(step))
        case "file-delete" | "recursive-delete":
            return all(_is_output(path, workspace) for path in _list_paths(step))
        case "change" if step.signature == "ln":
            return all(_may_be_inside(path, workspace) for path in _list_paths(step))
        case "change" if step.command.startswith(
            "write "
        ):  # A build's output, in a folder of the project's choice.
            return _may_be_inside(normalise(step.command.removeprefix("write ")), workspace)
        case "deploy":
            return "--dry-run" in step.command.split()
        case "environment-change":
            return not names_shared_place(step.command) and (
                not is_production(step.command[:200]) or bool(_OPTIMISED.fullmatch(step.command))
            )
        case "names-production":
            return bool(_OPTIMISED.fullmatch(step.command))
        case "production":
            return True  # The step that runs the script has it too.
    return finding.risk is Risk.MEDIUM and finding.code in DOUBTS | UNKNOWNS | OWN_WORK


def _list_paths(step: Step) -> list[str]:
    return [path for path in find_changed(step) if not path.startswith("program://")]


def _may_be_inside(path: str, workspace: str | None) -> bool:
    path = path.removeprefix("unresolved://")
    known = re.split(r"[$`]|\{\}", path)[0] if is_unresolved(path) else path
    return not known or is_inside(known, workspace) or path.startswith("/tmp/")


def _is_output(path: str, workspace: str | None) -> bool:
    """Going by its name, or that of a folder that it is in."""
    path = path.removeprefix("unresolved://")
    if workspace is None or not path.startswith(f"{workspace}/") or re.search(r"[$`]|\.\.", path):
        return False
    parts = path.removeprefix(f"{workspace}/").lower().split("/")
    if places.DATABASE.search(path) and "test" not in parts[-1]:
        return False
    words = vocabulary()
    # `bin` holds a compiler's output in some projects, and their scripts in others.
    return any(
        words.made_files.match(part)
        or (words.output_folders.match(part) and not (part == "bin" and places.holds_code(path)))
        for part in parts
    )
