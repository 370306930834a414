"""Codex's `apply_patch`, which it also takes as a shell command."""

from risk.patches import NO_FILE, read_patch
from risk.paths import assess_path
from risk.shell.invocation import Invocation


def apply_patch(invocation: Invocation) -> None:
    piped = invocation.stdin.text if invocation.stdin else None
    patch = invocation.rest[0] if invocation.rest else piped
    if patch is None or patch.unknown or patch.opaque:
        invocation.doubt("dynamic-argument", "The patch is only worked out when the command runs.")
    changes = read_patch(patch.text) if patch else []
    if patch and not changes:
        invocation.doubt("unparseable", NO_FILE)
    invocation.judged += invocation.rest
    scope = invocation.scope
    # Each file is a step, as it is for the tool of this name.
    invocation.include(
        assess_path(operation, path, cwd=cwd, host=scope.host, edits=edits)
        for operation, path, edits in changes
        for cwd in scope.folders
    )
