"""The database goes back to an older copy under processes that keep running."""

from contextlib import contextmanager

import httpx
import pytest
from django.apps import apps

from approvals.actions import runs
from audit import log, rollbacks
from audit.checkpoints import keep_checkpoint
from audit.models import Head
from compliance.actions.restore import accept_restore
from compliance.verification.live import verify_live
from core.errors import LogError
from sayso.startup import check_state
from tests.support.cast import ok, refusal
from tests.support.database import without_triggers
from tests.support.entries import append
from tests.support.processes import eventually

UNAVAILABLE = (503, "unavailable")


def copy_database():
    """Returns a function that puts the copy in the database's place."""
    tables = [m._meta.db_table for m in apps.get_models(include_auto_created=True) if not m._meta.proxy]
    with without_triggers() as cursor:
        copy = {table: cursor.execute(f'SELECT * FROM "{table}"').fetchall() for table in tables}

    def fail_over():
        with without_triggers() as cursor:
            for table, rows in copy.items():
                cursor.execute(f'DELETE FROM "{table}"')
                for row in rows:
                    cursor.execute(f'INSERT INTO "{table}" VALUES ({", ".join(["%s"] * len(row))})', row)

    return fail_over


@contextmanager
def as_a_new_process(settings, folder=None):
    """One that has seen nothing. With `folder`, it is on a host that shares no files."""
    seen, path = rollbacks._latest, settings.CHECKPOINT_PATH
    rollbacks._latest, settings.CHECKPOINT_PATH = None, folder / "checkpoint" if folder else path
    yield
    rollbacks._latest, settings.CHECKPOINT_PATH = seen, path


def test_running_server_refuses_until_the_restore_and_then_carries_on(
    server, agent, reviewer, settings, tmp_path
):
    request = ok(reviewer.approve(agent.ask()))
    fail_over = copy_database()
    ok(agent.redeem(request))
    for _ in range(10):
        append()
    fail_over()
    assert refusal(agent.redeem(request)) == UNAVAILABLE
    assert httpx.get(f"{server.url}/healthz", timeout=60).status_code == 503
    eventually(lambda: Head.objects.get().lost_size is not None)
    with as_a_new_process(settings, tmp_path), pytest.raises(LogError, match="sayso audit restore"):
        check_state()

    accept_restore()
    assert refusal(agent.redeem(request)) == (409, "not_approved")
    assert httpx.get(f"{server.url}/healthz", timeout=60).status_code == 200
    assert ok(agent.redeem(ok(reviewer.approve(agent.ask()))))["proceed"]
    assert verify_live().sound


def test_replay_that_a_lost_stop_had_closed_is_refused(agent, reviewer, supervisor):
    request = ok(reviewer.approve(agent.ask()))
    ok(agent.redeem(request, attempt="the same attempt"))
    fail_over = copy_database()
    runs.stop(agent.model, actor=supervisor.model)
    fail_over()
    assert refusal(agent.redeem(request, attempt="the same attempt")) == UNAVAILABLE


@pytest.mark.parametrize("regrown", [0, 2, 5])
def test_older_copy_is_refused_however_far_it_grows(db, settings, tmp_path, regrown):
    append()
    fail_over = copy_database()
    append(2)
    fail_over()
    with as_a_new_process(settings, tmp_path):
        append(regrown)
    for step in (append, log.check_head, keep_checkpoint):
        with pytest.raises(LogError, match="sayso audit restore"):
            step()
    with as_a_new_process(settings), pytest.raises(LogError, match="sayso audit restore"):
        check_state()


def test_head_that_was_only_read_counts_as_seen(db, settings, tmp_path):
    fail_over = copy_database()
    with as_a_new_process(settings, tmp_path):
        append()
    log.check_head()
    fail_over()
    with pytest.raises(LogError, match="older copy"):
        append()


def test_writing_resumes_when_the_newer_database_is_back(db):
    fail_over = copy_database()
    append()
    fail_back = copy_database()
    fail_over()
    with pytest.raises(LogError):
        append()
    fail_back()
    append()
    assert verify_live().size == 2


def test_copy_from_before_a_restore_is_refused_until_another(db, settings):
    append()
    fail_over = copy_database()
    accept_restore()
    fail_over()
    with pytest.raises(LogError, match="older copy"):
        append()
    with as_a_new_process(settings):
        accept_restore()
    append()
    assert verify_live().sound
