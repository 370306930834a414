"""The values that a LangChain tool will get, and the graph's state that it can read besides."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, Tool
from langgraph.channels import EphemeralValue, UntrackedValue
from langgraph.prebuilt.tool_node import _get_all_injected_args

from .. import _json
from .._options import digest
from .._values import to_json

Parsed = tuple[tuple[Any, ...], dict[str, Any]]

_SHOWN_STATE_CHARACTERS = 2000
_SUPPLIED_BY_LANGCHAIN = {"run_manager", "callbacks", "config"}
# Taken before the adapter wraps it.
_parse: Callable[[BaseTool, Any, str | None], Parsed] = BaseTool._to_args_and_kwargs


class ToolInput:
    """Splits a tool's input into values, which a reviewer sees and may edit, and handles such as a store."""

    def __init__(self, tool: BaseTool, given: str | dict[str, Any], call_id: str | None) -> None:
        self.tool, self.given, self.call_id = tool, given, call_id
        self._handles: dict[str, Any] = {}
        self._states: dict[str, Any] = {}
        injected = _get_all_injected_args(tool)
        for name, value in given.items() if isinstance(given, dict) else ():
            if name == injected.runtime and hasattr(value, "state"):
                self._states[name] = value.state
            elif name in injected.state and (not injected.state[name] or not _is_showable(value)):
                field = injected.state[name]
                self._states[name] = {field: value} if field else value
        self._injected = injected.all_injected_keys | tool._injected_args_keys
        self._from_state = set(injected.state)

    def parse(self) -> dict[str, Any]:
        return self._split(self.given)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if isinstance(self.given, str):
            return self._split(values.get("input", ""))
        schema = self.tool.args_schema
        fields = getattr(schema, "model_fields", None) or getattr(schema, "__fields__", {})
        keyed = {_find_key(fields.get(name)) or name: value for name, value in values.items()}
        checked = self._split(keyed | self._handles)
        # A function may have parameters that its schema lacks.
        return checked | {name: values[name] for name in checked.keys() & values.keys() - fields.keys()}

    def join(self, values: dict[str, Any]) -> Parsed:
        if isinstance(self.given, str):
            return ((values["input"],), {}) if values else ((), {})
        return (), values | self._handles

    def describe_state(self, config: RunnableConfig) -> dict[str, Any]:
        """What a checkpoint does not keep is left out, or every resume would void the approval."""
        read = config.get("configurable", {}).get("__pregel_read")
        channels = read.args[1] if read else {}
        managed = read.args[2] if read else {}
        described = {}
        for state in self._states.values():
            for name, value in _list_state(state).items():
                kept = not isinstance(channels.get(name), EphemeralValue | UntrackedValue)
                if kept and name not in managed and name != "messages" and not name.startswith("_"):
                    described[name] = _describe(value)
        return described

    def _split(self, given: str | dict[str, Any]) -> dict[str, Any]:
        args, kwargs = _parse(self.tool, dict(given) if isinstance(given, dict) else given, self.call_id)
        if isinstance(given, str):
            return {"input": args[0]} if args else {}
        for name in kwargs.keys() & (self._injected | self._states.keys()):
            is_call_id = name not in self._from_state and kwargs[name] == self.call_id
            if name in self._states or is_call_id or not _is_showable(kwargs[name]):
                self._handles[name] = kwargs[name]
        values = self._list_defaults() | kwargs
        return {name: value for name, value in values.items() if name not in self._handles}

    def _list_defaults(self) -> dict[str, Any]:
        """Validation fills in only the defaults that the schema knows."""
        tool = self.tool
        if isinstance(tool, Tool):
            return {}  # It takes exactly one value.
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
        return {
            name: parameter.default
            for name, parameter in inspect.signature(function).parameters.items()
            if parameter.default is not parameter.empty
            and parameter.kind is not parameter.POSITIONAL_ONLY
            and name not in _SUPPLIED_BY_LANGCHAIN | self._injected
            and _is_showable(parameter.default)
        }


def _find_key(field: Any) -> str | None:
    """The key under which validation looks for a field."""
    alias = getattr(field, "validation_alias", None) or getattr(field, "alias", None)
    return next((key for key in getattr(alias, "choices", [alias]) if isinstance(key, str)), None)


def _list_state(state: Any) -> Mapping[str, Any]:
    return state if isinstance(state, Mapping) else getattr(state, "__dict__", {})


def _is_showable(value: Any) -> bool:
    if isinstance(value, list) and any(isinstance(member, BaseMessage) for member in value):
        return False
    try:
        _json.dumps(to_json(value))
    except (TypeError, ValueError, RecursionError):
        return False
    return True


def _describe(value: Any) -> Any:
    if not _is_showable(value):
        return f"<{type(value).__name__}>"
    shown = to_json(value)
    length = len(_json.dumps(shown))
    return shown if length <= _SHOWN_STATE_CHARACTERS else f"<{length} characters, SHA-256 {digest(shown)}>"
