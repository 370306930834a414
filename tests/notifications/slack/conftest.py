from urllib.parse import urlsplit

import pytest

from notifications import actions
from notifications.encryption import SlackTokens
from notifications.models import Kind
from notifications.slack import listener
from notifications.slack.actions import connect_workspace, link_account
from notifications.slack.links import Link
from notifications.topics import ASKS
from tests.support.cast import Bot, Person
from tests.support.processes import eventually
from tests.support.slack import APP_TOKEN, BOT_TOKEN, TEAM, Slack

POLICY = """
version: 1
tiers:
  high: {role: reviewer, confirm: false}
tools:
  refund: {title: "Refund {amount} for order {order_id}", show: [amount, order_id, note]}
rules:
  - name: large
    match: {tool: refund}
    when: arguments.amount > 100
    approvers: [{team: finance}, {team: support}]
    chat: true
  - {name: small, match: {tool: refund}, handling: review, team: support, chat: true}
  - {name: own, match: {tool: tidy}, handling: review, role: owner, chat: true}
"""


@pytest.fixture
def stand_in(db, settings):
    with Slack() as running:
        settings.SLACK_URL = running.url
        yield running


@pytest.fixture
def slack(stand_in, use_policy):
    """Connected, with a channel for support and one for finance."""
    use_policy(POLICY)
    connect_workspace(SlackTokens(BOT_TOKEN, APP_TOKEN), actor=None)
    for team, address in [
        ("support", "#support"),
        ("finance", "https://acme.slack.com/archives/C000FINANCE"),
    ]:
        actions.add_destination(
            Kind.SLACK, address, actions.Choices(name=team, topics=ASKS, teams=[team]), actor=None
        )
    return stand_in


@pytest.fixture
def idle_listener(slack, monkeypatch):
    """For the test to start."""
    monkeypatch.setattr(listener, "LOOK_SECONDS", 0.2)
    yield (idle := listener.Listener())
    idle.stop()
    idle._thread.join()  # `stop` waits only briefly, and the thread's last write must not reach the next test.


@pytest.fixture
def listening(slack, idle_listener):
    idle_listener.start()
    eventually(lambda: slack.connections)


@pytest.fixture
def bot(db):
    return Bot("support-bot", team="support")


@pytest.fixture
def linked(slack):
    """`linked("ana", "reviewer", teams=[...])` is a person whose Slack user is their `in_slack`."""

    def add(name, *roles, **options):
        person = Person(name, *roles, **options)
        person.in_slack = f"U{name.upper()}"
        token = urlsplit(Link.make_url(TEAM, person.in_slack, name)).path.split("/")[-3]
        link_account(token, actor=person.model)
        return person

    return add
