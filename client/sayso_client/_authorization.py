"""Takes one tool call from its submission to `proceed`, or to the error that says why not."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from . import _json
from ._api import Api, quietly
from ._errors import ApiError, SaysoError, StillPending, Unavailable, explain_refusal
from ._flows import Flow, Invoke
from ._looks import KINDS, Looks, Wanted, read_wanted
from ._looks.foresight import foresee
from ._models import Request
from ._options import Options, digest, name_run
from ._values import to_json
from ._waiting import Waiter

_LOCAL_OPTIONS = ("facts", "key", "retry_failed", "on_pending")


class Authorization(Waiter[Request]):
    """One execution's case for running. It can be driven again after `StillPending` or an interruption."""

    def __init__(
        self, api: Api, tool: str, arguments: Mapping[str, Any], options: Options, *, can_look: bool = False
    ) -> None:
        """`can_look` is for a caller on the machine where the call will run, which may read its files."""
        super().__init__(api)
        self.tool = tool
        self.options = options
        self.request: Request | None = None
        self._asked = self._arguments = _snapshot(arguments, "arguments")
        self._key = digest(options["key"]) if options.get("key") else _make_token()
        self._attempt = _make_token()
        self._facts_changed = False
        self._can_look = can_look
        self._looks = Looks()
        self._unanswered: dict[str, Any] | None = None

    def authorize(self, wait_seconds: float | None = None) -> Flow[Request]:
        """Returns only a request that says `proceed`."""
        self._limit_wait(wait_seconds)
        try:
            while not (request := (yield from self.await_approval(redeem=True))).proceed:
                self.request = yield from self._persist(self._redeem, request)
        except SaysoError as error:
            self.mention_edit(error)
            raise
        return self._mention_earlier_edit(request)

    def await_approval(self, *, redeem: bool = False) -> Flow[Request]:
        """With `redeem`, a call that needs nobody is redeemed in the round trip that submits it."""
        while True:
            if self.request is None:
                self.request = yield from self._submit(redeem=redeem)
                if self.request.status == "pending" and (announce := self.options.get("on_pending")):
                    yield Invoke(announce, (self.request,))
            elif self.request.proceed or self.request.status == "approved":
                return self.request
            elif self.request.status == "pending":
                self.request = yield from self._wait(self.request)
            else:
                self._key = self._choose_next_key(self.request)
                self._arguments, self.request = self.request.arguments, None

    def mention_edit(self, error: SaysoError) -> None:
        """A failure may be about arguments that the model has never seen."""
        latest = self.request.arguments if self.request else self._arguments
        is_told = (error.request and error.request.edited) or error.message.endswith(_add_edit("", latest))
        if not is_told and not _json.same(latest, self._asked):
            error.message = _add_edit(error.message, latest)
            error.args = (error.message,)

    @property
    def has_asked(self) -> bool:
        return bool(self.request or self._unanswered)

    def withdraw(self, reason: str, *, within_seconds: float = 2) -> Flow[None]:
        """Takes a request that nobody will come back for out of people's inboxes."""
        hurried = self.api._replace(timeout_seconds=within_seconds)
        if self._unanswered:
            # Sayso may hold a request whose id never arrived. The same key finds it.
            with suppress(SaysoError):
                if isinstance(answer := (yield from self._send(hurried, self._unanswered)), Request):
                    self.request = answer
        if self.request and self.request.status in ("pending", "approved"):
            yield from quietly(hurried.cancel(self.request.id, reason), "withdraw the request")

    def _submit(self, *, redeem: bool) -> Flow[Request]:
        details = {name: value for name, value in self.options.items() if name not in _LOCAL_OPTIONS}
        body = _snapshot({name: value for name, value in details.items() if value is not None}, "options")
        body |= {"tool": self.tool, "arguments": self._arguments}
        body["facts"] = yield from self._measure(self._arguments)
        if "run" in body:
            body["run"] = name_run(body["run"])
        self._looks = Looks()
        answer: Request | Wanted = foresee(self._arguments, body["facts"]) if self._can_look else {}
        while not isinstance(answer, Request):
            if answer:
                self._looks.answer(answer)
                body["facts"]["looks"] = self._looks.answers
            answer = yield from self._post(body, redeem=redeem)
        if answer.status == "denied":
            self._looks.discard_copies()
        return answer

    def _post(self, body: dict[str, Any], *, redeem: bool) -> Flow[Request | Wanted]:
        self._unanswered = body
        sent = body | {"attempt": self._attempt} if redeem else body
        try:
            answer = yield from self.api.persist(lambda: self._send(self.api, sent))
        except SaysoError:
            self._unanswered = None
            raise
        self._unanswered = None
        return answer

    def _send(self, api: Api, body: dict[str, Any]) -> Flow[Request | Wanted]:
        offers_looks = self._can_look and self._looks.can_go_on

        def read(data: Any) -> Request | Wanted:
            if offers_looks and "look" in data:
                return read_wanted(data["look"])
            request = Request(data)
            unchanged = _json.same(request.arguments, self._arguments)
            if request.tool != self.tool or (request.proceed and not ("attempt" in body and unchanged)):
                raise ValueError("it is about another call")
            return request

        path = f"/requests?can_look={','.join(KINDS)}" if offers_looks else "/requests"
        return api.call("POST", path, body, key=self._key, read=read)

    def _read(self, held: Request, wait_seconds: int) -> Flow[Request]:
        request = yield from self.api.about(
            held.id, "GET", f"?wait={wait_seconds}", wait_seconds=wait_seconds
        )
        return Request(request.raw | {"proceed": False})

    def _explain_wait(self, held: Request) -> StillPending:
        return StillPending(f"This call has not run: it is waiting for a person at {held.url}", held)

    def _redeem(self, request: Request) -> Flow[Request]:
        facts = yield from self._measure(request.arguments)
        if self._looks.answers:
            facts["looks"] = self._looks.measure_again()
        body = {"tool": self.tool, "arguments": request.arguments, "facts": facts, "attempt": self._attempt}
        try:
            answer = yield from self.api.about(request.id, "POST", "/redeem", body)
        except ApiError as error:
            if error.code not in ("not_approved", "already_redeemed", "facts_changed"):
                raise
            answer = yield from self.api.about(request.id, "GET", "")
            if answer.status == "approved":
                raise
            return Request(answer.raw | {"proceed": False})
        if not (
            answer.proceed and answer.tool == self.tool and _json.same(answer.arguments, request.arguments)
        ):
            raise Unavailable("Sayso's answer did not confirm the approved call, so it may not run.", request)
        return answer

    def _measure(self, arguments: dict[str, Any]) -> Flow[dict[str, Any]]:
        facts = self.options.get("facts") or {}
        if callable(facts):
            facts = yield Invoke(facts, (self.tool, to_json(arguments)))
        return _snapshot(facts, "facts")

    def _choose_next_key(self, request: Request) -> str:
        """Keys that follow from a request's id lead every replay to the same successor."""
        if request.cause == "facts_changed" and not self._facts_changed:
            self._facts_changed = True
            return f"facts-changed:{request.id}"
        if request.cause == "asked" and (self.options.get("reason") or "") not in ("", request.raw["reason"]):
            return f"asked:{request.id}"
        if request.status == "redeemed" and request.risk == "low":
            return _make_token()
        if self.options.get("retry_failed") and (request.outcome or {}).get("status") == "failed":
            self._facts_changed = False
            return f"retry:{request.id}"
        raise explain_refusal(request)

    def _mention_earlier_edit(self, request: Request) -> Request:
        """A successor starts from the edited arguments, so Sayso does not know it as an edit."""
        if request.edited or _json.same(request.arguments, self._asked):
            return request
        message = _add_edit(request.message, request.arguments)
        return Request(request.raw | {"edited": True, "message": message})


def _add_edit(message: str, arguments: dict[str, Any]) -> str:
    return f"{message} A person edited the arguments to {_json.dumps(arguments, ascii_only=False)}."


def describe_edit(request: Request) -> str:
    return f"[Sayso, about your {request.tool} call] {request.message}"


def _snapshot(value: object, what: str) -> dict[str, Any]:
    """A copy that the caller cannot change while a person looks at it."""
    try:
        copy = _json.loads(_json.dumps(to_json(value)), keep_digits=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise SaysoError(f"The call's {what} cannot be shown to a reviewer: {error}.") from None
    if not isinstance(copy, dict):
        raise SaysoError(f"The call's {what} must be a JSON object.")
    return copy


def _make_token() -> str:
    return os.urandom(16).hex()
