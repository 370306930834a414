"""Puts a person's words into a tool's result, where the model will read them.

Given `structuredContent`, Claude Code and Codex show the model nothing else, and other hosts show only the
text. So notes go into both. Hosts check the former against the tool's output schema, which must allow them.
"""

from typing import Any

from mcp import types

_MEMBER = "sayso_notes"
_MEMBER_SCHEMA = {
    "type": "array",
    "items": {"type": "string"},
    "description": "What the people who review this agent's calls changed, said or instructed.",
}
# With one of these at its top, a schema may refuse a member that its `properties` allow.
_ENTANGLING = {"$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "not", "if", "const", "enum"}
_ENTANGLING |= {"dependencies", "dependentSchemas", "maxProperties", "patternProperties", "propertyNames"}


def allow_notes(schema: dict[str, Any] | None) -> dict[str, Any] | None:
    """The output schema to give the host, or None if it cannot be widened. The gateway checks the original."""
    if not schema or schema.get("type") != "object" or _ENTANGLING & schema.keys():
        return None
    return schema | {"properties": (schema.get("properties") or {}) | {_MEMBER: _MEMBER_SCHEMA}}


def add_notes(result: types.CallToolResult, notes: list[str]) -> None:
    """They come first, because hosts cut the end off a long result."""
    if not notes:
        return
    texts = list(notes)
    # Of an error, a host may show only the first part.
    if result.is_error and result.content and isinstance(first := result.content[0], types.TextContent):
        texts.append(first.text)
        del result.content[0]
    result.content.insert(0, types.TextContent(text="\n\n".join(texts)))
    if (structured := result.structured_content) is not None:
        members = dict(structured) if isinstance(structured, dict) else {"result": structured}
        # The server may be another gateway.
        earlier = members.pop(_MEMBER, [])
        earlier = earlier if isinstance(earlier, list) else [earlier]
        result.structured_content = {_MEMBER: [*notes, *map(str, earlier)]} | members
