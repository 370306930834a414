import re
import signal
from pathlib import Path

import httpx
import pytest

from tests.support.cast import Caller, ok
from tests.support.processes import PATIENCE_SECONDS, eventually
from tests.support.server import Server

pytestmark = pytest.mark.sqlite_only


def sign_in(url, name, password):
    with httpx.Client(base_url=url, verify=False, timeout=60) as client:
        token = client.get("/accounts/login/").cookies["csrftoken"]
        form = {"login": name, "password": password, "csrfmiddlewaretoken": token}
        return "sayso_session" in client.post("/accounts/login/", data=form).cookies


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
def test_the_demo_fills_the_inbox_prints_what_works_and_leaves_nothing(tmp_path, monkeypatch, ending):
    with Server(tmp_path, options=["--demo"]) as demo:
        monkeypatch.setattr(Caller, "url", demo.url)
        agent, person = (
            Caller(re.search(rf"sayso_{kind}_\w+", demo.output)[0]) for kind in ("agent", "user")
        )
        folder = Path(re.search(r"its data in (.+)", demo.output)[1])

        eventually(lambda: len(ok(person.get("/requests?status=pending"))["results"]) >= 6)
        assert ok(agent.post("/requests", {"tool": "get_time"}))["agent"] == "my-agent"
        assert sign_in(demo.url, "reviewer2", re.search(r"the password (\S+)", demo.output)[1])
        assert folder.is_dir()

        demo.process.send_signal(ending)
        assert demo.process.wait(PATIENCE_SECONDS) == 0

    assert "Traceback" not in demo.output
    assert not folder.exists()
    assert not (tmp_path / "data").exists()
