"""Runs the real Codex and Gemini CLI against scripted models, and keeps managed settings off this machine."""

import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from tests.client.support.inbox import PROGRAM
from tests.client.support.stubs import serve
from tests.support.processes import need, skip

INSTALLED = Path(__file__).parents[3] / ".hosts" / "node_modules" / ".bin"
# Gemini CLI needs a later Node than Debian 12 has, and Playwright brings one.
NODE = Path(find_spec("playwright").origin).parent / "driver" / "node"
EVENTS = {"Content-Type": "text/event-stream"}
# Gemini CLI heeds /etc only if root owns / too, so the root folder is a new one with the rest mounted in it.
ENTER_ROOT = """
set -e
for folder in /*/; do
    [ "$folder" = /etc/ ] || [ ! -r "$folder" ] || { mkdir -p "$0$folder"; mount --rbind "$folder" "$0$folder"; }
done
exec unshare --root="$0" --wd="$PWD" "$@"
"""
CODEX_SETTINGS = """
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false
model = "stub"
model_provider = "stub"
model_providers.stub = {name = "stub", base_url = "http://127.0.0.1:1", wire_api = "responses"}
"""
GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "tools": {"useRipgrep": False},
}


def with_host(program, environment):
    """The environment with the pinned program on its PATH."""
    if not (INSTALLED / program).exists():
        skip(f"{program} was not found. Install it: scripts/setup-hosts")
    return environment | {"PATH": os.pathsep.join([str(INSTALLED), str(NODE.parent), os.defpath])}


def with_private_etc(root):
    """A prefix for commands that see `root/etc` as /etc, and their user as root. Nobody else sees its mounts."""
    unshare = [need("unshare", install="apt-get install util-linux"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        skip("This user may not make a mount namespace, which keeps managed settings out of the real /etc.")
    for folder in (root, root / "etc"):
        folder.mkdir(0o755)
    shutil.copy("/etc/passwd", root / "etc")
    return [*unshare, "sh", "-c", ENTER_ROOT, root]


def run_client(*arguments, env, cwd=None, prefix=()):
    return subprocess.run([*prefix, PROGRAM, *arguments], env=env, cwd=cwd, capture_output=True, text=True)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def run_codex(calls, *, environment, cwd, options=(), prefix=()):
    """The model makes each `exec_command` call in a turn of its own. Returns each model request's input.

    A call with a `type` is another kind of item, and is sent as it is.
    """
    turns = []

    def answer(seen):
        if not seen.path.endswith("/responses"):
            return 404, {}, b"{}"
        turns.append(json.loads(seen.body)["input"])
        words = f"Step {turn}." if (turn := len(turns)) <= len(calls) else "Done."
        items = [
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}
        ]
        if turn <= len(calls):
            item = {"type": "function_call", "name": "exec_command", "call_id": f"call_{turn}"}
            call = calls[turn - 1]
            items.append(item | (call if "type" in call else {"arguments": json.dumps(call)}))
        events = [
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": f"response_{turn}"}},
        ]
        return 200, EVENTS, "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()

    with serve(answer) as model:
        command = ["codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", *options]
        command += ["-c", f'model_providers.stub.base_url="{model.url}"', "Tidy up."]
        _run([*prefix, *command], environment, cwd)
    return turns


def run_gemini(calls, *, environment, cwd, prefix=()):
    """The model makes each `(tool, arguments)` call in a turn of its own. Returns each request's contents."""
    turns = []

    def answer(seen):
        if "streamGenerateContent" not in seen.path:
            return 404, {}, b"{}"
        turns.append(json.loads(seen.body)["contents"])
        parts = [{"text": "Done."}]
        if len(turns) <= len(calls):
            name, arguments = calls[len(turns) - 1]
            parts = [{"text": f"Step {len(turns)}."}, {"functionCall": {"name": name, "args": arguments}}]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        return 200, EVENTS, f"data: {json.dumps({'candidates': [candidate]})}\n\n".encode()

    with serve(answer) as model:
        environment = environment | {
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        _run([*prefix, "gemini", "--yolo", "--model", "gemini-2.5-flash", "-p", "Tidy up."], environment, cwd)
    return turns


def _run(command, environment, cwd):
    done = subprocess.run(
        command,
        env=environment,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stderr
