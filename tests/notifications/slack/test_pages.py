"""The pages, in a browser."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from notifications.slack.links import Link
from tests.support.browser import PHONE, assert_accessible
from tests.support.cast import PASSWORD
from tests.support.processes import eventually
from tests.support.slack import APP_TOKEN, BOT_TOKEN, TEAM

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def server_env(server_env, stand_in):
    return server_env | {"SAYSO_SLACK_URL": stand_in.url}


def test_an_admin_connects_slack_adds_a_channel_and_links_their_account(visit, admin, stand_in):
    page = visit(None, "/settings/slack/", viewport=PHONE)
    page.fill("[name=login]", admin.name)
    page.fill("[name=password]", PASSWORD)
    page.get_by_role("button", name="Sign in", exact=True).click()
    page.get_by_label("Bot token").fill(BOT_TOKEN)
    assert_accessible(page)
    page.get_by_label("App-level token").fill(APP_TOKEN)
    page.get_by_role("button", name="Connect").click()
    page.get_by_role("link", name="Add a channel").click()
    page.get_by_label("Name").fill("Support")
    page.get_by_label("Channel").fill("#support")
    page.get_by_role("button", name="Add destination").click()
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator(".deliveries")).to_contain_text("Sent")
    assert stand_in.messages[0].text.startswith("A test from Sayso")

    page.goto(urlsplit(Link.make_url(TEAM, "U000ADMIN", "ada.l")).path)
    expect(page.locator("main")).to_contain_text("@ada.l")
    assert_accessible(page)
    page.get_by_role("button", name="Link this account").click()
    expect(page.locator("main")).to_contain_text("You decide as @ada.l in Acme")
    eventually(lambda: stand_in.connections)
    page.goto("/settings/slack/")
    expect(page.locator("main")).to_contain_text("Listening")
    assert_accessible(page)
