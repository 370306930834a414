"""JSON whose numbers keep their exact value, so that what runs is what the reviewer saw."""

import json
from decimal import Decimal
from typing import Any, NoReturn


def loads(text: str | bytes, *, keep_digits: bool = False) -> Any:
    """A number comes back as a `Decimal` only if a `float` would change it, or with `keep_digits` how it is written."""
    read_number = _read_as_written if keep_digits else _read_number
    try:
        return json.loads(
            text, parse_float=read_number, parse_constant=_refuse, object_pairs_hook=_read_object
        )
    except (RecursionError, ArithmeticError) as error:
        raise ValueError("the JSON is nested too deeply or holds an absurd number") from error


def dumps(value: object, *, indent: str | None = None, ascii_only: bool = True) -> str:
    def write(item: object, margin: str) -> str:
        inner = margin + (indent or "")
        if isinstance(item, dict):
            return join("{}", [f"{write(key, inner)}: {write(item[key], inner)}" for key in item], margin)
        if isinstance(item, list):
            return join("[]", [write(member, inner) for member in item], margin)
        if isinstance(item, Decimal):
            return str(item) if item.is_finite() else _refuse(str(item))
        return json.dumps(item, allow_nan=False, ensure_ascii=ascii_only)

    def join(brackets: str, members: list[str], margin: str) -> str:
        if indent is None or not members:
            return brackets[0] + ", ".join(members) + brackets[1]
        lines = ",\n".join(margin + indent + member for member in members)
        return f"{brackets[0]}\n{lines}\n{margin}{brackets[1]}"

    return write(value, "")


def canonical(value: object) -> str:
    """Equal for values that Sayso takes to be the same: `1` is `1.0`, but not `true`."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{canonical(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        # Decimal.normalize() would round to 28 digits.
        sign, digits, exponent = Decimal(dumps(value)).as_tuple()
        kept = "".join(map(str, digits)).rstrip("0")
        return f"{'-' * sign}{kept}e{int(exponent) + len(digits) - len(kept)}" if kept else "0"
    return json.dumps(value)


def same(left: object, right: object) -> bool:
    return canonical(left) == canonical(right)


def is_plain(value: object) -> bool:
    """Whether a JSON library that knows only `float` would keep every number."""
    if isinstance(value, dict | list):
        return all(map(is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Decimal)


def _read_number(text: str) -> float | Decimal:
    exact, nearest = Decimal(text), float(text)
    return nearest if Decimal(repr(nearest)) == exact else exact


def _read_as_written(text: str) -> float | Decimal:
    return float(text) if repr(float(text)) == text else Decimal(text)


def _read_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a JSON object has the same key twice")
    return members


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")
