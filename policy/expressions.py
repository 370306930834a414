"""CEL expressions: checked when the policy loads, evaluated for each call."""

import re
import threading
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from functools import cache
from typing import Any

from risk.calls import Call
from risk.findings import shorten

VARIABLES = (
    *("tool", "arguments", "facts", "agent", "environment", "run"),
    *("approved", "approved_calls", "requester"),
)
NAME_OR_STRING = re.compile(r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)"|\.?\w+""", re.DOTALL)
MIXED_COMPARISON = re.compile(r"'_[<>]=?_' applied to '\((?:u?int|double), (?:u?int|double)\)'")
LITERAL_REGEX = re.compile(r"""\.matches\(\s*r?(?:'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)")\s*\)""")
UNSENDABLE = re.compile("[\0\ud800-\udfff]")
STATUS = re.compile(r"^[A-Z_]+: (?:(?:ERROR: )?<input>:\d+:\d+: )?| \(in container ''\)| \[[A-Z_]+\]$")

# The runtime does not say that one program may be evaluated from two threads.
_lock = threading.Lock()


class ExpressionError(ValueError):
    pass


class Expression:
    def __init__(self, text: str, *, returns: tuple[str, ...] = ()) -> None:
        """`returns` names the CEL types that will do. Raises ExpressionError."""
        self.text = text
        # Raw and triple-quoted strings are not worth parsing: a name too many only costs a lookup.
        names = (
            re.findall(r"\w+", text)
            if re.search("\\\\|'''|\"\"\"|//", text)
            else NAME_OR_STRING.findall(text)
        )
        self.variables = frozenset(VARIABLES).intersection(names)
        try:
            with _lock:
                self._program, kind = _compile(text)
        except Exception as error:
            raise ExpressionError(_explain(str(error))) from None
        if returns and kind not in (*returns, "DYN"):
            raise ExpressionError(f"it gives {kind.lower()}, not {' or '.join(returns).lower()}")
        # The checker does not look inside a regular expression, so each is tried once.
        for call in LITERAL_REGEX.findall(text):
            if text != f"''{call}":
                Expression(f"''{call}").evaluate(Scope(Call("")))

    def evaluate(self, scope: "Scope") -> Any:
        """Raises ExpressionError."""
        try:
            data = {name: scope.read(name) for name in self.variables}
            with _lock:
                result = self._program.eval(data=data)
                kind, value = result.type().name(), result.plain_value()
        except Exception as error:
            raise ExpressionError(_explain(str(error))) from None
        if kind in ("ERROR", "UNKNOWN"):
            raise ExpressionError(_explain(str(value)))
        return value


class Scope:
    """One call's values, each converted for CEL when first read."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._values: dict[str, Any] = {}

    def read(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = _convert(getattr(self._call, name))
        return self._values[name]


def _compile(text: str) -> tuple[Any, str]:
    """The program and the name of its type."""
    try:
        program = _build_environment().compile(text)
    except RuntimeError as error:
        # The runtime compares an int with a double, but the checker refuses `double(x) > 1000`.
        faults = [line for line in str(error).splitlines() if "ERROR: <input>" in line]
        for fault in faults or [str(error)]:
            if not MIXED_COMPARISON.search(fault):
                raise RuntimeError(fault) from None
        return _build_environment().compile(text, disable_check=True), "DYN"
    return program, program.return_type().name()


def _convert(value: Any) -> Any:
    if isinstance(value, str):
        # The runtime would cut a string at its first NUL, and a condition would miss what follows.
        return UNSENDABLE.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {_convert(key): _convert(item) for key, item in value.items()}
    if is_dataclass(value):
        return {field.name: _convert(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple):
        return [_convert(item) for item in value]
    if isinstance(value, Decimal) or (isinstance(value, int) and not -(2**63) <= value < 2**64):
        return float(Decimal(value))
    return value


def _explain(message: str) -> str:
    message = STATUS.sub("", message.partition("\n")[0])
    message = re.sub(r"^Key not found in map : ", "there is no key ", message)
    return shorten(re.sub(r"^No matching overloads found : ", "a value has the wrong type in ", message), 200)


@cache
def _build_environment() -> Any:
    from cel_expr_python import cel  # type: ignore[import-untyped]
    from cel_expr_python.ext import ext_lists, ext_math, ext_strings  # type: ignore[import-untyped]

    text, anything = cel.Type.STRING, cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    types = dict.fromkeys(VARIABLES, text) | dict.fromkeys(("arguments", "facts", "requester"), anything)
    extensions = [ext_strings.ExtStrings(), ext_math.ExtMath(), ext_lists.ExtLists()]
    types |= {"approved": cel.Type.List(text), "approved_calls": cel.Type.List(anything)}
    return cel.NewEnv(variables=types, extensions=extensions)
