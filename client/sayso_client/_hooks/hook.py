"""The command that a coding agent runs before and after each tool call."""

import sys
from contextlib import suppress
from typing import Any
from zlib import crc32

from .. import _json
from .._api import Api
from .._errors import SaysoError, Stopped, Unavailable
from .._login import find_machine_endpoint
from .._models import Request
from .._options import Options, digest
from .._settings import read_key
from . import asking, running, status, watchdog, wire
from .hosts import Event, Host, recognise

DENY = 2
# Claude Code stops waiting for a hook whose first line is this, and lets it finish.
GO_ON = {"async": True}


def run_hook(
    installed_for: Host,
    *,
    url: str | None,
    key_file: str | None,
    timeout_seconds: int | None,
    observe: bool,
    send_conversation: bool,
) -> int:
    event = _json.loads(sys.stdin.buffer.read())
    name, host = event["hook_event_name"], recognise(event, installed_for)
    if host is not installed_for:
        from .settings import cursor_has_own_hook

        # Two hooks would ask twice, or the second would find the approval used.
        if cursor_has_own_hook(event.get("workspace_roots") or []):
            return 0
    if name.lower() == host.before_event.lower():
        return Hook(host, event, url, key_file).gate(
            timeout_seconds or host.default_timeout_seconds,
            observe=observe,
            send_conversation=send_conversation,
        )
    if name.lower() not in map(str.lower, host.after_events):
        raise SaysoError(
            f"The Sayso hook belongs on {host.title}'s {host.before_event} event, not on {name}."
        )
    # The tool has run. A failure now would only hide its result from the model.
    try:
        Hook(host, event, url, key_file).report()
    except Exception as error:
        print(f"Sayso did not get this call's outcome: {error}", file=sys.stderr)
    return 0


