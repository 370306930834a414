import pytest
from django.utils import timezone

from approvals.models import ApprovalRequest, Purchase
from audit.models import Entry
from policy import BUILTIN_TEXT, load_policy, ready_policies
from policy_admin.backtest import run_backtest
from tests.support.cast import HIGH, MEDIUM, Bot, ok

PRICED = """
version: 1
tools:
  render_clip:
    purchase: {item: arguments.scene, cost: "double(arguments.seconds) * 0.10", window: 1h}
budgets:
  - {agent: "*", limit: "2.00", per: day}
rules:
  - {name: renders, match: {tool: render_clip}, handling: allow}
"""
AFTER_STORYBOARD = """
version: 1
rules:
  - {name: follows, match: {tool: render_clip}, when: "'accept_storyboard' in approved", handling: allow}
"""


def with_rule(settings, match="{tool: Bash}"):
    return f"version: 1\nrules:\n  - {{name: draft, match: {match}, {settings}}}\n"


def backtest(text, **options):
    return run_backtest(load_policy(text), **options)


def ids(changes):
    return {str(change.request) for change in changes.listed}


def render(agent, scene, seconds=5, **fields):
    arguments = {"scene": scene, "seconds": seconds}
    return agent.ask(arguments, tool="render_clip", attempt="first-attempt", **fields)


def erase(request):
    ApprovalRequest.objects.filter(pk=request["id"]).update(arguments={}, erased_at=timezone.now())
    Purchase.objects.filter(request=request["id"]).update(item="")


def test_an_empty_history_replays_nothing(db):
    assert backtest(PRICED, last=5).replayed == 0


def test_changes_are_sorted_into_loosened_and_tightened_and_nothing_is_written(agent, reviewer):
    deletion, listing = agent.ask(MEDIUM), agent.ask({"command": "ls"})
    agent.ask({"command": "pwd"})
    ok(reviewer.reject(deletion))
    draft = (
        with_rule("handling: allow", "{command: rm *}")
        + "  - {name: no, match: {command: ls}, handling: deny}"
    )
    written = Entry.objects.count(), list(ApprovalRequest.objects.values())

    report = backtest(draft)

    [loosened], [tightened] = report.loosened.listed, report.tightened.listed
    assert (str(loosened.before), str(loosened.after)) == ("review (reviewer, team ops)", "allow")
    assert (loosened.summary, loosened.fate, loosened.rule) == ("rm notes.txt", "Rejected", "draft")
    assert (str(tightened.request), str(tightened.after)) == (listing["id"], "deny")
    assert report.replayed == 3
    assert (Entry.objects.count(), list(ApprovalRequest.objects.values())) == written


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("strict", "lax"),
    [
        ("role: supervisor", "role: reviewer"),
        ("approvals: 3", "approvals: 2"),
        ("confirm: true", "confirm: false"),
        ("independent: true", "independent: false"),
        ("browser_only: true", "browser_only: false"),
        ("approvals: 1", "escalate_to: on-call"),
        ("decisions: [reject]", "decisions: [approve, reject]"),
        ("handling: notify", "handling: allow"),
        ("handling: deny", "role: supervisor"),
    ],
)
def test_needing_less_is_loosening_and_needing_more_is_tightening(agent, use_policy, strict, lax):
    use_policy(with_rule(strict))
    was_strict = agent.ask()
    use_policy(with_rule(lax))
    was_lax = agent.ask()
    both = {was_strict["id"], was_lax["id"]}

    unchanged, tightening = backtest(with_rule(lax)), backtest(with_rule(strict))
    use_policy(with_rule(strict))
    loosening = backtest(with_rule(lax))

    # A draft is compared with the active policy, whichever judged the call at the time.
    assert (unchanged.replayed, ids(unchanged.loosened), ids(unchanged.tightened)) == (2, set(), set())
    assert (ids(loosening.loosened), ids(loosening.tightened)) == (both, set())
    assert (ids(tightening.loosened), ids(tightening.tightened)) == (set(), both)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("draft", ["team: finance, approvals: 3", "team: marketing, confirm: true"])
def test_a_trade_counts_as_loosening(agent, use_policy, draft):
    use_policy(with_rule("team: finance, confirm: true"))
    agent.ask()
    assert backtest(with_rule(draft)).loosened.count == 1


