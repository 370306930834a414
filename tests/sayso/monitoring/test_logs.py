"""The server's own log holds no arguments and no secrets."""

import json
import logging
import sqlite3

import httpx
import pytest
from django.db import IntegrityError, OperationalError, connection
from django.test import Client

from core.errors import LogError
from sayso.celery import app
from sayso.monitoring.logs import JSONFormatter, TextFormatter
from tests.support.cast import ok
from tests.support.server import Server

SECRET = "hunter2-in-an-argument"
logger = logging.getLogger("third_party")


@pytest.fixture(params=[TextFormatter, JSONFormatter])
def shown(request, caplog):
    caplog.handler.setFormatter(request.param())
    return lambda: caplog.text


def fail(*_, **__):
    try:
        {}[SECRET]
    except KeyError as error:
        raise ValueError(f"cannot read {SECRET}") from error


@pytest.mark.parametrize(
    "report",
    [
        lambda error: logger.exception("It failed"),
        lambda error: logger.exception(f"It failed: {error!r}"),
        lambda error: logger.exception(f"It failed: {error}"),
        lambda error: logger.warning("It failed: %s", error),
        lambda error: logger.warning("It failed: %r", error),
        lambda error: logger.warning(error),
    ],
)
def test_an_exception_is_shown_without_its_message(shown, report):
    try:
        fail()
    except ValueError as error:
        report(error)
    assert "ValueError" in shown()
    assert SECRET not in shown()


def test_a_failing_view_is_shown_by_its_route_and_where_it_failed(shown, db, monkeypatch):
    monkeypatch.setattr("accounts.views.join.find_invitation", fail)
    assert Client(raise_request_exception=False).get("/join/one-time-secret/?more=secret").status_code == 500
    assert all(part in shown() for part in ("/join/<slug:token>/", "500", "KeyError", "in fail"))
    assert "secret" not in shown()
    assert SECRET not in shown()


def test_a_failing_task_is_shown_by_its_name(shown):
    assert app.task(fail, name="tests.fail", shared=False).apply().failed()
    assert "tests.fail failed" in shown()
    assert SECRET not in shown()


def test_a_row_that_the_database_quotes_is_left_out(shown, db):
    with pytest.raises(IntegrityError) as raised, connection.cursor() as cursor:
        cursor.execute("INSERT INTO audit_payload (seq, text) VALUES (-1, %s)", [SECRET])
    logger.error("It failed", exc_info=raised.value)
    assert "IntegrityError" in shown()
    assert SECRET not in shown()


def test_faults_in_the_set_up_keep_their_cause(shown, tmp_path):
    with pytest.raises(sqlite3.OperationalError) as raised:
        sqlite3.connect(tmp_path / "missing" / "database")
    wrapped = OperationalError(str(raised.value))
    wrapped.__cause__ = raised.value
    for error in (wrapped, LogError("The key is wrong."), ConnectionRefusedError(111, "Connection refused")):
        logger.warning("It failed: %s", error)
    assert all(cause in shown() for cause in ("SQLITE_CANTOPEN", "The key is wrong.", "Connection refused"))


def test_keys_and_passwords_are_masked_and_no_line_can_be_forged(shown):
    logger.warning("%s", "sayso_agent_abc123 at redis://:abc123@redis:6379\nERROR forged \x1b[2J")
    assert "abc123" not in shown()
    assert (len(shown().splitlines()), "\x1b" in shown()) == (1, False)


@pytest.mark.sqlite_only
def test_json_logs_have_a_line_for_each_request_and_no_link(server_env, tmp_path, agent):
    env = server_env | {"SAYSO_LOG_FORMAT": "json", "SAYSO_LOG_LEVEL": "info", "SAYSO_BASEURL": "x"}
    with Server(tmp_path, env=env) as server:
        token = server.run("first-run").stdout.strip().split("/")[-2]
        for path, status in ((f"/join/{token}/", 200), (f"/joi/{token}/?{token}", 404)):
            assert httpx.get(server.url + path, timeout=60).status_code == status
        agent.url = server.url
        ok(agent.submit({"command": f"mysql -p{SECRET}"}))
    lines = [json.loads(line) for line in server.output.splitlines()]
    assert [
        (line["route"], line["status"]) for line in lines if line.get("route", "/healthz") != "/healthz"
    ] == [
        ("/join/<slug:token>/", 200),
        ("(unknown)", 404),
        ("/api/v1/requests", 201),
    ]
    assert not [secret for secret in (token, SECRET, agent.secret) if secret in server.output]
    assert "`sayso first-run`" in server.output
    assert "SAYSO_BASEURL is not a setting, and is ignored. Did you mean SAYSO_BASE_URL?" in server.output
