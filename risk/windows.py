"""The dangers in a line of PowerShell or cmd.exe. Such a line is held anyway, so this only ever raises its risk."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from risk import effort
from risk.enums import Operation, Risk
from risk.findings import build_step
from risk.paths import assess_path, excerpt
from risk.steps import Finding, Step
from risk.vocabulary import load_words

SHELL = re.compile(r"(.*[\\/])?(cmd|powershell|pwsh)(\.exe)?", re.IGNORECASE)

# Whatever a command can follow: a separator, a bracket, an assignment, or a shell's option that takes a command.
_COMMAND_START = re.compile(
    r"""[;|&\n(){}=] | (?<!\S)(?: /{1,2}[ck] | -c(?:om\w*)? | iex | invoke-expression | do | else | call
                               | if\s+(?:not\s+)?exist\s+(?:"[^"]{0,260}"|\S{1,260}) )(?=[\s"'])""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|(>+|[^\s,"'>]+)""")
_SWITCH = re.compile(r"-.*|/{1,2}\w{1,5}(:.*)?")
_RECURSIVE = re.compile(r"-r\w*(:.*)?|(/{1,2}\w)*/{1,2}s(/\w)*", re.IGNORECASE)
_DELETE_METHOD = re.compile(r"(::|\.)Delete(File|Directory|Folder)?\s*\(", re.IGNORECASE)
_ENCODED = re.compile(r"(?<!\S)-e(?:c|n\w*)?\s+([A-Za-z0-9+/]{8,}={0,2})", re.IGNORECASE)


def find_dangers(text: str, *, cwd: str | None = None, host: str | None = None) -> list[Step]:
    """Quoting is not followed, so a deletion is high however small it looks: its reach cannot be told."""
    effort.spend(effort.COMMAND + effort.LINE * len(text) // 4)
    steps = [
        step
        for encoded in _ENCODED.findall(text)
        for step in find_dangers(_decode(encoded), cwd=cwd, host=host)
    ]
    if found := _DELETE_METHOD.search(text):
        steps.append(
            _build_loss("data-loss", f"Calls {found[0].strip(':.( ')}, perhaps deleting for good.", text)
        )
    # ^ and ` escape the next character, or continue the line.
    plain = re.sub(r"[`^](\r?\n)?", "", text).replace('\\"', '"')
    for command in _COMMAND_START.split(plain):
        if words := ["".join(word) for word in _WORD.findall(command.strip().lstrip("@\"'"))]:
            effort.spend(effort.WORD * len(words))
            steps += _assess_command(words, cwd, host)
    return list(dict.fromkeys(steps))


def _assess_command(words: list[str], cwd: str | None, host: str | None) -> Iterator[Step]:
    known = load_words("windows")
    program, *attached = words[0].lower().rpartition("\\")[2].split("/")
    program, command = program.removesuffix(".exe").removesuffix(".com"), " ".join(words)
    rest = [*(f"/{switch}" for switch in attached), *words[1:]]
    lowered = {word.lower() for word in rest}
    paths = [word for word in rest if word and not _SWITCH.fullmatch(word) and not _RECURSIVE.fullmatch(word)]
    name = excerpt(program)

    def assess(operation: Operation, paths: list[str]) -> Iterator[Step]:
        steps = (assess_path(operation, path.replace("\\", "/"), cwd=cwd, host=host) for path in paths)
        return (replace(step, command=command) for step in steps if step.risk.rank > Risk.MEDIUM.rank)

    if program in known["backups"] and "delete" in lowered:
        finding = Finding("backup-delete", Risk.FORBIDDEN, f"`{name}` deletes backups.")
        yield build_step(Operation.DELETE, [finding], command=command)
    elif program in known["deletes"]:
        things = excerpt(" ".join(paths)) or "what it is given"
        if any(map(_RECURSIVE.fullmatch, rest)):
            yield _build_loss(
                "recursive-delete", f"`{name}` deletes {things} and everything inside it.", command
            )
        else:
            yield _build_loss("data-loss", f"`{name}` deletes {things}, perhaps for good.", command)
        yield from assess(Operation.DELETE, paths)
    elif program in known["destroys"] or (program == "robocopy" and lowered & {"/mir", "/purge", "/move"}):
        yield _build_loss("data-loss", f"`{name}` can delete data for good.", command)
    elif program in known["writes"]:
        yield from assess(Operation.WRITE, paths)
    elif program in known["copies"]:
        yield from assess(Operation.WRITE, paths[-1:])
    yield from assess(Operation.WRITE, [path for mark, path in pairwise(words) if ">" in mark])


def _build_loss(code: str, message: str, command: str) -> Step:
    return build_step(Operation.DELETE, [Finding(code, Risk.HIGH, message)], command=command)


def _decode(encoded: str) -> str:
    try:
        return base64.b64decode(encoded).decode("utf-16-le")
    except ValueError:
        return ""
