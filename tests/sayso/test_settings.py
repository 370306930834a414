import re
import runpy
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from audit.models import Head
from sayso import environment
from tests.support.cast import refusal
from tests.support.installs import manage
from tests.support.processes import free_port
from tests.support.server import SAYSO, Server

ROOT = Path(__file__).parents[2]
PACKAGES = ("sayso", "accounts", "approvals", "audit", "notifications")
NAME = re.compile(r"\bSAYSO_[A-Z_]*[A-Z]\b|\b(?:DATABASE|REDIS)_URL\b")


@pytest.fixture
def read_settings(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(ROOT / "sayso" / "settings.py")

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://sayso:hunter2@localhost/sayso"),
        ("DATABASE_URL", "postgresql://sayso:hunter2/@localhost/sayso"),
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://:hunter2/@localhost"),
        ("SAYSO_ALLOWED_HOSTS", "https://sayso.example.com"),
        ("SAYSO_ALLOWED_HOSTS", "sayso.example.com:8000"),
        ("SAYSO_BASE_URL", "sayso.example.com"),
        ("SAYSO_BASE_URL", "https://example.com/sayso"),
        ("SAYSO_DATA_DIR", __file__),
        ("SAYSO_LOG_FORMAT", "xml"),
        ("SAYSO_LOG_LEVEL", "loud"),
        ("SAYSO_METRICS_TOKEN", "hunter2"),
        ("SAYSO_METRICS_TOKEN_FILE", f"{__file__}.missing"),
        ("SAYSO_SECRET_KEY", "hunter2"),
        ("SAYSO_THREADS", "0"),
        ("SAYSO_THREADS", "many"),
        ("SAYSO_TRUSTED_PROXIES", "*"),
    ],
)
def test_a_bad_setting_is_named_and_a_password_is_not_shown(read_settings, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as raised:
        read_settings(**{name: value})
    assert "hunter2" not in str(raised.value)


def test_a_base_url_is_read_as_browsers_write_it(read_settings):
    assert (
        read_settings(SAYSO_BASE_URL="https://Sayso.example.com:443/")["BASE_URL"]
        == "https://sayso.example.com"
    )


def test_no_proxy_is_believed_on_a_plain_install(read_settings):
    assert read_settings()["TRUSTED_PROXIES"] == []


def test_only_near_misses_are_reported_as_misspelt(monkeypatch):
    for name in ("SAYSO_THREAD", "SAYSO_DATABASE_URL", "SAYSO_URL", "SAYSO_API_KEY", "SAYSO_SECRET_KEY_FILE"):
        monkeypatch.setenv(name, "1")
    assert environment.misspelt() == {"SAYSO_THREAD": "SAYSO_THREADS", "SAYSO_DATABASE_URL": "DATABASE_URL"}


def test_a_database_that_cannot_be_reached_is_named_in_a_sentence(tmp_path):
    env = {"DATABASE_URL": f"postgresql://sayso:hunter2@127.0.0.1:{free_port()}/sayso"}
    done = Server(tmp_path, env=env).run("serve", "--port=0", check=False)
    assert (done.returncode, "DATABASE_URL" in done.stderr) == (1, True)
    assert not re.search("Traceback|hunter2", done.stderr)


def test_djangos_deployment_check_is_clean_with_an_https_base_url(tmp_path):
    env = {"SAYSO_BASE_URL": "https://sayso.example.com"}
    assert "no issues" in manage(Server(tmp_path, env=env), "check", "--deploy", "--fail-level=WARNING")


@pytest.mark.skipif(not Path("/proc/self/limits").exists(), reason="reads limits through /proc")
@pytest.mark.sqlite_only
def test_the_server_lifts_a_low_limit_on_open_files(server_env, tmp_path):
    limited = ["sh", "-c", 'ulimit -Sn 256 && ulimit -Hn 1000 && exec "$@"', "sh", *SAYSO]
    with Server(tmp_path, env=server_env, program=limited) as server:
        assert re.search(r"Max open files +1000 ", Path(f"/proc/{server.process.pid}/limits").read_text())


def test_a_process_that_could_not_write_is_not_ready(db):
    assert Client().get("/healthz").status_code == 200
    Head.objects.update(seal="made under another key")
    assert refusal(Client().get("/healthz")) == (503, "unavailable")


def test_the_settings_page_names_every_variable_and_no_other():
    source = "".join(file.read_text() for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    known = environment.names_read | set(re.findall(r'"(SAYSO_[A-Z_]*[A-Z])"', source))
    rows = [
        line for line in (ROOT / "docs" / "settings.md").read_text().splitlines() if line.startswith("| `")
    ]
    documented = {name for row in rows for name in NAME.findall(row.split("|")[1])}
    assert documented == {name.removesuffix("_FILE") for name in known}
