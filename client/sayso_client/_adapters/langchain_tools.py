"""Takes one call of a LangChain tool through Sayso."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import pydantic
import pydantic.v1
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool
from langchain_core.tools.base import _handle_validation_error
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Command, interrupt

from .._asking import TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA, Asking
from .._errors import AlreadyRan, SaysoError, StillPending, Stopped
from .._flows import Flow
from .._gate import BaseGate
from .._models import Request
from .._options import Options, digest
from .._session import Execution, setting
from .calls import ToolCall, add_conversation
from .langchain_scope import Scope, current, is_tool_call
from .langchain_values import ToolInput

_INVALID = (pydantic.ValidationError, pydantic.v1.ValidationError)


class AskPerson(BaseTool):
    """The middleware answers its calls, so it has no code of its own that could run ungated."""

    name: str = TOOL
    description: str = TOOL_DESCRIPTION
    args_schema: Any = TOOL_SCHEMA

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{TOOL} works only in an agent that has SaysoMiddleware.")


@dataclass
class ToolGate:
    gate: BaseGate
    options: Options
    pause_after_seconds: float | None
    allow_ungated: bool
    send_conversation: bool

    def run_tool(
        self, scope: Scope, tool: BaseTool, given: Any, config: Any, run: Callable[[Any], Any]
    ) -> Any:
        session, step = self.gate._session, _Step(self, scope, tool, given, ensure_config(config))
        try:
            if isinstance(tool, AskPerson):
                return step.tell(
                    session.ask(step.make_question(), step.patience, resumable=step.is_saved).message
                )
            call = step.make_call()
        except (SaysoError, *_INVALID) as error:
            return step.refuse(error)
        try:
            approved = session.wait(call, step.authorize(call), resumable=step.is_saved)
        except SaysoError as error:
            if not (step.may_continue(error) and (paused := step.find_pause(error, step.load()))):
                return step.refuse(error)
            approved = session.run(step.check(paused))
        with session.reporting(approved, GraphBubbleUp) as execution:
            try:
                values = call.bind(approved, step.input.validate)
            except SaysoError as error:
                return step.conclude(step.refuse(error), approved, execution)
            with step.entering(approved, values) as given:
                return step.conclude(run(given), approved, execution)

    async def run_tool_async(
        self, scope: Scope, tool: BaseTool, given: Any, config: Any, run: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        session, step = self.gate._session, _Step(self, scope, tool, given, ensure_config(config))
        try:
            if isinstance(tool, AskPerson):
                asked = await session.ask_async(step.make_question(), step.patience, resumable=step.is_saved)
                return step.tell(asked.message)
            call = step.make_call()
        except (SaysoError, *_INVALID) as error:
            return step.refuse(error)
        try:
            approved = await session.wait_async(call, step.authorize(call), resumable=step.is_saved)
        except SaysoError as error:
            if not (step.may_continue(error) and (paused := step.find_pause(error, await step.load_async()))):
                return step.refuse(error)
            approved = await session.run_async(step.check(paused))
        async with session.reporting_async(approved, GraphBubbleUp) as execution:
            try:
                values = call.bind(approved, step.input.validate)
            except SaysoError as error:
                return step.conclude(step.refuse(error), approved, execution)
            with step.entering(approved, values) as given:
                return step.conclude(await run(given), approved, execution)


class _Step:
    """What the blocking and the awaited way share."""

    def __init__(
        self, owner: ToolGate, scope: Scope, tool: BaseTool, given: Any, config: RunnableConfig
    ) -> None:
        self.owner, self.scope, self.tool, self.given, self.config = owner, scope, tool, given, config
        self.call_id: str | None = given["id"] if is_tool_call(given) else None
        self.input = ToolInput(tool, given["args"] if is_tool_call(given) else given, self.call_id)
        self.settings = config.get("configurable", {})
        self.namespace = config.get("metadata", {}).get("langgraph_checkpoint_ns")
        self.saver: Any = self.settings.get("__pregel_checkpointer")
        # A nested graph has a task for the call. A loop written by hand has nothing to find it by again.
        self.has_task = bool(self.call_id) and self.namespace not in (None, scope.namespace)
        self.is_saved = bool(self.saver) and (bool(scope.call) or self.has_task)
        self.patience = owner.pause_after_seconds if self.is_saved else None

    def choose_options(self) -> Options:
        options = self.owner.gate._combine(self.owner.options)
        options.pop("key", None)
        if run := self.scope.run:
            options["run"] = run
        if self.scope.call:
            options["key"] = digest("langchain", run, *self.scope.call, self.tool.name)
        elif self.has_task:
            options["key"] = digest("langchain", run, self.namespace, self.call_id, self.tool.name)
        return options

    def make_question(self) -> Asking:
        given = self.given["args"] if is_tool_call(self.given) else self.given
        sent = given if isinstance(given, dict) else {"text": given}
        return Asking(
            self.owner.gate._session.api, sent.get("text"), sent.get("choices"), self.choose_options()
        )

    def tell(self, text: str) -> Any:
        return ToolMessage(text, tool_call_id=self.call_id, name=self.tool.name) if self.call_id else text

    def make_call(self) -> ToolCall:
        options = self.choose_options()
        if self.owner.send_conversation:
            add_conversation(self.owner.gate, options, self.scope.conversation)
        call = ToolCall(
            self.owner.gate._session.api, self.tool.name, self.input.parse(), self.input.parse, options
        )
        if state := self.input.describe_state(self.config):
            call.own_facts = {"graph_state": state}
        return call

    def authorize(self, call: ToolCall) -> Flow[Request]:
        return call.authorize(self.patience)

    def refuse(self, error: Exception) -> Any:
        # interrupt() returns once for each earlier resume of this call, and then pauses the graph.
        while isinstance(error, StillPending):
            held = error.question or error.request
            interrupt({"type": "sayso", "request_id": held.id, "url": held.url, "tool_call_id": self.call_id})
        if isinstance(error, Stopped) and not self.scope.call:
            raise error  # No check before this agent's next model call would end its loop.
        if isinstance(error, SaysoError):
            text = error.message
        elif isinstance(error, _INVALID) and self.tool.handle_validation_error:
            text = _handle_validation_error(error, flag=self.tool.handle_validation_error)
        else:
            raise error
        if self.call_id is None:
            return f"Error: {text}"
        return ToolMessage(text, tool_call_id=self.call_id, name=self.tool.name, status="error")

    def may_continue(self, error: SaysoError) -> bool:
        unfinished = isinstance(error, AlreadyRan) and error.request and error.request.outcome is None
        return self.is_saved and bool(unfinished)

    def load(self) -> Any:
        return self.saver.get_tuple(self._locate_checkpoint())

    async def load_async(self) -> Any:
        return await self.saver.aget_tuple(self._locate_checkpoint())

    def find_pause(self, error: SaysoError, checkpoint: Any) -> Request | None:
        """The used request, if its tool did not crash but was paused by a call nested in it."""
        writes = checkpoint.pending_writes if checkpoint else []
        pauses = [pause for _, channel, value in writes if channel == "__interrupt__" for pause in value]
        enclosing = [name for pause in pauses if _is_ours(pause) for name in pause.value.get("within", [])]
        return error.request if error.request and error.request.id in enclosing else None

    def check(self, paused: Request) -> Flow[Request]:
        """Raises `Stopped`, or `Unavailable` if Sayso cannot say that the run may go on."""
        api = self.owner.gate._session.api
        if run := self.scope.run:
            yield from api.persist(lambda: api.check(run))
        return paused

    @contextmanager
    def entering(self, approved: Request, values: dict[str, Any]) -> Iterator[Any]:
        """Yields the tool's input."""
        args, kwargs = self.input.join(values)
        given = args[0] if args else dict(kwargs)
        inside = Scope(self.owner, self.scope.run, None, self.tool, self.namespace, (args, kwargs))
        try:
            with setting(current, inside):
                yield self.given | {"args": given} if is_tool_call(self.given) else given
        except GraphInterrupt as paused:
            for pause in filter(_is_ours, paused.args[0]):
                pause.value.setdefault("within", []).append(approved.id)
            raise

    def conclude(self, result: Any, approved: Request, execution: Execution) -> Any:
        note = approved.note
        if self.call_id is None:
            return f"{note}\n\n{result}" if note else result
        if isinstance(result, list):
            return [self.conclude(member, approved, execution) for member in result]
        if isinstance(result, Command) and isinstance(result.update, dict) and "messages" in result.update:
            messages = self.conclude(result.update["messages"], approved, execution)
            return replace(result, update=result.update | {"messages": messages})
        if not isinstance(result, ToolMessage) or result.tool_call_id != self.call_id:
            return result
        if result.status == "error":
            execution.failure = result.text
        if not note:
            return result
        content = result.content
        noted = (
            f"{note}\n\n{content}" if isinstance(content, str) else [{"type": "text", "text": note}, *content]
        )
        return result.model_copy(update={"content": noted})

    def _locate_checkpoint(self) -> RunnableConfig:
        graph = str(self.namespace).rpartition("|")[0]
        place = {"checkpoint_ns": graph, "checkpoint_id": self.settings.get("checkpoint_map", {}).get(graph)}
        return {"configurable": {"thread_id": self.settings.get("thread_id"), **place}}


def _is_ours(pause: Any) -> bool:
    return isinstance(pause.value, dict) and pause.value.get("type") == "sayso"
