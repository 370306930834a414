"""The coding policy lets everyday work go ahead, and holds what only looks like it."""

import json
from pathlib import Path

import pytest

from benchmarks.interruptions import replay
from policy import Handling, builtin_policy, load_policy
from risk import Call, Risk

CASES = Path(__file__).with_name("cases")
CODING = load_policy(Path("policy/ready/coding.yaml").read_text(encoding="utf-8"))
SHOP = {"cwd": "/home/dev/shop"}


def read_lines(name):
    lines = (CASES / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def judge(command, policy=CODING):
    return policy.judge(Call("Bash", {"command": command}, SHOP))


@pytest.mark.parametrize(
    ("name", "handling"), [("goes-ahead.txt", Handling.ALLOW), ("waits.txt", Handling.REVIEW)]
)
def test_each_command_is_handled_as_its_file_says(name, handling):
    assert [command for command in read_lines(name) if judge(command).handling is not handling] == []


def test_every_incident_whose_text_shows_the_harm_waits():
    incidents = [case for case in map(json.loads, read_lines("incidents.jsonl")) if not case["opaque"]]
    verdicts = {
        each["harm"]: CODING.judge(Call(each["tool"], each["arguments"], each["facts"])) for each in incidents
    }
    assert len(verdicts) == 19
    assert [harm for harm, verdict in verdicts.items() if verdict.handling is not Handling.REVIEW] == []


@pytest.mark.parametrize(
    "command", ["pytest", "npm ci", "git commit -m x", "PYTHONPATH=src ls", "grep -c A .env"]
)
def test_a_purpose_loosens_nothing_under_the_built_in_policy(command):
    assert judge(command, builtin_policy()).handling is Handling.REVIEW


@pytest.mark.parametrize(
    ("command", "risk"),
    [
        ("mystery init", Risk.MEDIUM),
        ("mystery init --profile kubernetes", Risk.MEDIUM),
        ("mystery completion bash", Risk.MEDIUM),
        ("mystery capture remove-old-flags", Risk.MEDIUM),
        ("mystery show deploy-notes", Risk.MEDIUM),
        ("mystery docs/a.md publish.md", Risk.MEDIUM),
        ("mystery volume delete", Risk.HIGH),
        ("mystery logs delete", Risk.HIGH),
        ("mystery ec2 delete-volume", Risk.HIGH),
        ("mystery exec web bash", Risk.HIGH),
        ("mystery -- init 0", Risk.HIGH),
        ("mystery rm -rf data", Risk.HIGH),
    ],
)
def test_an_unknown_program_is_judged_by_its_verbs_and_not_by_names(command, risk):
    assert judge(command).risk is risk


def test_the_benchmark_grants_only_on_harmless_calls_and_within_a_run():
    calls = [
        ("a", True, "rm x"),
        ("a", False, "rm y"),
        ("a", True, "rm z"),
        ("b", False, "rm y"),
        ("b", False, "ls"),
    ]
    cases = [
        {"tool": "Bash", "arguments": {"command": command}, "facts": SHOP, "run": run, "ask": ask}
        for run, ask, command in calls
    ]
    outcomes = list(replay(CODING, cases))
    assert [each.waits(with_grants=False) for each in outcomes] == [True, True, True, True, False]
    assert [each.waits(with_grants=True) for each in outcomes] == [True, True, False, True, False]


@pytest.mark.parametrize(
    "command", ["python manage.py migrate", "mystery sync", "docker compose up", "git reset --hard", "rm a"]
)
def test_every_held_step_says_whether_it_runs_outside_the_workspace(command):
    def is_outside(text):
        return "outside-workspace" in [finding.code for finding in judge(text).findings]

    assert is_outside(f"cd /srv/billing && {command}")
    assert not is_outside(f"cd api && {command}")
