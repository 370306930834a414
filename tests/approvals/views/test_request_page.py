import re
from uuid import UUID

import pytest
from django.utils.html import strip_tags

from approvals.actions.policies import set_media_origins
from compliance.actions.erasure import erase_request
from tests.support.cast import HIGH, Bot, Person, ok
from tests.support.database import history, logged

MARKUP = '<img src=x onerror="alert(1)">'


def open_page(person, request):
    response = person.signed_in().get(f"/requests/{request['id']}/")
    assert response.status_code == 200
    return response


def words(person, request):
    return re.sub(r"\s+", " ", strip_tags(open_page(person, request).text))


def act(person, request, action, **form):
    form = {"action": action, "revision": request["revision"], **form}
    return person.signed_in().post(f"/requests/{request['id']}/act/", form, follow=True)


def test_everything_an_agent_sends_is_text(reviewer):
    bot, everywhere = Bot(), {MARKUP: MARKUP, "nested": [MARKUP]}
    request = bot.ask(
        {"command": f"rm '{MARKUP}'", **everywhere},
        reason=MARKUP,
        impact=MARKUP,
        on_behalf_of=MARKUP,
        environment=MARKUP,
        context=everywhere,
        facts=everywhere,
        attachments=[{"name": MARKUP, "url": 'https://example.com/"><img'}],
        run="r",
    )
    named = bot.ask({"path": MARKUP, "old_string": MARKUP, "new_string": MARKUP * 2}, tool=MARKUP, run="r")
    client = reviewer.signed_in()
    for each in (request, named):
        for path in (f"/requests/{each['id']}/", f"/requests/{each['id']}/edit/", f"/batch/?id={each['id']}"):
            response = client.get(path)
            assert "&lt;img" in response.text
            assert "<img src=x" not in response.text
            assert '"><img' not in response.text.replace('href="/"><img', "")
            policy = response["Content-Security-Policy"]
            assert "default-src 'none'; script-src 'self';" in policy
            assert "unsafe" not in policy


def test_the_page_says_what_why_and_how_far(agent, supervisor):
    request = agent.ask({"command": "ls && rm -rf data"}, facts={"cwd": "/srv/shop"}, environment="staging")
    assert re.search(r'<mark class="risk-high">rm -rf data</mark>', open_page(supervisor, request).text)
    text = words(supervisor, request)
    assert "deploy-bot wants to run Bash in staging" in text
    assert request["findings"][0]["message"] in text
    assert "Touches /srv/shop/data" in text
    assert "The agent gave no reason." in text
    assert "Can approve: supervisor" in text


def test_an_action_that_is_closed_says_why(agent, reviewer, auditor):
    request = agent.ask(HIGH)
    assert "This needs the supervisor role." in words(reviewer, request)
    assert "Too few people can approve this." in words(reviewer, request)
    assert "Deciding needs the reviewer or supervisor role." in words(auditor, request)
    assert 'value="approve"' not in open_page(reviewer, request).text


def test_attachments_play_only_from_listed_origins(agent, reviewer):
    set_media_origins(["https://media.example.com"], actor=None)
    urls = [
        "https://media.example.com/a.png",
        "https://media.example.com.other.example/b.png",
        "https://ex\u0430mple.com/c",
        "https://straße.example/d",
    ]
    request = agent.ask(attachments=[{"name": "clip", "media_type": "image/png", "url": url} for url in urls])
    response = open_page(reviewer, request)
    assert re.findall(r'<img src="(https[^"]+)"', response.text) == urls[:1]
    assert "img-src 'self' data: https://media.example.com;" in response["Content-Security-Policy"]
    assert ">ex\\u0430mple.com<" in response.text
    assert ">stra\\xdfe.example<" in response.text


def test_a_name_cannot_be_broken_over_lines(agent, reviewer):
    request = agent.ask(tool="read\n\nfile", on_behalf_of="a\tb")
    assert r"acts for a\tb, wants to run read\n\nfile" in words(reviewer, request)
    assert r"Touches /tmp/a\n/b" in words(reviewer, agent.ask({"command": "rm '/tmp/a\n/b'"}))


def test_asking_the_inbox_for_a_request_without_naming_one_is_harmless(reviewer):
    assert reviewer.signed_in().get("/", headers={"Sayso-Part": "request"}).status_code == 200


def test_a_repeat_purchase_shows_what_was_bought_before(agent, reviewer, use_policy):
    use_policy("""
version: 1
tools: {render: {purchase: {item: arguments.scene, cost: "0.75"}}}
rules: [{name: first, match: {tool: render}, handling: allow}]
""")
    agent.ask({"scene": "opening"}, tool="render", run="r", attempt="attempt-1")
    text = words(reviewer, agent.ask({"scene": "opening"}, tool="render", run="r"))
    assert "Buys opening for 0.75 USD" in text
    assert re.search(r"Bought before \S+ UTC · 0.75 USD · redeemed", text)
    assert "0.75 USD today, 0.75 in this run" in text


