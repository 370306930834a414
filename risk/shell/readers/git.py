"""Git's subcommands whose operands decide what they do."""

import posixpath
import re
from collections.abc import Sequence

from risk.enums import Operation, Risk
from risk.findings import enumerate_names
from risk.paths import excerpt, places
from risk.programs.effects import EFFECTS
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.values import Value

_LOOKUPS = ("-l", "--list", "--get", "--get-all", "--get-regexp", "--get-urlmatch")
_SECRET_SETTING = re.compile(r"token|pass|secret|header|api-?key|cookie|^http$", re.IGNORECASE)
_PLAIN_SECTION = re.compile(
    r"\^?(alias|user|core|branch|color|diff|merge|pull|push|init|commit|submodule|gpg|tag|rebase|fetch)\b.*"
)
_FILE = re.compile(r"[^/]*\.[A-Za-z]\w*|\w*[a-z]file|[A-Z]{4,}")
# `git checkout NAME` overwrites a folder of that name if there is no such branch, so it must read as a branch.
_BRANCH = re.compile(
    r"-|main|master|trunk|develop|dev|next|staging|HEAD([~^]\d*)*|[0-9a-f]{7,40}|v?\d+(\.\d+)+[\w.-]*"
    r"|(origin|upstream|dev|feat|feature|fix|bugfix|hotfix|chore|refactor|perf|release|revert|pr|issue|wip|topic"
    r"|claude|codex|cursor|copilot|dependabot|renovate)[/-][\w./-]*\w|([A-Za-z]+-)?\d+-[\w-]+"
)


def config(invocation: Invocation) -> None:
    """One operand reads a setting, and two change it."""
    # Git takes whatever follows the first operand as a value, even if it looks like an option.
    first = next(iter(invocation.arguments.positions), len(invocation.rest))
    operands = [word.text for word in invocation.rest[first:]]
    looks_up = any(word.text in _LOOKUPS for word in invocation.rest[:first])
    names_one = len(operands) == 1 and "." in operands[0] and not invocation.rest[first].unknown
    if looks_up or names_one or operands[:1] in (["get"], ["list"]):
        if _shows_credentials(invocation, operands):
            message = "Prints git settings, which can hold tokens in addresses and headers."
            invocation.warn("credential-read", message, operation=Operation.READ)
        return
    names_author = len(operands) == 2 and operands[0] in ("user.name", "user.email")
    is_local = names_author and all(name == "--local" for name, _ in invocation.arguments.options)
    invocation.cause(EFFECTS["local_git" if is_local else "change"], invocation.arguments.operands)
    key = next((operand for operand in operands if "." in operand), "")
    if len(operands) > 1 and not vocabulary().harmless_git_settings.match(key.lower()):
        message = f"Sets {excerpt(key)}, which may make git run a command later, unasked."
        invocation.warn("startup-file", message, Risk.HIGH, Operation.WRITE)


def _shows_credentials(invocation: Invocation, operands: list[str]) -> bool:
    arguments = invocation.arguments
    files = [file.text for file in arguments.values("-f", "--file")]
    if arguments.has("--name-only") or files == [".gitmodules"]:
        return False
    if arguments.has("--get-regexp") or "--regexp" in operands:
        return not all(_PLAIN_SECTION.fullmatch(part) for operand in operands for part in operand.split("|"))
    lists = arguments.has("-l", "--list") or operands[:1] == ["list"]
    return lists or any(_SECRET_SETTING.search(operand) for operand in operands)


def add(invocation: Invocation) -> None:
    """A committed key is one push away from being published."""
    if any(places.holds_credentials(word.text[:400].lower()) for word in invocation.arguments.operands):
        invocation.forget_purposes()


def checkout(invocation: Invocation) -> None:
    operands = invocation.arguments.operands
    texts = [word.text for word in invocation.rest]
    if "--" in texts:
        _overwrite(invocation, invocation.rest[texts.index("--") + 1 :])
    elif len(operands) > 1:
        _overwrite(invocation, operands[1:])
    elif operands and not invocation.arguments.has("-b", "--detach", "-t", "--track"):
        name = operands[0].text[:200]
        if name.endswith("/") or name.startswith((".", ":")) or "*" in name:
            _overwrite(invocation, operands)
        elif not _BRANCH.fullmatch(name) or _is_file(name):
            invocation.forget_purposes()


def restore(invocation: Invocation) -> None:
    if not invocation.arguments.has("-S", "--staged") or invocation.arguments.has("-W", "--worktree"):
        _overwrite(invocation, invocation.arguments.operands)


def _overwrite(invocation: Invocation, paths: Sequence[Value]) -> None:
    """As with `rm`, losing a file is medium and losing a folder is high."""
    invocation.forget_purposes()
    if wide := [path.text for path in paths if "*" in path.text or not _is_file(path.text)]:
        message = f"Throws away the uncommitted changes in {enumerate_names([*map(excerpt, wide)])}."
        invocation.warn("history-loss", message, Risk.HIGH, Operation.WRITE)


def _is_file(path: str) -> bool:
    return _FILE.fullmatch(posixpath.basename(path)[-200:]) is not None
