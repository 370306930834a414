"""The scheduled run, with slices so small that the story takes many."""

from copy import copy
from dataclasses import replace
from uuid import UUID, uuid4

import pytest
from django.db import connection, transaction
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from approvals.actions import runs
from approvals.models import ApprovalRequest, Cooldown, Decision, Instruction, StandingApproval
from audit import bookmark
from audit.bookmark import Bookmark
from audit.entries import Header
from audit.models import Entry, Head, Payload, Verification
from compliance import tasks
from compliance.actions.erasure import erase_request
from compliance.verification.live import verify_live
from tests.support.cast import ok
from tests.support.database import logged, without_triggers
from tests.support.entries import alter, append, forge_next_entry
from tests.support.verification import find_problem, run_cycle, run_scheduled


@pytest.fixture(autouse=True)
def _small_slices(settings):
    settings.VERIFY_SLICE_ENTRIES = 25
    bookmark.report_progress(None)


def rows(request):
    return ApprovalRequest.objects.filter(pk=request["id"])


def delete(rows):
    with without_triggers():
        assert rows._raw_delete("default")


def plant(row, **columns):
    vars(row := copy(row)).update(columns)
    row.save(force_insert=True)


def plant_request(story, id):
    plant(rows(story["cancelled"]).get(), id=id)


def change_header(seq):
    alter(Entry, seq, header=replace(Entry.objects.get(seq=seq).decoded, actor="user:9").encode())


TAMPERING = {
    "header changed": lambda story: change_header(24),
    "header garbled": lambda story: alter(Entry, 25, header="{}"),
    "column changed": lambda story: alter(Entry, 40, agent="other"),
    "payload changed": lambda story: alter(Payload, logged(story["twice"])[0].seq, text="{}"),
    "payload deleted": lambda story: delete(Payload.objects.filter(seq=logged(story["approved"])[2].seq)),
    "entry deleted": lambda story: delete(Entry.objects.filter(seq=logged(story["cancelled"])[0].seq)),
    "entry added": lambda story: forge_next_entry(),
    "head changed": lambda story: Head.objects.update(size=3),
    "request changed": lambda story: rows(story["expired"]).update(reason="Another"),
    "request deleted": lambda story: delete(rows(story["cancelled"])),
    "repeat deleted": lambda story: delete(rows(story["repeated"])),
    "repeats miscounted": lambda story: rows(story["rejected"]).update(repeats=0),
    "uses miscounted": lambda story: StandingApproval.objects.update(uses=0),
    "decision deleted": lambda story: delete(Decision.objects.filter(request=story["twice"]["id"])),
    "first id planted": lambda story: plant_request(story, UUID(int=0)),
    "middle id planted": lambda story: plant_request(story, UUID(int=2**127)),
    "last id planted": lambda story: plant_request(story, UUID(int=2**128 - 1)),
    "part planted": lambda story: plant(Cooldown.objects.first(), id=None, request_id=uuid4()),
    "standing approval deleted": lambda story: delete(StandingApproval.objects.all()),
    "person changed": lambda story: User.objects.update(is_admin=True),
}


def test_whatever_a_whole_verification_reports_is_reported_within_a_cycle_and_stays(story):
    assert run_scheduled().sound
    assert run_scheduled().sound  # Partway, so that some damage is behind the cycle and some ahead.
    partway = Bookmark.read()
    for name, tamper in TAMPERING.items():
        with transaction.atomic():
            tamper(story)
            partway.save()
            results = [each.sound for each in run_cycle(until_failed=True)]
            assert results[-1] is False, name
            assert not run_scheduled().sound, name
            assert not verify_live().sound, name
            transaction.set_rollback(True)


def test_failure_stands_through_sound_slices_until_a_whole_cycle_has_passed(story):
    rows(story["expired"]).update(reason="Another")
    problem = verify_live().problem
    rows(story["expired"]).update(reason="")
    *under_way, last = run_cycle()
    assert ({each.problem for each in under_way}, last.sound) == ({problem}, True)


def test_honest_work_between_the_slices_is_no_failure(story, agent, reviewer, clock):
    began = run_scheduled().finished_at
    clock(seconds=1)
    ok(reviewer.approve(agent.ask({"command": "npm ci"}), standing={}))
    for name in ("approved", "rejected", "edited", "twice", "standing"):
        erase_request(story[name]["id"], actor=None, reason="Asked to")
        agent.ask({"command": "npm ci"}, attempt=f"after {name}")
        append(30)  # More than a slice, which must not keep the cycle from its end.
        assert run_scheduled().problem == ""
    assert Bookmark.read().whole_at > began
    assert all(each.sound for each in run_cycle())


