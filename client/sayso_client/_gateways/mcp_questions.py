"""The MCP gateway's own tool, with which a model asks a person."""

import os
from collections.abc import Callable
from typing import Any

from mcp import types

from .._asking import TOOL, TOOL_DESCRIPTION, TOOL_SCHEMA, Asking
from .._errors import SaysoError, StillPending, Unavailable
from .._options import Options, digest
from .holding import Holder

ASK_PERSON = types.Tool(name=TOOL, description=TOOL_DESCRIPTION, input_schema=TOOL_SCHEMA)
_MOST_OPEN = 1000


class Questions:
    """MCP does not name a call, so a question that was left waiting is known again by what it says."""

    def __init__(self, holder: Holder, run: str) -> None:
        self._holder, self._run = holder, run
        self._keys: dict[str, str] = {}

    async def ask(self, arguments: dict[str, Any], is_gone: Callable[[], bool]) -> types.CallToolResult:
        session, said = self._holder.session, digest(arguments)
        if len(self._keys) >= _MOST_OPEN:
            del self._keys[next(iter(self._keys))]
        options = Options(run=self._run, key=self._keys.setdefault(said, os.urandom(16).hex()))
        asking = Asking(session.api, arguments.get("text"), arguments.get("choices"), options)
        try:
            question = await session.run_async(asking.await_answer(self._holder.wait_seconds))
            result = _say(question.message, is_error=False)
        except (StillPending, Unavailable) as error:
            advice = "Repeat exactly the same call to go on waiting; it will not be asked twice."
            return _say(f"{error.message}\n{advice}", is_error=True)
        except SaysoError as error:
            result = _say(error.message, is_error=True)
        if not is_gone():  # Or the answer waits for a repeat.
            self._keys.pop(said, None)
        return result


def _say(text: str, *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
