"""Maps a Python call to the JSON object that a reviewer sees, and the approved object back to a call."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from . import _json
from ._errors import SaysoError
from ._models import Request
from ._values import from_json, stands_for, to_json

Validator = Callable[[dict[str, Any]], dict[str, Any]]


class Binding:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("A generator cannot be guarded: its body would run some time after the approval.")
        self.signature = inspect.signature(function)
        names = list(self.signature.parameters)
        if unknown := set(ignore) - set(names):
            raise TypeError(f"`ignore` names no parameter of the function: {', '.join(sorted(unknown))}")
        self.hidden = {*ignore, *({"self", "cls"} & set(names[:1]))}
        kinds = {parameter.kind: name for name, parameter in self.signature.parameters.items()}
        self.extras_name = kinds.get(inspect.Parameter.VAR_KEYWORD)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        call = self.signature.bind(*args, **kwargs)
        call.apply_defaults()
        return call

    def show(self, call: inspect.BoundArguments) -> dict[str, Any]:
        shown = {name: value for name, value in call.arguments.items() if name not in self.hidden}
        extras = shown.pop(self.extras_name, {}) if self.extras_name else {}
        if clashes := extras.keys() & call.arguments.keys():
            raise TypeError(f"A keyword argument has the name of a parameter: {', '.join(sorted(clashes))}")
        return shown | extras

    def apply(self, call: inspect.BoundArguments, request: Request) -> inspect.BoundArguments:
        with explaining_misfit(request):
            return self._rebind(call, request.arguments)

    def _rebind(self, call: inspect.BoundArguments, approved: dict[str, Any]) -> inspect.BoundArguments:
        shown = self.show(call)
        values = restore_values(approved, shown)
        rebound = self.signature.bind_partial()
        for name, parameter in self.signature.parameters.items():
            if name in self.hidden:
                rebound.arguments[name] = call.arguments[name]
            elif name == self.extras_name:
                extras = [key for key in values if key not in call.arguments]
                rebound.arguments[name] = {key: values.pop(key) for key in extras}
            elif name in values:
                rebound.arguments[name] = values.pop(name)
            elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
                raise TypeError(f"`{name}` is missing")
        if values:
            raise TypeError(f"it takes no `{min(values)}`")
        rebound.apply_defaults()
        return rebound


def restore_values(
    approved: dict[str, Any], asked: dict[str, Any], validate: Validator = dict
) -> dict[str, Any]:
    """The objects that the approved JSON stands for. Those that nobody changed are the ones in `asked`."""
    kept = {
        name: asked[name]
        for name, value in approved.items()
        if name in asked and _json.same(value, to_json(asked[name]))
    }
    if kept.keys() == approved.keys() == asked.keys():
        return asked
    edited = {name: from_json(value, like=asked.get(name)) for name, value in approved.items()}
    values = validate(edited) | kept
    for name, value in approved.items():
        if name not in values:
            raise TypeError(f"it takes no `{name}`")
        if not stands_for(value, values[name]):
            raise ValueError(f"it would get `{name}` as {_json.dumps(to_json(values[name]))}")
    return values


@contextmanager
def explaining_misfit(request: Request) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, ArithmeticError) as error:
        message = f"This call did not run: the approved arguments do not fit {request.tool} ({error})."
        raise SaysoError(message, request) from error
