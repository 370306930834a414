"""One request, laid out for a terminal."""

import shutil
import time
import unicodedata
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from .. import _json
from .._conversation import ASKED, SAID
from .._counts import replace_counts
from .._models import Question, Request
from .terminal import paint, show_plainly

_LABEL_WIDTH = 11
_UNVERIFIED = {
    ASKED: "User asked",
    SAID: "Model said",
    "reason": "Agent says",
    "impact": "Impact",
    "context": "Context",
    "attachments": "Attached",
}


def draw_card(request: Request, place: str) -> str:
    """The call comes last, next to the prompt, so that no amount of other text can push it out of sight."""
    raw = request.raw | {"facts": replace_counts(request.raw.get("facts"), _describe_count)}
    scripts = _take_scripts(raw["facts"] or {})
    context = dict(raw.get("context") or {})
    raw |= {name: context.pop(name, None) for name in (ASKED, SAID)} | {"context": context}
    where = " / ".join(str(raw[name]) for name in ("agent", "environment", "run") if raw.get(name))
    heading = _flatten(raw.get("title") or request.tool)
    lines = ["", f"{paint(_flatten(request.risk.upper()), request.risk)}  {paint(heading, 'bold')}"]
    if raw.get("title"):
        lines += _draw_field("Tool", request.tool)
    lines += _draw_field("From", where)
    lines.append(_draw_link(request.url))
    if claims := [(title, raw[name]) for name, title in _UNVERIFIED.items() if raw.get(name)]:
        lines.append(paint("Unverified, as the agent reports it:", "dim"))
        lines += [line for title, claim in claims for line in _draw_field(title, _describe(claim))]
        lines.append("")
    if raw["facts"]:
        lines += _draw_field("Facts", _describe(raw["facts"]))
    for path, text in scripts.items():
        lines += _draw_field("Script", path)
        for number, line in enumerate(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 1):
            lines += _wrap(
                show_plainly(line), first=f"{number:>{_LABEL_WIDTH - 1}} │ ", rest=" " * _LABEL_WIDTH + "│ "
            )
    for exchange in raw.get("exchanges", []):
        lines += _draw_field("Asked", f"{exchange['asked_by']}: {exchange['question']}")
        lines += _draw_field("Reply", f"(unverified) {exchange['reply']}" if exchange["reply"] else "none")
    for finding in raw.get("findings", []):
        lines += _draw_field("Finding", f"{finding['message']} ({finding['risk']})")
    if note := (raw.get("requirements") or {}).get("message"):
        lines += _draw_field("Policy", note)
    lines += _draw_field("Status", f"{place}, {_describe_state(request)}")
    lines += [
        paint("Edited arguments" if request.edited else "Arguments", "dim"),
        *draw_arguments(request.arguments),
    ]
    return "\n".join(lines)


def draw_question(question: Question, place: str) -> str:
    where = " / ".join(str(question.raw[name]) for name in ("agent", "run") if question.raw.get(name))
    lines = ["", paint("QUESTION", "bold"), *_draw_field("From", where), _draw_link(question.url)]
    lines += _draw_field("Status", f"{place}. An answer approves nothing.")
    lines += _draw_field("Agent asks", question.text)
    for number, choice in enumerate(question.choices, 1):
        lines += _draw_field(f"Choice {number}", choice)
    return "\n".join(lines)


def draw_arguments(arguments: dict[str, Any]) -> list[str]:
    lines: list[str] = []
    for name, value in arguments.items():
        gap = "\n" if _is_nested(value) else " "
        lines += _wrap(f"{_flatten(name)}:{gap}{show_plainly(_describe(value))}", first="  ", rest="  │ ")
    if len(lines) > shutil.get_terminal_size().lines - 4:
        lines.append(paint(f"The arguments take {len(lines)} lines. Scroll up and read them all.", "high"))
    return lines or ["  none"]


def _take_scripts(facts: dict[str, Any]) -> dict[str, str]:
    """Removes the answers to looks. The findings say the rest of them in words."""
    looks = facts.get("looks")
    if not (isinstance(looks, dict) and all(isinstance(each, dict) for each in looks.values())):
        return {}
    answers = facts.pop("looks").get("file", {}).items()
    return {
        path: each["text"]
        for path, each in answers
        if isinstance(each, dict) and isinstance(each.get("text"), str)
    }


def _describe(value: Any) -> str:
    """Text stands bare unless it could be taken for a number, `null` or the like."""
    if isinstance(value, str) and value and value == value.strip(" "):
        try:
            _json.loads(value)
        except ValueError:
            return value
    return "\n".join(_outline(value)) if _is_nested(value) else _json.dumps(value, ascii_only=False)


def _outline(value: Any, indent: str = "") -> Iterator[str]:
    """A line for each member. Text of several lines is quoted, so that it cannot pose as more members."""
    labels = [f"{_describe_member(name)}:" for name in value] if isinstance(value, dict) else "•" * len(value)
    for label, member in zip(labels, value.values() if isinstance(value, dict) else value, strict=True):
        if _is_nested(member):
            yield indent + label
            yield from _outline(member, indent + "  ")
        else:
            yield f"{indent}{label} {_describe_member(member)}"


def _describe_member(value: Any) -> str:
    is_misleading = isinstance(value, str) and any(mark in value for mark in ("\n", ": ", "•"))
    return _json.dumps(value, ascii_only=False) if is_misleading else _describe(value)


def _is_nested(value: Any) -> bool:
    return isinstance(value, (dict, list)) and bool(value)


def _describe_count(count: int, ceiling: int) -> str:
    return f"{count:,} (may not grow)" if ceiling == count else f"{count:,} (up to {ceiling:,})"


def _describe_state(request: Request) -> str:
    approvals = request.raw["approvals"]
    state = [f"{approvals['have']} of {approvals['need']} approvals"]
    if request.expires_at:
        seconds = max(0, int(request.expires_at.timestamp() - time.time()))
        state.append(f"{seconds // 60} min left" if seconds >= 120 else f"{seconds} s left")
    return ", ".join(state + ["escalated"] * bool(request.raw.get("escalated")))


def _draw_field(title: str, text: str) -> list[str]:
    first, *rest = _wrap(show_plainly(text), first=" " * _LABEL_WIDTH, rest=" " * _LABEL_WIDTH + "│ ")
    return [paint(title.ljust(_LABEL_WIDTH), "dim") + first[_LABEL_WIDTH:], *rest]


def _draw_link(url: str) -> str:
    """It is the server's text, and is left for the terminal to wrap: a bar in it would break the link."""
    return paint("Page".ljust(_LABEL_WIDTH), "dim") + _flatten(url)


def _wrap(text: str, *, first: str, rest: str) -> Iterator[str]:
    """Further lines start with a bar, so that text cannot pose as another field. No space is dropped."""
    width, margin = max(20, shutil.get_terminal_size().columns - len(rest) - 1), first
    for line in text.split("\n"):
        while len(line) > (room := _count_fitting(line, width)):
            cut = line.rfind(" ", room // 2, room) + 1 or room
            yield margin + line[:cut]
            line, margin = line[cut:], rest.replace("│", "┆")
        yield margin + line
        margin = rest


def _count_fitting(line: str, width: int) -> int:
    cells = accumulate(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line[:width])
    return sum(used <= width for used in cells)


def _flatten(text: str) -> str:
    return show_plainly(text).replace("\n", "<U+000A>")
