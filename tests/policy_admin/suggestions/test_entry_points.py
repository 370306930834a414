import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from approvals.models import PolicyVersion
from approvals.versions import find_version
from audit.models import Entry
from policy import BUILTIN_TEXT
from sayso.cli import main
from tests.accounts.support import sign_in
from tests.policy_admin.suggestions.support import approve, ask, survey
from tests.support.cast import PASSWORD, Person
from tests.support.looks import assert_accessible_both_ways

PAGE = "/policy/suggestions/"


@pytest.fixture
def chief(db):
    return Person("chief", "admin", "supervisor")


def test_the_command_prints_a_policy_that_loads_and_changes_nothing_itself(agent, reviewer, tmp_path):
    approve(agent, reviewer, "make docs")
    entries = Entry.objects.count()

    result = CliRunner().invoke(main, ["policy", "suggest"], catch_exceptions=False)

    assert result.stdout.startswith(BUILTIN_TEXT)
    assert "3  Bash: make (medium)\n        3 approved\n" in result.stderr
    assert Entry.objects.count() == entries
    (tmp_path / "policy.yaml").write_bytes(result.stdout_bytes)
    assert CliRunner().invoke(main, ["policy", "load", str(tmp_path / "policy.yaml")]).exit_code == 0
    assert ask(agent, "make docs")["cause"] == "policy"


def test_with_nothing_to_suggest_the_command_prints_the_policy_as_it_is(db):
    assert CliRunner().invoke(main, ["policy", "suggest"]).stdout == BUILTIN_TEXT


def test_only_admins_see_the_page_and_the_link_to_it(agent, supervisor, auditor, chief):
    path = f"/requests/{ask(agent, 'make docs')['id']}/"

    for person in (supervisor, auditor):
        assert sign_in(person).get(PAGE).status_code == 403
        assert sign_in(person).post(PAGE).status_code == 403
        assert PAGE not in sign_in(person).get(path).text
    assert PAGE in sign_in(chief).get(path).text


def test_an_admin_sees_nothing_of_requests_that_they_may_not_read(agent, reviewer, admin):
    approve(agent, reviewer, "make docs")

    assert "make docs" not in sign_in(admin).get(PAGE).text
    for request in (ask(agent, "make docs")["id"], "nonsense"):
        assert sign_in(admin).get(PAGE, {"request": request}).status_code == 404


def test_a_choice_made_for_an_older_policy_is_not_reviewed(agent, reviewer, chief, use_policy):
    approve(agent, reviewer, "make docs")
    form = {"based_on": 0, "rules": survey().proposals[0].json}
    use_policy("version: 1")

    assert "The policy changed meanwhile" in sign_in(chief).post(PAGE, form, follow=True).text


@pytest.mark.parametrize(
    "rules", ["{", "1", "[1]", '[{"name": "a"}]', '[{"name": [], "comment": "", "match": {}}]']
)
def test_a_damaged_form_is_refused(admin, rules):
    response = sign_in(admin).post(PAGE, {"based_on": 0, "rules": rules})

    assert (response.status_code, "Reload the page" in response.text) == (400, True)


@pytest.mark.sqlite_only
def test_an_admin_goes_from_a_request_to_an_active_rule(agent, reviewer, chief, visit):
    command = "shipit sync '<b>x</b>'"
    approve(agent, reviewer, "make docs", times=5)
    approve(agent, reviewer, command)
    page = visit(chief, f"/requests/{ask(agent, command)['id']}/")

    page.get_by_role("link", name="whether a rule is suggested").click()
    expect(page.locator(".suggestion").first).to_contain_text(command)
    assert_accessible_both_ways(page)
    page.get_by_role("button", name="Review the ticked rules").click()
    expect(page.locator("#backtest")).to_contain_text("4 loosened, 0 tightened")
    assert not PolicyVersion.objects.exists()
    page.get_by_role("button", name="Activate").click()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")
    page.get_by_role("button", name="Activate").click()

    expect(page.get_by_text("Version 1 is active.")).to_be_visible()
    assert find_version().author == chief.model
    assert [ask(agent, each)["status"] for each in (command, "make docs")] == ["approved", "pending"]
