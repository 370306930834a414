from policy_admin.suggestions.cases import Obstacle
from tests.policy_admin.suggestions.support import Suggested, approve, ask, obstacles, survey
from tests.support.cast import ok


def test_an_empty_history_has_nothing_to_rank(db):
    assert (survey().rows, survey().waiting) == ([], 0)


def test_kinds_are_ranked_by_how_often_they_asked_with_each_answer(agent, reviewer):
    ask(agent, "ls")
    ask(agent, "shipit sync && shipit sync")
    approve(agent, reviewer, "rm a.txt", times=2)
    ok(reviewer.reject(ask(agent, "rm b.txt")))
    ok(reviewer.edit(ask(agent, "rm c.txt"), {"command": "rm d.txt"}))
    ask(agent, "rm b.txt")  # Denied as a repeat, so nobody was asked.

    found = survey()

    assert [(row.tally.kind.title, dict(row.tally.answers)) for row in found.rows] == [
        ("rm", {"approved": 2, "rejected": 1, "edited": 1}),
        ("shipit sync", {"unanswered": 1}),
    ]
    assert found.waiting == 5


def test_calls_under_a_standing_approval_interrupt_nobody_but_speak_for_a_rule(agent, reviewer):
    ok(reviewer.approve(ask(agent, "shipit sync"), standing={}))
    ask(agent, "shipit sync")
    ask(agent, "shipit sync")

    [row] = survey().rows

    assert (row.tally.interruptions, dict(row.tally.answers)) == (1, {"approved": 1, "granted": 2})
    assert Suggested().allows("shipit sync")


def test_what_the_active_policy_allows_is_no_longer_ranked(agent, reviewer, use_policy):
    approve(agent, reviewer, "shipit sync")
    use_policy(Suggested().text)
    assert survey().rows == []

    approve(agent, reviewer, "shipit pull")
    again = Suggested()

    assert again.allows("shipit sync && shipit pull")
    assert again.text.count("limits-of-suggested-rules") == 1


def test_the_backtest_tells_what_a_rule_frees_alone_and_with_others(agent, reviewer):
    approve(agent, reviewer, "shipit sync", "shipit sync && packit build")
    approve(agent, reviewer, "shipit sync && rm notes.txt", times=1)

    found = survey()

    assert [(each.frees, each.helps) for each in found.proposals] == [(3, 3), (0, 3)]
    assert (found.freed, found.waiting) == (6, 7)


def test_only_the_newest_are_ranked_but_an_older_rejection_still_counts(agent, reviewer, clock):
    ok(reviewer.reject(ask(agent, "shipit sync")))
    clock(days=400)
    approve(agent, reviewer, "shipit sync")

    found = survey(last=3)

    assert (found.waiting, found.is_partial, found.proposals) == (3, True, [])
    assert found.rows[0].obstacle is Obstacle.REFUSED


def test_reading_stops_at_its_deadline(agent, reviewer):
    approve(agent, reviewer, "shipit sync")

    found = survey(seconds=-1)

    assert (found.waiting, found.is_partial) == (1, True)


def test_nothing_is_drafted_while_a_refusal_is_unread(agent, reviewer, clock):
    ok(reviewer.reject(ask(agent, "rm notes.txt")))
    clock(seconds=1)
    approve(agent, reviewer, "shipit sync")
    assert obstacles() == [None, Obstacle.UNWANTED]

    [row] = survey(last=3, refusal_seconds=-1).rows

    assert (row.proposals, row.obstacle) == ([], Obstacle.UNCHECKED)


def test_the_queries_do_not_grow_with_the_history(agent, reviewer, django_assert_max_num_queries):
    approve(agent, reviewer, "shipit sync", times=15)

    with django_assert_max_num_queries(10):
        assert survey().freed == 15


def test_the_rejection_of_another_call_is_not_given_as_the_reason(agent, reviewer):
    approve(agent, reviewer, "git push")
    before = obstacles()
    ok(reviewer.reject(ask(agent, "git push origin main")))

    assert obstacles() == before == [Obstacle.VAGUE]


def test_three_different_calls_are_told_that_it_takes_the_same_one(agent, reviewer):
    approve(agent, reviewer, *(f"python manage.py makemigrations {app}" for app in "abc"), times=1)

    [obstacle] = obstacles()

    assert "the same call to be approved three times" in str(obstacle.label)
