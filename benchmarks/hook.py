"""What a run of the installed hook costs, beside a bare interpreter, and what looking adds to that.

.venv/bin/python benchmarks/hook.py [COMMIT ...]

The client of each COMMIT is timed too, against today's server.
"""

import json
import os
import platform
import resource
import shlex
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
from typing import IO, NamedTuple, cast
from uuid import uuid4

import httpx

ROUNDS = 36
ROUNDS_PER_LOOK = 3
TARGET_RATIO = 3.5
LOOKING_TARGET_MS = 100
FILES = 10_000
PROGRAMS = Path(sys.executable).parent

BARE, BEFORE, AFTER, BRIEF = (
    "bare interpreter",
    "before a call",
    "after a call",
    "after a brief call, attended",
)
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


def make_repository(folder: Path, environment: dict[str, str]) -> None:
    sources = {f"src/{number // 100}/{number}.py": f"NUMBER = {number}\n" for number in range(FILES)}
    for name, text in (sources | SCRIPTS).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        subprocess.run([*git, *words], cwd=folder, env=environment, check=True, capture_output=True)


class Cost(NamedTuple):
    wait_ms: float
    """Until the host goes on."""
    cpu_ms: float
    """Of the process and its children, so without the server."""


def measure(command: list[str], event: Mapping[str, object], environment: dict[str, str], cwd: Path) -> Cost:
    def read_cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    pipe, cpu_seconds, started = subprocess.PIPE, read_cpu_seconds(), time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd=cwd) as process:
        given, answer, complaints = cast(list[IO[bytes]], [process.stdin, process.stdout, process.stderr])
        given.write(json.dumps(event).encode())
        given.close()
        if b'"async"' not in answer.readline():
            process.wait()
        seconds = time.perf_counter() - started
        if (errors := complaints.read()) and b"stopped this work" not in errors:
            sys.exit(errors.decode())
    return Cost(seconds * 1000, (read_cpu_seconds() - cpu_seconds) * 1000)


def install_hook(environment: dict[str, str]) -> list[str]:
    install = [PROGRAMS / "sayso-client", "install", "claude-code"]
    subprocess.run(install, env=environment, check=True, capture_output=True)
    settings = json.loads(Path(environment["HOME"], ".claude/settings.json").read_text())
    return shlex.split(settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"])


def unpack_client(commit: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "client"], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder / "client"


def describe_call(command: str | dict[str, str], repository: Path, run: str = "open") -> dict[str, object]:
    """Claude Code's event, with a transcript that ends with the call."""
    call_id, transcript = str(uuid4()), repository.with_name("transcript.jsonl")
    earlier = {"type": "user", "message": {"content": [{"tool_use_id": "earlier", "content": "x" * 2000}]}}
    content = [{"type": "text", "text": "I will look at the history."}, {"type": "tool_use", "id": call_id}]
    entries = [
        {"type": "user", "message": {"content": "Find out why the cart's total is wrong."}},
        *[earlier] * 100,
        {"type": "assistant", "message": {"id": "message", "content": content}},
    ]
    transcript.write_text("".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries))
    if isinstance(command, str):
        tool, arguments = "Bash", {"command": command, "description": "Look at the project"}
    else:
        tool = "Write" if "content" in command else "Edit"
        arguments = command | {"file_path": str(repository / command["file_path"])}
    return {
        "hook_event_name": "PreToolUse",
        "session_id": run,
        "transcript_path": str(transcript),
        "cwd": str(repository),
        "permission_mode": "default",
        "tool_use_id": call_id,
        "tool_name": tool,
        "tool_input": arguments,
    }


def collect_costs(folder: Path, environment: dict[str, str], commits: list[str]) -> dict[str, list[Cost]]:
    make_repository(repository := folder / "shop", environment)
    stop_run("stopped", environment)
    hook, after = install_hook(environment), {"hook_event_name": "PostToolUse"}
    attended = environment | {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
    # Without -I, the client in the working folder is the one that runs.
    clients = {"": (hook, repository)} | {
        f" at {commit}": (
            [word for word in hook if word != "-I"],
            unpack_client(commit, folder / f"old-{number}"),
        )
        for number, commit in enumerate(commits)
    }
    costs: dict[str, list[Cost]] = defaultdict(list)
    for number in range(ROUNDS + 1):
        if number == 1:
            costs.clear()  # The first round compiled the bytecode.
        costs[BARE].append(measure([sys.executable, "-c", "pass"], {}, environment, repository))
        for suffix, (command, cwd) in clients.items():
            event = describe_call(PLAIN, repository)
            costs[BEFORE + suffix].append(measure(command, event, environment, cwd))
            costs[AFTER + suffix].append(measure(command, event | after, environment, cwd))
        measure(hook, event := describe_call(PLAIN, repository), attended, repository)
        costs[BRIEF].append(measure(hook, event | after, attended, repository))
        for name, call in (LOOKING | WAITING).items() if number % ROUNDS_PER_LOOK == 0 else ():
            event = describe_call(call, repository, "stopped" if name in WAITING else "open")
            costs[name].append(measure(hook, event, environment, repository))
    return costs


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, start_sayso(folder) as environment:
        costs = collect_costs(Path(folder), environment, sys.argv[1:])
    medians = {name: Cost(*map(statistics.median, zip(*each, strict=True))) for name, each in costs.items()}
    looks = {name: medians.pop(name) for name in LOOKING | WAITING}
    bare, before = medians[BARE], medians[BEFORE]

    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print(f"Load average {os.getloadavg()[0]:.1f}; other work inflates these times.")
    print(f"\n{f'Medians of {ROUNDS}':30}{'the agent waits':>18}{'CPU of the hook':>18}")
    for name, cost in medians.items():
        print(
            f"{name:30}"
            + "".join(f"{ms:9.0f} ms {ms / base:4.1f}x" for ms, base in zip(cost, bare, strict=True))
        )
    print(f"\nLooking adds, medians of {ROUNDS // ROUNDS_PER_LOOK}")
    for name, cost in looks.items():
        print(
            f"{name:30}"
            + "".join(f"{ms - base:9.0f} ms      " for ms, base in zip(cost, before, strict=True))
        )
    is_heavy = max(before.cpu_ms, medians[AFTER].cpu_ms) > TARGET_RATIO * bare.cpu_ms
    return int(is_heavy or any(cost.wait_ms - before.wait_ms >= LOOKING_TARGET_MS for cost in looks.values()))


if __name__ == "__main__":
    sys.exit(main())
