"""Programs with one quirk that an entry cannot express."""

import re

from risk.paths import excerpt
from risk.programs.effects import EFFECTS
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_roles
from risk.shell.values import Value
from risk.shell.wrapping import run_wrapped
from risk.terms import Operation, Risk

_GIT_LOOKUPS = ("-l", "--list", "--get", "--get-all", "--get-regexp", "--get-urlmatch")
_RBAC_KIND = re.compile(r"""kind"?:\s*["']?(Cluster)?Role(Binding)?\b""")


def git_config(invocation: Invocation) -> None:
    """One operand reads a setting, and two change it."""
    # Git takes whatever follows the first operand as a value, even if it looks like an option.
    first = next(iter(invocation.arguments.positions), len(invocation.rest))
    operands = [word.text for word in invocation.rest[first:]]
    looks_up = any(word.text in _GIT_LOOKUPS for word in invocation.rest[:first])
    if looks_up or operands[:1] in (["get"], ["list"]):
        return
    if len(operands) == 1 and "." in operands[0] and not invocation.rest[first].unknown:
        return
    invocation.cause(EFFECTS["change"], invocation.arguments.operands)
    key = next((operand for operand in operands if "." in operand), "")
    if len(operands) > 1 and not vocabulary().harmless_git_settings.match(key.lower()):
        message = f"Sets {excerpt(key)}, which may make git run a command later, unasked."
        invocation.warn("startup-file", message, Risk.HIGH, Operation.WRITE)


def ssh(invocation: Invocation) -> None:
    for option in invocation.arguments.values("-o"):
        if not vocabulary().harmless_ssh_options.match(option.text.lower()):
            invocation.doubt(
                "runs-code", f"The ssh option {excerpt(option.text)} may run a command or open a tunnel."
            )
    if [word.text for word in invocation.rest] == ["-V"]:
        return
    operands = invocation.arguments.operands
    # With no host it is the value of `rsync -e`, which adds the rest.
    has_no_shell = not operands or operands[0].text.startswith("git@") or invocation.arguments.has("-N", "-G")
    if len(operands) < 2 and has_no_shell:
        invocation.cause(EFFECTS["send"], operands)
    else:
        apply_roles(invocation)


def kill(invocation: Invocation) -> None:
    texts = [word.text for word in invocation.rest]
    if "-1" in texts[1:]:
        invocation.warn("system-change", "Signals every process that it may.", Risk.HIGH)
    elif texts[:1] not in (["-0"], ["-l"], ["-L"]) or any(text.startswith("-") for text in texts[1:]):
        invocation.warn(
            "process-control", f"Sends a signal that usually ends a process: {excerpt(' '.join(texts))}."
        )


def pidstat(invocation: Invocation) -> None:
    """Whatever follows -e is a command to run and watch."""
    for position, word in enumerate(invocation.rest):
        if re.fullmatch(r"-[A-Za-z]*e", word.text):
            run_wrapped(invocation, invocation.rest[position + 1 :])
            return


def interface(invocation: Invocation) -> None:
    """With one name it shows an interface, and with more it configures it."""
    operands = invocation.arguments.operands
    if len(operands) > 1 or any(operand.text == "flush" for operand in operands):
        invocation.cause(EFFECTS["system"], operands)


def socket(invocation: Invocation) -> None:
    """A connection is only looked at unless something is sent down it."""
    stdin = invocation.stdin
    if stdin and not stdin.is_empty:
        invocation.cause(EFFECTS["send"])


def manifest(invocation: Invocation) -> None:
    text = (invocation.stdin and invocation.stdin.text) or Value("")
    if invocation.entry.does != EFFECTS["read"] and _RBAC_KIND.search(text.text):
        invocation.cause(EFFECTS["permit"])
