"""Tracekit's signer (`tracekit-ai` on PyPI), sent the same calls in the steps that its own hook takes.

It has its default policy, store and Unix socket, syncs before it answers, and has no limit in the way. Its callers
keep their connections, and approve their own calls, since a caller on that socket is known by its user id.
"""

import asyncio
import hashlib
import itertools
import json
import math
import os
import socket
import subprocess
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any

from benchmarks.server.traffic import ALLOWED, CALLERS, HELD, make_call
from tests.support.processes import eventually

IDLE_SECONDS = 20
SETTINGS = """
data_dir: data
socket: {socket}
durability: ack-on-fsync
limits: {{events_per_s: 1000000, burst: 1000000, concurrent_waits: 1000, pending_approvals: 1000}}
approvals: {{self_approval: allow}}
"""


class Line:
    """A connection that is kept while it is in use. The signer drops one after 30 s of silence."""

    def __init__(self, path: Path) -> None:
        self._path, self._used_at = path, -math.inf
        self._writer: asyncio.StreamWriter | None = None

    async def send(self, method: str, **fields: object) -> None:
        if self._writer is None or time.monotonic() > self._used_at + IDLE_SECONDS:
            self.close()
            plain = socket.socket(socket.AF_UNIX)
            plain.connect(str(self._path))  # Blocking, since the signer's short queue refuses any other kind.
            self._reader, self._writer = await asyncio.open_unix_connection(sock=plain)
        self._used_at = time.monotonic()
        self._writer.write(json.dumps({"method": method, **fields}).encode() + b"\n")

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    async def receive(self) -> Any:
        if "error" in (answer := json.loads(await self._reader.readline())):
            raise RuntimeError(f"Tracekit refused a call: {answer}")
        return answer

    async def write(self, method: str, **fields: object) -> Any:
        await self.send(method, request_id=os.urandom(16).hex(), **fields)
        return await self.receive()


class Run:
    """One caller. A wait holds up its connection, so it has one of its own."""

    def __init__(self, line: Line, poll: Line, registered: dict[str, str]) -> None:
        self._line, self._poll = line, poll
        self._run = {name: registered[name] for name in ("run_id", "run_token")}
        self._positions = itertools.count()

    async def call(self, commands: tuple[str, ...], *, expect: str, pause_seconds: float = 0) -> float:
        """Return the seconds from the decision until the wait ended, if there was one."""
        named = self._run | {"tool_call_id": os.urandom(16).hex()}
        call = {"tool": "Bash", "args": make_call(commands, 0)["arguments"]}
        decided = await self._record("decide", **named, **call, args_source="parsed")
        if decided["decision"] != expect:
            raise RuntimeError(f"{call} should get {expect}, but Tracekit said {decided}")
        seconds = await self._approve(named, pause_seconds) if expect == "ask" else 0
        if not (await self._line.write("approval_consume", **named, **call, args_source="parsed"))["ok"]:
            raise RuntimeError("Tracekit did not let a call through.")
        digest = hashlib.sha256(json.dumps(call, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        await self._record(
            "complete",
            **named,
            decision_id=decided["decision_id"],
            args_digest=f"sha256:{digest}",
            status="ok",
        )
        return seconds

    async def _approve(self, named: dict[str, str], pause_seconds: float) -> float:
        approval_id = (await self._line.write("approval_request", **named))["approval_id"]
        await self._poll.send("approval_wait", **self._run, approval_id=approval_id, timeout_ms=25_000)
        await asyncio.sleep(pause_seconds)
        started, request_id = time.perf_counter(), os.urandom(16).hex()
        await self._line.send(
            "approval_decide", request_id=request_id, approval_id=approval_id, decision="approve"
        )
        await self._poll.receive()
        seconds = time.perf_counter() - started
        await self._line.receive()
        return seconds

    async def _record(self, method: str, **fields: object) -> Any:
        return await self._line.write(method, stream="hook", client_seq=next(self._positions), **fields)


class Tracekit:
    name = "Tracekit"

    def __init__(self, pid: int, runs: list[Run]) -> None:
        self.pid, self._runs = pid, runs

    async def run_allowed(self, caller: int) -> None:
        await self._runs[caller].call(ALLOWED, expect="allow")

    async def run_approved(self, caller: int) -> None:
        await self._runs[caller].call(HELD, expect="ask")

    async def time_waking(self, pause_seconds: float) -> float:
        return 1000 * await self._runs[0].call(HELD, expect="ask", pause_seconds=pause_seconds)


@asynccontextmanager
async def start_tracekit(program: str, folder: Path) -> AsyncIterator[Tracekit]:
    home, path = folder / "tracekit", folder / "tracekit.sock"
    home.mkdir()
    (home / "signer.yaml").write_text(SETTINGS.format(socket=path))
    command = [Path(program).absolute(), "signer", "serve", "--config", home / "signer.yaml"]
    env = {"HOME": str(home), "PATH": os.defpath}
    async with AsyncExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, env=env, cwd=home, stdout=subprocess.DEVNULL))
        stack.callback(process.terminate)
        eventually(lambda: process.poll() is not None or _is_listening(path))
        runs = []
        for number in range(CALLERS):
            line, poll = (stack.enter_context(closing(Line(path))) for _ in range(2))
            runs.append(Run(line, poll, await line.write("register_run", agent={"name": f"agent-{number}"})))
        yield Tracekit(process.pid, runs)


def _is_listening(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
