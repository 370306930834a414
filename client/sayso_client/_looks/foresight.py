"""The look that Sayso will want for a file tool's edit. Taking it unasked saves every edit a round trip."""

from typing import Any

from . import Wanted


def foresee(arguments: dict[str, Any], facts: dict[str, Any]) -> Wanted:
    """A wrong guess costs nothing: Sayso asks for what it lacks."""
    path, workspace = arguments.get("file_path"), facts.get("workspace")
    if not (isinstance(path, str) and path.startswith(f"{workspace}/")):
        return {}
    if not arguments.keys() & {"content", "new_string", "edits"}:
        return {}
    action = "edit" if arguments.get("old_string") or "edits" in arguments else "overwrite"
    return {"link": [f"{action} {workspace}/./{path.removeprefix(f'{workspace}/')}"]}
