"""The values that a tool of the OpenAI Agents SDK will get."""

import inspect
from typing import Any

from agents import CustomTool, FunctionTool
from agents._function_tool_arguments import PreparedFunctionArguments
from agents.exceptions import ModelBehaviorError
from agents.tool_context import ToolContext
from pydantic import BaseModel, ValidationError

from .. import _json
from .._errors import SaysoError
from .._values import to_json


class JsonInput:
    """For a tool that reads the JSON itself."""

    def __init__(self, text: str) -> None:
        self.text = text or "{}"

    def parse(self) -> dict[str, Any]:
        try:
            values: dict[str, Any] = _json.loads(self.text)
        except ValueError as error:
            raise SaysoError(f"The arguments are not valid JSON: {error}.") from None
        return values

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        return values

    def deliver(self, values: dict[str, Any], context: ToolContext[Any]) -> str:
        """Returns the text to invoke the tool with."""
        return _json.dumps(to_json(values))


class TextInput(JsonInput):
    """For a custom tool, such as a sandbox's `apply_patch`."""

    def __init__(self, text: str) -> None:
        self.text = text

    def parse(self) -> dict[str, Any]:
        return {"input": self.text}

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(values.get("input"), str):
            raise TypeError("`input` must be text")
        return {"input": values["input"]}

    def deliver(self, values: dict[str, Any], context: ToolContext[Any]) -> str:
        return str(values["input"])


class ModelInput(JsonInput):
    """For a sandbox's tools, which name the model that they validate with."""

    def __init__(self, text: str, model: type[BaseModel]) -> None:
        super().__init__(text)
        self.model = model

    def parse(self) -> dict[str, Any]:
        super().parse()
        try:
            return dict(self._read())
        except ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
            raise SaysoError(f"The arguments are not valid. {'; '.join(problems)}") from None

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        return dict(self.model.model_validate(values, by_name=True))

    def _read(self) -> BaseModel:
        return self.model.model_validate_json(self.text)


class FunctionInput(ModelInput):
    """For `function_tool`, which keeps its schema in a closure and takes arguments prepared beforehand."""

    def __init__(self, text: str, owner: Any) -> None:
        self.owner = owner
        self.schema = inspect.getclosurevars(owner).nonlocals["schema"]
        super().__init__(text, self.schema.params_pydantic_model)

    def deliver(self, values: dict[str, Any], context: ToolContext[Any]) -> str:
        text = super().deliver(values, context)
        parsed = self.model.model_construct()
        vars(parsed).update(values)
        try:
            args, kwargs = self.schema.to_call_args(parsed)
        except ModelBehaviorError as error:
            raise SaysoError(error.message) from None
        context._function_tool_arguments = PreparedFunctionArguments(self.owner, text, args, kwargs)
        return text

    def _read(self) -> BaseModel:
        return self.model.model_validate(JsonInput.parse(self))


def read_input(tool: FunctionTool | CustomTool, text: str) -> JsonInput:
    if isinstance(tool, CustomTool):
        return TextInput(text)
    prepare = getattr(tool.on_invoke_tool, "prepare_arguments", None)
    if prepare and (prepared := prepare(text, tool.name)):
        return FunctionInput(text, prepared.owner)
    model = getattr(tool, "args_model", None)
    return (
        ModelInput(text, model)
        if isinstance(model, type) and issubclass(model, BaseModel)
        else JsonInput(text)
    )
