"""A model's tool call, as every adapter puts it to Sayso."""

from collections.abc import Callable, Iterable
from typing import Any

from .. import _json
from .._api import Api
from .._authorization import Authorization
from .._binding import Validator, explaining_misfit, restore_values
from .._conversation import Conversation
from .._errors import ApiError
from .._flows import Flow
from .._gate import BaseGate
from .._models import Request
from .._options import Options
from .._session import ABANDONED
from .._values import to_json

_SUPERSEDED = "The values that the tool would get have changed."


class ToolCall(Authorization):
    """Asks about the values that the tool will get, which may differ each time a saved run is resumed.

    `parse` makes them once more from the model's arguments.
    """

    def __init__(
        self,
        api: Api,
        tool: str,
        values: dict[str, Any],
        parse: Callable[[], dict[str, Any]],
        options: Options,
    ) -> None:
        self.own_facts: dict[str, Any] = {}
        self._parse = parse
        self.values = values
        super().__init__(api, tool, self._show(values), options)

    def bind(self, approved: Request, validate: Validator) -> dict[str, Any]:
        """The values to run with. `validate` is the tool's own check, and is needed only after an edit."""
        if _json.same(approved.arguments, to_json(self._show(self.values))):
            return self.values
        with explaining_misfit(approved):
            return restore_values(approved.arguments, self.values, validate)

    def _show(self, values: dict[str, Any]) -> Any:
        return values

    def _measure(self, arguments: dict[str, Any]) -> Flow[dict[str, Any]]:
        return (yield from super()._measure(arguments)) | self.own_facts

    def _submit(self, *, redeem: bool) -> Flow[Request]:
        while True:
            try:
                request = yield from super()._submit(redeem=redeem)
            except ApiError as error:
                if error.code != "idempotency_conflict" or not (request_before := error.request):
                    raise
                if self._adopt_generated_values(request_before):
                    continue
                request = request_before
                if request.status in ("pending", "approved"):
                    request = yield from self.api.cancel(request.id, _SUPERSEDED)
                if not _was_withdrawn(request):
                    self._key = self._choose_next_key(request)
                    continue
            if not _was_withdrawn(request):
                return request
            self._key = f"withdrawn:{request.id}"

    def _adopt_generated_values(self, earlier: Request) -> bool:
        """A default such as a new id or the time differs at each parse. The reviewer saw the first one."""
        first, second = to_json(self.values), to_json(self._parse())
        generated = {
            name: value
            for name, value in earlier.arguments.items()
            if not _json.same(first.get(name), second.get(name))
        }
        if _json.same(self._arguments | generated, self._arguments):
            return False
        self._asked = self._arguments = self._arguments | generated
        return True


def choose_options(gate: BaseGate, options: Options, own_run: str | None) -> Options:
    """`own_run` is the framework's name for the conversation."""
    chosen = gate._combine(options)
    if run := chosen.get("run") or gate._session.enclosing_run or own_run:
        chosen["run"] = run
    return chosen


def add_conversation(gate: BaseGate, options: Options, conversation: Conversation) -> None:
    """A nested agent's prompt was written by a model, and must not pass for the person's request."""
    if (asked := gate._session.outer_request) is not None:
        conversation = conversation._replace(asked=asked)
    conversation.add_to(options)


def refuse_ungated(names: Iterable[str]) -> None:
    if listed := ", ".join(names):
        raise TypeError(
            f"Sayso cannot gate {listed}. Use function tools, or put MCP servers behind "
            "`sayso-client mcp`, and pass allow_ungated=True to accept what remains."
        )


def _was_withdrawn(request: Request) -> bool:
    """By the adapter itself, so that a run which comes back to the call may ask anew."""
    return request.cause == "agent" and request.comment in (ABANDONED, _SUPERSEDED)
