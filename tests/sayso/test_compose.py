"""docker-compose.yml with no Docker engine: Compose reads it, and its commands run here as processes."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import psycopg
import pytest
import redis
import yaml

from tests.support.cast import MEDIUM, Caller, ok
from tests.support.processes import PATIENCE_SECONDS, eventually, free_port, need
from tests.support.services import PostgreSQL

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    (no_settings := tmp_path_factory.mktemp("compose") / ".env").touch()
    plugins = "/usr/lib*/docker/cli-plugins"
    compose = need("docker-compose", install="apt install docker-compose", also_in=plugins)
    command = [compose, "--env-file", no_settings, "--file", ROOT / "docker-compose.yml", "config"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout.replace("$$", "$"))["services"]


class Host:
    """Stands in for the containers: their folders become folders here, and their ports free ones on loopback."""

    def __init__(self, services, folder, postgresql_port):
        self.services, self.folder = services, folder
        self.ports = {"5432": postgresql_port, "6379": free_port(), "8000": free_port()}
        for name in ("data", "secrets"):
            (folder / name).mkdir()

    def localise(self, text, service=""):
        places = {
            "/var/lib/sayso": "data",
            "/etc/sayso-secrets": "secrets",
            "/tmp/heartbeat": f"{service}.beat",
        }
        changes = {old: self.folder / new for old, new in places.items()} | self.ports
        changes |= {"0.0.0.0": "127.0.0.1", "@postgres": "@127.0.0.1", "@redis": "@127.0.0.1"}
        pattern = "|".join(rf"\b{old}\b" if old.isdigit() else re.escape(old) for old in changes)
        return re.sub(pattern, lambda found: str(changes[found[0]]), text)

    def spawn(self, service, command=None, more=()):
        image = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", DOCKERFILE, re.MULTILINE)[1].split())
        given = image | self.services[service].get("environment", {})
        env = {name: self.localise(value) for name, value in given.items()}
        env["PATH"] = os.pathsep.join(
            [str(Path(sys.executable).parent), str(ROOT / "deploy"), os.environ["PATH"]]
        )
        words = [self.localise(word, service) for word in command or self.services[service]["command"]]
        with (self.folder / "output").open("a") as output:
            return subprocess.Popen([*words, *more], env=env, cwd=self.folder, stdout=output, stderr=output)

    def run(self, service, *command):
        """Return the last line that it printed."""
        assert self.spawn(service, command).wait() == 0, self.output
        return self.output.strip().rpartition("\n")[2]

    def is_healthy(self, service):
        kind, *command = self.services[service]["healthcheck"]["test"]
        return self.spawn(service, ["sh", "-c", *command] if kind == "CMD-SHELL" else command).wait() == 0

    def secret(self, name):
        return (self.folder / "secrets" / name).read_text().strip()

    @property
    def output(self):
        return (self.folder / "output").read_text()


def stop(process):
    process.terminate()
    process.wait(PATIENCE_SECONDS)


def require_password(postgresql, password):
    """As the official image does with POSTGRES_PASSWORD_FILE."""
    with psycopg.connect(postgresql.url, autocommit=True) as connection:
        connection.execute(f"ALTER USER sayso PASSWORD '{password}'")
        (postgresql.folder / "data" / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        connection.execute("SELECT pg_reload_conf()")


def test_nothing_has_a_default_password_runs_as_root_or_is_open_to_the_network(services):
    names = [name for service in services.values() for name in service.get("environment", {})]
    assert all(
        name.endswith("_FILE") for name in names if re.search("PASSWORD|TOKEN|KEY|(DATABASE|REDIS)_URL", name)
    )
    assert re.findall(r"^USER (\d+)", DOCKERFILE, re.MULTILINE) == ["10001"]
    assert {
        name: "127.0.0.1" in str(each["ports"]) for name, each in services.items() if "ports" in each
    } == {"web": True}
    assert {name for name, each in services.items() if "healthcheck" not in each} == {"secrets", "migrate"}


@pytest.mark.postgresql_only
def test_its_commands_make_a_working_install(services, tmp_path):
    with ExitStack() as stack:
        postgresql = stack.enter_context(PostgreSQL())
        host = Host(services, tmp_path, postgresql.port)
        host.run("secrets")
        password = host.secret("postgres-password")
        host.run("secrets")  # As on every `up`.
        assert host.secret("postgres-password") == password != host.secret("redis-password")
        for name in ("database-url", "redis-url"):
            (tmp_path / "secrets" / name).write_text(host.localise(host.secret(name)))
        require_password(postgresql, password)
        assert host.is_healthy("postgres")
        assert not any(map(host.is_healthy, ("redis", "web", "worker", "beat")))

        stack.callback(
            stop, host.spawn("redis", more=["--bind", "127.0.0.1", "--port", str(host.ports["6379"])])
        )
        eventually(lambda: host.is_healthy("redis"))
        with (
            pytest.raises(redis.AuthenticationError),
            redis.Redis("127.0.0.1", host.ports["6379"], retry=None) as anon,
        ):
            anon.ping()
        host.run("migrate")
        agent = Caller(host.run("web", "sayso", "agent", "add", "deploy-bot"))
        running = {name: host.spawn(name) for name in ("web", "worker", "beat")}
        with ExitStack() as processes:
            for process in running.values():
                processes.callback(stop, process)
            eventually(lambda: all(map(host.is_healthy, ("beat", "worker", "web"))), 3 * PATIENCE_SECONDS)

            agent.url = host.localise("http://127.0.0.1:8000")
            ok(agent.post("/requests", {"tool": "Bash", "arguments": MEDIUM, "timeout_seconds": 1}))
            token = {"Authorization": f"Bearer {host.secret('metrics-token')}"}
            swept = 'sayso_expiries_total{cause="timeout"} 1.0'
            eventually(lambda: swept in httpx.get(f"{agent.url}/metrics", headers=token, timeout=60).text)
        assert [process.returncode for process in running.values()] == [0, 0, 0], host.output
        assert password not in host.output
