import pytest

from approvals.actions.runs import stop
from core.errors import Refusal
from notifications.actions import Choices, add_destination
from notifications.models import Delivery, Kind
from notifications.topics import Topic
from notifications.transports import chat
from tests.support.cast import HIGH, Bot


def test_a_channel_is_told_what_needs_review(listen, work, agent, reviewer):
    channel = listen(Kind.CHAT)
    request = agent.ask()
    work()
    assert channel.titles() == ["deploy-bot wants to run Bash (medium risk)"]
    message = channel.posts[0].json["message"]
    assert message.startswith(request["url"])
    assert "• Deletes notes" in message


def test_channels_are_chosen_by_team_risk_and_topic(listen, work, agent, supervisor):
    ops, finance = listen(Kind.CHAT, teams=["ops"]), listen(Kind.CHAT, teams=["finance"])
    pager, stops = listen(Kind.CHAT, lowest_risk="high"), listen(Kind.CHAT, topics=[Topic.STOPPED])
    other = Bot("pay-bot", team="finance")
    for step in (
        agent.ask,
        lambda: other.ask(HIGH),
        lambda: stop(other.model, actor=supervisor.model),
        lambda: stop(None, actor=supervisor.model),
    ):
        step()
        work()
    medium, high = "deploy-bot wants to run Bash (medium risk)", "pay-bot wants to run Bash (high risk)"
    one, every = "pay-bot was stopped", "Every agent was stopped"
    assert ops.titles() == [medium, every]
    assert finance.titles() == pager.titles() == [high, one, every]
    assert stops.titles() == [one, every]


def test_a_persons_phone_rings_only_for_what_they_may_decide(listen, work, agent, reviewer, outsider):
    mine, theirs = listen(Kind.CHAT, person=reviewer.model), listen(Kind.CHAT, person=outsider.model)
    agent.ask()
    agent.ask(HIGH)
    work()
    assert (mine.titles(), theirs.titles()) == (["deploy-bot wants to run Bash (medium risk)"], [])


def test_a_refused_message_is_tried_again(listen, work, clock, agent):
    channel = listen(Kind.CHAT, 500)
    agent.ask()
    work()
    assert Delivery.objects.get().note == "The service answered 500."
    clock(seconds=5)
    work()
    assert (len(channel.posts), Delivery.objects.get().state) == (2, "sent")


def test_a_redirect_is_not_followed(listen, work, agent):
    channel = listen(Kind.CHAT, 307)
    agent.ask()
    work()
    assert [post.path for post in channel.posts] == ["/hook"]
    assert Delivery.objects.get().state == "waiting"


@pytest.mark.parametrize(
    ("url", "service"),
    [
        ("https://hooks.slack.com/services/T0000000A/B0000000A/" + "a" * 24, "Slack"),
        (f"https://discord.com/api/webhooks/{'1' * 18}/{'a' * 64}", "Discord"),
        ("tgram://123456789:abcdefg_hijklmnop/12345", "Telegram"),
        ("ntfy://topic", "ntfy"),
        ("pagerduty://integration@key", "Pager Duty"),
    ],
)
def test_a_hosted_services_url_is_read_without_a_look_up(monkeypatch, url, service):
    monkeypatch.setattr("notifications.networks.look_up", lambda host: pytest.fail(f"looked up {host}"))
    assert chat.check(url) == service


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("nonsense", "does not understand"),
        ("syslog://", "does not send to this service"),
        ("ntfy://topic?redirect=yes", "option “redirect”"),
        ("ntfy://topic?%74emplate=card.json", "option “template”"),
    ],
)
def test_an_unusable_url_is_refused_with_the_reason(db, url, reason):
    with pytest.raises(Refusal, match=reason):
        add_destination(Kind.CHAT, url, Choices(name="x", topics=[]), actor=None)
