from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from approvals.models import Absence
from tests.approvals.deciding import OWNERS_POLICY
from tests.support.browser import PHONE, assert_accessible
from tests.support.cast import PASSWORD, Bot, Person, ok


@pytest.mark.sqlite_only
def test_seats_fill_as_people_approve_and_one_is_handed_over(visit, agent, outsider, use_rule):
    use_rule("approvers: [{team: finance}, {team: support, count: 2, role: supervisor}]")
    Person("fiona", "reviewer", teams=["finance"])
    first, second, third = (Person(name, "supervisor", teams=["support"]) for name in ("sam", "sue", "sol"))
    request = agent.ask()
    page = visit(third, f"/requests/{request['id']}/", viewport=PHONE, color_scheme="dark")
    finance, support = (page.locator("#seats li").nth(index) for index in range(2))
    expect(finance).to_contain_text("Can approve: fiona")
    expect(support).to_contain_text("2 open")

    ok(first.approve(request))
    ok(second.approve(request))
    expect(support).to_contain_text("Filled")
    expect(page.locator("#denials")).to_contain_text("It still needs 1 reviewer in finance")
    assert_accessible(page)

    page.click("#hand-over")
    page.select_option("#hand-over-team", "marketing")
    assert_accessible(page)
    page.get_by_role("button", name="Hand over", exact=True).click()
    expect(page.locator("#toast, .toast, [role=status]").filter(has_text="Handed to")).to_be_visible()
    assert ok(outsider.approve(request))["status"] == "approved"


def test_the_away_page_and_taking_over(use_policy, supervisor):
    use_policy(OWNERS_POLICY)
    dev, friend = Person("dev"), Person("friend")
    request, client, today = Bot(owner=dev).ask(), dev.signed_in(), timezone.now().date()
    form = {"stand_in": friend.model.pk, "last_day": today}
    assert "confirm" in client.post("/settings/away/", form).url
    client.post(client.post("/settings/away/", form).url, {"password": PASSWORD})
    for wrong in ({"stand_in": dev.model.pk}, {"last_day": today - timedelta(2)}, {"last_day": "9999-12-31"}):
        assert "errorlist" in client.post("/settings/away/", form | wrong).text
    assert not Absence.objects.exists()

    assert "friend stands in for you" in client.post("/settings/away/", form, follow=True).text
    assert Absence.objects.get().ends_at.date() == today + timedelta(1)
    assert "You stand in for dev" in friend.signed_in().get("/settings/away/").text
    path, boss = f"/requests/{request['id']}/", supervisor.signed_in()
    assert "Can approve: dev, friend (standing in)" in boss.get(path).text
    client.post("/settings/away/end/")
    assert not Absence.objects.exists()

    taken = boss.post(f"{path}act/", {"action": "take_over", "revision": 1}, follow=True).text
    assert ("supervisor took it over" in taken, 'id="approve"' in taken) == (True, True)
