"""`sayso-client exec`: one command behind the gate."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from .._authorization import Authorization
from .._errors import SaysoError
from .._login import find_machine_endpoint
from .._models import Request
from .._options import Options
from .._session import Session
from .._settings import child_environment
from .terminal import show_plainly


def execute(arguments: argparse.Namespace) -> int:
    session, asked = (
        Session(*find_machine_endpoint(), retry_seconds=5),
        {"command": shlex.join(arguments.command)},
    )
    options = Options(
        facts={"cwd": str(Path.cwd()), "workspace": _find_workspace(arguments.workspace)},
        reason=arguments.reason,
        run=arguments.run,
        environment=arguments.environment,
        key=arguments.key,
        timeout_seconds=arguments.timeout,
        on_pending=lambda request: _say(f"waiting for a person at {request.url}"),
    )
    # Ending the wait this way withdraws the request.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    authorization = Authorization(session.api, "Bash", asked, options, can_look=True)
    request = session.wait(authorization, authorization.authorize(), resumable=bool(arguments.key))
    if request.undo_advice:
        _say(request.undo_advice)
    with session.reporting(request) as execution:
        status = _run(_read_edit(request) if request.edited else arguments.command)
        execution.failure = f"Exit status {status}" if status else None
    return status


def _find_workspace(given: str | None) -> str:
    project = os.environ.get("CLAUDE_PROJECT_DIR") or os.environ.get("GEMINI_PROJECT_DIR")
    return str(Path(given or project or ".").resolve())


def _read_edit(request: Request) -> list[str]:
    """A person writes shell, with whatever pipes and variables they like."""
    command = request.arguments.get("command")
    if not isinstance(command, str) or len(request.arguments) != 1 or "\0" in command:
        raise SaysoError("The edited call is not a single `command`, so it did not run.", request)
    _say(f"a person edited the command to: {command}")
    return ["bash", "-c", "--", command]


def _run(command: list[str]) -> int:
    try:
        child = subprocess.Popen(command, env=child_environment())
    except OSError as error:
        _say(f"cannot run {command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    signal.signal(signal.SIGTERM, lambda number, frame: child.terminate())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to the child as well.
    status = child.wait()
    return status if status >= 0 else 128 - status


def _say(message: str) -> None:
    print(f"sayso-client: {show_plainly(message)}", file=sys.stderr, flush=True)
