import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifications.batching import REPEATED, next_batch
from notifications.fanout import fan_out
from notifications.models import Delivery, Kind
from notifications.topics import Topic
from tests.support.cast import HIGH, MEDIUM, ok
from tests.support.receivers import text_of

pytestmark = pytest.mark.usefixtures("policy")


@pytest.fixture
def after(work, clock, settings):
    """Lets time pass with the default digest window."""
    settings.DIGEST_SECONDS = 30

    def wait(**duration):
        work()
        clock(**duration)
        work()

    return wait


def test_a_burst_is_one_digest_with_the_riskiest_first(smtp, after, agent, supervisor):
    requests = [agent.ask({"command": f"rm {number}.txt"}) for number in range(14)]
    after(seconds=1)
    riskiest = agent.ask(HIGH)
    ok(supervisor.reject(requests[0]))
    after(seconds=2)
    after(minutes=1)

    assert smtp.subjects("supervisor") == ["14 requests need review (up to high risk)"]
    body = text_of(smtp.messages[0])
    assert body.index(riskiest["url"]) < body.index(requests[1]["url"])
    assert requests[0]["url"] not in body
    assert "And 4 more" in body


def test_a_steady_stream_sends_one_message_in_each_window(listen, after, agent):
    channel = listen(Kind.CHAT)
    for number in range(11):
        agent.ask({"command": f"rm {number}.txt"})
        after(seconds=3)
    assert [title.split(" (")[0] for title in channel.titles()] == [
        "deploy-bot wants to run Bash",
        "10 requests need review",
    ]


def test_reports_wait_longer_and_never_delay_a_request(listen, after, agent):
    channel = listen(Kind.CHAT)
    for _ in range(3):
        agent.ask({}, tool="restart")
        after(minutes=1)
    agent.ask()
    after(seconds=3)
    assert len(channel.posts) == 2
    after(minutes=8)
    assert channel.titles()[2].startswith("2 calls went ahead without review")


def test_a_large_digest_takes_no_more_queries_than_a_small_one(listen, work, agent):
    channel = listen(Kind.CHAT)

    def count_queries(more):
        for _ in range(more):
            agent.ask()
        fan_out()
        with CaptureQueriesContext(connection) as queries:
            next_batch(channel.destination, timezone.now())
        return len(queries)

    assert count_queries(2) == count_queries(15)


@pytest.fixture
def ignore(work, clock, agent):
    """The agent asks, and nobody answers."""

    def ask(arguments=MEDIUM):
        agent.ask(arguments)
        work()
        clock(minutes=16)
        work()

    return ask


def test_a_call_that_keeps_expiring_alerts_twice_a_night(listen, ignore, clock):
    channel = listen(Kind.CHAT)
    for attempt in range(5):
        ignore(MEDIUM | {"description": f"Tidy up, try {attempt}"})
    assert [title.split()[0] for title in channel.titles()] == ["deploy-bot", "Expired:"] * 2
    assert ["stays quiet" in post.json["message"] for post in channel.posts] == [False, False, True, True]
    assert Delivery.objects.filter(note=REPEATED).count() == 6

    clock(hours=12)
    ignore()
    assert len(channel.posts) == 6


def test_another_call_still_alerts_however_alike_its_summary(listen, ignore):
    channel = listen(Kind.CHAT, topics=[Topic.REVIEW])
    for middle in "aaab":
        ignore({"command": f"rm {'x/' * 150}{middle}{'/y' * 150}"})
    assert len(channel.posts) == 3


def test_an_answer_ends_the_quiet(listen, ignore, agent, reviewer):
    channel = listen(Kind.CHAT, topics=[Topic.REVIEW])
    ignore()
    ignore()
    ok(agent.redeem(ok(reviewer.approve(agent.ask()))))
    ignore()
    assert len(channel.posts) == 3
