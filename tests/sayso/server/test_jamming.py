"""Callers who hold on to a real server: by sending slowly, by not reading, or with calls that take long."""

import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from tests.support.processes import PATIENCE_SECONDS, eventually
from tests.support.server import Server

# The server, with short deadlines. Rating the tool "slow" lasts for as long as the file "hold" exists.
PROGRAM = """
import os, time
import policy, sayso.cli, sayso.server.connections

sayso.server.connections.STALL_SECONDS = 3
judge = policy.Policy.judge

def judge_slowly(self, call):
    if call.tool == "slow":
        with open("rated", "a") as rated:
            rated.write("x")
        while os.path.exists("hold"):
            time.sleep(0.02)
    return judge(self, call)

policy.Policy.judge = judge_slowly
sayso.cli.main()
"""
SETUP = """
import json
from sayso.startup import prepare
prepare()
from accounts.actions.keys import hash_secret
from accounts.models import Key
from tests.support.cast import Bot, Person

busy, dana = Bot("busy"), Person("dana", "supervisor", "auditor")
Key.objects.create(agent=busy.model, digest=hash_secret("second"))
session = dana.signed_in().cookies["sayso_session"].value
print(json.dumps({"busy": busy.secret, "calm": Bot("calm").secret, "dana": dana.secret, "session": session}))
"""
LS = {"tool": "Bash", "arguments": {"command": "ls"}}
MEBIBYTE = 1024 * 1024


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jamming"), program=(sys.executable, "-c", PROGRAM)) as server:
        server.program = (sys.executable, "-c", SETUP)
        server.env["PYTHONPATH"] = str(Path(__file__).parents[3])
        server.keys = json.loads(server.run().stdout)
        with httpx.Client(base_url=server.url, timeout=PATIENCE_SECONDS, trust_env=False) as server.client:
            yield server
    assert "Traceback" not in server.output


@pytest.fixture
def connect(site):
    with ExitStack() as stack:

        def send(data):
            peer = stack.enter_context(socket.socket())
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            peer.settimeout(PATIENCE_SECONDS)
            peer.connect(("127.0.0.1", site.port))
            peer.sendall(data)
            return peer

        yield send


def call(site, who, path, body=None):
    headers = {"Authorization": f"Bearer {site.keys.get(who, who)}"}
    return site.client.request(
        "GET" if body is None else "POST", f"/api/v1{path}", json=body, headers=headers
    )


def poll(site, who, id):
    return call(site, who, f"/requests/{id}?wait=1").json()["status"]


def head(line, **headers):
    lines = [
        f"{line} HTTP/1.1",
        "Host: 127.0.0.1",
        *(f"{n.replace('_', '-')}: {v}" for n, v in headers.items()),
    ]
    return "\r\n".join([*lines, "", ""]).encode()


def is_dropped(peer, harmless=b"\r\n"):
    """Without reading from it. Writing to a connection that the server has let go of fails."""
    try:
        peer.sendall(harmless)
    except ConnectionError:
        return True
    return False


def assert_others_are_served(site):
    assert call(site, "calm", "/requests", LS).status_code == 201
    assert call(site, "dana", "/requests?limit=1").status_code == 200
    assert site.client.get("/healthz").status_code == 200


@pytest.mark.parametrize(("padding", "at_once"), [(60_000, 1), (0, 5)])
def test_an_agent_with_many_calls_and_keys_takes_only_its_share(site, padding, at_once):
    hold, rated = site.folder / "hold", site.folder / "rated"
    hold.touch()
    rated.write_text("")
    slow = {"tool": "slow", "arguments": {"script": "x" * padding}}
    settled = {who: call(site, who, "/requests", LS).json()["id"] for who in ("busy", "calm")}
    with ThreadPoolExecutor(28) as pool:
        calls = [pool.submit(call, site, key, "/requests", slow) for key in ["busy", "second"] * 12]
        try:
            eventually(rated.read_text)
            polls = [pool.submit(poll, site, who, settled[who]) for who in ("busy", "busy", "busy", "calm")]
            assert polls[-1].result() == "approved"
            assert_others_are_served(site)
            assert call(site, "dana", "/agents/busy/stop", {}).status_code == 200
            assert len(rated.read_text()) <= at_once
        finally:
            hold.unlink()
    assert {each.result().json()["cause"] for each in calls} == {"stopped"}
    assert call(site, "dana", "/agents/busy/resume", {}).status_code == 200