def test_used_approval_made_good_again_is_reported_by_the_next_run(story):
    run_scheduled()
    run_scheduled()
    rows(story["approved"]).update(status="approved", redeemed_at=None, outcome=None)
    assert "differs from its entries in `status`" in run_scheduled().problem


def test_run_reads_no_more_of_a_longer_log(db):
    def count_queries():
        verify_live()
        append(5)
        with CaptureQueriesContext(connection) as queries:
            assert run_scheduled().sound
        assert (Bookmark.read().checked_new, Bookmark.read().checked_old) == (5, 30)
        return len(queries)

    append(100)
    short = count_queries()
    append(1500)
    assert count_queries() == short


def test_run_reads_no_instruction_or_standing_approval_out_of_turn(agent, reviewer, supervisor, monkeypatch):
    append(30)
    ok(reviewer.approve(agent.ask({"command": "npm ci"}, run="r1"), standing={}))
    ok(agent.redeem(agent.ask({"command": "npm ci"}, run="r1")))
    ok(supervisor.post("/agents/deploy-bot/runs/r1/steer", {"text": "Slowly"}))
    ok(supervisor.post("/stop", {"reason": "Ends what is open"}))
    verify_live()
    read, decode = [], Header.decode
    monkeypatch.setattr(
        Header, "decode", lambda text, **options: read.append(text) or decode(text, **options)
    )
    assert run_scheduled().sound
    assert len(read) >= 25
    assert [text for text in read if "instruction" in text or "standing_approval" in text] == []

    Instruction.objects.update(acknowledged_at=timezone.now())
    assert "differs from it in `acknowledged_at`" in run_scheduled().problem


def test_a_cycle_reports_whatever_is_done_to_an_instruction(agent, supervisor):
    heard, waiting = (runs.steer(agent.model, "r1", actor=supervisor.model, text=text) for text in "ab")
    runs.acknowledge_instruction(heard.pk, agent=agent.model)
    assert find_problem() == ""
    for tamper in (
        lambda: Instruction.objects.filter(pk=waiting.pk).update(text="c"),
        lambda: Instruction.objects.filter(pk=waiting.pk).update(id=uuid4()),
        lambda: Instruction.objects.filter(pk=heard.pk).update(acknowledged_at=timezone.now()),
        lambda: plant(waiting, id=uuid4()),
    ):
        with transaction.atomic():
            tamper()
            assert "instruction" in find_problem()
            transaction.set_rollback(True)


def test_new_install_is_not_called_verified_and_its_first_entries_do_not_wait(db):
    def status():
        return render_to_string("compliance/audit/verification.html")

    bookmark.forget()
    tasks.verify_log_if_due()
    assert "has not been verified yet" in status()
    append(3)
    tasks.verify_log_if_due()
    assert "All 3 entries" in status()


def test_rows_in_the_database_cannot_put_a_run_off(agent, clock):
    tasks.verify_log_if_due()
    clock(hours=6)
    Verification.objects.create(sound=True, size=10**9)
    change_header(0)
    tasks.verify_log_if_due()
    assert not Verification.objects.last().sound


@pytest.mark.parametrize("text", ["", "[]", '{"new": 1}'])
def test_without_a_readable_bookmark_everything_is_verified(db, settings, text):
    append(60)
    verify_live()
    settings.CHECKPOINT_PATH.with_suffix(".verified").write_text(text)
    change_header(59)
    tasks.verify_log_if_due()
    assert Verification.objects.last().problem.startswith("Entry 59")


def test_only_auditors_ask_and_the_page_says_what_was_checked(story, auditor, supervisor):
    def status():
        return " ".join(auditor.signed_in().get("/audit/verification/").text.split())

    assert supervisor.signed_in().post("/audit/verification/").status_code == 403
    assert "has not been verified" in status()
    auditor.signed_in().post("/audit/verification/")
    with bookmark.one_verifier(wait=True):
        tasks.verify_log_if_asked()
    assert "Waiting for the verification to start" in status()
    bookmark.report_progress(40)  # As a worker that was killed leaves it.
    assert "Verifying everything: 40%" in status()
    tasks.verify_log_if_asked()
    assert f"All {len(logged())} entries and the tables" in status()
    append(2)
    run_scheduled()
    assert f"2 new and 27 older entries of {len(logged())}" in status()
