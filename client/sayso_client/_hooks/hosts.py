"""How each coding agent describes a tool call, and how it wants to be answered."""

import os
import re
from typing import Any, NamedTuple

from .._errors import SaysoError
from .._models import Request

Event = dict[str, Any]


class Outcome(NamedTuple):
    succeeded: bool
    summary: str = ""


class ClaudeCode:
    title = "Claude Code"
    before_event = "PreToolUse"
    after_events: tuple[str, ...] = ("PostToolUse", "PostToolUseFailure")
    session_field = "session_id"
    default_timeout_seconds = 600
    hears_before = True
    """Whether text for the model can go with the answer before a call, and not only after it."""
    delegating_tool: str | None = None
    """The tool that runs a subagent, in a host whose events do not say which agent makes a call."""

    def name_tool(self, event: Event) -> str:
        return str(event["tool_name"])

    def find_workspace(self, event: Event) -> str | None:
        """The folder that a person opened. An event's `cwd` is wherever the model chose to work."""
        return os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd")

    def allow(self, request: Request, asked: dict[str, Any], note: str) -> Event | None:
        """Silence leaves the host's own prompt in force; `allow` skips it."""
        answer: Event = {"additionalContext": note} if note else {}
        if request.edited or self._skips_prompt(request):
            answer["permissionDecision"] = "allow"
        if request.edited:
            answer["updatedInput"] = request.arguments
        return {"hookSpecificOutput": {"hookEventName": self.before_event, **answer}} if answer else None

    def abstain(self) -> Event | None:
        """Leaves the call to the host, as if there were no hook."""
        return None

    def halt(self, message: str) -> Event | None:
        """Goes with exit status 2, which refuses the call whatever becomes of this."""
        return {"continue": False, "stopReason": message}

    def tell(self, event: Event, note: str) -> Event:
        return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": note}}

    def read_outcome(self, event: Event) -> Outcome:
        if event["hook_event_name"].endswith("Failure"):
            return Outcome(False, str(event.get("error") or event.get("error_message") or ""))
        return Outcome(True)

    def describe_hook(self, command: str, timeout_seconds: int, *, blocking: bool) -> Event:
        hook = {"type": "command", "command": command, "timeout": timeout_seconds}
        return {"hooks": [hook | {"onFailure": "block"} if blocking else hook]}

    def _skips_prompt(self, request: Request) -> bool:
        return request.cause == "person"


class Codex(ClaudeCode):
    title = "Codex"
    after_events = ("PostToolUse",)

    def find_workspace(self, event: Event) -> str:
        """Codex starts a hook in its own folder, and names that folder beside a patch."""
        return event.get("workspace_cwd") or os.getcwd()  # noqa: PTH109 (pathlib slows the hook)

    def halt(self, message: str) -> None:
        return None

    def read_outcome(self, event: Event) -> Outcome:
        return Outcome(True, "It ran. Codex does not tell a hook whether it went well.")

    def _skips_prompt(self, request: Request) -> bool:
        return False  # Codex takes `allow` without an edit for a broken hook.


class Gemini(ClaudeCode):
    title = "Gemini CLI"
    before_event = "BeforeTool"
    after_events = ("AfterTool",)
    default_timeout_seconds = 60
    hears_before = False
    delegating_tool = "invoke_agent"

    def name_tool(self, event: Event) -> str:
        """Gemini CLI's own `mcp_server_tool` is shortened when long, and does not show where the server ends."""
        if context := event.get("mcp_context"):
            return f"mcp__{context['server_name']}__{context['tool_name']}"
        return re.sub(r"^mcp_([^_]+)_", r"mcp__\1__", event["tool_name"])

    def find_workspace(self, event: Event) -> str | None:
        return os.environ.get("GEMINI_PROJECT_DIR") or event.get("cwd")

    def allow(self, request: Request, asked: dict[str, Any], note: str) -> Event | None:
        if not request.edited:
            return None
        return {"hookSpecificOutput": {"hookEventName": self.before_event, "tool_input": request.arguments}}

    def halt(self, message: str) -> Event:
        return {"decision": "deny", "reason": message, "continue": False, "stopReason": message}

    def read_outcome(self, event: Event) -> Outcome:
        response = event.get("tool_response") or {}
        if error := response.get("error"):
            return Outcome(False, str(error.get("message", error) if isinstance(error, dict) else error))
        status = re.search(r"^Exit Code: [1-9]\d*", str(response.get("llmContent")), re.MULTILINE)
        return Outcome(False, status[0]) if status and "command" in event["tool_input"] else Outcome(True)

    def describe_hook(self, command: str, timeout_seconds: int, *, blocking: bool) -> Event:
        return {"hooks": [{"type": "command", "command": command, "timeout": timeout_seconds * 1000}]}


class Cursor(ClaudeCode):
    title = "Cursor"
    before_event = "preToolUse"
    after_events = ("postToolUse", "postToolUseFailure")
    session_field = "conversation_id"
    default_timeout_seconds = 60
    hears_before = False

    def find_workspace(self, event: Event) -> str | None:
        """Of the folders open in the window, the one that the call works in, or else the first."""
        roots: list[str] = event.get("workspace_roots") or []
        arguments = event["tool_input"] if isinstance(event["tool_input"], dict) else {}
        places = [*map(arguments.get, ("file_path", "path", "working_directory", "cwd")), event.get("cwd")]
        holding = (root for place in places for root in roots if f"{place}/".startswith(f"{root}/"))
        return next(holding, roots[0] if roots else None)

    def abstain(self) -> Event:
        """With `failClosed`, Cursor takes silence for a failure."""
        return {"permission": "allow"}

    def allow(self, request: Request, asked: dict[str, Any], note: str) -> Event:
        if not request.edited:
            return self.abstain()
        _refuse_removals(request, asked)
        return {"permission": "allow", "updated_input": request.arguments}

    def halt(self, message: str) -> None:
        return None

    def tell(self, event: Event, note: str) -> Event:
        return {"additional_context": note}

    def describe_hook(self, command: str, timeout_seconds: int, *, blocking: bool) -> Event:
        hook = {"command": command, "timeout": timeout_seconds}
        return hook | {"failClosed": True} if blocking else hook


Host = ClaudeCode
HOSTS: dict[str, Host] = {
    "claude-code": ClaudeCode(),
    "codex": Codex(),
    "gemini": Gemini(),
    "cursor": Cursor(),
}


def recognise(event: Event, installed_for: Host) -> Host:
    """Cursor also runs the hooks in Claude Code's settings, with events of its own."""
    cursor = HOSTS["cursor"]
    named_by_cursor = event["hook_event_name"] in (cursor.before_event, *cursor.after_events)
    return cursor if named_by_cursor or "cursor_version" in event else installed_for


def _refuse_removals(request: Request, asked: dict[str, Any]) -> None:
    """If Cursor merges an edit into the model's arguments, it puts back what the person took out."""
    if removed := asked.keys() - request.arguments.keys():
        raise SaysoError(
            f"This call did not run. A person removed {', '.join(sorted(removed))} from it, which a hook "
            f"cannot do here. Make the call again as they edited it. {request.message}",
            request,
        )
