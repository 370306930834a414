"""Runs the real Claude Code program against a scripted model."""

import json
import subprocess
from importlib.util import find_spec
from pathlib import Path

from tests.client.support.stubs import serve

PROGRAM = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"


def run_claude(commands, *, environment, cwd, options=(), prefix=()):
    """The model takes a turn for each shell command, `(tool, arguments)`, or None to end an agent's work.

    It says "Step 1." and so on before each call. Returns the messages of each model request.
    """
    turns = []

    def answer(seen):
        request = json.loads(seen.body or "{}")
        if not seen.path.startswith("/v1/messages") or not request.get("tools"):
            return 404, {}, b"{}"
        turns.append(request["messages"])
        command = commands[len(turns) - 1] if len(turns) <= len(commands) else None
        return 200, {"Content-Type": "text/event-stream"}, _stream(command, len(turns))

    with serve(answer) as model:
        environment = environment | {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        command = [PROGRAM, "-p", "Tidy up.", "--tools", "Bash", "--permission-mode", "default", *options]
        subprocess.run(
            [*prefix, *command],
            env=environment,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            check=True,
        )
    return turns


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
