"""How much the hook adds to a low-risk call, over starting a bare interpreter.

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
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

ROUNDS = 60
TARGET_MS = 150
PROGRAMS = Path(sys.executable).parent


@contextmanager
def start_sayso(folder: str) -> Iterator[dict[str, str]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {"PATH": os.defpath, "HOME": folder, "SAYSO_DATA_DIR": f"{folder}/data"}
    key = subprocess.check_output(
        [PROGRAMS / "sayso", "agent", "add", "benchmark"], env=environment, text=True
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


def time_ms(command: list[str], event: dict[str, object], environment: dict[str, str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, input=json.dumps(event).encode(), env=environment, check=True)
    return (time.perf_counter() - started) * 1000


def main() -> int:
    hook = [str(PROGRAMS / "sayso-client"), "hook", "claude-code"]
    times: dict[str, list[float]] = {"bare interpreter": [], "before the call": [], "after the call": []}
    with tempfile.TemporaryDirectory() as folder, start_sayso(folder) as environment:
        for number in range(ROUNDS):
            call = {"session_id": "benchmark", "tool_use_id": f"call-{number}", "cwd": "/srv/app"}
            event = call | {"tool_name": "Bash", "tool_input": {"command": "git log --oneline | head"}}
            times["bare interpreter"].append(time_ms([sys.executable, "-c", "pass"], event, environment))
            times["before the call"].append(
                time_ms(hook, event | {"hook_event_name": "PreToolUse"}, environment)
            )
            times["after the call"].append(
                time_ms(hook, event | {"hook_event_name": "PostToolUse"}, environment)
            )

    print(
        f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, {ROUNDS} rounds"
    )
    print(f"Load average {os.getloadavg()[0]:.1f}; other work inflates these times.")
    bare = statistics.median(times["bare interpreter"])
    for name, samples in times.items():
        median, p95 = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
        print(f"{name:18} median {median:4.0f} ms   p95 {p95:4.0f} ms   added {median - bare:4.0f} ms")
    return int(statistics.median(times["before the call"]) - bare >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
