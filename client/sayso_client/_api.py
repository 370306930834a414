"""Sayso's routes, as flows. Anything but a well-formed answer from Sayso is `Unavailable`."""

import time
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from . import _json
from ._errors import ApiError, SaysoError, Stopped, Unavailable
from ._flows import Flow, Reply, Send, Sleep
from ._models import Instruction, Request
from ._options import name_run
from ._settings import is_loopback

T = TypeVar("T")

SUMMARY_LENGTH = 500


class Api(NamedTuple):
    url: str
    retry_seconds: float = 10
    timeout_seconds: float = 10

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        read: Callable[[Any], T],
        key: str | None = None,
        if_match: str | None = None,
        wait_seconds: float = 0,
    ) -> Flow[T]:
        """One try. `read` raises `ValueError` at an answer that is not the expected one."""
        content = None if body is None else _json.dumps(body).encode()
        reply: Reply = yield Send(
            method, f"/api/v1{path}", content, self.timeout_seconds + wait_seconds, key, if_match
        )
        if reply.status not in (200, 201, 202):
            raise self._explain(reply)
        try:
            return read(_json.loads(reply.body))
        except (ValueError, LookupError, TypeError) as error:
            raise self._unavailable(f"the answer is not Sayso's: {error}") from None

    def persist(self, make_try: Callable[[], Flow[T]], *, for_seconds: float = 0) -> Flow[T]:
        """Tries again while Sayso is unavailable, so every try must be safe to repeat."""
        give_up_at = time.monotonic() + max(for_seconds, self.retry_seconds)
        pause_seconds = 0.1
        while True:
            try:
                return (yield from make_try())
            except Unavailable:
                if (left_seconds := give_up_at - time.monotonic()) <= 0:
                    raise
            yield Sleep(min(pause_seconds, left_seconds))
            pause_seconds = min(pause_seconds * 2, 2)

    def about(
        self, request_id: str, method: str, route: str, body: object = None, **more: Any
    ) -> Flow[Request]:
        def read(data: Any) -> Request:
            request = Request(data)
            if request.id != request_id:
                raise ValueError("it is about another request")
            return request

        return self.call(method, f"/requests/{request_id}{route}", body, read=read, **more)

    def report(
        self, request_id: str, *, succeeded: bool, summary: str = "", cost: Decimal | str | None = None
    ) -> Flow[Request]:
        body = {"status": "succeeded" if succeeded else "failed"}
        if summary:
            body["summary"] = summary[:SUMMARY_LENGTH].replace("\0", " ").encode(errors="replace").decode()
        if cost is not None:
            body["cost"] = f"{Decimal(str(cost)):f}"
        return self.persist(lambda: self.about(request_id, "POST", "/outcome", body))

    def cancel(self, request_id: str, reason: str) -> Flow[Request]:
        return self.about(request_id, "POST", "/cancel", {"reason": reason})

    def check(self, run: str) -> Flow[list[Instruction]]:
        def read(data: Any) -> list[Instruction]:
            if data["state"] == "stopped":
                raise Stopped("A person stopped this run. Do nothing more.")
            if data["state"] != "active":
                raise ValueError("its `state` is unknown")
            return [Instruction(entry) for entry in data["instructions"]]

        return self.call("GET", f"/agents/me/runs/{name_run(run)}", read=read)

    def read_observed_until(self) -> Flow[datetime | None]:
        def read(data: Any) -> datetime | None:
            return datetime.fromisoformat(data["observed_until"]) if "observed_until" in data else None

        return self.call("GET", "/agents/me/runs/doctor", read=read)

    def acknowledge(self, instruction_ids: Iterable[str]) -> Flow[None]:
        for identifier in instruction_ids:
            yield from self.call("POST", f"/instructions/{identifier}/acknowledge", {}, read=bool)

    def _explain(self, reply: Reply) -> SaysoError:
        if reply.failure:
            return self._unavailable(reply.failure)
        if 300 <= reply.status < 400:
            return self._unavailable(f"HTTP {reply.status}, a redirect; set SAYSO_URL to the final address")
        try:
            problem = _json.loads(reply.body)
            code, detail = str(problem["code"]), str(problem["detail"])
            request = Request(problem["request"]) if "request" in problem else None
        except (ValueError, LookupError, TypeError):
            # A proxy in front of a restarting server answers in its own ways, 404 among them.
            return self._unavailable(f"HTTP {reply.status}")
        if reply.status == 429 or not 400 <= reply.status < 500:
            unavailable = self._unavailable(f"HTTP {reply.status}: {detail}")
            unavailable.status = reply.status
            return unavailable
        return ApiError(f"Sayso turned this down ({code}): {detail}", reply.status, code, request)

    def _unavailable(self, why: str) -> Unavailable:
        local = is_loopback(urlsplit(self.url).hostname)
        advice = "start it with `sayso serve`" if local else "check that `sayso serve` is running there"
        return Unavailable(
            f"Sayso is not answering at {self.url} ({why}), and nothing may run without it. "
            f"A person should {advice}, or correct SAYSO_URL."
        )


def quietly(flow: Flow[object], what: str) -> Flow[None]:
    """For bookkeeping whose failure must not hide a tool's own result."""
    try:
        yield from flow
    except SaysoError as error:
        if not (isinstance(error, ApiError) and error.code in ("outcome_reported", "not_open")):
            warn(f"Could not {what}: {error.message}")


def warn(message: str) -> None:
    import logging  # Slow to import, and the hook seldom gets here.

    logging.getLogger("sayso_client").warning("%s", message)
