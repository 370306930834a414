"""The kinds of value in a policy file, each read from the text that was typed."""

import re
from collections.abc import Callable
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator

from policy.cards import MAX_SHOWN, Part, check_path, parse_title
from policy.expressions import Expression, ExpressionError
from policy.globs import WORKSPACE, Globs
from policy.loading.problems import suggest
from risk.enums import Operation, Risk

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 7 * 86400),
}
DURATION_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,2})?) *([a-z]+) *")
LONGEST_DURATION = 3650 * 86400


def read_text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(
            "must be a single value, not a list or keys. If it starts with [ or {, put it in quotes."
        )
    if not value.strip():
        raise ValueError("is empty. Give it a value, or remove it.")
    return value.strip()


def read_list(value: Any) -> list[Any]:
    if value == []:
        raise ValueError("is an empty list. Put something in it, or remove it.")
    return value if isinstance(value, list) else [value]


def read_duration(value: Any) -> int:
    text = read_text(value).lower()
    if text == "0":
        return 0
    parts = DURATION_PART.findall(text)
    if DURATION_PART.sub("", text) or not all(unit in UNITS for _, unit in parts):
        raise ValueError(f"is {value!r}, which is not a duration. Write it like 90s, 15m, 2h or 30d.")
    seconds = sum(Decimal(number) * UNITS[unit] for number, unit in parts)
    if seconds % 1 or seconds > LONGEST_DURATION:
        raise ValueError(f"is {value!r}. It must be whole seconds, and at most 3650d.")
    return int(seconds)


def read_retention(value: Any) -> int:
    if (seconds := read_duration(value)) < UNITS["d"]:
        raise ValueError(
            f"is {value!r}, and the shortest is 1d. Leave it out to follow the server's setting."
        )
    return seconds


def read_wait(value: Any) -> int:
    if seconds := read_duration(value):
        return seconds
    raise ValueError("must be at least 1s.")


def read_wait_or_never(value: Any) -> int | None:
    return None if read_text(value).lower() == "never" else read_wait(value)


def read_amount(value: Any) -> Decimal:
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,6})?", read_text(value)):
        raise ValueError(f"is {value!r}. Write an amount like 1250.50, with no sign, commas or currency.")
    return Decimal(value)


def read_flag(value: Any) -> bool:
    word = read_text(value).lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"is {value!r}. It must be true or false.")
    return word in ("true", "yes", "on")


def read_count(value: Any) -> int:
    if not re.fullmatch(r"[1-9][0-9]?", read_text(value)):
        raise ValueError(f"is {value!r}. It must be a whole number from 1 to 99.")
    return int(value)


def read_team(value: Any) -> str:
    team = read_text(value).lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,99}", team):
        raise ValueError(
            f"is {value!r}, which cannot be a team: use letters, digits and hyphens, as in on-call."
        )
    return team


def read_dialect(value: Any) -> str:
    from risk.sql import COMMON_DIALECTS, name_dialect
    from risk.sql.parsing import is_dialect

    dialect = name_dialect(read_text(value))
    if not (dialect.isidentifier() and is_dialect(dialect)):
        raise ValueError(f"is {value!r}, which is not a known dialect. {suggest(value, COMMON_DIALECTS)}")
    return dialect


def read_title(value: Any) -> tuple[Part, ...]:
    return parse_title(read_text(value))


def check_shown(paths: tuple[str, ...]) -> tuple[str, ...]:
    if len(paths) > MAX_SHOWN:
        raise ValueError(f"names {len(paths)} arguments, and the most is {MAX_SHOWN}.")
    return tuple(dict.fromkeys(paths))


def check_target(pattern: str) -> str:
    if re.search(r"\{\w+\}", pattern.removeprefix(WORKSPACE)):
        raise ValueError(f"is {pattern!r}. The only placeholder is {WORKSPACE}, at the start.")
    return pattern


def one_of(words: type[StrEnum]) -> PlainValidator:
    def read(value: Any) -> StrEnum:
        try:
            return words(read_text(value).lower())
        except ValueError:
            raise ValueError(f"cannot be {value!r}. {suggest(str(value), map(str, words))}") from None

    return PlainValidator(read)


def glob_over(words: type[StrEnum]) -> Callable[[Any], str]:
    """A glob that matches none of a fixed set of words is a misspelling, and its rule would never apply."""

    def read(value: Any) -> str:
        pattern = read_text(value)
        if not any(map(Globs([pattern]).match, words)):
            raise ValueError(f"cannot be {value!r}. {suggest(pattern, map(str, words))}")
        return pattern

    return read


def expression_giving(*types: str) -> PlainValidator:
    def read(value: Any) -> Expression:
        text = read_text(value)
        try:
            return Expression(text, returns=types)
        except ExpressionError as error:
            raise ValueError(f"is not a usable CEL expression: {error}.") from None

    return PlainValidator(read)


Text = Annotated[str, PlainValidator(read_text)]
Flag = Annotated[bool, PlainValidator(read_flag)]
Wait = Annotated[int, PlainValidator(read_wait)]
Listed = BeforeValidator(read_list)
Texts = Annotated[tuple[Text, ...], Listed]
Teams = Annotated[tuple[Annotated[str, PlainValidator(read_team)], ...], Listed]
Targets = Annotated[tuple[Annotated[Text, AfterValidator(check_target)], ...], Listed]
Operations = Annotated[tuple[Annotated[str, PlainValidator(glob_over(Operation))], ...], Listed]
Risks = Annotated[tuple[Annotated[str, PlainValidator(glob_over(Risk))], ...], Listed]
Title = Annotated[tuple[Part, ...], PlainValidator(read_title)]
Paths = Annotated[tuple[Annotated[Text, AfterValidator(check_path)], ...], Listed]
Shown = Annotated[Paths, AfterValidator(check_shown)]
