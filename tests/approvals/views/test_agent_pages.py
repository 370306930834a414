from tests.support.cast import Bot, Person, ok


def test_stopping_everything_shows_on_every_page_until_resumed(agent, reviewer, supervisor):
    request, client = agent.ask(), supervisor.signed_in()
    assert "1 open request was cancelled." in client.post("/agents/", {"action": "stop"}, follow=True).text
    assert (agent.read(request)["status"], agent.ask()["cause"]) == ("cancelled", "stopped")
    assert not is_banner_hidden(reviewer)
    client.post("/agents/", {"action": "resume"})
    assert is_banner_hidden(reviewer)
    assert agent.ask()["status"] == "pending"


def is_banner_hidden(person):
    return 'aria-label="Stop" hidden' in person.signed_in().get("/").text


def test_an_owner_stops_and_steers_but_sees_only_what_their_roles_allow(db):
    owner = Person("owner", "reviewer")
    bot, client = Bot(owner=owner, team="ops"), owner.signed_in()
    bot.ask({"command": "rm secret-plan.txt"}, run="..")
    page = client.post("/agents/bot/?run=..", {"action": "steer", "text": "Wait."}, follow=True).text
    assert "secret-plan" not in page
    assert "not yours to see" in page
    client.post("/agents/bot/", {"action": "stop"})
    assert client.post("/agents/bot/", {"action": "resume"}).status_code == 403
    run = ok(bot.get("/agents/me/runs/.."))
    assert (run["state"], run["instructions"][0]["text"]) == ("stopped", "Wait.")


def test_others_cannot_stop_or_steer(agent, reviewer, auditor):
    form = {"action": "stop"}
    assert reviewer.signed_in().post("/agents/deploy-bot/", form).status_code == 404
    assert reviewer.signed_in().post("/agents/", form).status_code == 403
    assert auditor.signed_in().post("/agents/deploy-bot/", form).status_code == 403
    assert (
        auditor.signed_in().post("/agents/deploy-bot/?run=r", {"action": "steer", "text": "Go."}).status_code
        == 403
    )
    assert ok(agent.get("/agents/me/runs/r")) == {"state": "active", "instructions": []}


def test_a_stopped_run_stays_listed_and_runs_show_their_spend(agent, supervisor, use_policy):
    use_policy("""
version: 1
tools: {render: {purchase: {item: arguments.scene, cost: "0.1"}}}
rules: [{name: first, match: {tool: render}, handling: allow}]
""")
    for scene in "abc":
        agent.ask({"scene": scene}, tool="render", run="film")
    ok(supervisor.post("/agents/deploy-bot/runs/never-seen/stop"))
    client = supervisor.signed_in()
    page = client.get("/agents/deploy-bot/").text
    assert "?run=never-seen" in page
    assert page.count("0.30 USD") == 2
    assert "0.30 USD spent" in client.get("/agents/deploy-bot/?run=film").text


def test_a_reviewer_finds_and_revokes_a_standing_approval(agent, reviewer, outsider):
    ok(reviewer.approve(agent.ask({"command": "npm install"}), standing={}))
    [standing] = ok(reviewer.get("/standing-approvals"))["results"]
    revoke = f"/standing-approvals/{standing['id']}/revoke/"
    assert revoke in reviewer.signed_in().get("/agents/").text
    assert revoke not in outsider.signed_in().get("/agents/").text
    assert outsider.signed_in().post(revoke).status_code == 404
    reviewer.signed_in().post(revoke)
    assert agent.ask({"command": "npm install"})["status"] == "pending"
