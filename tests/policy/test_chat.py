"""`chat: true` holds for a call only if it holds for all that the call waits for."""

import pytest

from policy import load_policy
from risk import Call, Risk

REMOVING = "rules: [{match: {command: 'rm *'}, handling: review, chat: true}]"


@pytest.mark.parametrize(
    ("text", "command", "chat"),
    [
        ("version: 1", "rm notes.txt", False),
        (REMOVING, "rm notes.txt", True),
        (REMOVING, "ls && rm notes.txt", True),
        (REMOVING, "rm notes.txt && npm install", False),
        (REMOVING, "rm -rf data/imports", False),  # The high tier asks for CONFIRM.
        (f"tiers: {{medium: {{handling: ask}}}}\n{REMOVING}", "rm notes.txt && npm install", False),
        ("tiers: {medium: {chat: true}}", "rm notes.txt && npm install", True),
        ("tiers: {medium: {chat: true}}\nrules: [{match: {command: 'rm *'}, chat: false}]", "rm a", False),
        ("tiers: {medium: {chat: true}}\nrules: [{match: {command: 'rm *'}, confirm: true}]", "rm a", False),
        ("tiers: {medium: {chat: true, browser_only: true}}", "rm notes.txt", False),
    ],
)
def test_every_held_step_must_allow_it(text, command, chat):
    verdict = load_policy(text).judge(Call("Bash", {"command": command}, {"cwd": "/srv/app"}))
    assert verdict.requirements.chat is chat


def test_a_risk_that_the_agent_declares_brings_its_own_tier():
    call = Call("Bash", {"command": "rm notes.txt"}, {"cwd": "/srv/app"}, declared_risk=Risk.HIGH)
    assert not load_policy(REMOVING).judge(call).requirements.chat
