"""Who hears of a question, of a call that replies to one, and of an approval that lapses."""

from notifications.models import Kind
from notifications.topics import FOR_PROGRAMS, Topic
from tests.support.cast import ok

TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def ask(agent, text="Which warehouse?", **fields):
    return ok(agent.post("/questions", {"text": text, **fields}))


def test_its_team_is_sent_the_question_as_masked_text(smtp, listen, work, agent, reviewer, outsider):
    chat = listen(Kind.CHAT)
    text = f"Is {TOKEN} <b>ours</b>, @channel?\nSee https://evil.example/x"
    question = ask(agent, text, choices=["*Yes*", "No"])
    work()
    assert smtp.recipients() == ["reviewer"]
    assert smtp.subjects("reviewer") == ["deploy-bot has a question"]
    [mail], [post] = smtp.to("reviewer"), chat.posts
    plain, html = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    for sent in (plain, html, post.json["message"]):
        assert question["url"] in sent
        assert "Is •••" in sent
        assert (TOKEN in sent, "https://evil" in sent) == (False, False)
    assert "<b>ours" not in html
    assert not {"@", "*", "<"} & set(post.json["message"])


def test_a_question_shares_a_digest_with_calls(smtp, work, agent, reviewer):
    ask(agent)
    agent.ask()
    work()
    assert smtp.subjects("reviewer") == ["2 requests need review (up to medium risk)"]
    assert "• deploy-bot has a question\n  Which warehouse?" in smtp.messages[0].get_body(
        ["plain"]
    ).get_content().replace("\r", "")


def test_a_program_hears_of_questions_only_under_their_own_types(listen, work, clock, agent, reviewer):
    hook = listen(Kind.WEBHOOK, topics=set(FOR_PROGRAMS) - {Topic.CHECKPOINT})
    answered, _ = ask(agent, f"Is {TOKEN} ours?"), ask(agent)
    work()
    ok(reviewer.post(f"/questions/{answered['id']}/answer", {"text": "A private matter"}))
    clock(minutes=14)
    work()
    clock(minutes=1)
    work()
    assert [(post.json["type"], post.json["data"]["status"]) for post in hook.posts] == [
        *[("question.asked", "pending")] * 2,
        ("question.settled", "answered"),
        ("question.settled", "expired"),
    ]
    assert hook.posts[2].json["data"]["text"] == "Is ••• ours?"
    assert b"private" not in hook.posts[2].body


def test_a_reply_goes_to_the_asker_and_only_later_to_the_others(
    smtp, listen, work, clock, agent, reviewer, colleague
):
    ok(reviewer.act(agent.ask(run="r"), "ask", text="Why?", revision=1))
    chat = listen(Kind.CHAT)
    agent.ask(run="r", reason="A private matter")
    work()
    assert (smtp.recipients(), len(chat.posts)) == (["reviewer"], 1)
    body = smtp.messages[0].get_body(["plain"]).get_content()
    assert ("in reply to a reviewer's question" in body, "private" in body) == (True, False)
    clock(minutes=5)
    work()
    assert (smtp.recipients(), len(chat.posts)) == (["colleague", "reviewer"], 1)


def test_whoever_approved_is_told_of_a_lapse(smtp, listen, work, clock, agent, reviewer, colleague):
    hook = listen(Kind.WEBHOOK, topics=[Topic.REVIEW])
    ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={}))
    assert agent.ask({"command": "npm install"})["cause"] == "standing_approval"
    ok(agent.redeem(ok(colleague.approve(agent.ask()))))
    clock(days=3)
    work()
    assert smtp.messages == []
    clock(days=1)
    work()
    assert (smtp.recipients(), hook.posts) == (["reviewer"], [])
    assert smtp.subjects("reviewer") == [
        "Approved but never run: deploy-bot wanted to run Bash (medium risk)"
    ]
    for person, is_told in ((reviewer, True), (colleague, False)):
        assert ("You approved these, but they never ran" in person.signed_in().get("/").text) == is_told
