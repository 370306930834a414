import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

import httpx
import pytest

from tests.client.support.inbox import Inbox
from tests.client.support.shop import ShopServer
from tests.client.support.workspace import Workspace
from tests.support.processes import PATIENCE_SECONDS
from tests.support.server import Server

# The frameworks would otherwise call home.
os.environ.update(
    LANGSMITH_TRACING="false", OPENAI_AGENTS_DISABLE_TRACING="1", PYDANTIC_AI_NO_VERSION_CHECK="1"
)


POLICY = (Path(__file__).parents[2] / "examples" / "policy.yaml").read_text()
POLICY += "  - {name: one-write-is-allowed, match: {command: touch allowed-by-policy}, handling: allow}\n"

# One process for all of them: `sayso agent add` would take a second for each test.
ADD_AGENTS = """
import sys
from sayso.startup import prepare
prepare()
from accounts.actions.agents import add_agent
for name in sys.argv[1:]:
    print(name, add_agent(name, actor=None)[1])
"""


@pytest.fixture(scope="session")
def sayso(tmp_path_factory):
    """One server for all of these tests, which keep apart by each having an agent of its own."""
    with Server(tmp_path_factory.mktemp("sayso")) as server:
        server.load_policy(POLICY)
        yield server


@pytest.fixture(scope="session")
def desks(sayso, request):
    names = [
        f"agent-{number}" for number, test in enumerate(request.session.items) if "inbox" in test.fixturenames
    ]
    added = subprocess.check_output([sys.executable, "-c", ADD_AGENTS, *names], env=sayso.env, text=True)
    token = sayso.add_person("supervisor", "supervisor")
    with httpx.Client(timeout=PATIENCE_SECONDS, limits=httpx.Limits(max_keepalive_connections=0)) as http:
        yield [Inbox(sayso.url, *line.split(), token, http) for line in added.splitlines()]


@pytest.fixture
def inbox(desks):
    yield (inbox := desks.pop())
    inbox.call("POST", f"/agents/{inbox.agent}/stop", {"reason": "The test is over."})


@pytest.fixture(scope="session")
def shop_server():
    with ShopServer() as server:
        yield server


@pytest.fixture
def dead_url():
    """A port of our own that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def background():
    """Runs a function in a thread that a failed test does not wait for."""

    class Patient(Future):
        def result(self, timeout=PATIENCE_SECONDS):
            return super().result(timeout)

    def start(function):
        def work():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

        future = Patient()
        threading.Thread(target=work, daemon=True).start()
        return future

    return start


@pytest.fixture
def workspace(home, tmp_path, monkeypatch):
    """For looks that are taken in this process, and so with its home."""
    monkeypatch.setenv("HOME", home["HOME"])
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Workspace(tmp_path / "shop")


@pytest.fixture
def environment(home, inbox):
    return home | {"SAYSO_URL": inbox.url, "SAYSO_API_KEY": inbox.key}
