"""Real processes: the embedded server on SQLite, and two servers and `sayso worker` on PostgreSQL."""

import time
from contextlib import ExitStack

from django.db import connection
from django.utils import timezone

from notifications.models import SlackWorkspace
from notifications.slack import listener
from tests.support.processes import eventually
from tests.support.server import Server
from tests.support.worker import Worker


def test_one_process_listens_through_an_outage_and_hands_on_when_it_stops(
    slack, linked, bot, server_env, tmp_path
):
    ana = linked("ana", "reviewer", teams=["support"])
    env = server_env | {"SAYSO_SLACK_URL": slack.url, "SAYSO_DIGEST_SECONDS": "0"}
    slack.is_down = True
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(tmp_path, env=env))]
        eventually(lambda: SlackWorkspace.objects.get().problem == "Slack could not be reached.")
        if connection.vendor == "postgresql":
            servers.append(stack.enter_context(Server(tmp_path, env=env)))
            stack.enter_context(Worker(servers[0]))
        slack.is_down = False
        request = bot.ask({"amount": 40, "order_id": "A-17"}, tool="refund")
        [message] = eventually(lambda: slack.messages)
        assert "You decide here as ana" in slack.command(ana.in_slack).text
        assert slack.command("UNEW").buttons == ["Link my account"]
        assert len(slack.connections) == 1
        assert eventually(lambda: SlackWorkspace.objects.get().is_heard)

        if len(servers) == 2:
            [first] = slack.connections
            servers[0].stop()
            eventually(lambda: slack.connections and first not in slack.connections)
        else:
            slack.drop_connections()
        slack.click(ana.in_slack, message, "Approve")
        eventually(lambda: "Approved by ana." in message.text)
        assert bot.read(request)["status"] == "approved"
    assert not SlackWorkspace.objects.get().is_heard
    assert not any("stand-in" in server.output for server in servers)


def test_the_lease_of_a_listener_that_died_is_waited_out(slack, clock, idle_listener):
    SlackWorkspace.objects.update(listener="dead", listening_until=timezone.now() + listener.LEASE)
    idle_listener.start()
    time.sleep(1)
    assert SlackWorkspace.objects.get().listener == "dead"
    clock(seconds=listener.LEASE.seconds)
    eventually(lambda: slack.connections)
