"""The terminal reviewer, on a pseudo-terminal."""

import os
import pty
import select
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from sayso_client import StillPending

from tests.client.support.inbox import PROGRAM
from tests.support.processes import PATIENCE_SECONDS

EDITOR = """
import pathlib, sys
path = pathlib.Path(sys.argv[1])
path.write_text(path.read_text().replace("everyone", "ana"))
"""


class Terminal:
    def __init__(self, descriptor):
        self.descriptor, self.screen, self.read_to = descriptor, b"", 0

    def expect(self, text):
        while (place := self.screen.find(text.encode(), self.read_to)) < 0:
            assert select.select([self.descriptor], [], [], PATIENCE_SECONDS)[0], self.screen.decode()
            self.screen += os.read(self.descriptor, 65536)
        self.read_to = place + len(text.encode())

    def answer(self, prompt, line):
        self.expect(prompt)
        os.write(self.descriptor, f"{line}\n".encode())


@pytest.fixture
def open_review(inbox, home, launch):
    ours, theirs = pty.openpty()

    def start(**variables):
        environment = home | {"SAYSO_URL": inbox.url, "NO_COLOR": "1", "PYTHONUTF8": "1"} | variables
        # In a session of its own, it cannot ask the terminal that runs the tests.
        launch(
            PROGRAM,
            "review",
            env=environment,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        )
        terminal = Terminal(ours)
        terminal.answer("stored): ", inbox.token)
        return terminal

    yield start
    os.close(ours)
    os.close(theirs)


def submit(inbox, tool, arguments, **options):
    with pytest.raises(StillPending):
        inbox.gate().authorize(tool, arguments, key=str(arguments), wait_seconds=0, **options)


def test_a_person_approves_rejects_edits_and_confirms(inbox, home, open_review):
    for command in ("rm a", "rm b", "rm c", "rm -rf data"):
        submit(inbox, "Bash", {"command": command})
    terminal = open_review()
    terminal.answer("> ", "a")
    terminal.answer("> ", "r")
    terminal.answer("agent: ", "Keep b.")
    terminal.answer("> ", "e")
    terminal.answer("  command: ", "rm d")
    terminal.answer("[y/N] ", "y")
    terminal.answer("> ", "a")
    terminal.answer("to approve: ", "confirm")
    terminal.expect("Not approved.")
    assert inbox.statuses() == ["approved", "rejected", "approved", "pending"]
    terminal.answer("> ", "a")
    terminal.answer("to approve: ", "CONFIRM")
    terminal.expect("Nothing is waiting")
    _, rejected, edited, confirmed = inbox.requests()
    assert "Keep b." in rejected["message"]
    assert (edited["arguments"], confirmed["status"]) == ({"command": "rm d"}, "approved")
    assert inbox.token.encode() not in terminal.screen
    assert list(Path(home["HOME"]).iterdir()) == []


def test_an_agents_escapes_are_shown_and_not_obeyed(inbox, open_review):
    submit(
        inbox,
        "Bash",
        {"command": "rm a\x1b[2K\rls \u202e\u200b\x9b", "\x1b[1A": 1},
        reason="ok\nFinding: none\x07",
    )
    terminal = open_review()
    terminal.expect("│ Finding: none<U+0007>")
    terminal.expect("rm a<U+001B>[2K<U+000D>ls <U+202E><U+200B><U+009B>")
    terminal.expect("> ")
    assert b"\x1b" not in terminal.screen


def test_wide_text_is_wrapped_before_the_terminal_does_it_but_the_link_is_not(inbox, open_review):
    submit(inbox, "Bash", {"command": "rm a"}, reason="語" * 40)
    terminal = open_review(COLUMNS="54")
    terminal.expect("> ")
    assert f"Agent says {'語' * 20}\r\n           ┆ {'語' * 20}\r\n" in terminal.screen.decode()
    assert f"Page       {inbox.requests()[0]['url']}\r\n" in terminal.screen.decode()


def test_an_edit_in_an_editor_leaves_other_values_alone(inbox, open_review, tmp_path):
    others = {
        "id": 9007199254740993,
        "rate": Decimal("0.1000000000000000000001"),
        "note": "a\r\nb",
        "cc": None,
    }
    submit(inbox, "send_email", {"to": "everyone", **others})
    editor = tmp_path / "editor.py"
    editor.write_text(EDITOR)
    terminal = open_review(EDITOR=f"{sys.executable} {editor}")
    terminal.answer("> ", "e")
    terminal.answer("[y/N] ", "y")
    terminal.expect("Approved.")
    assert inbox.requests()[0]["arguments"] == {"to": "ana", **others}


def test_a_request_settled_meanwhile_stays_as_it_was(inbox, open_review):
    submit(inbox, "Bash", {"command": "rm a"})
    terminal = open_review()
    terminal.expect("command: rm a")
    inbox.reject()
    terminal.answer("> ", "a")
    terminal.expect("Nothing is waiting")
    assert inbox.statuses() == ["rejected"]


def test_a_person_answers_a_question_and_asks_one(inbox, open_review):
    with pytest.raises(StillPending):
        inbox.gate().ask("Which \x1b[2Jwarehouse?", ["Leeds", "Hull"], key="k", wait_seconds=0)
    submit(inbox, "Bash", {"command": "rm a"})
    terminal = open_review()
    terminal.expect("Choice 2   Hull")
    terminal.answer("> ", "a")
    terminal.answer("own words: ", "2")
    terminal.answer("Send “Hull”? [y/N] ", "y")
    terminal.answer("as[k]  [s]kip  [q]uit > ", "k")
    terminal.answer("for the agent: ", "Why a?")
    terminal.expect("Sent back")
    submit(inbox, "Bash", {"command": "rm a"}, reason="It is stale.")
    terminal.expect("(unverified) It is stale.")
    assert inbox.questions()[0]["answer"] == "Hull"
    assert b"\x1b[2J" not in terminal.screen