class Hook:
    def __init__(self, host: Host, event: Event, url: str | None, key_file: str | None) -> None:
        self.host = host
        self.event = event
        self.tool = host.name_tool(event)
        self.endpoint = find_machine_endpoint(url, read_key(key_file) if key_file else None)
        # Together these answer within ten seconds when Sayso is down or hangs.
        self.api = Api(self.endpoint.url, retry_seconds=2, timeout_seconds=6)

    def gate(self, host_timeout_seconds: int, *, observe: bool, send_conversation: bool) -> int:
        # The run after a call needs neither.
        from .._authorization import Authorization
        from .explaining import authorize_with_conversation

        margin_seconds = min(10, host_timeout_seconds / 2)
        options = self._describe(max(1, int(host_timeout_seconds - margin_seconds)))
        authorization = Authorization(self.api, self.tool, self.event["tool_input"], options, can_look=True)
        flow = (
            authorize_with_conversation(authorization, self.host, self.event)
            if send_conversation
            else authorization.authorize()
        )
        try:
            with (
                status.announcing(options.get("run")) as options["on_pending"],
                watchdog.watch(host_timeout_seconds - margin_seconds * 0.7),
            ):
                request = wire.run(flow, self.endpoint)
        except (SaysoError, watchdog.Ended) as error:
            wire.run(authorization.withdraw(str(error), within_seconds=margin_seconds / 5), self.endpoint)
            if observe and authorization.request is None and self._is_down(error, margin_seconds / 5):
                print(
                    f"Sayso is not answering at {self.endpoint.url}, so this call is unchecked and unlogged.",
                    file=sys.stderr,
                )
                _answer(self.host.abstain())
                return 0
            return self._deny(error if isinstance(error, SaysoError) else SaysoError(str(error)))
        return self._ask(request) if request.cause == "terminal" else self._allow(request)

    def report(self) -> None:
        if not (call := running.recall(self._name_call(self.event["tool_input"]))):
            return
        succeeded, summary = self.host.read_outcome(self.event)
        flow = self.api.report(call.request_id, succeeded=succeeded, summary=summary)
        # Unattended, Claude Code may exit before the report is made. An instruction comes with the next call.
        if call.is_up_to_date and asking.is_attended(self.host):
            _answer(GO_ON)
            wire.run(flow, self.endpoint)
            return
        request = wire.run(flow, self.endpoint)
        if note := _compose_note(request, with_decision=not self.host.hears_before):
            _answer(self.host.tell(self.event, note))
            self._acknowledge(request)

    def _is_down(self, error: BaseException, within_seconds: float) -> bool:
        """A call must not get through by being too many, or by being so large that the connection breaks."""
        if not isinstance(error, Unavailable | watchdog.Ended):
            return False
        if isinstance(error, Unavailable) and error.status:
            return error.status >= 500
        try:
            wire.run(self.api._replace(timeout_seconds=within_seconds).check("hook"), self.endpoint)
        except SaysoError as second:
            return isinstance(second, Unavailable) and second.status != 429
        return False

    def _describe(self, timeout_seconds: int) -> Options:
        event, arguments = self.event, self.event["tool_input"]
        options = Options(timeout_seconds=timeout_seconds, context={"host": self.host.title})
        if session := event.get(self.host.session_field):
            options["run"] = session
        if call_id := event.get("tool_use_id"):
            options["key"] = digest("hook", session, call_id, self.tool, arguments)
        # A workspace of None says that there is none. Left out, Sayso would take `cwd` for it.
        facts: dict[str, Any] = {"workspace": self.host.find_workspace(event)}
        if cwd := event.get("cwd"):
            facts["cwd"] = cwd
        if asking.can_ask(self.host, event):
            facts["can_ask"] = True
        options["facts"] = facts
        # A shell tool's `description` is the model's account of the command.
        if (
            isinstance(arguments, dict)
            and "command" in arguments
            and isinstance(arguments.get("description"), str)
        ):
            options["reason"] = arguments["description"][:1000].replace("\0", " ")
        return options

    def _ask(self, request: Request) -> int:
        """Instructions wait for the outcome or the next call, since after a No the model would not hear them."""
        if not asking.can_ask(self.host, self.event):
            return self._deny(SaysoError("Sayso left this call to a prompt that this host cannot show."))
        running.remember(self._name_call(request.arguments), request.id, was_told=False)
        _answer(asking.ask(request))
        return 0

    def _allow(self, request: Request) -> int:
        note = _compose_note(request, with_decision=True) if self.host.hears_before else ""
        try:
            answer = self.host.allow(request, self.event["tool_input"], note)
        except SaysoError as error:
            with suppress(SaysoError):
                flow = self._hurry().report(request.id, succeeded=False, summary=error.message)
                wire.run(flow, self.endpoint)
            return self._deny(error)
        running.remember(self._name_call(request.arguments), request.id, was_told=self.host.hears_before)
        _answer(answer)
        if note:
            self._acknowledge(request)
        return 0

    def _deny(self, error: SaysoError) -> int:
        instructions = error.request.instructions if error.request else ()
        message = "\n\n".join([error.message, *map(str, instructions)])
        print(message, file=sys.stderr, flush=True)
        if isinstance(error, Stopped):
            _answer(self.host.halt(message))
        if error.request:
            self._acknowledge(error.request)
        return DENY

    def _acknowledge(self, request: Request) -> None:
        """An instruction that is not acknowledged comes again, so a subagent leaves it for its parent."""
        if not request.instructions or self._may_be_subagent():
            return
        with suppress(SaysoError, watchdog.Ended), watchdog.watch(1):
            wire.run(self._hurry().acknowledge(entry.id for entry in request.instructions), self.endpoint)

    def _may_be_subagent(self) -> bool:
        if self.host.delegating_tool:
            return running.has_any(self._name_tool_in_session(self.host.delegating_tool))
        return bool(self.event.get("agent_id"))

    def _hurry(self) -> Api:
        return self.api._replace(retry_seconds=0, timeout_seconds=1)

    def _name_call(self, arguments: Any) -> str:
        """For a file's name. A short id stands for itself, since a digest would cost a tenth of this run."""
        call_id = self.event.get("tool_use_id")
        is_short = isinstance(call_id, str) and call_id.isascii() and 0 < len(call_id) <= 60
        own = str(call_id).encode().hex() if is_short else digest(call_id or arguments)
        return self._name_tool_in_session(self.tool) + own

    def _name_tool_in_session(self, tool: str) -> str:
        return f"{crc32(_json.dumps([self.event.get(self.host.session_field), tool]).encode()):08x}"


def _compose_note(request: Request, *, with_decision: bool) -> str:
    decision = [request.note] if request.note and with_decision else []
    return "\n\n".join([*decision, *map(str, request.instructions)])


def _answer(answer: Event | None) -> None:
    if answer:
        print(_json.dumps(answer), flush=True)
