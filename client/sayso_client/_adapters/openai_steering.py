"""The check before each model call of the OpenAI Agents SDK."""

import inspect
from dataclasses import dataclass, field, replace
from typing import Any

from agents import TResponseInputItem
from agents.run_config import CallModelData, CallModelInputFilter, ModelInputData
from agents.tool_context import ToolContext

from .._gate import BaseGate


@dataclass
class Steering:
    """The SDK keeps nothing that a filter adds, so each message is put back where it first stood."""

    gate: BaseGate
    run: str
    earlier_filter: CallModelInputFilter | None
    notes: dict[str, str] = field(default_factory=dict)
    """By call id, since an agent that is called as a tool shares this filter with its parent."""
    said: list[tuple[TResponseInputItem | None, str]] = field(default_factory=list)

    async def __call__(self, data: CallModelData[Any]) -> ModelInputData:
        session = self.gate._session
        instructions = await session.run_async(session.look_in(self.run))
        filtered = self.earlier_filter(data) if self.earlier_filter else data.model_data
        model_data = await filtered if inspect.isawaitable(filtered) else filtered
        items, is_nested = list(model_data.input), session.is_nested_in(self.run)
        last = items[-1] if items else None
        calls = [str(item.get("call_id")) for item in items]
        self.said += [(last, self.notes.pop(call)) for call in calls if call in self.notes]
        said = self.said + [(last, str(entry)) for entry in instructions]
        for anchor, text in reversed(said):
            if anchor is None or anchor in items:
                place = 0 if anchor is None else len(items) - items[::-1].index(anchor)
                items.insert(place, {"role": "user", "content": text})
        if not is_nested:
            self.said = said
            await session.run_async(session.acknowledge([entry.id for entry in instructions]))
        return replace(model_data, input=items)


def find_steering(context: ToolContext[Any]) -> Steering | None:
    found = context.run_config.call_model_input_filter if context.run_config else None
    return found if isinstance(found, Steering) else None
