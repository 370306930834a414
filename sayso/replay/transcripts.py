"""Each host's transcript, as the calls that its hook would have sent.

A transcript is the host's private format, so any record that is not in the expected shape is passed over.
"""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from risk import Call

Record = Mapping[str, Any]

CODEX_SHELLS = ("exec_command", "shell_command", "shell", "container.exec")
# `exec` runs a script, whose own calls are hooked one by one.
CODEX_UNHOOKED = ("exec", "wait", "write_stdin")
SHELL_OPTIONS = ("-c", "-lc", "-Command")


class Recorded(NamedTuple):
    call: Call
    identity: tuple[str, ...] | None = None
    """The same in every copy of the call. A forked or resumed session repeats its history."""


class ClaudeCode:
    title = "Claude Code"

    def __init__(self, path: Path, workspaces: dict[str, str]) -> None:
        """`workspaces` holds each session's, since a subagent has a transcript of its own."""
        self._name = str(path)
        self._folders = set(path.absolute().parts[:-1])
        self._workspaces = workspaces
        self._cwd = ""

    def read(self, record: Record) -> Iterator[Recorded]:
        session = _text(record, "sessionId") or _text(record, "session_id")
        self._cwd = _text(record, "cwd") or self._cwd
        key = session or self._name
        if self._cwd and key not in self._workspaces:
            self._workspaces[key] = self._find_project() or self._cwd
        workspace = self._workspaces.get(key, "")
        blocks = _object(record, "message").get("content") if record.get("type") == "assistant" else None
        for block in blocks if isinstance(blocks, list) else ():
            if isinstance(block, dict) and block.get("type") == "tool_use" and _text(block, "name"):
                call = _build_call(block["name"], _object(block, "input"), self._cwd, workspace)
                yield _identify(call, _text(record, "uuid") or session, _text(block, "id"))

    def _find_project(self) -> str | None:
        """A record has the shell's folder. The one that a person opened is in the name of the transcript's."""
        starts = (self._cwd[: end.start()] for end in re.finditer(r"[/\\]|$", self._cwd[:1000]))
        return next((each for each in starts if re.sub(r"[^A-Za-z0-9]", "-", each) in self._folders), None)


class Codex:
    """A call that the model makes itself is recorded as it is made, and one that its script makes as it ends."""

    title = "Codex"

    def __init__(self) -> None:
        self._turn = self._workspace = ""
        self._made: dict[str, str] = {}
        self._scripts = 0
        self._records_items = False

    @property
    def unseen_scripts(self) -> int:
        return 0 if self._records_items else self._scripts

    def read(self, record: Record) -> Iterator[Recorded]:
        payload = _object(record, "payload")
        call = None
        match record.get("type"):
            case "session_meta" | "turn_context":
                self._workspace = _text(payload, "cwd") or self._workspace
                self._turn = _text(payload, "turn_id") or _text(payload, "id") or self._turn
            case "response_item":
                call, call_id = self._read_request(payload), _text(payload, "call_id")
            case "event_msg" if payload.get("type") == "item_completed":
                self._records_items = True
                payload = _object(payload, "item")
                call, call_id = self._read_item(payload), _text(payload, "id")
                # A patch that is applied through the shell is hooked as a command and again as a patch.
                is_patch = payload.get("type") == "FileChange"
                if call_id in self._made and not (is_patch and self._made[call_id] == "Bash"):
                    return
        if call:
            self._made[call_id] = call.tool
            yield _identify(call, self._turn, call_id)

    def _read_request(self, item: Record) -> Call | None:
        name, namespace = _text(item, "name"), _text(item, "namespace")
        if item.get("type") == "local_shell_call":
            action = _object(item, "action")
            return self._run(action.get("command"), _text(action, "working_directory"))
        if item.get("type") not in ("function_call", "custom_tool_call") or not name:
            return None
        arguments = _parse_arguments(item)
        if namespace.startswith("mcp__"):
            return self._build(f"{namespace.removesuffix('__')}__{name}", arguments)
        if name in CODEX_UNHOOKED:
            self._scripts += name == "exec"
            return None
        if name in CODEX_SHELLS:
            return self._run(arguments.get("cmd", arguments.get("command")), _text(arguments, "workdir"))
        if name == "apply_patch":
            return self._build(name, {"command": _text(arguments, "input")})
        is_prefixed = namespace == "multi_agent_v1" and name != "spawn_agent"
        return self._build(namespace + name if is_prefixed else name, arguments)

    def _read_item(self, item: Record) -> Call | None:
        match item.get("type"):
            case "CommandExecution" if item.get("source") not in ("user_shell", "unified_exec_interaction"):
                folder = _text(item, "cwd")
                if folder.startswith("file://"):
                    folder = re.sub(r"^file://(/(?=[A-Za-z]:))?", "", unquote(folder))
                return self._run(item.get("command"), folder)
            case "FileChange":
                return self._build("apply_patch", {"command": _write_patch(_object(item, "changes"))})
            case "McpToolCall":
                tool = re.sub(r"\W", "_", f"mcp__{_text(item, 'server')}__{_text(item, 'tool')}")
                return self._build(tool, _object(item, "arguments"))
        return None

    def _run(self, command: object, folder: str) -> Call:
        if isinstance(command, list):
            words = list(map(str, command))
            if len(words) == 2 and words[0] == "apply_patch":
                return self._build("apply_patch", {"command": words[1]})
            is_script = (
                len(words) > 2 and words[-2] in SHELL_OPTIONS and re.search(r"(sh|shell)(\.exe)?$", words[0])
            )
            command = words[-1] if is_script else shlex.join(words)
        is_absolute = re.match(r"[A-Za-z]:", folder)
        cwd = (
            folder if is_absolute else posixpath.join(self._workspace, folder) if folder else self._workspace
        )
        return _build_call("Bash", {"command": command}, cwd, self._workspace)

    def _build(self, tool: str, arguments: Record) -> Call:
        return _build_call(tool, arguments, self._workspace, self._workspace)


def _build_call(tool: str, arguments: Record, cwd: str, workspace: str) -> Call:
    facts = {"workspace": workspace or None, **({"cwd": cwd} if cwd else {})}
    reason = _text(arguments, "description") if "command" in arguments else ""
    return Call(tool, arguments, facts, environment="", reason=reason)


def _identify(call: Call, origin: str, call_id: str) -> Recorded:
    return Recorded(call, (origin, call_id, call.tool, repr(call.arguments)) if origin and call_id else None)


def _parse_arguments(item: Record) -> Record:
    if "input" in item:
        return {"input": item["input"]}
    try:
        arguments = json.loads(_text(item, "arguments"), parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        return _object(item, "arguments")
    return arguments if isinstance(arguments, dict) else {}


def _write_patch(changes: Record) -> str:
    lines = ["*** Begin Patch"]
    for path in changes:
        change = _object(changes, path)
        lines.append(f"*** {_text(change, 'type').capitalize()} File: {path}")
        if destination := _text(change, "move_path"):
            lines.append(f"*** Move to: {destination}")
        if change.get("type") == "add":
            lines += [f"+{line}" for line in _text(change, "content").splitlines()]
        lines += ["@@" if line[:2] == "@@" else line for line in _text(change, "unified_diff").splitlines()]
    return "\n".join([*lines, "*** End Patch"])


def _text(record: Record, key: str) -> str:
    return value if isinstance(value := record.get(key), str) else ""


def _object(record: Record, key: str) -> Record:
    return value if isinstance(value := record.get(key), dict) else {}
