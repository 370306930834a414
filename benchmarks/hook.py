"""How much the hook adds to a low-risk call, over starting a bare interpreter, and what looking adds to that.

.venv/bin/python benchmarks/hook.py
"""

import json
import os
import platform
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

ROUNDS = 60
TARGET_MS = 150
LOOKING_TARGET_MS = 100
FILES = 10_000
PROGRAMS = Path(sys.executable).parent

PLAIN = "git log --oneline | head"
# Each goes ahead under `coding`. The hook only asks, so none of them is run.
LOOKING = {
    "a script": "bash scripts/status.sh",
    "a package's script": "npm test",
    "a Make task, two deep": "make test",
    "an edit": {"file_path": "src/1/100.py", "old_string": "100", "new_string": "101"},
    "a redirection": "echo done >> notes.txt",
    "overwriting, with a copy": {"file_path": "src/1/100.py", "content": "NUMBER = 101\n"},
    "rm, with a copy": "rm src/1/100.py",
    "rm -r of 100, with a copy": "rm -r src/1",
}
# These would wait for a person. Their run is stopped, so each is refused as soon as it has been measured.
WAITING = {
    "git reset --hard": "git reset --hard",
    "git clean": "git clean -fdx",
    "git push": "git push origin HEAD",
}
SCRIPTS = {
    "scripts/status.sh": "set -eu\ngit status --short\ngit log --oneline | head\n",
    "package.json": json.dumps({"scripts": {"pretest": "eslint .", "test": "jest"}}),
    "Makefile": "TOOL = pytest\ntest: lint\n\t$(TOOL) -q\nlint:\n\truff check\n\tbash scripts/status.sh\n",
}


@contextmanager
def start_sayso(folder: str) -> Iterator[dict[str, str]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {"PATH": os.defpath, "HOME": folder, "SAYSO_DATA_DIR": f"{folder}/data"}
    key = subprocess.check_output(
        [PROGRAMS / "sayso", "agent", "add", "benchmark"], env=environment, text=True
    )
    subprocess.run(
        [PROGRAMS / "sayso", "policy", "load", "coding"], env=environment, check=True, capture_output=True
    )
    command = [PROGRAMS / "sayso", "serve", "--port", str(port)]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            await_health(url := f"http://127.0.0.1:{port}")
            yield environment | {"SAYSO_URL": url, "SAYSO_API_KEY": key.strip()}
        finally:
            server.terminate()


def await_health(url: str) -> None:
    with httpx.Client(transport=httpx.HTTPTransport(retries=7)) as client:
        client.get(f"{url}/healthz", timeout=30).raise_for_status()


def stop_run(run: str, environment: dict[str, str]) -> None:
    sayso = partial(subprocess.run, env=environment, check=True, capture_output=True, text=True)
    sayso([PROGRAMS / "sayso", "user", "add", "ada", "--role", "supervisor"])
    token = sayso([PROGRAMS / "sayso", "user", "token", "ada", "--scope", "decide"]).stdout.strip()
    url = f"{environment['SAYSO_URL']}/api/v1/agents/benchmark/runs/{run}/stop"
    headers = {"Authorization": f"Bearer {token}"}
    httpx.post(url, json={"reason": "A benchmark."}, headers=headers, trust_env=False).raise_for_status()


def time_ms(command: list[str], event: Mapping[str, object], environment: dict[str, str]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event).encode(), env=environment, capture_output=True)
    if done.returncode and b"stopped this work" not in done.stderr:
        sys.exit(done.stderr.decode())
    return (time.perf_counter() - started) * 1000


def make_repository(folder: Path, environment: dict[str, str]) -> None:
    sources = {f"src/{number // 100}/{number}.py": f"NUMBER = {number}\n" for number in range(FILES)}
    for name, text in (sources | SCRIPTS).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], cwd=folder, env=environment, check=True, capture_output=True)


def main() -> int:
    hook = [str(PROGRAMS / "sayso-client"), "hook", "claude-code"]
    times: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, start_sayso(folder) as environment:
        make_repository(repository := Path(folder, "shop"), environment)
        stop_run("stopped", environment)

        def time_hook(
            command: str | dict[str, str], event_name: str, number: int, run: str = "open"
        ) -> float:
            call = {"session_id": run, "tool_use_id": f"call-{number}", "cwd": str(repository)}
            event = call | {"tool_name": "Bash", "tool_input": {"command": command}}
            if isinstance(command, dict):
                arguments = command | {"file_path": str(repository / command["file_path"])}
                event = call | {
                    "tool_name": "Write" if "content" in command else "Edit",
                    "tool_input": arguments,
                }
            return time_ms(hook, event | {"hook_event_name": event_name}, environment)

        for number in range(ROUNDS):
            times["bare interpreter"].append(time_ms([sys.executable, "-c", "pass"], {}, environment))
            times["before the call"].append(time_hook(PLAIN, "PreToolUse", number))
            times["after the call"].append(time_hook(PLAIN, "PostToolUse", number))
            for name, command in LOOKING.items():
                times[name].append(time_hook(command, "PreToolUse", number))
            for name, command in WAITING.items():
                times[name].append(time_hook(command, "PreToolUse", number, "stopped"))

    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, {ROUNDS} rounds"
    )
    print(f"Load average {os.getloadavg()[0]:.1f}; other work inflates these times.")
    looking = LOOKING | WAITING
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    added = {
        name: medians[name] - medians["before the call" if name in looking else "bare interpreter"]
        for name in times
    }
    for name, samples in times.items():
        p95, what = statistics.quantiles(samples, n=20)[-1], "looking adds" if name in looking else "added"
        print(f"{name:26} median {medians[name]:4.0f} ms   p95 {p95:4.0f} ms   {what} {added[name]:4.0f} ms")
    return int(
        added["before the call"] >= TARGET_MS or any(added[name] >= LOOKING_TARGET_MS for name in looking)
    )


if __name__ == "__main__":
    sys.exit(main())
