from dataclasses import replace

import pytest
from django.utils import timezone

from accounts.actions.keys import hash_secret, revoke_key
from accounts.actions.people import change_person
from accounts.models import Agent, Key, Role, User
from approvals.actions import runs
from approvals.models import ApprovalRequest, PolicyVersion, SearchText, Stop
from audit import tables
from audit.models import Verification
from compliance import tasks
from compliance.verification import comparison
from compliance.verification.live import verify_live
from core.errors import LogError
from sayso.schedule import SCHEDULE
from tests.support.cast import ok
from tests.support.database import logged
from tests.support.entries import append, undone
from tests.support.verification import find_problem

BANNER = "The audit log failed verification"


def test_honest_history_is_sound_and_verifying_adds_no_entry(story):
    size, result = len(logged()), verify_live()
    assert (result.sound, result.problem, result.size) == (True, "", size)
    assert len(logged()) == size


def test_request_changed_in_the_database_is_named(agent):
    request = agent.ask()
    row = ApprovalRequest.objects.get()
    needs = row.requirements
    changes = {
        "status": {"status": "approved", "approvals_given": 1},
        "arguments": {"arguments": {"command": "rm -rf /"}},
        "facts": {"facts": {"size": 1}},
        "approvals_needed": {"approvals_needed": 0},
        "team_keys": {"team_keys": {}},
        "requirements.seats.teams": {
            "requirements": replace(needs, seats=(replace(needs.seats[0], teams=()),))
        },
        "requirements.seats": {"requirements": replace(needs, seats=needs.seats * 2)},
        "requirements.excluded": {"requirements": replace(needs, excluded=(7,))},
        "expires_at": {"expires_at": timezone.now()},
        "erased_at": {"erased_at": timezone.now()},
    }
    for name, change in changes.items():
        ApprovalRequest.objects.update(**change)
        assert find_problem() == (
            f"Entry {logged(request)[0].seq}: request {request['id']} in the database "
            f"differs from its entries in `{name}`."
        )
        row.save()


def test_request_added_to_or_removed_from_the_database_is_named(agent):
    request = agent.ask()
    copy = ApprovalRequest.objects.get()
    copy.pk = None
    copy.save()
    assert f"{copy.pk} is in the database, but the log never received it" in find_problem()
    SearchText.objects.all().delete()
    ApprovalRequest.objects.all().delete()
    assert f"{request['id']} is missing from the database" in find_problem()


def test_people_changed_in_the_database_are_named(reviewer):
    User.objects.update(is_supervisor=True)
    assert "(reviewer) differs from it in `is_supervisor`" in find_problem()
    reviewer.model.save()
    reviewer.model.teams.clear()
    assert "`teams`" in find_problem()
    User.objects.create(username="added")
    assert "(added) is in the database, but the log never made it" in find_problem()


def test_agent_changed_in_the_database_is_named(agent, reviewer):
    changes = {
        "name": {"name": "renamed"},
        "owner": {"owner": reviewer.model},
        "team": {"team": None},
        "environments": {"environments": ["elsewhere"]},
        "trust_on_behalf_of": {"trust_on_behalf_of": True},
        "is_active": {"is_active": False},
    }
    for name, change in changes.items():
        Agent.objects.update(**change)
        assert find_problem().endswith(f"differs from it in `{name}`.")
        agent.model.save()
    Agent.objects.create(name="added")
    assert "(added) is in the database, but the log never made it" in find_problem()


def test_key_planted_swapped_or_revived_in_the_database_is_named(agent, reviewer):
    revoke_key(agent.model.keys.get(), actor=None)
    assert verify_live().sound
    key = agent.model.keys.get()
    changes = {
        "ends_at": {"ends_at": None},
        "digest": {"digest": hash_secret("sayso_agent_mine")},
        "agent": {"agent": None, "user": reviewer.model},
    }
    for name, change in changes.items():
        Key.objects.filter(pk=key.pk).update(**change)
        assert find_problem().endswith(f"differs from it in `{name}`.")
        key.save()
    planted = Key.objects.create(user=reviewer.model, digest=hash_secret("sayso_user_mine"))
    assert "(held by reviewer) is in the database, but the log never made it" in find_problem()
    Key.objects.filter(pk__in=[planted.pk, key.pk]).delete()
    assert f"key {key.pk} is missing from the database" in find_problem()


@pytest.mark.parametrize(
    ("whole", "run", "name"),
    [(True, "", "everything"), (False, "", "agent deploy-bot"), (False, "r1", "agent deploy-bot, run r1")],
)
def test_stop_lifted_or_put_back_in_the_database_is_named(agent, supervisor, whole, run, name):
    scope = (None if whole else agent.model, run)
    runs.stop(*scope, actor=supervisor.model)
    assert verify_live().sound
    stop = Stop.objects.get()
    Stop.objects.all().delete()
    assert find_problem().endswith(f"the stop of {name} is missing from the database.")
    stop.save()
    runs.resume(*scope, actor=supervisor.model)
    assert verify_live().sound
    stop.save()
    assert f"stop of {name} is in the database" in find_problem()


def test_role_given_during_the_comparison_is_no_difference(reviewer, monkeypatch):
    waiting, walk = [reviewer.model], tables.walk_types

    def read_then_change(*arguments, **options):
        yield from walk(*arguments, **options)
        if waiting:
            change_person(waiting.pop(), roles=[Role.SUPERVISOR], actor=None)

    monkeypatch.setattr(tables, "walk_types", read_then_change)
    assert verify_live().sound
    assert not waiting


def test_policy_changed_in_the_database_is_named(use_policy):
    use_policy("version: 1")
    PolicyVersion.objects.create(number=2, text="version: 1")
    assert "policy version 2 is in the database, but the log never made it" in find_problem()
    PolicyVersion.objects.update(text="version: 1\nrules: []")
    assert "policy version 1 differs from it in `text`" in find_problem()
    PolicyVersion.objects.all().delete()
    assert "policy version 1 is missing" in find_problem()


def test_decision_made_during_the_comparison_is_no_difference(agent, reviewer, monkeypatch):
    waiting, read_headers = [agent.ask()], comparison.read_headers

    def read_then_decide(seqs):
        yield from read_headers(seqs)
        if waiting:
            ok(reviewer.approve(waiting.pop()))

    monkeypatch.setattr(comparison, "read_headers", read_then_decide)
    assert verify_live().sound
    assert not waiting


def test_schedule_verifies_once_in_each_interval(db, clock):
    assert "compliance.tasks.verify_log_if_due" in SCHEDULE
    for hours, count in [(0, 1), (5, 1), (1, 2)]:
        clock(hours=hours)
        tasks.verify_log_if_due()
        assert Verification.objects.count() == count


def test_rollback_under_a_running_server_raises_one_alarm_at_the_next_signing(db):
    with undone():
        append()
        tasks.keep_checkpoint()
    for _ in range(2):
        with pytest.raises(LogError):
            tasks.keep_checkpoint()
    assert "does not extend" in Verification.objects.get().problem


def test_failure_is_a_banner_for_auditors_and_admins_until_it_is_put_right(auditor, admin, reviewer):
    def who_sees():
        people = (auditor, admin, reviewer)
        return [each.name for each in people if BANNER in each.signed_in().get("/", follow=True).text]

    User.objects.filter(username="reviewer").update(is_supervisor=True)
    verify_live()
    assert who_sees() == ["auditor", "admin"]
    assert "differs from it" in auditor.signed_in().get("/audit/").text
    reviewer.model.save()
    verify_live()
    assert who_sees() == []
