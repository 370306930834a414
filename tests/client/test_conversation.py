"""What the hook takes from a transcript. The real hosts' own are read in test_hosts.py."""

import json
import os

import pytest
from sayso_client import Request
from sayso_client._cli.review_card import draw_card
from sayso_client._conversation import Conversation
from sayso_client._hooks.hosts import HOSTS
from sayso_client._hooks.transcripts import Reading, read_conversation

from tests.client.support.hosts import run_client
from tests.client.test_hook import describe, finish, hook  # noqa: F401 (a fixture)

CLAUDE = HOSTS["claude-code"]


def typed(text, prompt="now", **more):
    return {"type": "user", "promptId": prompt, "message": {"content": text}, **more}


def answered(message, *, text=None, call=None):
    part = {"type": "text", "text": text} if text else {"type": "tool_use", "id": call}
    return {"type": "assistant", "message": {"id": message, "content": [part]}}


EARLIER = [
    typed("Fix the tests.", "before"),
    answered("m1", text="Running them."),
    answered("m1", call="0"),
    typed([{"type": "tool_result", "tool_use_id": "0", "content": "Passed."}], "before"),
]
CURRENT = [typed("Tidy up."), answered("m2", text="Removing it."), answered("m2", call="1")]
NOT_TYPED = [typed("A skill.", isMeta=True), typed("<task-notification>")]
TYPED_MEANWHILE = {"attachment": {"type": "queued_command", "prompt": "Stop."}}


@pytest.fixture
def transcribe(tmp_path):
    def append(entries, command="rm notes.txt"):
        with (path := tmp_path / "session.jsonl").open("a") as file:
            file.writelines(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)
        return describe("claude-code", command, transcript_path=str(path), prompt_id="now")

    return append


@pytest.mark.parametrize(
    ("entries", "asked", "said", "is_behind"),
    [
        (CURRENT, "Tidy up.", "Removing it.", False),
        ([], "", "", True),
        (CURRENT[:2], "Tidy up.", "", True),
        ([*CURRENT[:2], answered("m3", call="1")], "Tidy up.", "", False),
        ([CURRENT[0], *NOT_TYPED, *CURRENT[1:]], "Tidy up.", "Removing it.", False),
        ([CURRENT[0], {"padding": "x" * 2_000_000}, *CURRENT[1:]], "", "Removing it.", False),
        ([CURRENT[0], TYPED_MEANWHILE, *CURRENT[1:]], "Stop.", "Removing it.", False),
    ],
)  # fmt: skip
def test_only_words_that_belong_to_the_call_are_taken(transcribe, entries, asked, said, is_behind):
    assert read_conversation(CLAUDE, transcribe(EARLIER + entries)) == ((asked, said), is_behind)


@pytest.mark.parametrize("host", HOSTS.values())
def test_an_unreadable_transcript_costs_only_the_words(host, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "odd").write_bytes(b'\xff"assistant"\n["1","assistant","response_item",{"type":"gemini"}]\n')
    for path in (None, 7, *(str(tmp_path / name) for name in ("pipe", "odd", "."))):
        assert read_conversation(host, describe("codex", "ls", transcript_path=path)) == Reading()


def test_long_text_keeps_its_start_and_its_last_lines():
    Conversation("Why?\ud800\n" + "a log line\n" * 9999 + "Now fix it.").add_to(options := {})
    asked = options["context"]["user_asked"]
    assert (asked[:6], asked[-22:], "…\na log" in asked) == ("Why??\n", "a log line\nNow fix it.", True)
    assert len(asked) <= 2000


def test_a_held_call_is_asked_about_once_even_if_its_words_never_come(transcribe, hook, inbox, environment):  # noqa: F811
    process = hook("claude-code", transcribe(EARLIER + CURRENT[:1]), environment)
    request = inbox.approve()
    assert request["context"] == {"user_asked": "Tidy up.", "host": "Claude Code"}
    assert "Unverified, as the agent reports it:\nUser asked Tidy up.\n" in draw_card(
        Request(request), "1 of 1"
    )
    assert (finish(process)[0], inbox.statuses()) == (0, ["redeemed"])


def test_it_can_be_switched_off(transcribe, hook, inbox, environment, tmp_path):  # noqa: F811
    run_client("install", "claude-code", "--no-conversation", env=environment)
    assert "--no-conversation" in (tmp_path / "home" / ".claude" / "settings.json").read_text()
    finish(hook("claude-code", transcribe(CURRENT, "ls"), environment, "--no-conversation"))
    assert inbox.requests()[0]["context"] == {"host": "Claude Code"}
