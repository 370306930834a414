"""A gate for your own tests, with no server."""

import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any, Unpack

import httpx

from . import _json
from ._gate import AsyncGate, Gate
from ._models import Instruction, Question, Request
from ._options import Options
from ._values import to_json

__all__ = ["FakeGate"]

_URL = "http://sayso.invalid"


class FakeGate(Gate):
    """Decides at once, as you tell it, and denies the rest. `tool` is a glob; the latest match wins.

    It fakes only the server, so your code meets the real client, with its errors and its rules for replays.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._server = _Server()
        transport = httpx.MockTransport(self._server.answer)
        super().__init__(_URL, "fake", retry_seconds=0, transport=transport, **options)

    @property
    def requests(self) -> list[Request]:
        """Everything submitted, in order, as it now stands."""
        return [Request(dict(request)) for request in self._server.requests.values()]

    @property
    def questions(self) -> list[Question]:
        """Everything asked, in order."""
        return [Question(dict(question)) for question in self._server.questions.values()]

    def answer(self, text: str, to: str = "*") -> None:
        """Answers the questions whose text matches the glob `to`. Any other expires."""
        self._server.answers.append((to, text))

    def send_back(self, tool: str, question: str) -> None:
        """Returns the call with a reviewer's question."""
        message = f"A person has a question about this call, so it has not run. Their question: {question}"
        answer = {"status": "cancelled", "cause": "asked", "comment": question, "message": message}
        self._server.rules.append((tool, answer))

    def approve(self, tool: str = "*", comment: str = "") -> None:
        answer = {"status": "approved", "cause": "person", "comment": comment}
        self._server.rules.append((tool, answer | {"message": f"Approved. {comment}".strip()}))

    def edit(self, tool: str, arguments: Mapping[str, Any]) -> None:
        """Approves the call with `arguments` in place of its own."""
        self.approve(tool)
        message = f"A person edited the arguments to {_json.dumps(to_json(arguments))}."
        self._server.rules[-1][1].update(arguments=to_json(arguments), edited=True, message=message)

    def reject(self, tool: str = "*", reason: str = "") -> None:
        message = f"A person rejected this call. {reason}".strip()
        self._server.rules.append((tool, {"status": "rejected", "cause": "person", "message": message}))

    def expire(self, tool: str = "*") -> None:
        message = "Nobody decided in time."
        self._server.rules.append((tool, {"status": "expired", "cause": "timeout", "message": message}))

    def stop(self) -> None:
        """Stops every run."""
        self._server.stopped = True

    def steer(self, text: str, author: str = "supervisor") -> None:
        self._server.instructions.append(
            Instruction({"id": uuid.uuid4().hex, "text": text, "author": author})
        )

    @contextmanager
    def replacing(self, gate: Gate | AsyncGate) -> Iterator["FakeGate"]:
        """Answers for `gate` inside the block, also in the functions that it already guards."""
        real, gate._session = gate._session, self._session
        try:
            yield self
        finally:
            gate._session = real