def test_calls_in_the_round_of_a_slow_one_are_answered_and_stored_once(site):
    hold, rated, runs = site.folder / "hold", site.folder / "rated", [f"beside-{n}" for n in range(12)]
    hold.touch()
    rated.write_text("")
    with ThreadPoolExecutor(13) as pool:
        calls = [pool.submit(call, site, "calm", "/requests", LS | {"run": run}) for run in runs]
        slow = pool.submit(call, site, "busy", "/requests", {"tool": "slow"})
        try:
            eventually(rated.read_text)
            assert [each.result().status_code for each in calls] == [201] * len(runs)
            assert_others_are_served(site)
        finally:
            hold.unlink()
    assert (slow.result().status_code, rated.read_text()) == (201, "x")
    stored = [each["run"] for each in call(site, "calm", "/requests?limit=200").json()["results"]]
    assert sorted(run for run in stored if run in runs) == sorted(runs)


def test_strangers_bodies_are_bounded_and_given_up_on(site, connect):
    start = head("POST /", Content_Length=8 * MEBIBYTE, Authorization="Bearer made-up")
    peers = [connect(start + bytes(8 * MEBIBYTE - 1)) for _ in range(6)]
    large = LS | {"context": {"notes": "x" * 900_000}}
    assert call(site, "calm", "/requests", large).status_code == 201
    cookie = {"Cookie": f"sayso_session={site.keys['session']}"}
    assert site.client.post("/", content=bytes(MEBIBYTE), headers=cookie).status_code == 403  # For CSRF.
    assert site.client.post("/", data={"login": "dana"}).status_code == 403
    assert {peer.recv(12)[-3:] for peer in peers} == {b"408", b"429"}
    assert call(site, "made-up", "/requests", large).status_code == 401


def test_headers_must_arrive_in_time_and_be_of_a_size(connect):
    silent, dripping, used = connect(b""), connect(b"GET / HTTP/1.1\r\nX: "), connect(head("GET /healthz"))
    assert used.recv(12).endswith(b"200")
    eventually(lambda: is_dropped(used))
    assert silent.recv(1) == dripping.recv(1) == b""
    endless = connect(b"GET / HTTP/1.1\r\nX: " + b"x" * 66_000)
    assert endless.recv(12).endswith(b"400")


def test_answers_that_nobody_reads_hold_up_nobody_and_are_dropped(site, connect):
    for _ in range(8):  # More than the kernel takes, even when it is zipped.
        call(site, "calm", "/requests", LS | {"context": {"notes": os.urandom(500_000).hex()}})
    key = f"Bearer {site.keys['dana']}"
    peers = [connect(head("GET /api/v1/audit/export", Authorization=key)) for _ in range(10)]
    peers.append(connect(head("GET /api/v1/requests", Authorization=key) * 3))
    for peer in peers:
        assert peer.recv(12).endswith(b"200")
    assert_others_are_served(site)
    for peer in peers:
        eventually(lambda peer=peer: is_dropped(peer))
    assert ZipFile(BytesIO(call(site, "dana", "/audit/export").content)).testzip() is None


def test_a_websocket_that_is_not_read_is_dropped(site, connect):
    upgrade = head(
        "GET /live",
        Connection="Upgrade",
        Upgrade="websocket",
        Sec_WebSocket_Version=13,
        Sec_WebSocket_Key="A" * 22 + "==",
        Origin=site.url,
        Cookie=f"sayso_session={site.keys['session']}",
    )
    peer = connect(upgrade)
    assert peer.recv(12).endswith(b"101")
    pings = (b"\x89\xfd" + bytes(4 + 125)) * 1000  # Each is answered, which fills the way back.
    with suppress(ConnectionError):
        for _ in range(50):
            peer.sendall(pings)
    eventually(lambda: is_dropped(peer, b"\x89\x80" + bytes(4)))
