"""Runs the real Claude Code program against a scripted model."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from tests.client.support.stubs import serve
from tests.support.processes import PATIENCE_SECONDS

PROGRAM = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
OPTIONS = ["--tools", "Bash", "--permission-mode", "default"]


def run_claude(commands, *, environment, cwd, options=(), prefix=()):
    """The model takes a turn for each shell command, `(tool, arguments)`, or None to end an agent's work.

    It says "Step 1." and so on before each call. Returns the messages of each model request.
    """
    with _serve_model(commands) as (variables, turns):
        command = [PROGRAM, "-p", "Tidy up.", *OPTIONS, *options]
        subprocess.run(
            [*prefix, *command],
            env=environment | variables,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            check=True,
        )
    return turns


@contextmanager
def open_claude(commands, *, environment, cwd, options=()):
    """The same in a pseudo-terminal, past the questions of a first start."""
    seen = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(cwd): {"hasTrustDialogAccepted": True}},
    }
    Path(environment["HOME"], ".claude.json").write_text(json.dumps(seen))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    with _serve_model(commands) as (variables, _), os.fdopen(ours, "r+b", buffering=0) as line:
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        environment = environment | variables | {"TERM": "xterm-256color"}
        command = [PROGRAM, "Tidy up.", *OPTIONS, *options]
        with subprocess.Popen(
            command, env=environment, cwd=cwd, start_new_session=True, **streams
        ) as process:
            os.close(theirs)
            try:
                yield Terminal(line)
            finally:
                os.killpg(process.pid, signal.SIGKILL)


class Terminal:
    def __init__(self, line):
        self._line, self._unread = line, b""

    def answer(self, keys):
        time.sleep(
            1
        )  # Keys that come as a prompt opens are ignored, and those that come together are a paste.
        self._line.write(keys.encode())

    def expect(self, *texts):
        """Reads until all were drawn. Spaces do not count, since the program moves the cursor in their place."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            drawn = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]|\s", "", self._unread.decode(errors="replace"))
            if all(text.replace(" ", "") in drawn for text in texts):
                self._unread = b""
                return
            assert select.select([self._line], [], [], max(0, deadline - time.monotonic()))[0], drawn[-3000:]
            assert time.monotonic() < deadline, drawn[-3000:]
            self._unread += self._line.read(65536)


@contextmanager
def _serve_model(commands):
    turns = []

    def answer(seen):
        request = json.loads(seen.body or "{}")
        if not seen.path.startswith("/v1/messages") or not request.get("tools"):
            return 404, {}, b"{}"
        turns.append(request["messages"])
        command = commands[len(turns) - 1] if len(turns) <= len(commands) else None
        return 200, {"Content-Type": "text/event-stream"}, _stream(command, len(turns))

    with serve(answer) as model:
        variables = {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        yield variables, turns


def _stream(command, turn):
    words = f"Step {turn}." if command else "Done."
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": words})]
    if command:
        name, arguments = ("Bash", {"command": command}) if isinstance(command, str) else command
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": name, "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "stub", "content": []}
    events = [("message_start", {"message": message | {"usage": usage}})]
    for index, (block, delta) in enumerate(blocks):
        events += [
            ("content_block_start", {"index": index, "content_block": block}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    events += [
        ("message_delta", {"delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage}),
        ("message_stop", {}),
    ]
    lines = [f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events]
    return "".join(lines).encode()
