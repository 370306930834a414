"""Finds, in what is sent to a model, the tools that its provider runs without asking the agent."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

# Calls of these come back to the agent to be run. Tool search only finds definitions.
_LOCAL_TYPES = re.compile(
    r"function|custom|object|namespace|apply_patch|local_shell|(bash|text_editor|memory)_\d+"
    r"|(computer|tool_search)\w*"
)
# What marks a function in the formats that give no `type`.
_FUNCTION_KEYS = {"name", "title", "function", "function_declarations", "functionDeclarations", "toolSpec"}
_SETTINGS = ("mcp_servers", "web_search_options", "search_parameters")


def list_provider_tools(settings: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"the provider's {name}" for name in _SETTINGS if settings.get(name) not in (None, []))
    for tool in settings.get("tools") or []:
        if not isinstance(tool, Mapping):
            continue
        keys = {key for key, value in tool.items() if value is not None} - {"cachePoint"}
        if "type" in keys:
            if not _LOCAL_TYPES.fullmatch(str(tool["type"])):
                yield f"the provider's tool {tool['type']}"
        elif not keys & _FUNCTION_KEYS:
            yield from (f"the provider's tool {key}" for key in sorted(keys))
    if isinstance(extra := settings.get("extra_body"), Mapping):
        yield from list_provider_tools(extra)
