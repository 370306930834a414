import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from notifications import actions, networks
from notifications.models import Delivery, Destination, Kind, State
from notifications.topics import FOR_PROGRAMS, Topic
from tests.support.cast import ok
from tests.support.receivers import HANG


def verify(receiver, post, secret=None):
    return Webhook(secret or receiver.secret).verify(post.body, post.headers)


@pytest.fixture
def settle(agent, reviewer):
    return lambda: ok(reviewer.reject(agent.ask(), allow_retry=True))


def test_an_approval_wakes_the_workflow_with_a_signed_event(listen, work, agent, reviewer):
    hook = listen(Kind.WEBHOOK)
    request = agent.ask(run="job-4")
    ok(reviewer.approve(request))
    work()

    [post] = hook.posts
    event = verify(hook, post)
    assert event["type"] == "request.settled"
    expected = {"id": request["id"], "status": "approved", "run": "job-4", "tool": "Bash", "risk": "medium"}
    assert event["data"].items() >= expected.items()
    assert not {"arguments", "proceed"} & set(event["data"])
    with pytest.raises(WebhookVerificationError):
        verify(hook, post._replace(body=post.body.replace(b"job-4", b"job-5")))


def test_every_ending_of_a_held_request_is_a_wake_up(listen, work, clock, agent, settle):
    hook = listen(Kind.WEBHOOK)
    agent.ask({"command": "ls"})
    settle()
    ok(agent.act(agent.ask(), "cancel"))
    agent.ask()
    clock(hours=1)
    work()
    assert [post.json["data"]["status"] for post in hook.posts] == ["rejected", "cancelled", "expired"]


def test_a_program_gets_each_event_by_itself(listen, work, settings, agent):
    settings.DIGEST_SECONDS = 30
    hook = listen(Kind.WEBHOOK, topics=set(FOR_PROGRAMS) - {Topic.CHECKPOINT})
    for _ in range(3):
        agent.ask()
    work()
    assert hook.types() == ["request.needs_review"] * 3
    assert len({post.headers["webhook-id"] for post in hook.posts}) == 3


def test_retries_back_off_keep_their_id_and_are_signed_afresh(listen, work, clock, settle):
    hook = listen(Kind.WEBHOOK, 500, 503, 404)
    settle()
    work()
    for tries, wait in enumerate([5, 10, 20], start=1):
        clock(seconds=wait - 1)
        work()
        assert len(hook.posts) == tries
        clock(seconds=1)
        work()
        assert verify(hook, hook.posts[tries])
    assert len({post.headers["webhook-id"] for post in hook.posts}) == 1
    assert len({post.headers["webhook-signature"] for post in hook.posts}) == 4
    assert Delivery.objects.values_list("state", "attempts", "note").get() == (State.SENT, 4, "")
    assert Destination.objects.values_list("failures", "problem").get() == (0, "")


def test_a_timeout_is_tried_again(listen, work, clock, settings, settle):
    hook = listen(Kind.WEBHOOK, HANG)
    settings.DELIVERY_TIMEOUT_SECONDS = 0.5
    settle()
    work()
    assert Delivery.objects.get().note == "The receiver did not answer in time."
    settings.DELIVERY_TIMEOUT_SECONDS = 15
    clock(seconds=5)
    work()
    assert (len(hook.posts), Delivery.objects.get().state) == (2, State.SENT)


def test_one_refused_event_does_not_block_the_next(listen, work, clock, settle):
    hook = listen(Kind.WEBHOOK, 422, 200, 422)
    _, second = settle(), settle()
    work()
    clock(seconds=5)
    work()
    assert str(Delivery.objects.get(state=State.SENT).request_id) == second["id"]
    assert len(hook.posts) == 3


def test_it_gives_up_after_three_days_and_an_admin_can_retry(listen, work, clock, settle, admin):
    hook = listen(Kind.WEBHOOK, 500, 500)
    settle()
    settle()
    work()
    clock(days=3, seconds=1)
    work()
    assert Delivery.objects.filter(state=State.FAILED).count() == 2
    assert actions.retry_deliveries(hook.destination, actor=admin.model) == 2
    work()
    assert Delivery.objects.filter(state=State.SENT).count() == 2


def test_a_redirect_is_a_failure(listen, work, settle):
    hook = listen(Kind.WEBHOOK, 307)
    settle()
    work()
    assert len(hook.posts) == 1
    assert "Redirects are not followed" in Delivery.objects.get().note


def test_gone_pauses_the_destination(listen, work, clock, settle):
    hook = listen(Kind.WEBHOOK, 410)
    settle()
    work()
    settle()
    clock(minutes=5)
    work()
    assert len(hook.posts) == 1
    assert not Destination.objects.get().is_active


def test_the_old_secret_works_for_a_day_after_a_new_one_is_made(listen, work, clock, settle):
    hook = listen(Kind.WEBHOOK)
    new = actions.rotate_secret(hook.destination, actor=None)
    settle()
    work()
    assert verify(hook, hook.posts[0]) == verify(hook, hook.posts[0], new)
    clock(days=1, seconds=1)
    settle()
    work()
    assert verify(hook, hook.posts[1], new)
    with pytest.raises(WebhookVerificationError):
        verify(hook, hook.posts[1])


@pytest.fixture
def look_ups(monkeypatch):
    """Every name is this machine, and no name server is asked."""
    asked, real = [], networks.socket.getaddrinfo

    def answer(host, *args, **options):
        asked.append(host)
        return real("127.0.0.1", *args, **options)

    monkeypatch.setattr(networks.socket, "getaddrinfo", answer)
    return asked


@pytest.mark.sqlite_only
def test_the_host_is_resolved_once_and_its_certificate_is_checked(listen, work, settle, tls, look_ups):
    hook = listen(Kind.WEBHOOK, url="https://hooks.test:{port}/hook?a=1", tls=tls)
    impostor = listen(Kind.WEBHOOK, url="https://other.test:{port}/hook", tls=tls)
    look_ups.clear()
    settle()
    work()
    assert look_ups.count("hooks.test") == 1
    [post] = hook.posts
    assert (post.path, post.headers["Host"]) == ("/hook?a=1", f"hooks.test:{hook.port}")
    assert not impostor.posts
    assert "certificate is not trusted" in impostor.destination.deliveries.get().note


@pytest.mark.parametrize("kind", [Kind.WEBHOOK, Kind.CHAT])
def test_the_address_is_checked_again_at_each_send(listen, work, settings, kind):
    receiver = listen(kind)
    settings.ALLOWED_PRIVATE_NETWORKS = []
    actions.send_test(receiver.destination, actor=None)
    work()
    assert not receiver.posts
    assert "SAYSO_ALLOWED_PRIVATE_NETWORKS" in Delivery.objects.get().note
