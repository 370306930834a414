"""Takes one question from the agent to a person's answer, or to the error that says why there is none."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ._api import Api, quietly
from ._errors import Cancelled, Expired, SaysoError, StillPending, Stopped
from ._flows import Flow, Invoke
from ._models import Question
from ._options import Options, digest, name_run
from ._waiting import Waiter

# The tool that lets a model ask, in every adapter and gateway.
TOOL = "ask_person"
TOOL_DESCRIPTION = (
    "Asks a person a question, and waits for the answer. Use it when you need a fact or a choice that you cannot "
    "find out yourself. Do not use it to get permission: an answer approves nothing, and a call that needs "
    "approval is put to a person anyway. The question may be sent by e-mail or chat, so put no secret in it."
)
TOOL_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "description": "The question, with what a stranger needs to answer it."},
        "choices": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Up to 20 short answers to offer, or none. The person may still write their own.",
        },
    },
    "required": ["text"],
    "additionalProperties": False,
}


class Asking(Waiter[Question]):
    """Of the options, it uses `run`, `key`, `timeout_seconds` and `on_pending`."""

    def __init__(self, api: Api, text: object, choices: Sequence[str] | None, options: Options) -> None:
        """The text and the choices may be a model's, and are Sayso's to check."""
        super().__init__(api)
        self.question: Question | None = None
        self._announce: Any = options.get("on_pending")
        self._key = digest(options["key"]) if options.get("key") else os.urandom(16).hex()
        self._sent = False
        self._body = {
            "text": text,
            "choices": list(choices) if isinstance(choices, tuple) else choices,
            "run": name_run(run) if (run := options.get("run")) else None,
            "timeout_seconds": options.get("timeout_seconds"),
        }

    def await_answer(self, wait_seconds: float | None = None) -> Flow[Question]:
        """Returns only a question that is answered."""
        self._limit_wait(wait_seconds)
        self._sent = True
        try:
            self.question = question = yield from self.api.persist(lambda: self._send(self.api))
        except SaysoError:
            self._sent = False
            raise
        if question.status == "pending" and self._announce:
            yield Invoke(self._announce, (question,))
        while question.status == "pending":
            self.question = question = yield from self._wait(question)
        if question.status != "answered":
            kind = (
                Stopped
                if question.cause == "stopped"
                else Expired
                if question.status == "expired"
                else Cancelled
            )
            raise kind(question.message, question=question)
        return question

    @property
    def has_asked(self) -> bool:
        return self._sent

    def withdraw(self, reason: str, *, within_seconds: float = 2) -> Flow[None]:
        hurried = self.api._replace(timeout_seconds=within_seconds)
        if self.question is None:
            with suppress(SaysoError):  # Its id never arrived. The same key finds it.
                self.question = yield from self._send(hurried)
        if self.question and self.question.status == "pending":
            path = f"/questions/{self.question.id}/cancel"
            yield from quietly(
                hurried.call("POST", path, {"reason": reason}, read=bool), "withdraw the question"
            )

    def _send(self, api: Api) -> Flow[Question]:
        return api.call("POST", "/questions", self._body, key=self._key, read=Question)

    def _read(self, held: Question, wait_seconds: int) -> Flow[Question]:
        path = f"/questions/{held.id}?wait={wait_seconds}"
        return self.api.call("GET", path, read=Question, wait_seconds=wait_seconds)

    def _explain_wait(self, held: Question) -> StillPending:
        return StillPending(f"Nobody has answered yet. The question is at {held.url}", question=held)
