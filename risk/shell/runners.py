"""What turns a harmless command, a test or a build into something else.

Each sign is a step of its own, so a rule that allows `go test *` does not carry it.
"""

import re
from collections.abc import Iterator, Sequence

from risk.enums import Risk
from risk.environments import is_production
from risk.paths import excerpt
from risk.programs.effects import EFFECTS
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.values import Value
from risk.shell.wrapping import guess_wrapped
from risk.steps import Step

# These take any word as text.
_TEXT_READERS = ("echo", "printf", "names")
_STAGE = re.compile(r"(\w+_)?ENV")
_OWN_STAGE = re.compile(r"(test|dev|local|ci|e2e|debug)[\w-]*|", re.IGNORECASE)
_DESTINATION = re.compile(
    r"PG(HOST|DATABASE)|\w+_(PROFILE|PROJECT|CONTEXT|WORKSPACE)|\w*NAMESPACE|KUBECONFIG"
)
_DESTINATION_OPTION = re.compile(r"--(env(ironment)?|settings|ds|stage|host|database|db|[\w-]*url)")
_PROGRAM_VARIABLE = re.compile(r"PAGER|EDITOR|VISUAL|BROWSER|COMMAND|ASKPASS|_DIFF|_RSH")
_BUILD = re.compile(r"\b(build|compile|tsc|webpack)\b")
_CHECK = re.compile(r"(test|build|lint|typecheck).")


def check_launching_options(invocation: Invocation) -> None:
    """An option that no entry lists may still say by its name that it takes a program."""
    if invocation.entry.reader in _TEXT_READERS:
        return
    for position, name in invocation.arguments.unlisted:
        if vocabulary().names_a_program(name):
            invocation.cause(EFFECTS["launch"])
            word, *following = invocation.rest[position : position + 2] or [Value("")]
            guess_wrapped(invocation, [Value(word.text.partition("=")[2])] if "=" in word.text else following)
            return


def check_program_variables(invocation: Invocation, settings: Sequence[tuple[str, Value]]) -> None:
    """Setting such a variable is held anyway. The command in it may be worse than that."""
    for name, value in settings:
        if _PROGRAM_VARIABLE.search(name):
            guess_wrapped(invocation, [value])


def check_runner(
    invocation: Invocation, settings: Sequence[tuple[str, Value]], inner: Sequence[Step]
) -> None:
    """The project's code does to a real database whatever it was written to do to a scratch one."""
    runs_code = invocation.has_finding("runs-code")
    task = invocation.name.rpartition(" ")[2]
    is_check = task != invocation.name and _CHECK.match(task) is not None
    if not (runs_code or is_check or any(f.code == "runs-code" for step in inner for f in step.findings)):
        return
    # A production build is only optimised, and touches nothing live.
    builds = any(_BUILD.search(word.text[:80]) for word in invocation.words[:4])
    known = invocation.scope.variables.items() if runs_code or is_check else ()
    for name, value in [*settings, *known]:
        if _STAGE.fullmatch(name) and not (builds and name == "NODE_ENV"):
            _check_stage(invocation, name, value.text)
        elif _DESTINATION.fullmatch(name) and is_production(value.text[:200]):
            hold_production(invocation, f"{name}={value.text}")
    named = [*_find_destinations(invocation.rest if runs_code else ()), *([task] if is_check else [])]
    if not builds and (live := next((text for text in named if is_production(text[:200])), None)):
        hold_production(invocation, live)
    if is_check and (verb := vocabulary().find_side_effect(task)):
        invocation.context.hold("change", f"Going by its name, the script {excerpt(task)} does more: {verb}.")


def _check_stage(invocation: Invocation, name: str, stage: str) -> None:
    if is_production(stage[:200]):
        hold_production(invocation, f"{name}={stage}")
    elif not _OWN_STAGE.fullmatch(stage) and "/" not in stage:
        hold_shared(invocation, stage, f"{name}={stage}")


def hold_shared(invocation: Invocation, place: str, setting: str) -> None:
    message = f"Runs the project's code against {excerpt(place)}, which others may depend on."
    invocation.context.hold("environment-change", message, command=setting)


def _find_destinations(words: Sequence[Value]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], Value("")], strict=False):
        name, equals, value = word.text.partition("=")
        if _DESTINATION_OPTION.fullmatch(name[:40]) or (
            equals and re.fullmatch(r"\w*ENV(IRONMENT)?", name[:40])
        ):
            yield value if equals else following.text


def hold_production(invocation: Invocation, text: str) -> None:
    message = f"Runs the project's code with {excerpt(text)}, which looks like production."
    invocation.context.hold("names-production", message, command=text, risk=Risk.HIGH)
