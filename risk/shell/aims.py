"""Where a check or a build is pointed: at which servers, and at which files for its output.

Their options are not listed, so these go by the options' names. Each sign is a step of its own.
"""

import re
from collections.abc import Iterator, Sequence

from risk.enums import Operation, Purpose
from risk.environments import PRODUCTION_WORDS, is_production
from risk.paths import excerpt, normalise, places
from risk.paths.scratch import is_scratch
from risk.programs.entries import Role
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.runners import hold_production, hold_shared
from risk.shell.values import Value
from risk.workspace import OUTPUT_FOLDER_OPTION, OUTPUT_OPTION

_NAMED = re.compile(r"(-P(?=\w+$)|[\w:.-]{1,80}=)(.*)", re.DOTALL)
# These choose tests or packages, which may be named for anything.
_SELECTOR = re.compile(
    r"-[ktgpwF]|--?(run|skip|name|grep.*|filter|test.*|spec|cov.*|ignore.*|exclude.*|deselect|workspace|package)|TESTS?"
)
_SETTING_OPTION = re.compile(
    r"-[cemP]|--?(config.*|env(ironment)?|settings|stage|project|profile|mode|target|tags|context|namespace|server)"
)
_SERVER = re.compile(r"(^|[_.-])(db|database|dsn|host|server|cluster|(base)?ur[li])($|[_.-])", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![\w+])(?!file:|sqlite)[\w+]+://(?:[^/@]*@)?(\[[^\]]*\]|[^/:?,]+)")
_THIS_MACHINE = re.compile(r"(([\w.-]+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])(:\d+)?")
_HOST = re.compile(r"(host|server)$", re.IGNORECASE)
_STAGING = re.compile(r"(?<![a-z])staging(?![a-z])", re.IGNORECASE)
_OFF = ("", "0", "false", "no", "off")
_EMPTYING = re.compile(r"--(emptyOutDir|clean|clear|output-clean|delete-dir-on-start)(=true)?")


def check_aims(invocation: Invocation) -> None:
    purpose = invocation.purpose
    if purpose not in (Purpose.CHECKS, Purpose.BUILD):
        return
    for name, value, is_attached in _pair_up(invocation.words[1:]):
        is_folder = invocation.entry.takes.get(name) is Role.OUTPUT or OUTPUT_FOLDER_OPTION.fullmatch(name)
        if is_folder or OUTPUT_OPTION.fullmatch(name):
            _check_output(invocation, value, is_folder=bool(is_folder))
        elif not _SELECTOR.fullmatch(name):
            _check_setting(invocation, name, value.text[:200], purpose, is_attached=is_attached)
    roles = invocation.entry.roles(len(invocation.arguments.operands))
    for role, value in zip(roles, invocation.arguments.operands, strict=True):
        if role is Role.OUTPUT:
            _check_output(invocation, value, is_folder=True)


def names_shared_place(text: str) -> bool:
    """Staging, or the address of another machine."""
    address = _ADDRESS.search(text[:400])
    return bool(_STAGING.search(text) or (address and not _THIS_MACHINE.fullmatch(address[1])))


def _pair_up(words: Sequence[Value]) -> Iterator[tuple[str, Value, bool]]:
    """Each value, after the option or variable that may take it, and whether the two are one word."""
    for before, word in zip([Value(""), *words], words, strict=False):
        if named := _NAMED.fullmatch(word.text):
            yield named[1].rstrip("="), word.with_text(named[2]), True
        elif not word.text.startswith("-"):
            is_option = before.text.startswith("-") and "=" not in before.text
            yield before.text[:80] if is_option else "", word, False


def _check_setting(
    invocation: Invocation, name: str, text: str, purpose: Purpose, *, is_attached: bool
) -> None:
    is_check, names_server = purpose is Purpose.CHECKS, _SERVER.search(name) is not None
    is_variable = is_attached and not name.startswith("-")
    shown = f"{name}={text}" if name else text
    if is_check:
        is_setting = is_attached or names_server or _SETTING_OPTION.fullmatch(name) is not None
        is_aimed = is_setting or text.lower() in PRODUCTION_WORDS
    else:
        # A production build is only optimised, and the addresses in it are only written into its output.
        is_aimed = is_variable and names_server
    address = _ADDRESS.search(text) if is_check or is_aimed else None
    host = address[1] if address else text if is_aimed and _HOST.search(name) and "." in text else None
    if (is_aimed or address) and is_production(text):
        hold_production(invocation, shown)
    elif host and not _THIS_MACHINE.fullmatch(host):
        hold_shared(invocation, host, shown)
    elif is_aimed and _STAGING.search(text):
        hold_shared(invocation, text, shown)
    elif is_variable and text.lower() not in _OFF and (verb := vocabulary().find_switched_on(name)):
        message = f"Going by its name, {excerpt(name)} makes the task do more: {verb}."
        invocation.context.hold("change", message, command=shown)


def _check_output(invocation: Invocation, path: Value, *, is_folder: bool) -> None:
    """A build overwrites what is there, and many empty the folder first."""
    steps = invocation.paths(Operation.WRITE, path)
    if grave := [step for step in steps if any(each.code != "file-write" for each in step.findings)]:
        invocation.include(grave)
    elif not all(_is_expendable(path.text, cwd, is_folder=is_folder) for cwd in invocation.scope.folders):
        if is_folder and any(_EMPTYING.fullmatch(word.text) for word in invocation.words):
            invocation.include(invocation.paths(Operation.DELETE, path, recursive=True))
        else:
            message = f"Its output may replace what is in {excerpt(path.text)}, which is not named as output."
            invocation.context.hold("change", message, command=f"write {path.text}")


def _is_expendable(text: str, cwd: str | None, *, is_folder: bool) -> bool:
    path, workspace = normalise(text, cwd), places.get_workspace()
    if places.STREAM.search(path) or is_scratch(path, workspace, wipes=is_folder):
        return True
    own = normalise(text).lower()[-400:].removeprefix(f"{workspace}/")
    parts = [part for part in own.split("/") if part != ".."]
    is_output = [vocabulary().output_folders.match(part) is not None for part in parts]
    if any(part.startswith(".") and not named for part, named in zip(parts, is_output, strict=True)):
        return False
    return any(is_output) or not (is_folder or text.endswith("/") or places.holds_code(own))
