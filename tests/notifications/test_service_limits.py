import json
import re
from datetime import timedelta

import pytest
import requests
from django.conf import settings
from django.utils import timezone
from django.utils.http import http_date

from notifications.models import Delivery, Kind
from notifications.topics import Topic

pytestmark = pytest.mark.sqlite_only

# Each with its limit, and where its text is in a post.
SERVICES = {
    f"discord://{'1' * 18}/{'a' * 64}": (2000, lambda post: json.loads(post)["content"]),
    "pagerduty://integration@key": (1024, lambda post: json.loads(post)["payload"]["summary"]),
    f"twilio://AC{'a' * 32}:{'b' * 32}@15550100001/15550100002": (160, lambda post: post["Body"]),
}


@pytest.fixture
def posts(monkeypatch):
    """What Apprise would have sent to a hosted service."""
    sent = []

    def accept(session, method, url, data=None, **options):
        sent.append(data)
        response = requests.Response()
        response.status_code, response._content = 200, b"{}"
        return response

    monkeypatch.setattr(requests.Session, "request", accept)
    return sent


def delete_a_lot(agent, number):
    paths = [f"customer_exports/{'quarterly_' * 5}{number}_{each}.csv" for each in range(6)]
    return agent.ask({"command": "; ".join(f"rm {path}" for path in paths)}, run="nightly-" * 20)


@pytest.mark.parametrize("url", SERVICES)
def test_a_digest_fits_its_service_with_the_count_and_whole_links(listen, work, posts, agent, url):
    limit, read = SERVICES[url]
    listen(Kind.CHAT, url=url)
    links = {delete_a_lot(agent, number)["url"] for number in range(12)}
    work()
    [text] = map(read, posts)
    assert len(text) <= limit
    assert "12 requests need review" in text
    inbox, *listed = re.findall(r"http\S+", text)
    assert inbox == f"{settings.BASE_URL}/"
    assert set(listed) <= links
    assert limit < 1000 or (listed and f"And {12 - len(listed)} more" in text)


@pytest.mark.parametrize("url", SERVICES)
def test_one_request_fits_its_service_with_its_link(listen, work, posts, agent, url):
    limit, read = SERVICES[url]
    listen(Kind.CHAT, url=url)
    request = delete_a_lot(agent, 1)
    work()
    [text] = map(read, posts)
    assert len(text) <= limit
    assert request["url"] in text
    assert "deploy-bot wants to run Bash" in text


@pytest.mark.parametrize(("header", "seconds"), [("120", 120), ("date", 600), ("9" * 400, 3600), ("soon", 5)])
def test_a_webhook_rests_for_as_long_as_it_asks(listen, work, clock, agent, header, seconds):
    if header == "date":
        header = http_date((timezone.now() + timedelta(seconds=seconds)).timestamp())
    receiver = listen(Kind.WEBHOOK, (429, {"Retry-After": header}), topics=[Topic.SETTLED])
    agent.act(agent.ask(), "cancel")
    work()
    agent.act(agent.ask(), "cancel")
    clock(seconds=seconds - 2)
    work()
    assert len(receiver.posts) == 1
    clock(seconds=2)
    work()
    assert list(Delivery.objects.values_list("state", flat=True)) == ["sent", "sent"]
