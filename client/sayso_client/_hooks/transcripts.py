"""Finds what led to a call at the end of the host's transcript.

A transcript may lag behind its host, so words count only if it ties them to this very call or turn.
"""

import json
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._conversation import Conversation, join_text
from .hosts import HOSTS, Event, Host

# These use os.path because pathlib is slow to import.
# ruff: noqa: PTH118, PTH122, PTH123

_TAIL_BYTES = 2_000_000
# Claude Code writes these in the user's name.
_NOT_TYPED = ("<task-notification", "<local-command", "<bash-", "<system-reminder", "[Request interrupted")


class Reading(NamedTuple):
    conversation: Conversation = Conversation()
    is_behind: bool = False
    """Whether the host has yet to write this call down."""


def read_conversation(host: Host, event: Event) -> Reading:
    try:
        return _READERS[host](event)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return Reading()  # The formats are the hosts' own affair, and a change in one must not block a call.


def _read_claude_code(event: Event) -> Reading:
    path = event["transcript_path"]
    main = own = _Tail(path)
    if agent := event.get("agent_id"):
        own = _Tail(os.path.join(os.path.splitext(path)[0], "subagents", f"agent-{agent}.jsonl"))
    message_id = None
    said: list[str] = []
    for entry in own.find(b'"assistant"', since=event["tool_use_id"]):
        if entry.get("type") != "assistant":
            continue
        message = entry["message"]
        if message_id is None and any(part.get("id") == event["tool_use_id"] for part in message["content"]):
            message_id = message["id"]
        if message_id is not None:
            if message["id"] != message_id:
                break
            said.insert(0, join_text(message["content"]))
    asked = ""
    if message_id or main.mentions(event.get("prompt_id")):
        entries = main.find(b'"type":"user"', b'"queued_command"', without=b'"tool_use_id"')
        asked = next(filter(None, map(_read_claude_prompt, entries)), "")
    return Reading(Conversation(asked, join_text(said)), is_behind=message_id is None)


def _read_claude_prompt(entry: Event) -> str:
    """What a person types during a turn is kept as an attachment."""
    attachment = entry.get("attachment") or {}
    if attachment.get("type") == "queued_command" and not attachment.get("isMeta"):
        text = join_text(attachment["prompt"])
    elif entry.get("type") == "user" and not any(
        map(entry.get, ("isMeta", "isCompactSummary", "isSidechain"))
    ):
        text = join_text(entry["message"]["content"])
    else:
        return ""
    return "" if text.startswith(_NOT_TYPED) else text


def _read_codex(event: Event) -> Reading:
    tail, has_call = _Tail(event["transcript_path"]), False
    said: list[str] = []
    for entry in tail.find(b'"response_item"', since=event["tool_use_id"]):
        item = entry["payload"]
        is_result = item.get("type", "").endswith("_output")
        if not has_call:
            has_call = item.get("call_id") == event["tool_use_id"] and not is_result
        elif is_result or item.get("role") == "user":
            break
        elif item.get("role") == "assistant":
            said.insert(0, join_text(item["content"]))
    asked = ""
    for entry in tail.find(b'"type":"UserMessage"'):
        if entry["payload"]["turn_id"] == event["turn_id"]:
            asked = join_text(entry["payload"]["item"]["content"])
        break
    return Reading(Conversation(asked, join_text(said)), is_behind=not has_call)


def _read_gemini(event: Event) -> Reading:
    """Gemini CLI writes a message before it runs the message's calls, but does not tell the hook their ids."""
    tail = _Tail(event["transcript_path"])
    latest: Event = next(
        (entry for entry in tail.find(b'"type":"gemini"') if entry.get("type") == "gemini"), {}
    )
    calls = [(call["name"], call["args"]) for call in latest.get("toolCalls", ())]
    said = join_text(latest["content"]) if (event["tool_name"], event["tool_input"]) in calls else ""
    # `displayContent` is what was typed, without the files that it mentions.
    prompts = (
        join_text(entry.get("displayContent") or entry["content"])
        for entry in tail.find(b'"type":"user"', without=b'"functionResponse"')
        if entry.get("type") == "user"
    )
    asked = next((text for text in prompts if not text.startswith("<session_context>")), "")
    return Reading(Conversation(asked, said))


def _read_cursor(event: Event) -> Reading:
    return Reading(Conversation(said=join_text(event.get("agent_message"))))


class _Tail:
    """The last lines of a JSON Lines file. Only those that may matter are parsed."""

    def __init__(self, path: str) -> None:
        try:
            # Opening a pipe would otherwise wait for a writer.
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
                self._data = file.read(_TAIL_BYTES)
        except FileNotFoundError:
            self._data = b""

    def mentions(self, name: str | None) -> bool:
        return bool(name) and self._data.rfind(json.dumps(name).encode()) >= 0

    def find(self, *marks: bytes, without: bytes = b"\n", since: str | None = None) -> Iterator[Any]:
        """Latest first, the entries whose line has one of `marks`. With `since`, none unless that is mentioned."""
        end = len(self._data) if since is None or self.mentions(since) else 0
        while end > 0:
            start = self._data.rfind(b"\n", 0, end)
            line, end = self._data[start + 1 : end], start
            if any(mark in line for mark in marks) and without not in line:
                try:
                    yield json.loads(line)
                except ValueError:  # Cut by the bound, or half written.
                    continue


_READERS: dict[Host, Callable[[Event], Reading]] = {
    HOSTS["claude-code"]: _read_claude_code,
    HOSTS["codex"]: _read_codex,
    HOSTS["gemini"]: _read_gemini,
    HOSTS["cursor"]: _read_cursor,
}
