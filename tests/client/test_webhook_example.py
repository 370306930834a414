import sys
from pathlib import Path

import httpx
import pytest

from notifications.actions import Choices, add_destination
from notifications.models import Kind
from notifications.topics import Topic
from tests.support.cast import ok
from tests.support.processes import free_port

EXAMPLE = Path(__file__).parents[2] / "examples" / "resume_from_webhook.py"


@pytest.fixture
def server_env(server_env, settings):
    settings.ALLOWED_PRIVATE_NETWORKS = ["127.0.0.1/32"]
    return server_env | {"SAYSO_ALLOWED_PRIVATE_NETWORKS": "127.0.0.1"}


@pytest.mark.sqlite_only
def test_a_signed_webhook_resumes_the_agent_in_a_new_process(server, agent, supervisor, home, launch):
    port = free_port()
    url, choices = f"http://127.0.0.1:{port}/", Choices(name="resume", topics=[Topic.SETTLED])
    _, secret = add_destination(Kind.WEBHOOK, url, choices, actor=None)
    env = home | {"SAYSO_URL": server.url, "SAYSO_API_KEY": agent.secret, "SAYSO_WEBHOOK_SECRET": secret}
    listener = launch(sys.executable, EXAMPLE, "listen", str(port), env=env)
    first = launch(sys.executable, EXAMPLE, "start", "1042", env=env)
    output, errors = first.communicate(timeout=120)
    assert (first.returncode, errors) == (0, "")
    [request] = ok(supervisor.get("/requests?status=pending"))["results"]
    assert output == f"refund-1042 is paused for {request['url']}\n"

    assert listener.stdout.readline().startswith("Listening")
    unsigned = {"type": "request.settled", "data": {"run": "refund-1042"}}
    assert httpx.post(url, json=unsigned, timeout=60).status_code == 401

    ok(supervisor.approve(request, confirm="CONFIRM"))
    assert listener.stdout.readline() == "refund-1042 finished: Refunded 740 EUR for order 1042.\n"
    assert supervisor.read(request)["outcome"] == {"status": "succeeded"}
