import re

import pytest
from cryptography.fernet import Fernet
from playwright.sync_api import expect
from standardwebhooks import Webhook

from core.errors import NotPermitted
from notifications import actions
from notifications.audience import mailbox_of
from notifications.models import Delivery, Destination, Kind, State
from notifications.topics import Topic
from tests.support.browser import PHONE, assert_accessible
from tests.support.cast import HIGH
from tests.support.database import logged
from tests.support.receivers import Receiver, text_of

FORM = {"name": "Workflow", "topics": [Topic.SETTLED], "lowest_risk": "low"}
NEW_WEBHOOK = "/settings/destinations/new/webhook/"


def test_the_secret_is_shown_once_and_the_address_never(listen, work, admin):
    client = admin.signed_in()
    with Receiver() as receiver:
        added = client.post(NEW_WEBHOOK, FORM | {"url": f"{receiver.url}/hush"})
        [secret] = re.findall(r"whsec_[^<]+", added.text)
        page = Destination.objects.get().get_absolute_url()
        client.post(f"{page}edit/", FORM | {"name": "Renamed"})
        client.post(f"{page}test/")
        work()
    [post] = receiver.posts
    assert (post.path, Webhook(secret).verify(post.body, post.headers)["type"]) == ("/hook/hush", "test")
    for path in ("/settings/destinations/", page, f"{page}edit/", "/settings/destinations/deliveries/"):
        text = client.get(path).text
        assert "Renamed" in text
        assert not re.search("hush|whsec_", text)
    assert [entry.actor for entry in logged(type="destination.created")] == [admin.model.actor]


def test_a_private_address_is_refused_and_the_form_is_kept(admin):
    with Receiver() as receiver:
        answer = admin.signed_in().post(NEW_WEBHOOK, FORM | {"url": receiver.url})
    assert "SAYSO_ALLOWED_PRIVATE_NETWORKS" in answer.text
    assert 'value="Workflow"' in answer.text
    assert not Destination.objects.exists()


def test_only_admins_reach_destinations(listen, supervisor):
    destination, client = listen(Kind.WEBHOOK).destination, supervisor.signed_in()
    paths = ["", "new/chat/", "deliveries/", "failures/", "failures/retry/"]
    paths += [
        f"{destination.pk}/{action}"
        for action in (
            "",
            "edit/",
            "test/",
            "pause/",
            "resume/",
            "new-secret/",
            "remove/",
            "retry/",
            "retry/1/",
        )
    ]
    for path in paths:
        for send in (client.get, client.post):
            assert send(f"/settings/destinations/{path}").status_code == 403, path
    with pytest.raises(NotPermitted):
        actions.remove_destination(destination, actor=supervisor.model)


def test_an_admin_sees_a_failure_and_retries_it(smtp, work, agent, reviewer, admin):
    smtp.unknown = {"reviewer@example.com"}
    agent.ask()
    work()
    client = admin.signed_in()
    assert "1 delivery has not got through" in client.get("/settings/destinations/").text
    assert "refused the recipient (550)" in client.get("/settings/destinations/failures/").text
    smtp.unknown = set()
    client.post("/settings/destinations/failures/retry/")
    work()
    assert smtp.recipients() == ["reviewer"]
    assert "Nothing has failed" in client.get("/settings/destinations/failures/").text


def test_a_test_is_tried_once_and_ahead_of_a_backlog(listen, work, agent):
    hook = listen(Kind.WEBHOOK, 500, 500, topics=[Topic.REVIEW])
    agent.ask()
    agent.ask()
    work()
    actions.send_test(hook.destination, actor=None)
    work()
    assert hook.types() == ["request.needs_review", "test"]
    assert Delivery.objects.get(topic=Topic.TEST).state == State.FAILED


def test_a_destination_can_be_paused_resumed_and_removed(listen, admin):
    page, client = listen(Kind.CHAT).destination.get_absolute_url(), admin.signed_in()
    assert "Paused" in client.post(f"{page}pause/", follow=True).text
    assert client.post(f"{page}test/").status_code == 409
    assert "Send a test" in client.post(f"{page}resume/", follow=True).text
    client.post(f"{page}remove/")
    assert client.get(page).status_code == 404
    assert len(logged(type="destination.removed")) == 1


def test_an_address_saved_under_another_key_can_be_entered_again(listen, work, admin):
    hook, client = listen(Kind.WEBHOOK), admin.signed_in()
    page = hook.destination.get_absolute_url()
    Destination.objects.update(sealed_address=Fernet(Fernet.generate_key()).encrypt(b"{}").decode())
    client.post(f"{page}test/")
    work()
    assert "enter it again" in client.get(page).text
    assert "whsec_" in client.post(f"{page}edit/", FORM | {"url": hook.url}).text
    client.post(f"{page}retry/")
    work()
    assert hook.types() == ["test"]


def test_a_person_sets_their_own_preferences(smtp, work, reviewer, admin):
    client = reviewer.signed_in()
    assert 'value="audit.checkpoint"' not in client.get("/settings/notifications/").text
    client.post("/settings/notifications/", {"topics": [Topic.EXPIRED], "lowest_risk": "high"})
    mailbox = mailbox_of(reviewer.model)
    assert mailbox.lowest_risk == "high"
    assert {Topic.EXPIRED, Topic.ESCALATED} <= set(mailbox.topics)
    assert Topic.REVIEW not in mailbox.topics
    assert admin.signed_in().get(f"{mailbox.get_absolute_url()}edit/").status_code == 404
    client.post("/settings/notifications/test/")
    work()
    assert smtp.subjects("reviewer") == ["A test from Sayso"]


@pytest.fixture
def server_env(server_env):
    return server_env | {"SAYSO_ALLOWED_PRIVATE_NETWORKS": "127.0.0.1"}


@pytest.mark.sqlite_only
def test_an_admin_adds_a_destination_and_watches_a_test_arrive(visit, admin, reviewer):
    with Receiver(500) as receiver:
        page = visit(admin, "/settings/destinations/")
        page.get_by_role("link", name="Webhook").click()
        page.get_by_label("Name").fill("Workflow")
        page.get_by_label("URL").fill(receiver.url)
        page.get_by_role("button", name="Add destination").click()
        expect(page.locator("#secret")).to_contain_text("whsec_")
        assert_accessible(page)
        page.get_by_role("link", name="Done").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_role("table")).to_contain_text("The receiver answered 500.")
        page.get_by_role("button", name="Retry", exact=True).click()
        expect(page.get_by_role("table")).to_contain_text("Sent")

    paths = ["notifications/", "destinations/", "destinations/new/chat/", "destinations/deliveries/"]
    urls = [page.url, *(f"/settings/{path}" for path in paths)]
    for window in (page, visit(admin, urls[0], viewport=PHONE, color_scheme="dark")):
        for url in urls:
            window.goto(url)
            assert_accessible(window)


@pytest.mark.sqlite_only
def test_the_html_mail_is_accessible_on_a_phone(browser, smtp, work, agent, supervisor):
    agent.ask(HIGH, run="r" * 200)
    work()
    for scheme in ("light", "dark"):
        with browser.new_context(viewport=PHONE, color_scheme=scheme) as context:
            page = context.new_page()
            page.set_content(text_of(smtp.messages[0], "html"))
            expect(page.get_by_role("link", name="Review in Sayso")).to_be_visible()
            assert_accessible(page)
