"""What led to a call in the OpenAI Agents SDK, which shows a tool the run's input but not the model's answer."""

import functools
from contextvars import ContextVar
from typing import Any

from agents import ItemHelpers, ModelResponse
from agents.run_internal import turn_resolution
from agents.tool_context import ToolContext

from .._conversation import Conversation, join_text
from .._session import setting

_response: ContextVar[ModelResponse | None] = ContextVar("sayso_openai_response", default=None)


def read_conversation(context: ToolContext[Any]) -> Conversation:
    requests = (item.get("content") for item in reversed(context.turn_input) if item.get("role") == "user")
    output = response.output if (response := _response.get()) else []
    is_current = any(getattr(item, "call_id", None) == context.tool_call_id for item in output)
    said = [ItemHelpers.extract_text(item) for item in output] if is_current else []
    return Conversation(join_text(next(requests, "")), join_text(said))


@functools.cache
def watch_responses() -> None:
    """An agent has room for one set of hooks, which is its author's."""
    execute = turn_resolution.execute_tools_and_side_effects

    @functools.wraps(execute)
    async def execute_watched(**arguments: Any) -> Any:
        with setting(_response, arguments.get("new_response")):
            return await execute(**arguments)

    turn_resolution.execute_tools_and_side_effects = execute_watched
