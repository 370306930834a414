"""Reaches the LangChain tools that no middleware sees.

Middleware can be followed by other middleware, and an agent nested in a tool has its own list or none. The
one place that all their calls pass is `BaseTool.invoke`, which has no hook that could change a call, so it
is wrapped. Outside a `Scope` the wrappers do nothing. Middleware is not shown the agent that it joins, so
`StateGraph.compile` is wrapped too, to put the hooks of other middleware in a `Scope`.
"""

import functools
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import register_configure_hook
from langgraph._internal._runnable import RunnableCallable
from langgraph.graph import StateGraph
from langgraph.prebuilt import ToolNode

from .._conversation import Conversation
from .._errors import SaysoError
from .calls import refuse_ungated
from .langchain_values import Parsed
from .provider_tools import list_provider_tools


class Gatekeeper(Protocol):
    allow_ungated: bool

    def run_tool(self, scope: "Scope", tool: BaseTool, given: Any, config: Any, run: Any) -> Any: ...

    async def run_tool_async(
        self, scope: "Scope", tool: BaseTool, given: Any, config: Any, run: Any
    ) -> Any: ...


@dataclass(eq=False)
class Scope(BaseCallbackHandler):
    """The inside of a middleware's hook, or of an approved tool. LangChain tells it of calls made there."""

    gatekeeper: Gatekeeper
    run: str | None = None
    call: tuple[str | None, str | None] | None = None
    """The turn and the id of the call that the middleware is passing on."""
    tool: BaseTool | None = None
    """The approved tool."""
    namespace: str | None = None
    """Its task in the graph."""
    approved: Parsed | None = None
    """Its arguments, until it takes them."""
    has_called_model: bool = False
    conversation: Conversation = field(default_factory=Conversation)

    raise_error = True
    run_inline = True

    def must_gate(self, tool: BaseTool, given: Any) -> bool:
        """A tool that an approved tool uses is part of its code, unless a model chose it."""
        if tool is self.tool and self.approved:
            return False
        return bool(self.call) or self.has_called_model or is_tool_call(given)

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        self.has_called_model = self.tool is not None
        namespace = (kwargs.get("metadata") or {}).get("langgraph_checkpoint_ns")
        is_own_code = self.tool is not None and namespace in (None, self.namespace)
        if not (is_own_code or self.gatekeeper.allow_ungated):
            refuse_ungated(list_ungated(kwargs.get("invocation_params") or {}))

    def on_llm_start(self, *args: Any, **kwargs: Any) -> None:
        self.has_called_model = self.tool is not None

    def on_tool_start(self, serialized: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if (self.call or self.has_called_model) and not self.gatekeeper.allow_ungated:
            raise SaysoError(f"Sayso cannot gate {serialized['name']}: call it with `invoke`, not `run`.")


current: ContextVar[Scope | None] = ContextVar("sayso_langchain", default=None)
register_configure_hook(current, inheritable=False)
_lock = threading.Lock()


def is_tool_call(given: Any) -> bool:
    return isinstance(given, dict) and given.get("type") == "tool_call"


def list_ungated(settings: Mapping[str, Any]) -> Iterator[str]:
    yield from list_provider_tools(settings)
    for tool in settings.get("tools") or []:
        name = tool.get("function", tool).get("name") if isinstance(tool, dict) else getattr(tool, "name", "")
        if name == "start_async_task":
            yield "subagents on another server"


def wrap_graphs() -> None:
    with _lock:
        _wrap(StateGraph, "compile", _wrap_compile)


def wrap_tool_classes() -> None:
    """A subclass may replace `invoke` without calling its base, and may be defined at any time."""
    with _lock:
        _wrap(BaseTool, "_to_args_and_kwargs", _wrap_parse)
        classes = [BaseTool]
        for kind in classes:
            classes += kind.__subclasses__()
            _wrap(kind, "invoke", _wrap_invoke)
            _wrap(kind, "ainvoke", _wrap_ainvoke)


def _wrap(kind: type, name: str, make: Callable[[Any], Any]) -> None:
    if (method := vars(kind).get(name)) and not hasattr(method, "_sayso"):
        wrapper: Any = functools.wraps(method)(make(method))
        wrapper._sayso = True
        setattr(kind, name, wrapper)


def _wrap_compile(method: Any) -> Any:
    def compile(self: Any, *args: Any, **kwargs: Any) -> Any:
        nodes = [spec.runnable for spec in self.nodes.values()]
        owners = [_find_owner(node) for node in nodes]
        if ours := next((owner for owner in owners if hasattr(type(owner), "_sayso_enclose")), None):
            for node, owner in zip(nodes, owners, strict=True):
                if owner is not ours and type(node) in (RunnableCallable, ToolNode):
                    _enclose(node, functools.partial(ours._sayso_enclose, owner))
        return method(self, *args, **kwargs)

    return compile


def _find_owner(node: Any) -> Any:
    return getattr(getattr(node, "func", None) or getattr(node, "afunc", None), "__self__", None)


def _enclose(node: Any, enclosing: Callable[[Any, Any], AbstractContextManager[None]]) -> None:
    def invoke(input: Any, config: Any = None, **kwargs: Any) -> Any:
        with enclosing(input, config):
            return type(node).invoke(node, input, config, **kwargs)

    async def ainvoke(input: Any, config: Any = None, **kwargs: Any) -> Any:
        with enclosing(input, config):
            return await type(node).ainvoke(node, input, config, **kwargs)

    node.invoke, node.ainvoke = invoke, ainvoke


def _wrap_invoke(method: Any) -> Any:
    def invoke(self: BaseTool, input: Any, config: Any = None, **kwargs: Any) -> Any:
        if not ((scope := current.get()) and scope.must_gate(self, input)):
            return method(self, input, config, **kwargs)
        run = functools.partial(method, self, config=config, **kwargs)
        return scope.gatekeeper.run_tool(scope, self, input, config, run)

    return invoke


def _wrap_ainvoke(method: Any) -> Any:
    async def ainvoke(self: BaseTool, input: Any, config: Any = None, **kwargs: Any) -> Any:
        if not ((scope := current.get()) and scope.must_gate(self, input)):
            return await method(self, input, config, **kwargs)
        run = functools.partial(method, self, config=config, **kwargs)
        return await scope.gatekeeper.run_tool_async(scope, self, input, config, run)

    return ainvoke


def _wrap_parse(method: Any) -> Any:
    def parse(self: BaseTool, *args: Any, **kwargs: Any) -> Any:
        """Validating a second time could give other values than the approved ones."""
        if (scope := current.get()) and scope.tool is self and scope.approved:
            approved, scope.approved = scope.approved, None
            return approved
        return method(self, *args, **kwargs)

    return parse
