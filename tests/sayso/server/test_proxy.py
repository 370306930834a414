"""Behind a real TLS proxy: deploy/Caddyfile, kept to loopback and to its own certificate authority."""

import json
import os
import subprocess
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import Windows
from tests.support.cast import PASSWORD, ok
from tests.support.processes import free_port, need
from tests.support.server import Server
from tests.support.services import Service

CADDYFILE = Path(__file__).parents[3] / "deploy" / "Caddyfile"

pytestmark = pytest.mark.sqlite_only


class Caddy(Service):
    def __init__(self, port, upstream_port):
        super().__init__(port)
        self.url = f"https://localhost:{port}"
        self.env = os.environ | {"SAYSO_BASE_URL": self.url, "SAYSO_PORT": str(upstream_port)}

    def find_program(self):
        self.program = need("caddy", install="apt install caddy")

    def initialise(self):
        adapt = [self.program, "adapt", "--config", CADDYFILE]
        config = json.loads(subprocess.run(adapt, env=self.env, check=True, capture_output=True).stdout)
        config["admin"] = {"disabled": True, "config": {"persist": False}}
        config["storage"] = {"module": "file_system", "root": str(self.folder)}
        config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
        (server,) = config["apps"]["http"]["servers"].values()
        server |= {"listen": [f"127.0.0.1:{self.port}"], "automatic_https": {"disable_redirects": True}}
        server["protocols"] = ["h1", "h2"]
        (self.folder / "caddy.json").write_text(json.dumps(config))

    def command(self):
        homes = [f"{name}={self.folder}" for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")]
        return ["env", *homes, self.program, "run", "--config", "caddy.json"]

    def answers(self):
        try:
            return httpx.get(f"{self.url}/healthz", verify=False, timeout=60).status_code == 200
        except httpx.TransportError:
            return False


@pytest.fixture
def proxied(server_env, tmp_path):
    port = free_port()
    env = {"SAYSO_BASE_URL": f"https://localhost:{port}", "SAYSO_MAX_UNKNOWN_KEYS_PER_MINUTE": "2"}
    server = Server(tmp_path, env=server_env | env | {"SAYSO_LOG_LEVEL": "info"})
    with server, Caddy(port, server.port) as proxy:
        yield server, proxy


def test_one_setting_gives_secure_sign_in_live_pages_and_links(proxied, browser, agent, reviewer):
    server, proxy = proxied
    agent.url, windows = proxy.url, Windows(browser, proxy.url)
    page = windows(None, "/", ignore_https_errors=True)
    page.fill("[name=login]", reviewer.name)
    page.fill("[name=password]", PASSWORD)
    with page.expect_websocket() as opening:
        page.press("[name=password]", "Enter")
    assert opening.value.url.startswith("wss://")
    assert page.context.cookies()
    assert all(cookie["secure"] for cookie in page.context.cookies() if cookie["name"] != "sayso_zone")

    request = agent.ask({"command": "rm through-the-proxy.txt"})
    assert request["url"].startswith(f"{proxy.url}/")
    expect(page.get_by_text("through-the-proxy.txt").first).to_be_visible()
    assert "max-age" in page.goto(request["url"]).headers["strict-transport-security"]
    page.click("#approve")
    assert agent.read(request, "?wait=60")["status"] == "approved"
    assert ok(agent.redeem(request))["proceed"] is True
    windows.close()

    plain = httpx.get(f"{server.url}/accounts/login/", headers={"X-Forwarded-Proto": "http"}, timeout=60)
    assert plain.headers["Location"] == f"{proxy.url}/accounts/login/"


def test_callers_are_limited_by_their_own_address_and_links_stay_out_of_both_logs(proxied):
    server, proxy = proxied

    def call(url, source, claims="192.0.2.1"):
        headers = {"Authorization": "Bearer unknown", "X-Forwarded-For": claims}
        with httpx.Client(
            transport=httpx.HTTPTransport(verify=False, local_address=source), timeout=60
        ) as client:
            return client.get(f"{url}/api/v1/requests", headers=headers).status_code

    # Six, so that the limit is passed even if a new minute starts among them.
    assert 429 in [call(proxy.url, "127.0.0.2", f"192.0.2.{n}") for n in range(6)]
    assert call(proxy.url, "127.0.0.3") == 401
    assert call(server.url, "127.0.0.4") == 401
    assert all(f"127.0.0.{n} GET /api/v1/requests" in server.output for n in (2, 3, 4))
    assert "192.0.2." not in server.output
    assert "127.0.0.4 forwards requests but is not in SAYSO_TRUSTED_PROXIES" in server.output

    link = f"{proxy.url}/join/one-time-secret/"
    assert httpx.get(link, verify=False, timeout=60).status_code == 404
    server.stop()
    assert httpx.get(link, headers={"Referer": link}, verify=False, timeout=60).status_code in (502, 503)
    logs = (proxy.folder / "log").read_text() + server.output
    assert ("http.log.error" in logs, "one-time-secret" in logs) == (True, False)
