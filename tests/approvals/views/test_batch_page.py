import re

import pytest

from tests.support.cast import HIGH, ok


def seen(*requests):
    return [f"{request['id']}:{request['revision']}" for request in requests]


def test_what_changed_since_it_was_listed_is_left_for_another_look(agent, reviewer, supervisor):
    same, edited, high = agent.ask(), agent.ask({"command": "rm b.txt"}), agent.ask(HIGH)
    ok(reviewer.edit(edited, {"command": "rm -rf b"}))
    form = {"decision": "approve", "approve": seen(same, edited, high)}
    page = supervisor.signed_in().post("/batch/", form, follow=True).text
    assert [agent.read(each)["status"] for each in (same, edited, high)] == ["approved", "pending", "pending"]
    assert "Approved 1 request." in page
    assert "Review 2 requests together" in page


def test_a_batch_shows_the_facts_and_context_too(agent, reviewer):
    request = agent.ask(facts={"database": "live-orders"}, context={"task": "Tidy the folder."})
    page = reviewer.signed_in().get(f"/batch/?id={request['id']}").text
    assert "live-orders" in page
    assert "Tidy the folder." in page


def test_what_is_too_long_to_list_can_be_rejected_but_not_approved(agent, reviewer):
    long, short = agent.ask(reason="word " * 110_000), agent.ask({"command": "rm b.txt"})
    page = reviewer.signed_in().get(f"/batch/?id={long['id']}&id={short['id']}").text
    assert "too long to show here" in page
    assert re.findall(r'name="approve" value="(.*?)"', page) == seen(short)
    assert re.findall(r'name="reject" value="(.*?)"', page) == seen(long, short)


def test_one_approval_of_two_is_not_reported_as_approved(agent, reviewer, use_policy):
    use_policy("version: 1\nrules: [{name: two, match: {tool: Bash}, approvals: 2}]")
    form = {"decision": "approve", "approve": seen(agent.ask())}
    page = reviewer.signed_in().post("/batch/", form, follow=True).text
    assert "1 request has your approval and needs somebody else" in page
    assert "Approved 1" not in page


def test_a_batch_lists_only_what_the_person_may_see(agent, outsider):
    assert "Nothing is selected" in outsider.signed_in().get(f"/batch/?id={agent.ask()['id']}").text


@pytest.mark.parametrize("query", ["id=nope", "id=a:b", "id=%00", "&".join([f"id={'0' * 32}"] * 201)])
def test_a_damaged_selection_is_refused(reviewer, query):
    assert reviewer.signed_in().get(f"/batch/?{query}").status_code == 400
