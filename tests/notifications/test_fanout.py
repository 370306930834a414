import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from compliance.actions.restore import accept_restore
from notifications import actions, fanout, sending, tasks
from notifications.fanout import fan_out, log_size, notifiable_entries
from notifications.health import measure_health
from notifications.models import Delivery, Destination, Kind, Position
from notifications.topics import Topic
from tests.support.cast import ok
from tests.support.processes import at_once

LOW = {"command": "ls"}


def writes_during(job):
    with CaptureQueriesContext(connection) as queries:
        job()
    return [query["sql"] for query in queries if not query["sql"].startswith("SELECT")]


def test_nothing_is_written_or_read_from_the_log_while_nobody_listens(work, agent):
    agent.ask()
    with CaptureQueriesContext(connection) as queries:
        tasks.deliver()
        tasks.check_timers()
    assert all(query["sql"].startswith("SELECT") and "audit_entry" not in query["sql"] for query in queries)


def test_idle_ticks_and_allowed_calls_write_nothing(smtp, listen, work, agent, reviewer, auditor):
    listen(Kind.CHAT)
    agent.ask()
    work()
    start = log_size()
    assert not writes_during(work)
    for _ in range(3):
        agent.ask(LOW, attempt="a" * 16, environment='"handling":"review"')
    assert not writes_during(work)
    assert not notifiable_entries(start).exists()


def test_the_position_keeps_up_with_a_log_of_allowed_calls(listen, work, agent, monkeypatch):
    monkeypatch.setattr(fanout, "SAVE_EVERY", 5)
    listen(Kind.CHAT)
    for _ in range(3):
        agent.ask(LOW)
    work()
    assert Position.objects.get().next_seq == log_size()


def test_a_backlog_is_read_in_batches_without_loss(listen, work, agent, monkeypatch):
    monkeypatch.setattr(fanout, "BATCH_SIZE", 2)
    hook = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    ids = [agent.ask()["id"] for _ in range(5)]
    work()
    assert [post.json["data"]["id"] for post in hook.posts] == ids


def test_a_new_destination_hears_nothing_of_the_past(listen, work, agent):
    agent.ask()
    first = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    agent.ask()
    second = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    agent.ask()
    work()
    assert (len(first.posts), len(second.posts)) == (2, 1)


def test_turning_email_on_replays_nothing(request, policy, work, clock, agent, reviewer):
    agent.ask({}, tool="restart")
    work()
    clock(hours=1)
    smtp = request.getfixturevalue("smtp")
    agent.ask()
    work()
    assert smtp.subjects("reviewer") == ["deploy-bot wants to run Bash (medium risk)"]


def test_what_happens_during_a_pause_is_not_sent(listen, work, agent):
    hook = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    work()
    actions.set_active(hook.destination, active=False, actor=None)
    agent.ask()
    actions.set_active(hook.destination, active=True, actor=None)
    later = agent.ask()
    work()
    assert [post.json["data"]["id"] for post in hook.posts] == [later["id"]]


def test_a_position_beyond_the_end_of_a_restored_log_is_brought_back(listen, work, agent):
    hook = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    work()
    Position.objects.update(next_seq=log_size() + 500)
    Destination.objects.update(first_seq=log_size() + 400)
    work()
    agent.ask()
    work()
    assert len(hook.posts) == 1


def test_a_restore_wakes_the_workflows_whose_requests_it_cancels(listen, work, agent):
    hook = listen(Kind.WEBHOOK)
    request = agent.ask()
    work()
    accept_restore()
    work()
    [post] = hook.posts
    assert (post.json["data"]["id"], post.json["data"]["cause"]) == (request["id"], "restored")


def test_an_event_sent_again_from_a_backup_keeps_its_id(listen, work, agent, reviewer):
    hook = listen(Kind.WEBHOOK)
    ok(reviewer.approve(agent.ask()))
    work()
    Position.objects.update(next_seq=0)
    Delivery.objects.all().delete()
    work()
    first, second = hook.posts
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_workers_running_at_once_send_each_event_once(listen, agent):
    hook = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    ids = [agent.ask()["id"] for _ in range(6)]

    def worker():
        fan_out()
        while Delivery.objects.waiting().exists():
            sending.send_due(hook.destination.pk)

    at_once(*[worker] * 4)
    assert [post.json["data"]["id"] for post in hook.posts] == ids


def test_health_shows_a_stopped_worker_and_a_failing_receiver(listen, work, clock, agent):
    listen(Kind.WEBHOOK, 500, topics=[Topic.REVIEW])
    work()
    agent.ask(LOW)
    clock(seconds=10)
    assert measure_health() == (0, 0)
    agent.ask()
    clock(seconds=40)
    assert measure_health() == (pytest.approx(40), 0)
    fan_out()
    clock(seconds=7)
    assert measure_health() == (pytest.approx(7), 0)
    work()
    assert measure_health() == (0, 1)


def test_finished_deliveries_are_cleared_after_a_month(listen, work, clock, agent):
    listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    agent.ask()
    work()
    agent.ask()
    fan_out()
    clock(days=31)
    tasks.clear_old_deliveries()
    assert Delivery.objects.get().state == "waiting"
