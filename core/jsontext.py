"""JSON that keeps every value exactly: 64-bit ids, long fractions, NUL and the order of keys."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

import simplejson

MAX_DIGITS = 4000
_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODER = simplejson.JSONEncoder(ensure_ascii=False, separators=(",", ":"), use_decimal=True)
_DECODER = simplejson.JSONDecoder(parse_float=Decimal)


class InvalidJSON(ValueError):
    pass


def dumps(value: object) -> str:
    return _ENCODER.encode(value)


def pretty(value: object) -> str:
    return simplejson.dumps(value, ensure_ascii=False, indent=2, use_decimal=True)


def loads(text: str) -> Any:
    """Read JSON that `dumps` wrote."""
    return _DECODER.decode(text)


def parse(text: str | bytes, *, max_depth: int = 64) -> Any:
    """Read JSON from outside, refusing whatever two readers might understand differently."""
    try:
        if isinstance(text, bytes):
            text = text.decode("utf-8-sig")
        value = _STRICT_DECODER.decode(text)
    except InvalidJSON:
        raise
    except UnicodeDecodeError as error:
        raise InvalidJSON(f"Byte {error.start} is not valid UTF-8.") from None
    except simplejson.JSONDecodeError as error:
        raise InvalidJSON(f"{str(error).rpartition(' (char')[0]}.") from None
    except RecursionError:
        raise InvalidJSON(_too_deep(max_depth)) from None
    except (ValueError, ArithmeticError):
        raise InvalidJSON("A number is too large. Send it as a string.") from None
    _check(value, max_depth)
    return value


def canonical(value: object) -> str:
    """Text that is the same for equal JSON values: key order and `1` against `1.0` make no difference."""
    match value:
        case dict():
            return "{" + ",".join(f"{dumps(key)}:{canonical(value[key])}" for key in sorted(value)) + "}"
        case list() | tuple():
            return "[" + ",".join(map(canonical, value)) + "]"
        case int() | float() | Decimal() if not isinstance(value, bool):
            return _canonical_number(Decimal(str(value)))
    return dumps(value)


def same(left: object, right: object) -> bool:
    """Equality as JSON has it. Python's own would take `true` for `1`."""
    return dumps(left) == dumps(right) or canonical(left) == canonical(right)


def _canonical_number(number: Decimal) -> str:
    # Decimal.normalize() would round to 28 digits.
    sign, digits, exponent = number.as_tuple()
    significant = "".join(map(str, digits)).rstrip("0")
    if not significant:
        return "0"
    return f"{'-' * sign}{significant}e{int(exponent) + len(digits) - len(significant)}"


def _check(value: object, max_depth: int) -> None:
    level = [value]
    for depth in range(max_depth + 1):
        below: list[object] = []
        for item in level:
            if isinstance(item, str):
                if _SURROGATE.search(item):
                    raise InvalidJSON("A string holds a lone surrogate, which is not a character.")
            elif isinstance(item, dict | list):
                if depth == max_depth:
                    raise InvalidJSON(_too_deep(max_depth))
                below += item
                if isinstance(item, dict):
                    below += item.values()
        if not (level := below):
            return


def _too_deep(max_depth: int) -> str:
    return f"It is nested more than {max_depth} levels deep."


def _refuse_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InvalidJSON(f"The key {simplejson.dumps(key[:100])} appears twice in one object.")
    return result


def _read_fraction(text: str) -> Decimal:
    # `111…1e0` is written back as an integer, and Python cannot read one of over 4,300 digits.
    if len(text) > MAX_DIGITS:
        raise OverflowError
    return Decimal(text)


def _refuse_constant(name: str) -> NoReturn:
    raise InvalidJSON(f"{name} is not a JSON number.")


_STRICT_DECODER = simplejson.JSONDecoder(
    parse_float=_read_fraction, parse_constant=_refuse_constant, object_pairs_hook=_refuse_duplicates
)
