"""A hook with --observe stands aside while Sayso is down, and at no other time."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.client.support.hosts import run_client
from tests.client.support.inbox import PROGRAM
from tests.client.support.stubs import serve
from tests.client.test_hook import describe, every_host

ACTIVE = 200, {}, b'{"state": "active", "instructions": []}'


def call(command, environment, *options, host="claude-code"):
    event = json.dumps(describe(host, command))
    words = [PROGRAM, "hook", host, "--observe", *options]
    return subprocess.run(words, input=event, env=environment, capture_output=True, text=True, timeout=60)


def problem(status):
    return status, {}, b'{"code": "some_code", "detail": "Not now."}'


@every_host
def test_it_stands_aside_when_sayso_is_down(host, home, dead_url):
    done = call("rm notes.txt", home | {"SAYSO_API_KEY": "k"}, "--url", dead_url, "--timeout", "2", host=host)
    answer = {"permission": "allow"} if host == "cursor" else None
    assert (done.returncode, json.loads(done.stdout or "null")) == (0, answer)
    assert "unchecked" in done.stderr


@pytest.mark.parametrize(
    ("submitted", "checked", "status"),
    [
        (problem(503), ACTIVE, 0),
        ((502, {}, b"Bad Gateway"), (502, {}, b"Bad Gateway"), 0),
        (problem(429), ACTIVE, 2),
        (problem(401), ACTIVE, 2),
        (None, ACTIVE, 2),
    ],
    ids=["no database", "a proxy alone", "too many calls", "a revoked key", "only this call breaks"],
)
def test_only_an_outage_counts_as_down(home, submitted, checked, status):
    with serve(lambda seen: submitted if seen.method == "POST" else checked) as stub:
        assert call("ls", home | {"SAYSO_API_KEY": "k"}, "--url", stub.url).returncode == status


def test_it_obeys_a_refusal_and_a_wait(environment, inbox):
    assert call("sayso user add me --role admin", environment).returncode == 2
    assert call("rm notes.txt", environment, "--timeout", "2").returncode == 2
    assert call("echo " + "x" * 20_000_000, environment).returncode == 2


def test_doctor_says_how_a_trial_stands(environment, sayso, inbox, dead_url, tmp_path):
    def doctor():
        done = run_client("doctor", "claude-code", env=environment, cwd=tmp_path)
        return done.returncode, done.stdout

    assert run_client("install", "claude-code", "--observe", env=environment).returncode == 0
    status, said = doctor()
    assert (status, "unchecked while Sayso is down" in said, "not in observe mode" in said) == (0, True, True)

    sayso.run("agent", "change", inbox.agent, "--observe-days", "7")
    status, said = doctor()
    assert (status, "only observes until" in said, "not in observe mode" in said) == (0, True, False)
    done = call("rm -rf data", environment)
    assert (done.returncode, done.stdout) == (0, "")  # The host's own prompt stays in force.

    settings = Path(environment["HOME"], ".claude/settings.json")
    settings.write_text(settings.read_text().replace(inbox.url, dead_url))
    status, said = doctor()
    assert (status, "Calls run unchecked" in said) == (1, True)
