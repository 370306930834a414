"""`sayso-client review`: the inbox in a terminal."""

import getpass
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .. import _json
from .._errors import ApiError, SaysoError, Unavailable
from .._login import read_login
from .._models import Question, Request
from .._session import Session
from .._settings import child_environment, find_url
from .review_card import draw_arguments, draw_card, draw_question
from .terminal import paint, show_plainly

_POLL_SECONDS = 1


def review() -> int:
    if not sys.stdin.isatty():
        raise SaysoError("Reviewing needs a person at a terminal.")
    login = None if os.environ.get("SAYSO_URL") else read_login()
    url = login.url if login else find_url()
    with suppress(EOFError):
        token = getpass.getpass(f"Personal token for {url} (not shown or stored): ").strip()
        if not token.startswith("sayso_user_"):
            raise SaysoError("That is not a personal token. Make one with `sayso user token NAME`.")
        Review(Session(url, token)).work()
    return 0


class Review:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.passed_over: set[tuple[str, int]] = set()

    def work(self) -> None:
        """Goes on until the person quits, which is `EOFError` however they say it."""
        while True:
            waiting = self._await_requests()
            first, place = waiting[0], f"1 of {len(waiting)} waiting"
            print(draw_question(first, place) if isinstance(first, Question) else draw_card(first, place))
            while not (self._answer(first) if isinstance(first, Question) else self._consider(first)):
                pass

    def _await_requests(self) -> list[Request | Question]:
        said = ""
        while True:
            try:
                if waiting := self._list_waiting():
                    return waiting
                news = "Nothing is waiting for you. Watching for more; Ctrl-C quits."
            except Unavailable as error:
                news = error.message
            if news != said:
                print(f"\n{paint(show_plainly(said := news), 'dim')}")
            time.sleep(_POLL_SECONDS)

    def _list_waiting(self) -> list[Request | Question]:
        waiting = [*self._list_pending("/requests", Request), *self._list_pending("/questions", Question)]
        return sorted(waiting, key=lambda each: each.raw["expires_at"])

    def _list_pending(self, path: str, kind: Callable[[Any], Request | Question]) -> list[Request | Question]:
        def read(page: Any) -> tuple[list[Request | Question], str]:
            # Only the query of `next` is used, so the token goes to no other address.
            return list(map(kind, page["results"])), urlsplit(page["next"] or "").query

        requests, query = [], "status=pending"
        while query:
            page, query = self.session.run(self.session.api.call("GET", f"{path}?{query}", read=read))
            requests += [request for request in page if _identify(request) not in self.passed_over]
        return requests

    def _answer(self, question: Question) -> bool:
        """Returns whether the person is done with this question."""
        match _ask("\n[a]nswer  [s]kip  [q]uit > ").lower():
            case "a" | "answer":
                numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
                typed = _ask("A choice's number, or your own words: " if numbered else "Your answer: ")
                text = numbered.get(typed, typed)
                if text != typed and _ask(f"Send “{show_plainly(text)}”? [y/N] ").lower() not in ("y", "yes"):
                    return False
                return self._send_words(f"/questions/{question.id}/answer", {"text": text}, "Answered.")
            case "s" | "skip":
                self.passed_over.add(_identify(question))
                return True
            case "q" | "quit":
                raise EOFError
        return False

    def _send_words(self, path: str, body: dict[str, Any], done: str) -> bool:
        if not body["text"]:
            print("Nothing was sent.")
            return False
        try:
            self.session.run(self.session.api.call("POST", path, body, read=bool))
        except SaysoError as error:
            print(show_plainly(error.message))
            return isinstance(error, ApiError) and error.code in ("stale_revision", "not_pending")
        print(paint(done, "bold"))
        return True

    def _consider(self, request: Request) -> bool:
        """Returns whether the person is done with this request."""
        match _ask("\n[a]pprove  [r]eject  [e]dit  as[k]  [s]kip  [q]uit > ").lower():
            case "a" | "approve":
                return self._decide(request, decision="approve")
            case "r" | "reject":
                return self._decide(request, decision="reject", reason=_ask("Reason, for the agent: "))
            case "e" | "edit":
                return self._edit(request)
            case "k" | "ask":
                body = {"text": _ask("Your question, for the agent: "), "revision": request.raw["revision"]}
                return self._send_words(f"/requests/{request.id}/ask", body, "Sent back with your question.")
            case "s" | "skip":
                self.passed_over.add(_identify(request))
                return True
            case "q" | "quit":
                raise EOFError
        return False

    def _edit(self, request: Request) -> bool:
        arguments = _ask_for_edit(request.arguments)
        if arguments is None or _json.same(arguments, request.arguments):
            print("Nothing changed.")
            return False
        print(paint("New arguments", "dim"), *draw_arguments(arguments), sep="\n")
        if _ask("Approve it like this? [y/N] ").lower() not in ("y", "yes"):
            return False
        return self._decide(request, decision="edit", arguments=arguments)

    def _decide(self, request: Request, **decision: Any) -> bool:
        body = {"revision": request.raw["revision"], **decision}
        try:
            answer = self.session.run(self.session.api.about(request.id, "POST", "/decisions", body))
        except SaysoError as error:
            return self._recover(request, decision, error)
        if answer.status == "pending" and decision["decision"] == "approve":
            self.passed_over.add(_identify(answer))
        print(
            paint(
                "Recorded. It still needs approval."
                if answer.status == "pending"
                else f"{answer.status.capitalize()}.",
                "bold",
            )
        )
        return True

    def _recover(self, request: Request, decision: dict[str, Any], error: SaysoError) -> bool:
        code = error.code if isinstance(error, ApiError) else ""
        if code == "confirmation_required" and "confirm" not in decision:
            if _ask(f"Type {paint('CONFIRM', 'high')} to approve: ") == "CONFIRM":
                return self._decide(request, **decision, confirm="CONFIRM")
            print("Not approved.")
            return False
        print(show_plainly(error.message))
        if code == "already_decided":
            self.passed_over.add(_identify(request))
        return code in ("stale_revision", "not_pending", "already_decided")


def _identify(request: Request | Question) -> tuple[str, int]:
    return request.id, request.raw.get("revision", 1)


def _ask(prompt: str) -> str:
    # Keys pressed before the question appeared must not answer it.
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    return input(prompt).strip()


def _ask_for_edit(arguments: dict[str, Any]) -> dict[str, Any] | None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    try:
        edited = _edit_in(editor, arguments) if editor else _edit_by_field(arguments)
    except (ValueError, OSError, subprocess.CalledProcessError) as error:
        print(f"The edit cannot be used: {show_plainly(str(error))}")
        return None
    return edited if isinstance(edited, dict) else None


def _edit_in(editor: str, arguments: dict[str, Any]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "arguments.json")
        path.write_text(_json.dumps(arguments, indent="  ") + "\n")
        subprocess.run([*shlex.split(editor), path], check=True, env=child_environment())
        return _json.loads(path.read_bytes())


def _edit_by_field(arguments: dict[str, Any]) -> dict[str, Any]:
    print("Type each new value, or Enter to keep it. Set EDITOR to use your editor.")
    edited = dict(arguments)
    for name, value in arguments.items():
        is_text = isinstance(value, str)
        if typed := _ask(f"  {_json.dumps(name)[1:-1]}{'' if is_text else ' (JSON)'}: "):
            edited[name] = typed if is_text else _json.loads(typed)
    return edited
