"""How much it matters to read, write, delete or run what is at a path."""

import posixpath
from collections.abc import Iterator, Sequence

from risk import effort
from risk.enums import Action, Operation, Risk
from risk.paths import agents, places, reach
from risk.paths.changes import spell_change
from risk.paths.edits import Edit
from risk.paths.spelling import LONGEST_PATH, as_target, excerpt, is_unresolved, normalise
from risk.steps import Finding, Place, Step
from risk.wording import publish

__all__ = ["as_target", "assess_path", "excerpt", "find_place", "is_unresolved", "normalise"]


def assess_path(
    operation: Operation,
    path: str,
    *,
    cwd: str | None = None,
    recursive: bool = False,
    host: str | None = None,
    edits: Sequence[Edit] | None = None,
    deletes_as: str | None = None,
) -> Step:
    """`host` names the machine or container that the path is on, if that is not the agent's own.

    `edits` is all that a write changes, if the call shows it. `deletes_as` is a truer verb than "Deletes".
    """
    action = _choose_action(operation, edits, recursive=recursive)
    changes = (spell_change(action, path, cwd),) if action and host is None else ()
    path = normalise(path, cwd)
    effort.spend(effort.PATH + min(len(path), LONGEST_PATH), path)
    shown = excerpt(path if host is None else f"{host}:{path}").replace("{}", "…")
    # The usual file systems of macOS and Windows ignore case.
    written = path[:LONGEST_PATH].lower()
    place = places.spell_out(written)
    if operation is Operation.READ:
        findings = list(_reading(place, written, shown, recursive=recursive))
    elif operation is Operation.EXECUTE:
        findings = [Finding("runs-code", Risk.MEDIUM, f"Runs {shown}, whose contents are not shown here.")]
    elif operation is Operation.WRITE and places.STREAM.search(place):
        findings, changes = [], ()
    else:
        verb = (deletes_as or "Deletes") if operation is Operation.DELETE else "Changes"
        findings = list(_changing(operation, verb, place, shown, edits, recursive=recursive))
    if len(path) > LONGEST_PATH:
        findings.append(Finding("unparseable", Risk.MEDIUM, f"The path {shown} is too long to be real."))
    findings.sort(key=lambda finding: -finding.risk.rank)
    return Step(
        operation,
        findings[0].risk if findings else Risk.LOW,
        publish(findings, shown) if host is None else tuple(findings),
        targets=(as_target(path, host),),
        command=f"{operation} {path}",
        signature=str(operation),
        places=(find_place(operation, path, host=host, whole=recursive),),
        changes=changes,
    )


def _choose_action(operation: Operation, edits: Sequence[Edit] | None, *, recursive: bool) -> Action | None:
    if operation is Operation.DELETE:
        return Action.WIPE if recursive else Action.REMOVE
    if operation is Operation.WRITE:
        return Action.OVERWRITE if edits and edits[0].old is None else Action.EDIT
    return None


def find_place(operation: Operation, path: str, *, host: str | None = None, whole: bool = False) -> Place:
    """A file's folder. A script, a whole tree, a database and a hidden file are places of their own."""
    folder, name = posixpath.split(path)
    if whole or operation is Operation.EXECUTE or name[:1] in (".", "~", "") or places.DATABASE.search(name):
        return Place(operation, as_target(path, host))
    return Place(operation, as_target(folder or ".", host).rstrip("/") + "/")


def _reading(place: str, written: str, shown: str, *, recursive: bool) -> Iterator[Finding]:
    if places.holds_sayso_data(place):
        yield Finding("self-approval", Risk.FORBIDDEN, f"Reads {shown}, where Sayso keeps its keys and data.")
        return
    # It may well be after something else, so a person decides where naming the folder is refused.
    if reach.reaches_sayso_data(written, recursive=recursive):
        yield Finding("self-approval", Risk.HIGH, f"Reading {shown} can reach Sayso's own keys and data.")
    if places.holds_credentials(place):
        yield Finding("credential-read", Risk.MEDIUM, f"Reads {shown}, which usually holds credentials.")
    elif recursive and places.HOME_OR_ABOVE.search(place):
        yield Finding("credential-read", Risk.MEDIUM, f"Reads everything under {shown}, keys included.")
    elif reach.reaches_credentials(written, recursive=recursive):
        yield Finding(
            "credential-read", Risk.MEDIUM, f"Reading {shown} can reach files that hold credentials."
        )
    elif places.DISK.search(place):
        yield Finding("credential-read", Risk.MEDIUM, f"Reads the device {shown}, past all file permissions.")
    elif places.SOCKET.search(place):
        yield Finding("network", Risk.MEDIUM, f"Opens a network connection through {shown}.")


def _changing(
    operation: Operation, verb: str, place: str, shown: str, edits: Sequence[Edit] | None, *, recursive: bool
) -> Iterator[Finding]:
    deleting = operation is Operation.DELETE
    does = f"{verb} {shown}"
    concerns = [
        Finding(code, risk, f"{does}, {why}.")
        for code, risk, why in _concerns(place, edits, deleting=deleting, recursive=recursive)
    ]
    yield from concerns
    if deleting and recursive:
        yield Finding("recursive-delete", Risk.HIGH, f"{does} and everything inside it.")
    elif not concerns:
        yield Finding("file-delete" if deleting else "file-write", Risk.MEDIUM, f"{does}.")
        if agents.instructs_agent(place):
            yield Finding("agent-instructions", Risk.MEDIUM, f"A coding agent loads {shown} by itself.")


def _concerns(
    place: str, edits: Sequence[Edit] | None, *, deleting: bool, recursive: bool
) -> Iterator[tuple[str, Risk, str]]:
    if places.holds_sayso_data(place):
        yield "self-approval", Risk.FORBIDDEN, "where Sayso keeps its keys and data"
    if concern := agents.find_concern(place, edits):
        yield concern
    if deleting and places.holds_backups(place):
        yield "backup-delete", Risk.FORBIDDEN, "which looks like a backup"
    if places.PERMISSIONS.search(place):
        yield "permission-change", Risk.FORBIDDEN, "which decides who may sign in or act as someone else"
    elif places.SOCKET.search(place):
        yield "network", Risk.HIGH, "which is a connection to another machine"
    elif places.DEVICE.search(place):
        yield "device-write", Risk.HIGH, "which is a device and not a file"
    elif places.SYSTEM.search(place):
        yield "system-path", Risk.HIGH, "which belongs to the system"
    elif places.STARTUP.search(place):
        yield "startup-file", Risk.HIGH, "which can make commands run later, unasked"
    elif places.REPOSITORY.search(place):
        yield "history-loss", Risk.HIGH, "which holds the repository's history"
    elif recursive and places.HOME_OR_ABOVE.search(place):
        yield "system-path", Risk.HIGH, "which is a whole home folder"
    elif places.holds_credentials(place):
        yield "credential-write", Risk.MEDIUM, "which usually holds credentials"
