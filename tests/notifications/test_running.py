"""Real processes: the embedded server's timers on SQLite, and Celery workers on PostgreSQL."""

import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook

from notifications import senders, sending
from notifications.fanout import fan_out
from notifications.models import Delivery, Destination, Kind, State
from notifications.topics import Topic
from tests.support.cast import ok
from tests.support.processes import eventually
from tests.support.receivers import HANG, Receiver
from tests.support.server import Server


@pytest.fixture
def start_process(server_env, smtp, tmp_path):
    """Starts a process that does the periodic work."""
    env = server_env | {
        "SAYSO_EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}",
        "SAYSO_EMAIL_FROM": "Sayso <sayso@example.com>",
        "SAYSO_ALLOWED_PRIVATE_NETWORKS": "127.0.0.1",
        "SAYSO_DIGEST_SECONDS": "0",
        "SAYSO_DELIVERY_TIMEOUT_SECONDS": "600",
    }
    command = ["worker"] if connection.vendor == "postgresql" else ["serve", "--port=0"]
    with ExitStack() as stack:

        def start():
            process = Server(tmp_path, env=env).spawn(*command, log="work.log")
            stack.callback(kill_with_children, process)
            return process

        yield start


def kill_with_children(process):
    """A Celery worker's beat is a process of its own."""
    if process.poll() is None:
        found = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
        process.kill()
        process.wait()
        for child in found.stdout.split():
            with suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)


def test_nothing_is_lost_when_the_sender_is_killed_or_held_up(smtp, listen, start_process, agent, reviewer):
    stalled, healthy, channel = listen(Kind.WEBHOOK, HANG), listen(Kind.WEBHOOK), listen(Kind.CHAT)
    process = start_process()
    first, second = agent.ask(), agent.ask({"command": "rm other.txt"})
    eventually(lambda: smtp.to("reviewer") and channel.posts)
    assert smtp.messages[0]["From"] == "Sayso <sayso@example.com>"

    ok(reviewer.approve(first))
    eventually(lambda: stalled.posts)
    ok(reviewer.reject(second))
    eventually(lambda: healthy.destination.deliveries.filter(state=State.SENT).count() == 2)
    assert len(stalled.posts) == 1

    kill_with_children(process)
    ok(agent.act(agent.ask({"command": "rm third.txt"}), "cancel"))
    assert Destination.objects.get(pk=stalled.destination.pk).leased_until > timezone.now()
    Destination.objects.update(leased_until=timezone.now())  # As if the dead process's leases had run out.
    start_process()
    eventually(lambda: Delivery.objects.filter(topic=Topic.SETTLED, state=State.SENT).count() == 6)

    events = [Webhook(stalled.secret).verify(post.body, post.headers) for post in stalled.posts]
    assert [event["data"]["status"] for event in events] == ["approved", "approved", "rejected", "cancelled"]
    assert stalled.posts[0].headers["webhook-id"] == stalled.posts[1].headers["webhook-id"]
    assert len(healthy.posts) == 3


def test_a_lease_keeps_others_off_until_it_runs_out(listen, work, clock, agent):
    hook = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    agent.ask()
    sending._take_lease(Destination.objects.all())
    clock(seconds=59)
    work()
    assert not hook.posts
    clock(seconds=1)
    work()
    assert len(hook.posts) == 1


def test_dead_destinations_cannot_take_every_thread(listen, agent):
    many = 2 * senders.THREADS_PER_POOL
    with Receiver(*[HANG] * many) as dead:
        for _ in range(many):
            listen(Kind.WEBHOOK, url=dead.url, topics=[Topic.REVIEW])
        Destination.objects.update(failures=1)
        healthy = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
        agent.ask()
        fan_out()
        threads = senders.start_senders()
        eventually(lambda: healthy.posts and len(dead.posts) == senders.THREADS_PER_POOL)
        assert not Delivery.objects.troubled().exists()
    for thread in threads:
        thread.join()
