"""Tools that change nothing outside the agent's own session: its bookkeeping, and a browser that only looks."""

import re

from risk.calls import Call
from risk.enums import Operation, Risk
from risk.findings import build_step
from risk.names import split_words
from risk.steps import Finding, Step
from risk.tools.arguments import PATHS, Arguments
from risk.vocabulary import load_words

RECIPIENTS = ("to", "recipient", "target")
# A teammate's name or a subagent's path, and not an address such as `bridge:…`, `#sales` or a telephone number.
TEAMMATE = re.compile(r"\*|[A-Za-z/][\w/-]*|[0-9a-f]{8}-[0-9a-f-]{27}")
BROWSER_CODE = ("init_script", "script", "function", "launch_options", "allow_dangerous")
PICTURE = re.compile(r"\.(png|jpe?g|webp)$")


def assess_bookkeeping(call: Call, arguments: Arguments) -> Step | None:
    """None if the call is something else."""
    words = load_words("tools")
    if call.tool in words["bookkeeping"] or ("cwd" in call.facts and call.tool in words["session"]):
        return build_step(*_read_exceptions(call.tool, arguments), command=call.tool, signature=call.tool)
    return None


def _read_exceptions(tool: str, arguments: Arguments) -> tuple[Operation, list[Finding]]:
    if any(not TEAMMATE.fullmatch(str(name)) for _, name in arguments.find(RECIPIENTS)):
        message = f"{tool} sends a message to somebody outside this session."
        return Operation.WRITE, [Finding("change", Risk.MEDIUM, message)]
    if tool == "ExitWorktree" and arguments.is_set(["discard_changes"]):
        message = "Removes the worktree with its uncommitted files and unmerged commits."
        return Operation.DELETE, [Finding("history-loss", Risk.HIGH, message)]
    if tool == "CronCreate" and arguments.is_set(["durable"]):
        return Operation.WRITE, [Finding("change", Risk.MEDIUM, "Schedules a prompt for later sessions too.")]
    return Operation.READ, []


def only_looks(arguments: Arguments, name: str, server: str) -> bool:
    """Whether it is a browser's tool that neither clicks, types, runs code nor writes anything but a picture.

    The address that it opens is rated apart, as a GET.
    """
    browsers, looking = load_words("tools")["browsers"], load_words("tools")["looking"]
    words = split_words(name)
    if browsers.isdisjoint([*words, *split_words(server)]) or arguments.is_set(BROWSER_CODE):
        return False
    if not all(PICTURE.search(str(path)) for _, path in arguments.find(PATHS)):
        return False
    own = "_".join(word for word in words if word not in browsers)
    actions = [action for _, action in arguments.find(["action"])]
    if own in load_words("tools")["looking-or-acting"]:
        return bool(actions) and all(str(each) in looking for each in actions)
    return own in looking