class _Server:
    def __init__(self) -> None:
        self.rules: list[tuple[str, dict[str, Any]]] = []
        self.requests: dict[str, dict[str, Any]] = {}
        self.answers: list[tuple[str, str]] = []
        self.questions: dict[str, dict[str, Any]] = {}
        self.instructions: list[Instruction] = []
        self.stopped = False
        self._lock = threading.Lock()

    def answer(self, sent: httpx.Request) -> httpx.Response:
        with self._lock:
            answer = self._route(sent, _json.loads(sent.content or b"{}"))
            return httpx.Response(409 if "code" in answer else 200, content=_json.dumps(answer))

    def _route(self, sent: httpx.Request, body: dict[str, Any]) -> dict[str, Any]:
        match sent.url.path.split("/")[3:]:
            case ["requests"]:
                return self._submit(_choose_id(sent), body)
            case ["questions"]:
                return self.questions.setdefault(_choose_id(sent), self._ask(_choose_id(sent), body))
            case ["requests", identifier, *action]:
                return self._change(self.requests[identifier], "".join(action), body)
            case ["instructions", identifier, "acknowledge"]:
                self.instructions = [entry for entry in self.instructions if entry.id != identifier]
                return {}
            case _:
                instructions = [entry.raw for entry in self.instructions]
                return {"state": "stopped" if self.stopped else "active", "instructions": instructions}

    def _submit(self, identifier: str, body: dict[str, Any]) -> dict[str, Any]:
        blank = {"id": identifier, "url": f"{_URL}/requests/{identifier}/", "risk": "medium", "edited": False}
        blank |= {"proceed": False, "outcome": None, "instructions": [], "expires_at": None, "reason": ""}
        stored = {"facts": _set_ceilings(body["facts"]), "sent": body}
        request = self.requests.setdefault(identifier, blank | body | self._decide(body["tool"]) | stored)
        if not all(_json.same(request["sent"].get(name), body.get(name)) for name in ("tool", "arguments")):
            detail = "This key was used for another call."
            return {"code": "idempotency_conflict", "detail": detail, "request": request}
        return request

    def _ask(self, identifier: str, body: dict[str, Any]) -> dict[str, Any]:
        question = body | {"id": identifier, "url": f"{_URL}/requests/{identifier}/", "expires_at": None}
        question |= {"choices": body["choices"] or [], "answer": None}
        if self.stopped:
            return question | self._decide("") | {"status": "cancelled"}
        for glob, text in reversed(self.answers):
            if fnmatchcase(str(body["text"]), glob):
                message = f"A person answered. The answer approves no call. They said: {text}"
                return question | {
                    "status": "answered",
                    "cause": "person",
                    "answer": text,
                    "message": message,
                }
        return question | {"status": "expired", "cause": "timeout", "message": "Nobody answered in time."}

    def _decide(self, tool: str) -> dict[str, Any]:
        if self.stopped:
            return {"status": "denied", "cause": "stopped", "message": "A person stopped this agent."}
        denial = {
            "status": "denied",
            "cause": "policy",
            "message": f"The fake gate has no answer for {tool}.",
        }
        return next((answer for glob, answer in reversed(self.rules) if fnmatchcase(tool, glob)), denial)

    def _change(self, request: dict[str, Any], action: str, body: dict[str, Any]) -> dict[str, Any]:
        if action == "outcome":
            request["outcome"] = request["outcome"] or body
        elif action and request["status"] != "approved":
            return {"code": "not_open" if action == "cancel" else "not_approved", "detail": "It is settled."}
        elif action == "cancel":
            request.update(status="cancelled", cause="agent", message="The agent withdrew this call.")
            request["comment"] = body.get("reason", "")
        elif action == "redeem" and not _still_hold(request["facts"], body["facts"]):
            request.update(status="cancelled", cause="facts_changed", message="The facts changed.")
            return {"code": "facts_changed", "detail": request["message"]}
        elif action == "redeem":
            request["status"] = "redeemed"
            return request | {"proceed": True}
        return request


def _choose_id(sent: httpx.Request) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, sent.headers["Idempotency-Key"]).hex


def _set_ceilings(value: Any) -> Any:
    if isinstance(value, dict) and "$count" in value:
        return {"$at_most": value["$count"] + (value["$count"] + 9) // 10} | value
    if isinstance(value, dict):
        return {name: _set_ceilings(member) for name, member in value.items()}
    return list(map(_set_ceilings, value)) if isinstance(value, list) else value


def _still_hold(reviewed: Any, fresh: Any) -> bool:
    if isinstance(reviewed, dict) and isinstance(fresh, dict):
        if "$count" in reviewed and "$count" in fresh:
            return bool(fresh["$count"] <= reviewed["$at_most"])
        return reviewed.keys() == fresh.keys() and all(
            _still_hold(reviewed[key], fresh[key]) for key in fresh
        )
    if isinstance(reviewed, list) and isinstance(fresh, list):
        return len(reviewed) == len(fresh) and all(map(_still_hold, reviewed, fresh))
    return _json.same(reviewed, fresh)
