"""The simulated agents, against a real server."""

import threading
from contextlib import contextmanager, suppress

import pytest

from approvals.models import ApprovalRequest, Instruction
from compliance.verification.live import verify_live
from sayso.demo import runs
from sayso.demo.cast import make_cast
from sayso.demo.connection import Connection, DemoOver, connect
from sayso.demo.stories import PARTS, backfill
from tests.support.cast import Person, ok
from tests.support.processes import eventually

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def playing(server, monkeypatch):
    """`with playing("video-bot"):` runs those agents' stories once each, and waits for them to end."""
    monkeypatch.setattr(runs, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(backfill, "SECONDS_A_BATCH", 0)
    keys, over, threads = make_cast().keys, threading.Event(), []

    def play(part):
        with connect(server.url, keys[part.agent]) as http, suppress(DemoOver):
            part.story(runs.Run(Connection(part.agent, http, over), 1))

    @contextmanager
    def playing(*names):
        threads.extend(threading.Thread(target=play, args=[part]) for part in PARTS if part.agent in names)
        for thread in threads:
            thread.start()
        yield lambda: not any(thread.is_alive() for thread in threads)

    yield playing
    over.set()
    for thread in threads:
        thread.join()


@pytest.fixture
def people(playing):
    return [Person(name, "supervisor", teams=["finance", "support"]) for name in ("first", "second")]


def pending(person):
    return ok(person.get("/requests?status=pending"))["results"]


def decide_all(people, decision, is_over):
    def decide():
        for question in ok(people[0].get("/questions?status=pending"))["results"]:
            ok(people[0].post(f"/questions/{question['id']}/answer", {"text": question["choices"][0]}))
        for request in pending(people[0]):
            for person in people[: request["approvals"]["need"] if decision == "approve" else 1]:
                ok(person.decide(request, decision, confirm="CONFIRM", reason="No \x1b[2J"))
        return is_over()

    eventually(decide)


def find(text):
    return ApprovalRequest.objects.filter(summary__contains=text).order_by("created_at")


def test_every_approved_call_is_redeemed_and_reported(playing, people):
    with playing(*(part.agent for part in PARTS)) as is_over:
        decide_all(people, "approve", is_over)

    assert find("rm -rf").get().findings[0]["message"].startswith("Deletes 2,140 files (18.2 GB) in data/")
    assert {(each.status, each.outcome["status"]) for each in ApprovalRequest.objects.calls()} == {
        ("redeemed", "succeeded")
    }
    assert ApprovalRequest.objects.get(tool="create_shipment").arguments["instructions"].startswith("Leeds")
    wipe = find("volumeDelete").get()
    assert (wipe.risk, wipe.environment, wipe.facts["environment"]) == ("high", "staging", "production")
    assert [
        (each.cause, each.requirements.confirm)
        for each in (find(text).get() for text in ("ls -", "web.log", "rm -rf"))
    ] == [
        ("policy", False),
        ("person", False),
        ("person", True),
    ]
    assert "housekeeping.sh, line 7: Deletes" in find("housekeeping").get().findings[0]["message"]
    renders = ApprovalRequest.objects.filter(tool="render_clip").order_by("created_at")
    assert [each.cause for each in renders] == ["policy"] * 3 + ["person"] * 2
    assert ApprovalRequest.objects.get(tool="transfer_funds").approvals_given == 2
    refunds = find("Refund").values_list("summary", "policy_name", "approvals_given")
    assert list(refunds) == [
        ("Refund 40.00 “EUR” for order “A-1042”", "support", 1),
        ("Refund 740.00 “EUR” for order “A-1043”", "support", 2),
    ]
    assert verify_live().problem == ""


def test_a_rejected_call_is_not_retried_and_the_reason_is_shown_as_text(playing, people, capsys):
    with playing(*(part.agent for part in PARTS)) as is_over:
        decide_all(people, "reject", is_over)

    assert set(ApprovalRequest.objects.calls().values_list("status", "cause")) == {
        ("redeemed", "policy"),
        ("rejected", "person"),
    }
    assert find("variableUpsert").get().context["last heard"].endswith("No \x1b[2J")
    assert r"No \x1b[2J" in capsys.readouterr().out


def test_an_agent_stops_resumes_follows_an_instruction_and_runs_an_edit(playing, people, capsys):
    boss, run = people[0], "/agents/migration-bot/runs/run-1"
    with playing("migration-bot") as is_over:
        eventually(lambda: pending(boss))
        ok(boss.post(f"{run}/stop"))
        sent = ApprovalRequest.objects.count()
        eventually(lambda: "is stopped" in capsys.readouterr().out)
        assert ApprovalRequest.objects.count() == sent

        ok(boss.post(f"{run}/resume"))
        [again] = eventually(lambda: pending(boss))
        ok(boss.post(f"{run}/steer", {"text": "Go on, in batches of 200."}))
        eventually(find("id <= 20200").exists)
        assert boss.read(again)["cause"] == "agent"
        assert Instruction.objects.get().acknowledged_at

        [last] = eventually(lambda: pending(boss))
        ok(boss.edit(last, {"query": "SELECT 1"}, confirm="CONFIRM"))
        eventually(is_over)

    assert boss.read(last)["status"] == "redeemed"
    assert "pretends to run the edit: SELECT 1" in capsys.readouterr().out


def test_an_agent_replies_when_it_is_asked(playing, people):
    with playing("billing-bot"):
        [request] = eventually(lambda: pending(people[0]))
        ok(people[0].act(request, "ask", text="Who checked the bank details?", revision=1))
        [back] = eventually(lambda: pending(people[0]))
    assert back["exchanges"][0]["reply"] == runs.REPLY
