"""Programs with one quirk that an entry cannot express."""

import re

from risk.enums import Purpose, Risk
from risk.paths import excerpt
from risk.programs.effects import EFFECTS
from risk.programs.vocabulary import vocabulary
from risk.shell.invocation import Invocation
from risk.shell.roles import apply_roles
from risk.shell.values import Value
from risk.shell.wrapping import run_wrapped

_OWN_JOBS = re.compile(r"(-\w+ )?(%\d*|\$!)( %\d*)*")
_RBAC_KIND = re.compile(r"""kind"?:\s*["']?(Cluster)?Role(Binding)?\b""")


def ssh(invocation: Invocation) -> None:
    for option in invocation.arguments.values("-o"):
        if not vocabulary().harmless_ssh_options.match(option.text.lower()):
            invocation.doubt(
                "runs-code", f"The ssh option {excerpt(option.text)} may run a command or open a tunnel."
            )
    if [word.text for word in invocation.rest] == ["-V"]:
        return
    operands = invocation.arguments.operands
    if [word.text for word in invocation.rest[:1]] == ["-G"] and len(invocation.rest) == 2:
        return  # it prints the settings for a host, and connects to none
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
        if _OWN_JOBS.fullmatch(" ".join(texts)[:200]):
            invocation.explain("process-control", Purpose.OWN_JOB)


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
