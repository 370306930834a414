"""Leaves a call to Claude Code's own Yes or No prompt."""

import os

from .._models import Request
from .hosts import HOSTS, Event, Host

# The modes in which `ask` is known to open the prompt. In any other, something else might answer it.
_PROMPTING_MODES = ("default", "acceptEdits", "plan", "auto", "bypassPermissions", "dontAsk")
_MOST_FINDINGS = 6


def is_attended(host: Host) -> bool:
    return host is HOSTS["claude-code"] and os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"


def can_ask(host: Host, event: Event) -> bool:
    """Codex and Cursor would run the call, and Gemini CLI does not say whether anybody is there."""
    return is_attended(host) and event.get("permission_mode") in _PROMPTING_MODES


def ask(request: Request) -> Event:
    from .._cli.terminal import show_plainly

    findings = [finding["message"] for finding in request.raw["findings"]]
    if more := findings[_MOST_FINDINGS:]:
        findings[_MOST_FINDINGS:] = [f"And {len(more)} more."]
    lines = [f"Sayso leaves this {request.risk}-risk call to you.", *(f"- {text}" for text in findings)]
    lines += filter(None, [request.raw["requirements"].get("message"), request.url])
    # A finding quotes the agent, whose line break could start a line that poses as Sayso's.
    reason = "\n".join(show_plainly(line.replace("\n", " ")) for line in lines)
    answer = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": answer}
