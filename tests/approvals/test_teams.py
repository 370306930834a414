"""Nothing comes to wait for a team that is not there."""

from html import unescape

import pytest
from click.testing import CliRunner

from accounts.actions.teams import add_team, remove_team
from accounts.models import Team
from core.errors import Conflict
from notifications.actions import Choices, add_destination, remove_destination
from notifications.models import Kind
from sayso.cli import main
from tests.accounts.provider import configure

RULE = "version: 1\nrules:\n  - name: money\n    match: {tool: Bash}\n    %s\n"


@pytest.fixture
def finance(db):
    return add_team("finance", actor=None)


@pytest.mark.parametrize(
    ("text", "use"),
    [
        (RULE % "team: Finance", "the rule money"),
        (RULE % "escalate_to: [ops, finance]", "the rule money"),
        ("version: 1\ntiers: {medium: {team: finance}}", "the medium tier"),
        ("version: 1\ntiers: {high: {escalate_to: finance}}", "the high tier"),
    ],
)
def test_a_team_that_the_policy_names_stays(finance, use_policy, text, use):
    use_policy(text)
    with pytest.raises(Conflict, match=f"in use by: {use} of the default policy.$"):
        remove_team(finance, actor=None)


def test_a_team_stays_until_no_request_waits_for_it(finance, use_policy, agent, clock):
    use_policy(RULE % "team: finance")
    agent.ask()
    use_policy("version: 1")
    remove_team(add_team("fin", actor=None), actor=None)
    with pytest.raises(Conflict, match="pending requests"):
        remove_team(finance, actor=None)
    clock(hours=1)
    remove_team(finance, actor=None)
    assert not Team.objects.filter(name__startswith="fin").exists()


def test_a_team_that_a_destination_or_the_provider_names_stays(finance, settings):
    choices = Choices(name="Books", topics=["audit.checkpoint"], teams=["finance"])
    destination, _ = add_destination(Kind.EMAIL, "books@example.com", choices, actor=None)
    with pytest.raises(Conflict, match="the destination Books"):
        remove_team(finance, actor=None)
    remove_destination(destination, actor=None)
    settings.OIDC = configure("https://id.example.com")
    with pytest.raises(Conflict, match="SAYSO_OIDC_GROUPS"):
        remove_team(finance, actor=None)


def test_an_unknown_team_is_pointed_out_wherever_a_policy_is_activated(finance, admin, use_policy, tmp_path):
    text, client = RULE % "team: finanse", admin.signed_in()
    warning = "There is no team called 'finanse', which the rule money names"

    (tmp_path / "policy.yaml").write_text(text)
    loaded = CliRunner().invoke(main, ["policy", "load", str(tmp_path / "policy.yaml")])
    assert f"Line 5: {warning}" in loaded.stderr
    assert "Did you mean 'finance'?" in loaded.stderr

    use_policy("version: 1")
    form = {"text": text, "based_on": 2}
    pages = [
        client.post("/policy/problems/", form),
        client.post("/policy/", form),
        client.get("/policy/versions/1/"),
    ]
    assert all(warning in unescape(page.text) for page in pages)
    assert "No problems found" in client.post("/policy/problems/", {"text": RULE % "team: finance"}).text
