"""Connecting a workspace, and linking people."""

from urllib.parse import urlsplit

from accounts.actions.people import change_person
from audit.models import Payload
from compliance.verification.live import verify_live
from notifications.models import Destination, SlackAccount, SlackWorkspace
from notifications.slack.links import Link
from tests.accounts.support import sign_in
from tests.support.database import logged
from tests.support.slack import APP_TOKEN, BOT_TOKEN, TEAM

TOKENS = {"bot": BOT_TOKEN, "app": f" {APP_TOKEN}\n"}


def link_for(user):
    return urlsplit(Link.make_url(TEAM, user, user.lower())).path


def test_tokens_are_checked_before_they_are_kept(stand_in, admin, reviewer):
    assert sign_in(reviewer).post("/settings/slack/", TOKENS).status_code == 403
    assert "confirm" in admin.signed_in().post("/settings/slack/", TOKENS).url
    browser = sign_in(admin)
    assert browser.get("/settings/destinations/new/slack/").url == "/settings/slack/"
    channel = {"kind": "slack", "name": "Support", "url": "#support"}
    assert "not connected" in admin.post("/destinations", channel).text

    def connect(**changes):
        return browser.post("/settings/slack/", TOKENS | changes, follow=True).text

    assert "not that kind of token" in connect(bot=APP_TOKEN, app=BOT_TOKEN)
    assert "The bot token could not be used. Slack answered invalid_auth." in connect(bot="xoxb-old")
    assert "The app-level token could not be used." in connect(app="xapp-old")
    stand_in.scopes = "commands"
    assert "lacks the scope chat:write" in connect()
    stand_in.scopes, stand_in.is_down = "commands,chat:write", True
    assert "could not be reached" in connect()
    assert not SlackWorkspace.objects.exists()

    stand_in.is_down = False
    page = connect()
    assert "Connected to Acme" in page
    stored = [page, *SlackWorkspace.objects.values(), *Payload.objects.values_list("text")]
    assert "stand-in" not in str(stored)
    assert "Both tokens work" in browser.post("/settings/slack/check/", follow=True).text
    assert "not a Slack channel" in admin.post("/destinations", channel | {"url": "U000PERSON"}).text
    assert admin.post("/destinations", channel).status_code == 201
    stand_in.team = "T000OTHER"
    assert "Disconnect Acme first" in connect()
    assert verify_live().sound


def test_a_link_works_once_briefly_and_only_signed_in(slack, reviewer, colleague, client, clock):
    path, late = link_for("UREV"), link_for("ULATE")
    assert "/login/" in client.post(path).url
    assert "confirm" in reviewer.signed_in().post(path).url
    browser, other = sign_in(reviewer), sign_in(colleague)
    assert browser.get(path[:-20] + "/link/").status_code == 404
    assert browser.get(path).status_code == 200
    assert not SlackAccount.objects.exists()
    assert "You decide as" in browser.post(path, follow=True).text
    assert "has been used" in other.post(path, follow=True).text
    assert "already linked to somebody else" in other.post(link_for("UREV"), follow=True).text
    assert "already linked to @urev" in browser.post(link_for("USECOND"), follow=True).text

    assert other.post(f"/settings/slack/people/{reviewer.model.pk}/unlink/").status_code == 403
    browser.post("/settings/notifications/slack/unlink/")
    assert "has been used" in other.post(path, follow=True).text
    clock(minutes=11)
    assert sign_in(colleague).get(late).status_code == 404
    assert not SlackAccount.objects.exists()
    assert verify_live().sound


def test_a_link_ends_with_the_account_by_an_admin_or_with_the_workspace(slack, linked, admin):
    leaver, removed, _ = (linked(name, "reviewer") for name in ("leaver", "removed", "stayer"))
    change_person(leaver.model, active=False, actor=None)
    change_person(leaver.model, active=True, actor=None)
    admin.signed_in().post(f"/settings/slack/people/{removed.model.pk}/unlink/")
    assert SlackAccount.objects.get().name == "stayer"
    admin.signed_in().post("/settings/slack/disconnect/")
    causes = [entry.decoded.data["cause"] for entry in logged() if entry.type == "slack.unlinked"]
    assert causes == ["left", "person", "disconnected"]
    assert not any(model.objects.exists() for model in (SlackAccount, SlackWorkspace, Destination))
    assert verify_live().sound
