"""One run of a simulated agent. It speaks the whole protocol, and only pretends to run its tools."""

import secrets
import textwrap
from dataclasses import dataclass, field, replace
from http import HTTPStatus

from sayso.demo.connection import Connection, Json, Refused

POLL_SECONDS = 3
REPLY = "I am only a simulated agent, so I cannot say. A real model would answer your question here."


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json
    reason: str
    impact: str = ""
    facts: Json = field(default_factory=dict)
    context: Json = field(default_factory=dict)
    attachments: list[Json] = field(default_factory=list)
    on_behalf_of: str = ""
    result: str = "Done."
    """What the tool would have said."""
    measured: Json = field(default_factory=dict)
    """What a hook would have found for each kind of look that Sayso asks for."""


def shell(command: str, reason: str, *, impact: str = "", result: str = "Done.") -> Call:
    return Call("Bash", {"command": command}, reason, impact, {"cwd": "/home/dev/shop"}, result=result)


class Run:
    def __init__(self, link: Connection, number: int) -> None:
        self.link, self.number, self.name = link, number, f"run-{number}"
        self.task = ""
        self.instructions: list[str] = []
        """Those that people have given in this run, oldest first."""
        self._last_word = ""

    def do(self, call: Call) -> Json | None:
        """The arguments that ran, which a person may have edited. None means: change course."""
        return self.do_together([call])[0]

    def do_together(self, calls: list[Call]) -> list[Json | None]:
        ran: list[Json | None] = [None] * len(calls)
        heard = len(self.instructions)
        self.check_in()
        if len(self.instructions) > heard:
            return ran
        waiting = {place: self._submit(call) for place, call in enumerate(calls)}
        while waiting:
            for place, request in list(waiting.items()):
                request = self._poll(request, POLL_SECONDS / len(waiting))
                if request["status"] == "pending" and len(self.instructions) > heard:
                    request = self._act(request, "cancel", {"reason": "Following a new instruction."})
                if request["status"] == "approved":
                    request = self._redeem(request, calls[place])
                if request["cause"] == "stopped":
                    self.check_in()
                    waiting[place] = self._submit(calls[place])
                elif request["cause"] == "asked":
                    self.link.say(f"is asked, and replies: {request['comment']}")
                    waiting[place] = self._submit(replace(calls[place], reason=REPLY))
                elif request["status"] != "pending":
                    ran[place] = self._conclude(request, calls[place])
                    del waiting[place]
        return ran

    def ask(self, text: str, choices: list[str]) -> str | None:
        """A person's answer, if one comes."""
        self.check_in()
        body = {"text": text, "choices": choices, "run": self.name}
        question = self.link.post("/questions", body, idempotency_key=secrets.token_hex(16))
        self.link.say(f"asks: {text}")
        while question["status"] == "pending":
            question = self.link.get(f"/questions/{question['id']}?wait={POLL_SECONDS}")
        self.link.say(f"is told: {question['message']}")
        answer: str | None = question["answer"]
        return answer

    def check_in(self) -> None:
        """The check between a loop's steps. Returns only when the run is not stopped."""
        if self._is_stopped():
            self.link.say("is stopped, and does nothing until it is resumed")
            while self._is_stopped():
                self.link.pause(POLL_SECONDS)
            self.link.say("is resumed, and goes on")

    def _is_stopped(self) -> bool:
        state = self.link.get(f"/agents/me/runs/{self.name}")
        self._acknowledge(state["instructions"])
        return bool(state["state"] == "stopped")

    def _acknowledge(self, instructions: list[Json]) -> None:
        for instruction in instructions:
            self.link.post(f"/instructions/{instruction['id']}/acknowledge")
            self.link.say(f"changes course, as {instruction['author']} says: {instruction['text']}")
            self.instructions.append(instruction["text"])
            self._last_word = f"{instruction['author']}: {instruction['text']}"

    def _submit(self, call: Call) -> Json:
        context = {"task": self.task, **call.context}
        if self._last_word:
            context["last heard"] = self._last_word
        sent = {name: value for name, value in vars(call).items() if name not in ("result", "measured")}
        body = sent | {"context": context, "run": self.name}
        path, key = f"/requests?can_look={','.join(call.measured)}", secrets.token_hex(16)
        while "look" in (request := self.link.post(path, body, idempotency_key=key)):
            for kind, subjects in request["look"].items():
                answers = call.facts.setdefault("looks", {}).setdefault(kind, {})
                answers.update(dict.fromkeys(subjects, call.measured[kind]))
        if request["status"] == "pending":
            self.link.say(f"waits ({request['risk']} risk): {_describe(request)}")
        return request

    def _poll(self, request: Json, seconds: float) -> Json:
        if request["status"] == "pending":
            request = self.link.get(f"/requests/{request['id']}?wait={seconds:.1f}")
            self._acknowledge(request["instructions"])
        return request

    def _redeem(self, request: Json, call: Call) -> Json:
        body = {"tool": call.tool, "arguments": request["arguments"], "facts": call.facts}
        return self._act(request, "redeem", body | {"attempt": secrets.token_hex(16)})

    def _act(self, request: Json, action: str, body: Json) -> Json:
        """The request as it stands afterwards, also if a person got there first."""
        try:
            return self.link.post(f"/requests/{request['id']}/{action}", body)
        except Refused as refusal:
            if refusal.status != HTTPStatus.CONFLICT:
                raise
            return self.link.get(f"/requests/{request['id']}")

    def _conclude(self, request: Json, call: Call) -> Json | None:
        if request["proceed"]:
            result = "Done, as edited." if request["edited"] else call.result
            self._act(request, "outcome", {"status": "succeeded", "summary": f"Simulated: {result}"})
            self.link.say(f"pretends to run{' the edit' * request['edited']}: {_describe(request)}")
            return dict(request["arguments"])
        if request["cause"] == "agent":
            self.link.say(f"withdraws: {_describe(request)}")
        else:
            self._last_word = request["message"]
            self.link.say(f"is told: {request['message']}")
        return None


def _describe(request: Json) -> str:
    arguments = request["arguments"]
    source = arguments["body"] if isinstance(arguments.get("body"), dict) else arguments
    words = [value for value in source.values() if isinstance(value, str) and "\n" not in value]
    text = (
        request["title"]
        or source.get("command")
        or source.get("query")
        or " ".join([request["tool"], *words])
    )
    return textwrap.shorten(str(text), 90, placeholder=" …")