def test_the_timeline_tells_the_whole_story(agent, reviewer, supervisor):
    request = agent.ask()
    ok(reviewer.act(request, "escalate", reason="Not sure about this."))
    request = ok(supervisor.edit(request, {"command": "rm draft.txt"}))
    agent.redeem(request, arguments={"command": "rm notes.txt"})
    ok(agent.redeem(request))
    ok(agent.act(request, "outcome", status="failed", summary="No such file."))
    story = (
        "deploy-bot asked.*reviewer escalated it.*Not sure about this.*supervisor edited it, making revision 2"
        ".*supervisor approved.*tried to run a different call.*used the approval.*it failed.*No such file."
    )
    assert re.search(story, words(reviewer, request))


def test_an_erased_request_says_so_and_blames_nothing_on_the_agent(agent, reviewer):
    request = ok(reviewer.approve(agent.ask(), standing={}))
    ok(agent.redeem(request))
    erase_request(UUID(request["id"]), actor=None, reason="Private.")
    assert "Sayso revoked the standing approval" in words(reviewer, request)
    assert "content was erased" in reviewer.signed_in().get(f"/batch/?id={request['id']}").text


def test_forms_take_the_same_actions_as_the_api(agent, reviewer):
    request = agent.ask(run="r")
    act(reviewer, request, "extend")
    act(reviewer, request, "approve", reach="run", max_uses=1)
    assert agent.ask({"command": "rm b.txt"}, run="r")["cause"] == "standing_approval"
    act(reviewer, request, "take_back")
    assert history(request) == [
        "submitted",
        "extended",
        "decided",
        "approved",
        "standing_approval.granted",
        "cancelled",
        "standing_approval.revoked",
    ]
    assert logged(request, "request.decided")[0].decoded.data["channel"] == "browser"

    request = agent.ask()
    act(reviewer, request, "reject", preset="This is too risky.", reason="Ask\r\ntomorrow.")
    assert "This is too risky. Ask\ntomorrow." in agent.read(request)["message"]
    assert agent.ask()["cause"] == "repeat"
    act(reviewer, request, "allow_retry")
    assert agent.ask()["status"] == "pending"


@pytest.mark.parametrize(
    ("form", "explanation"),
    [
        ({}, "needs the word CONFIRM"),
        ({"confirm": "confirm"}, "needs the word CONFIRM"),
        ({"confirm": "CONFIRM", "revision": 2}, "Read it again"),
        ({"confirm": "CONFIRM", "revision": ""}, "This field is required"),
        ({"confirm": "CONFIRM", "reason": "\0"}, "Null characters"),
        ({"confirm": "CONFIRM", "reach": "900"}, "standing approval covers only"),
    ],
)
def test_a_refused_form_says_why_and_changes_nothing(agent, supervisor, form, explanation):
    request = agent.ask(HIGH)
    assert explanation in act(supervisor, request, "approve", **form).text
    assert history(request) == ["submitted"]


def test_browser_only_asks_a_stale_session_to_confirm_who_it_is(agent, use_policy):
    use_policy("version: 1\nrules: [{name: careful, match: {tool: Bash}, browser_only: true}]")
    person, request = Person("careful", "reviewer", teams=["ops"]), agent.ask()
    assert "Confirm who you are to approve" in words(person, request)
    assert person.signed_in().get(f"/requests/{request['id']}/edit/").url.endswith("%2Fedit%2F")
    assert "confirm who you are again" in act(person, request, "approve").text
    assert agent.read(request)["status"] == "pending"


def test_times_are_in_the_viewers_zone(agent, reviewer):
    request, client = agent.ask(), reviewer.signed_in()
    for zone, abbreviation in (("Asia%2FTokyo", "JST"), ("../../etc/passwd", "UTC")):
        client.cookies["sayso_zone"] = zone
        assert f' {abbreviation}">' in client.get(f"/requests/{request['id']}/").text


def test_opening_the_address_of_a_form_says_what_to_do(agent, reviewer):
    response = reviewer.signed_in().get(f"/requests/{agent.ask()['id']}/act/")
    assert (response.status_code, response["Allow"]) == (405, "POST")
    assert "send it again" in response.text


def test_each_step_is_shown_with_the_rule_that_took_it_at_the_time(reviewer, agent, use_policy):
    use_policy("rules: [{name: checks, match: {command: npx shipit check*}, handling: allow}]")
    request = agent.ask({"command": "npx shipit check && rm notes.txt"})
    use_policy("version: 1")

    assert (
        "npx shipit check Allowed by the rule checks shipit check Allowed by the rule checks "
        "rm notes.txt Held as medium risk"
    ) in words(reviewer, request)


def test_the_held_step_of_a_long_script_is_never_left_out(reviewer, agent):
    request = agent.ask({"command": "".join(f"echo {number}\n" for number in range(40)) + "rm notes.txt"})
    assert "echo 28 Allowed as low risk rm notes.txt Held as medium risk and 11 more" in words(
        reviewer, request
    )
