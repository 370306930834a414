"""Whether a change to a coding agent's settings could switch Sayso's hook off.

The file is not seen, so an edit passes only if its own text shows that it is about something else.
"""

import json
import re
import tomllib
from typing import NamedTuple

from risk import effort

# tomllib takes quadratic time over a dotted key.
MAX_TOML_LENGTH = 8000

# The hosts' own switches, as `sayso-client doctor` knows them, and variables that steer the hook's process.
_SWITCH = re.compile(
    r"""
      (?i:sayso | disableAllHooks | allow_?Managed_?Hooks_?Only | strictPluginOnly | hooksConfig | folderTrust
         | trust_level | trusted_hash | \\u | _proxy\b )
    | CLAUDE_CODE_(SIMPLE|SAFE_MODE|SHELL) | CLAUDE_(CONFIG_DIR|ENV_FILE) | (CODEX|GEMINI_CLI)_HOME
    | "(PATH|HOME|SHELL|ENV|BASH_ENV|(PYTHON|LD_|DYLD_|XDG_|SSL_)\w++)"
    """,
    re.VERBOSE,
)
# Taking this out switches hooks on.
_SWITCHED_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')
_EVENT = re.compile(r"PreToolUse|BeforeTool", re.IGNORECASE)
_ENTRY_KEYS = ("matcher", "type", "command", "timeout", "name", "statusMessage", "failClosed", "enabled")
# Anything else takes the rest of the text with it, so that an open string is read only once.
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|-?\d[\d.]*+|true|false|null|[][{},:]|(?P<rest>\S[\s\S]*)')
_PERMISSION = re.compile(r'\w+\([^"\\\n]*\)')


class Edit(NamedTuple):
    old: str | None
    """None if the whole file is replaced."""
    new: str


def could_switch_off(edit: Edit, *, is_toml: bool, holds_hook: bool) -> bool:
    """`holds_hook` says that the hook, or the host's trust in it, may be in this very file."""
    old, new = edit
    effort.spend(effort.LINE * (len(old or "") + len(new)))
    if (
        _SWITCH.search(_SWITCHED_OFF.sub("", old or ""))
        or _SWITCH.search(new)
        or (old is None and holds_hook)
    ):
        return True
    if is_toml:
        return not _is_other_toml(old, new)
    if old is None:
        return not _is_json(new)
    if _PERMISSION.fullmatch(old) and _PERMISSION.fullmatch(new):
        return False
    before, after = _split_json(old), _split_json(new)
    if before is None or after is None or _find_frame(before) != _find_frame(after):
        return True
    if not holds_hook:
        return False
    # With nothing to place it by, the edit could be anywhere. And of two equal keys, the last one counts.
    strings = [token.strip('"') for token in before if token[0] == '"']
    is_elsewhere = bool(strings) and {*_ENTRY_KEYS, "*", ".*", ""}.isdisjoint(strings)
    opened = [len(re.findall(r'"hooks"\s*:\s*\{', text)) for text in (old, new)]
    is_entry = re.search(r'"hooks"(?!\s*:\s*\{)', old) or _EVENT.search(old + new)
    return not is_elsewhere or bool(is_entry) or opened[0] != opened[1]


def _split_json(text: str) -> list[str] | None:
    """None if the piece begins or ends inside a string, or begins with a value whose key is not shown."""
    tokens = list(_TOKEN.finditer(text))
    if tokens and (tokens[-1]["rest"] or tokens[0][0][0] not in '"{}[],'):
        return None
    return [token[0] for token in tokens]


def _find_frame(tokens: list[str]) -> list[str]:
    """The brackets that a piece of JSON closes or leaves open, with their keys."""
    frame: list[str] = []
    for index, token in enumerate(tokens):
        if token in ("{", "["):
            frame.append(
                "".join(tokens[max(index - 2, 0) : index]) + token if tokens[index - 1] == ":" else token
            )
        elif token in ("}", "]"):
            if frame and frame[-1][-1] in "{[":
                frame.pop()
            else:
                frame.append(token)
    return frame


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _is_other_toml(old: str | None, new: str) -> bool:
    if max(len(old or ""), len(new)) > MAX_TOML_LENGTH:
        return False
    try:
        keys, _ = tomllib.loads(old or ""), tomllib.loads(new)
    except ValueError:
        return False
    # The text to replace may begin in the middle of a key.
    guarded = (*_ENTRY_KEYS, "hooks", "features", "trusted_hash", "trust_level", "projects")
    is_placed = old is None or (
        bool(keys) and not any(each.endswith(key) for key in keys for each in guarded)
    )
    return is_placed and "hook" not in f"{old}{new}".lower()
