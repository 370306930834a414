"""CEL expressions: checked when the policy loads, evaluated for each call."""

import re
import threading
from collections.abc import Mapping
from dataclasses import asdict
from decimal import Decimal
from functools import cache
from itertools import permutations
from typing import Any

from policy.calls import Call
from policy.findings import shorten

VARIABLES = ("tool", "arguments", "facts", "agent", "environment", "run", "approved", "requester")
NAME_OR_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\.?\w+""", re.DOTALL)
COMPARISONS = {"<": "less", "<=": "less_equals", ">": "greater", ">=": "greater_equals"}
LITERAL_REGEX = re.compile(r"""\.matches\(\s*r?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")\s*\)""")
UNSENDABLE = re.compile("[\0\ud800-\udfff]")
STATUS = re.compile(r"^[A-Z_]+: (?:ERROR: <input>:\d+:\d+: )?| \(in container ''\)| \[[A-Z_]+\]$")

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
        self.variables = frozenset(VARIABLES).intersection(name.removeprefix(".") for name in names)
        try:
            with _lock:
                self._program = _build_environment().compile(text)
                kind = self._program.return_type().name()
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
            value = asdict(self._call.requester) if name == "requester" else getattr(self._call, name)
            self._values[name] = _convert(value)
        return self._values[name]


def _convert(value: Any) -> Any:
    if isinstance(value, str):
        # The runtime would cut a string at its first NUL, and a condition would miss what follows.
        return UNSENDABLE.sub("\ufffd", value)
    if isinstance(value, Mapping):
        return {_convert(key): _convert(item) for key, item in value.items()}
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
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_lists, ext_math, ext_strings

    text, anything = cel.Type.STRING, cel.Type.Map(cel.Type.STRING, cel.Type.DYN)
    types = dict.fromkeys(VARIABLES, text) | dict.fromkeys(("arguments", "facts", "requester"), anything)
    extensions = [ext_strings.ExtStrings(), ext_math.ExtMath(), ext_lists.ExtLists()]
    # The runtime compares an int with a double, but the checker refuses `double(x) > 1000` unless told so.
    numbers = {"int64": cel.Type.INT, "double": cel.Type.DOUBLE}
    comparisons = [
        cel.FunctionDecl(
            f"_{sign}_",
            [
                cel.Overload(f"{name}_{a}_{b}", cel.Type.BOOL, [numbers[a], numbers[b]])
                for a, b in permutations(numbers)
            ],
        )
        for sign, name in COMPARISONS.items()
    ]
    types["approved"] = cel.Type.List(text)
    return cel.NewEnv(variables=types, extensions=extensions, functions=comparisons)
