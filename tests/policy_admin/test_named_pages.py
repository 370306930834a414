import pytest
from playwright.sync_api import expect

from approvals.models import PolicyVersion
from policy import BUILTIN_TEXT
from tests.support.cast import PASSWORD, Bot, Person, ok
from tests.support.looks import assert_accessible_both_ways

LENIENT = "version: 1\nrules:\n  - {name: tidying, match: {command: rm *.txt}, handling: allow}\n"


@pytest.mark.sqlite_only
def test_an_admin_makes_a_policy_gives_it_to_an_agent_and_rolls_it_back(visit, agent):
    agent.ask()
    page = visit(Person("sam", "admin", "auditor"), "/policy/")
    page.fill("#text", "# A draft of the default policy\nversion: 1\n")
    page.get_by_role("button", name="New policy").click()
    page.fill("#new-name", "laptops")
    page.press("#new-name", "Enter")
    expect(page.locator("h1")).to_have_text("Policy laptops")
    expect(page.locator("#text")).to_have_value(BUILTIN_TEXT)
    for text, backtest in [(BUILTIN_TEXT, "no requests to replay"), (LENIENT, "1 loosened, 0 tightened")]:
        page.fill("#text", text)
        page.get_by_role("button", name="Review and activate").click()
        expect(page.locator("#backtest")).to_contain_text(backtest)
        page.get_by_role("button", name="Activate", exact=True).click()
        if text == BUILTIN_TEXT:
            page.get_by_label("Password").fill(PASSWORD)
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Activate", exact=True).click()
            page.get_by_role("link", name="Give it to one").click()
            page.get_by_role("link", name=agent.name).click()
            page.get_by_label("Policy").select_option("laptops")
            page.get_by_role("button", name="Save").click()
            page.get_by_role("link", name="Policy", exact=True).click()
            expect(page.locator("#text")).to_have_value("# A draft of the default policy\nversion: 1\n")
            page.get_by_role("link", name="laptops").click()
    expect(page.get_by_text(f"Used by {agent.name}.")).to_be_visible()
    assert_accessible_both_ways(page)
    assert agent.ask()["status"] == "approved"

    page.get_by_role("link", name="Versions").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Version 1").click()
    page.get_by_role("button", name="Roll back to this version").click()
    page.get_by_role("button", name="Roll back", exact=True).click()
    expect(page.locator("tbody tr")).to_have_count(3)
    assert list(PolicyVersion.objects.values_list("name", "number")) == [("laptops", n) for n in (3, 2, 1)]


def test_suggestions_are_for_one_policy_and_its_agents(agent, reviewer, use_policy):
    use_policy("version: 1\n", name="laptops")
    laptop, client = Bot("laptop", policy="laptops"), Person("sam", "admin", "auditor").signed_in()
    for _ in range(3):
        request = ok(reviewer.approve(laptop.ask({"command": "make docs"})))
    agent.ask()

    for query in ("name=laptops", f"request={request['id']}"):
        page = client.get(f"/policy/suggestions/?{query}")
        assert (page.context["survey"].waiting, page.context["survey"].freed) == (3, 3)
        assert 'action="/policy/suggestions/?name=laptops"' in page.text
    assert client.get("/policy/suggestions/").context["survey"].waiting == 1
    assert client.get("/policy/versions/?name=laptop").status_code == 404
    assert client.get("/policy/?name=a%00b").status_code == 400