def test_the_policy_that_judged_a_history_changes_none_of_it(agent, reviewer, supervisor, use_policy, clock):
    use_policy(PRICED)
    calls = []
    for scene, seconds in [("a", 5), ("a", 5), ("b", 10), ("c", 10), ("d", 1)]:
        calls.append(render(agent, scene, seconds))
        clock(seconds=1)
    assert [call["status"] for call in calls] == ["redeemed", "pending", "redeemed", "pending", "redeemed"]
    ok(reviewer.edit(calls[1], {"scene": "e", "seconds": 1}))
    clock(seconds=1)
    ok(reviewer.reject(calls[3]))
    ok(supervisor.edit(agent.ask(HIGH), {"command": "ls"}))
    clock(days=1)
    assert render(agent, "a", 20)["status"] == "redeemed"

    report = backtest(PRICED)

    assert (report.replayed, report.loosened.listed, report.tightened.listed) == (9, [], [])


def test_approved_means_approved_by_a_person_in_that_run_at_that_time(agent, reviewer, clock):
    def tick(result):
        clock(seconds=1)
        return result

    storyboard = tick(agent.ask({}, tool="accept_storyboard", run="film"))
    tick(render(agent, "too-early", run="film"))
    tick(ok(reviewer.approve(storyboard)))
    in_time = tick(render(agent, "in-time", run="film"))
    tick(render(agent, "other-run", run="other"))
    tick(render(Bot("other-bot"), "other-agent", run="film"))
    tick(ok(reviewer.act(storyboard, "cancel")))
    tick(render(agent, "taken-back", run="film"))

    assert ids(backtest(AFTER_STORYBOARD).loosened) == {in_time["id"]}


def test_an_approval_counts_until_it_lapses(agent, reviewer, clock):
    storyboard = ok(reviewer.approve(agent.ask({}, tool="accept_storyboard", run="film")))
    agent.read(storyboard, "?wait=1")
    clock(minutes=1)
    in_time = render(agent, "in-time", run="film")
    clock(minutes=5)
    render(agent, "too-late", run="film")
    assert agent.read(storyboard)["status"] == "expired"

    assert ids(backtest(AFTER_STORYBOARD).loosened) == {in_time["id"]}


def test_a_draft_prices_calls_that_were_not_purchases_then(agent, use_policy):
    use_policy(with_rule("handling: allow", "{tool: render_clip}"))
    _, again, dear = render(agent, "a"), render(agent, "a"), render(agent, "b", 11)

    after = {str(change.request): change.after.seats[0].role for change in backtest(PRICED).tightened.listed}

    assert after == {again["id"]: "reviewer", dear["id"]: "supervisor"}


def test_an_edited_request_is_replayed_as_sent_and_as_edited(agent, supervisor):
    ok(supervisor.edit(agent.ask(HIGH), MEDIUM))

    [sent] = backtest(with_rule("handling: allow")).loosened.listed
    assert (sent.summary, sent.fate) == (HIGH["command"], "Edited")
    assert str(sent.before) == "review (supervisor, confirm, team ops)"
    [edit] = backtest(with_rule("handling: deny", "{command: rm notes.txt}")).tightened.listed
    assert (edit.summary, edit.fate) == (MEDIUM["command"], "Approved, as edited")


@pytest.mark.parametrize("left_out_by", ["erasure", "age"])
def test_a_purchase_that_is_not_replayed_still_makes_the_next_a_repeat(agent, use_policy, left_out_by):
    use_policy(PRICED)
    first, _ = render(agent, "a"), render(agent, "a")
    if left_out_by == "erasure":
        erase(first)

    report = backtest(PRICED, last=1 if left_out_by == "age" else None)

    assert (report.replayed, report.erased, report.loosened.count) == (1, left_out_by == "erasure", 0)


def test_every_change_is_counted_and_the_riskiest_are_listed(agent):
    wipe = agent.ask(HIGH)
    for number in range(8):
        agent.ask({"command": f"rm {number}.txt"})

    loosened = backtest(with_rule("risk: low", "{risk: [medium, high]}"), listed=2).loosened

    assert (loosened.count, loosened.unlisted, str(loosened.listed[0].request)) == (9, 7, wipe["id"])


def test_the_number_of_queries_does_not_grow_with_the_history(agent, django_assert_max_num_queries):
    for number in range(12):
        agent.ask({"command": f"rm {number}.txt"})
    with django_assert_max_num_queries(4):
        assert backtest(BUILTIN_TEXT).replayed == 12


def test_a_change_is_credited_to_the_rule_that_made_it(agent, use_policy):
    coding = ready_policies()[0].text
    use_policy(coding)
    agent.ask({"command": "uv run python manage.py migrate"}, facts={"cwd": "/home/dev/shop"})
    draft = coding + "  - {name: migrations, match: {command: '*manage.py migrate'}, handling: allow}"

    assert [change.rule for change in backtest(draft).loosened.listed] == ["migrations"]
