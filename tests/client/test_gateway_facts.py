import subprocess
from pathlib import Path

import httpx
import pytest

from tests.client.support.inbox import PROGRAM
from tests.client.support.stubs import serve
from tests.client.test_mcp_gateway import NOTES, connect, over_stdio, read


@pytest.fixture
def reading(tmp_path):
    (tmp_path / "reading").write_text("100")
    return tmp_path / "reading"


@pytest.fixture
def measuring(environment, reading):
    return environment | {"PYTHONPATH": str(Path(__file__).parent / "support"), "READING": str(reading)}


def test_the_http_gateway_measures_before_review_and_before_use(inbox, launch, measuring, reading):
    options = ["--facts", "gateway_facts:measure", "--on-behalf-of", "dana@example.com", "--wait", "0"]
    with serve(lambda seen: (200, {}, b"")) as upstream:
        process = launch(PROGRAM, "http", "--upstream", upstream.url, "--port", "0", *options, env=measuring)
        url = next(line for line in process.stderr if "listening" in line).split()[-1]

        def delete(rows):
            reading.write_text(rows)
            return httpx.delete(f"{url}/carts", timeout=60, verify=False)

        assert delete("100").status_code == 503
        request = inbox.approve()
        assert request["facts"] == {"tool": "http_request", "rows": {"$count": 100, "$at_most": 110}}
        assert request["on_behalf_of"] == "dana@example.com"
        assert delete("500").status_code == 503
        assert inbox.approve()["facts"]["rows"]["$count"] == 500

        failed = delete('"bad token made-up-secret"')
        assert (failed.status_code, upstream.seen) == (403, [])
        assert "ConnectionError" in failed.text
        assert "made-up-secret" not in failed.text

        assert delete("501").status_code == 200
    assert inbox.statuses() == ["cancelled", "redeemed"]
    assert len(upstream.seen) == 1


def test_the_mcp_gateway_adds_the_measurements_to_the_annotations(inbox, measuring, reading, caplog):
    options = ["--facts", "gateway_facts:measure_async", "--on-behalf-of", "dana"]
    with connect(over_stdio(measuring, *options, "--", *NOTES)) as caller:
        call = caller.start("delete_note", name="a")
        request = inbox.pending()
        reading.write_text("105")
        inbox.approve(request)
        assert read(call)[0] is False
    assert request["on_behalf_of"] == "dana"
    assert request["facts"].keys() == {"tool", "rows", "annotations"}
    assert inbox.statuses() == ["redeemed"]
    assert not caplog.records, "What the module printed reached the protocol."


@pytest.mark.parametrize(
    ("name", "cause"),
    [("planted", "a module and a function"), ("planted:measure", "PYTHONPATH"), ("os:getcwd", "is not one")],
)
def test_a_function_that_cannot_be_used_stops_the_start(home, dead_url, tmp_path, name, cause):
    (tmp_path / "planted.py").write_text("def measure(tool, arguments): return {}")
    command = [PROGRAM, "http", "--upstream", dead_url, "--port", "0", "--facts", name]
    environment = home | {"SAYSO_URL": dead_url, "SAYSO_API_KEY": "key"}
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert cause in done.stderr
