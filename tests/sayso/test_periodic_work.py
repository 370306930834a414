"""Nobody reads the requests here, so only the sweep can have recorded their expiry."""

import pytest
from django.utils.module_loading import import_string

from sayso.celery import app
from sayso.schedule import SCHEDULE
from tests.support.database import history, logged
from tests.support.processes import eventually
from tests.support.server import Server
from tests.support.worker import Worker


def assert_each_expires_once(agent):
    def let_five_expire():
        requests = [agent.ask(timeout_seconds=1) for _ in range(5)]
        eventually(lambda: all("expired" in history(request) for request in requests))
        return requests

    requests = let_five_expire() + let_five_expire()  # A later sweep leaves the first five alone.
    assert [history(request) for request in requests] == [["submitted", "expired"]] * len(requests)
    assert {entry.actor for entry in logged(type="request.expired")} == {"system"}


@pytest.mark.sqlite_only
def test_the_embedded_timer_records_an_expiry_once(server, agent):
    assert_each_expires_once(agent)
    assert "Traceback" not in server.output


@pytest.mark.postgresql_only
def test_two_celery_workers_record_an_expiry_once(server_env, tmp_path, agent):
    state = Server(tmp_path, env=server_env)
    with Worker(state) as first, Worker(state) as second:
        first.wait_for_work()
        second.wait_for_work()
        assert_each_expires_once(agent)
    for worker in (first, second):
        assert (worker.process.returncode, "ERROR" in worker.output) == (0, False), worker.output


@pytest.mark.sqlite_only
def test_the_worker_says_that_it_needs_redis(server_env, tmp_path):
    done = Server(tmp_path, env=server_env).run("worker", check=False)
    assert (done.returncode, "REDIS_URL" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", SCHEDULE)
def test_every_scheduled_task_is_known_to_celery_and_is_due_at_start_up(name):
    assert import_string(name).name == name
    entry = app.conf.beat_schedule[name]
    assert (app.now() - entry["last_run_at"]).total_seconds() > entry["schedule"]
