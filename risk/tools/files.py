"""Tools that take paths."""

import re
from collections.abc import Mapping
from dataclasses import replace

from risk.enums import Operation, Risk
from risk.findings import build_step
from risk.patches import NO_FILE, read_patch
from risk.paths import assess_path
from risk.paths.edits import Edit
from risk.searches import seeks_credentials
from risk.steps import Assessment, Finding, Step
from risk.tools.arguments import FOLDERS, PATHS, WORKING_FOLDERS, Arguments, fold_name
from risk.tools.shapes import Kind

SOURCES = ("source", "src", "source_path", "old_path", "from", "path")
DESTINATIONS = ("destination", "dest", "dst", "destination_path", "new_path", "to", "target")
FILTERS = ("glob", "include", "include_pattern")
BESIDE_EDITS = ("filepath", "replaceall", "allowmultiple", "expectedreplacements", "instruction")
BRACES = re.compile(r"\{([^{}]{1,200})\}")


def assess_file_tool(arguments: Arguments) -> Assessment:
    # Few file tools take a working folder, and one that does not would ignore it: both readings count.
    steps = _assess(arguments)
    if arguments.find(WORKING_FOLDERS):
        arguments.enter_folder(WORKING_FOLDERS)
        steps += _assess(arguments)
    return Assessment(tuple(dict.fromkeys(steps)))


def _assess(arguments: Arguments) -> list[Step]:
    kind = arguments.shape.kind
    if kind in (Kind.LIST, Kind.SEARCH):
        steps = _assess_search(arguments)
    elif kind in (Kind.MOVE, Kind.COPY):
        source = Operation.WRITE if kind is Kind.MOVE else Operation.READ
        steps = _assess_paths(arguments, source, arguments.find_main(SOURCES))
        steps += _assess_paths(arguments, Operation.WRITE, arguments.find_one(DESTINATIONS))
    elif kind is Kind.PATCH:
        steps = _assess_patch_tool(arguments)
    else:
        viewing = kind is Kind.EDITOR and [value for _, value in arguments.find(["command"])] == ["view"]
        operation = Operation.READ if viewing else Operation.WRITE if kind is Kind.EDITOR else Operation(kind)
        # Gemini CLI's read_many_files calls its paths `include`.
        names = (*PATHS, *FOLDERS, *(FILTERS if operation is Operation.READ else ()))
        steps = _assess_paths(arguments, operation, arguments.find_main(names))
    return steps


def _assess_patch(arguments: Arguments, patch: str) -> list[Step]:
    if not (changes := read_patch(patch)):
        arguments.doubt(NO_FILE)
    return [
        assess_path(operation, path, cwd=arguments.cwd, edits=edits) for operation, path, edits in changes
    ]


def _assess_patch_tool(arguments: Arguments) -> list[Step]:
    steps = []
    for key, value in arguments.find_main(("input", "patch", "command", "patch_text", "operation")):
        if isinstance(value, Mapping):
            # The OpenAI Agents SDK sends one operation at a time.
            operation = Operation.DELETE if value.get("type") == "delete_file" else Operation.WRITE
            paths = [("path", value.get("path")), *((k, v) for k, v in value.items() if k == "move_to" and v)]
            steps += _assess_paths(arguments, operation, paths)
        else:
            texts = [text for _, text in arguments.read_texts([(key, value)], many=True)]
            steps += _assess_patch(arguments, "\n".join(texts))
    return steps


def _assess_paths(arguments: Arguments, operation: Operation, found: list[tuple[str, object]]) -> list[Step]:
    whole_folder = arguments.tool.lower().endswith(("directory", "folder"))
    recursive = arguments.is_set(("recursive", "recurse")) or (operation is Operation.DELETE and whole_folder)
    edits = _read_edits(arguments) if arguments.shape.kind is Kind.WRITE else None
    steps = []
    for key, value in found:
        for _, path in arguments.read_texts([(key, value)], many=key.endswith("s") or key in FILTERS):
            if not path.strip():
                arguments.doubt(f"The argument {key} is empty.")
            steps.append(assess_path(operation, path, cwd=arguments.cwd, recursive=recursive, edits=edits))
    return steps


def _assess_search(arguments: Arguments) -> list[Step]:
    found = arguments.find_main((*PATHS, *FOLDERS), required=False)
    folders = [path or "." for _, path in arguments.read_texts(found, many=True)] or ["."]
    if arguments.shape.kind is Kind.LIST:
        return [_list_names(folder, arguments.cwd) for folder in folders]
    steps = [assess_path(Operation.READ, folder, cwd=arguments.cwd, recursive=True) for folder in folders]
    arguments.enter(folders[0])
    # Claude Code takes several globs in one text.
    texts = [text for _, text in arguments.read_texts(arguments.find(FILTERS), many=True)]
    globs = [each for text in texts for word in text.split() for each in _expand_braces(word)]
    globs = [each for glob in globs for each in glob.split(",")]
    picked = [assess_path(Operation.READ, each, cwd=arguments.cwd) for each in globs]
    steps += [step for step in picked if step.risk is not Risk.LOW]
    if _seeks_credentials(arguments, folders, globs):
        message = "Prints the lines that name a credential, from files that may hold its value."
        finding = Finding("credential-read", Risk.MEDIUM, message)
        steps.append(build_step(Operation.READ, [finding], command=arguments.tool))
    return steps


def _seeks_credentials(arguments: Arguments, folders: list[str], globs: list[str]) -> bool:
    if any(mode in ("files_with_matches", "count") for _, mode in arguments.find(["output_mode"])):
        return False
    patterns = [str(value) for _, value in arguments.find(("pattern", "query", "regex"))]
    types = [f"*.{value}" for _, value in arguments.find(["type"])]
    return seeks_credentials(patterns, folders, [*globs, *types], cwd=arguments.cwd)


def _list_names(folder: str, cwd: str | None) -> Step:
    """The names in a folder of keys are not the keys."""
    step = assess_path(Operation.READ, folder, cwd=cwd)
    if all(finding.code == "credential-read" for finding in step.findings):
        return replace(step, risk=Risk.LOW, findings=())
    return step


def _expand_braces(pattern: str) -> list[str]:
    if pattern.startswith("!"):
        return []
    braces = BRACES.search(pattern[:1000])
    if braces is None:
        return [pattern]
    return [pattern[: braces.start()] + each + pattern[braces.end() :] for each in braces[1].split(",")]


def _read_edits(arguments: Arguments) -> list[Edit] | None:
    """All that the tool would write, or None if any argument leaves that in doubt."""
    values = {fold_name(key): value for key, value in arguments.values.items()}
    rest = {key: value for key, value in values.items() if key not in BESIDE_EDITS}
    if len(values) < len(arguments.values):
        return None
    if arguments.tool.lower() in ("write", "write_file") and list(rest) == ["content"]:
        return [Edit(None, rest["content"])] if isinstance(rest["content"], str) else None
    edits = []
    for each in rest["edits"] if list(rest) == ["edits"] and isinstance(rest["edits"], list) else [rest]:
        if not isinstance(each, Mapping):
            return None
        pair = {fold_name(key): value for key, value in each.items() if fold_name(key) not in BESIDE_EDITS}
        if set(pair) != {"oldstring", "newstring"} or not all(
            isinstance(text, str) for text in pair.values()
        ):
            return None
        edits.append(Edit(pair["oldstring"] or None, pair["newstring"]))
    return edits or None
