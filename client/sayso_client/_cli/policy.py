"""`sayso-client policy diff | apply`: keeps a policy in step with a file, as a step of CI."""

import argparse
import json
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple, cast
from urllib.parse import quote

from .._errors import ApiError, SaysoError
from .terminal import show_plainly
from .tokens import open_session

DIFFERS, FAILED, OVERTAKEN = 1, 2, 3
_MAX_BYTES = 4 * 1024 * 1024  # The server takes 2**20 characters, and each is at most four bytes.
_BACKTEST_SECONDS = 120


class Comparison(NamedTuple):
    version: int | None
    diff: str
    warnings: list[str]
    backtest: list[str]


def run_policy_step(arguments: argparse.Namespace) -> int:
    # A CI job's locale may lack the policy's characters, and a crash would exit as if the file only differed.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        return _compare_and_apply(arguments)
    except SaysoError as error:
        print(show_plainly(f"sayso-client: {arguments.file}: {error}"), file=sys.stderr)
        return OVERTAKEN if isinstance(error, ApiError) and error.status == 412 else FAILED


def _compare_and_apply(arguments: argparse.Namespace) -> int:
    text, session, name = _read(arguments.file), open_session("an admin's", scope="policies"), arguments.name
    api, path = session.api, f"/policies/{quote(name, safe='')}"

    def send(method: str, route: str, body: object, **options: Any) -> Any:
        return session.run(api.persist(lambda: api.call(method, path + route, body, **options)))

    found: Comparison = send(
        "POST", "/backtest", {"text": text}, read=_read_comparison, wait_seconds=_BACKTEST_SECONDS
    )
    for warning in found.warnings:
        print(show_plainly(f"Warning: {arguments.file}: {warning}"), file=sys.stderr)
    if not found.diff and found.version is not None:
        print(f"Policy {name} is up to date, at version {found.version}.")
        return 0
    print(show_plainly("\n".join([found.diff, *found.backtest])))
    if arguments.step == "diff":
        state = "is new" if found.version is None else f"differs from version {found.version}"
        print(f"Policy {name} {state}. Nothing was changed.")
        return DIFFERS
    base = (found.version or 0) if arguments.if_version is None else arguments.if_version
    body = {"text": text, "note": arguments.note}
    version, is_used = send("PUT", "", body, read=_read_stored, if_match=f'"{base}"')
    print(f"Policy {name} is now at version {version}.")
    if not is_used:
        # A misspelt name makes a new policy, and leaves the agents on their old one.
        print(
            f"Warning: No agent uses the policy {name}. Check --name, or give it to an agent.",
            file=sys.stderr,
        )
    return 0


def _read(file: str) -> str:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise SaysoError("The policy is larger than 1 MiB.")
        return data.decode(json.detect_encoding(data))  # YAML tells its encodings apart as JSON does.
    except OSError as error:
        raise SaysoError(f"{error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
        raise SaysoError(
            f"Line {line}: The file is not {error.encoding.upper()}. Save it as UTF-8."
        ) from None


def _read_stored(policy: Any) -> tuple[int, bool]:
    return int(policy["version"]), bool(policy["agents"])


def _read_comparison(result: Any) -> Comparison:
    warnings = [
        f"Line {each['line']}: {each['message']}" if each["line"] else each["message"]
        for each in result["warnings"]
    ]
    lines = [
        f"{kind.capitalize()}: {call['agent']}  {call['tool']}  {call['summary']}\n"
        f"  {call['before']} -> {call['after']}"
        for kind in ("loosened", "tightened")
        for call in result[kind]["calls"]
    ]
    lines.append(
        f"Past calls replayed: {result['replayed']:,}. "
        f"Loosened: {result['loosened']['count']:,}. Tightened: {result['tightened']['count']:,}."
    )
    return Comparison(result["version"], result["diff"], warnings, lines)
