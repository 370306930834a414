"""Facts that may drift: `{"$count": 9278, "$at_most": 10206}`, at any depth. Every other fact is exact."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from core import jsontext

COUNT, AT_MOST = "$count", "$at_most"
MAX_COUNT = 10**18

Facts = Mapping[str, Any]


class Count(NamedTuple):
    measured: int
    ceiling: int

    def to_json(self) -> dict[str, int]:
        return {COUNT: self.measured, AT_MOST: self.ceiling}


def check_counts(value: object) -> None:
    """Raises ValueError if anything in it is meant as a count and is not a sound one."""
    if isinstance(value, dict) and (COUNT in value or AT_MOST in value):
        _parse_count(value)
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            check_counts(member)


def replace_counts(facts: Facts, convert: Callable[[Count], object]) -> dict[str, Any]:
    def replace(value: object) -> object:
        if count := _read_count(value):
            return convert(count)
        if isinstance(value, dict):
            return {name: replace(member) for name, member in value.items()}
        return [replace(member) for member in value] if isinstance(value, list) else value

    return {name: replace(value) for name, value in facts.items()}


def as_measured(facts: Facts) -> dict[str, Any]:
    return replace_counts(facts, lambda count: count.measured)


def at_ceilings(facts: Facts) -> dict[str, Any]:
    return replace_counts(facts, lambda count: count.ceiling)


def still_hold(reviewed: object, fresh: object) -> bool:
    """Whether no count has passed the ceiling that was reviewed, and all else is the same."""
    if count := _read_count(reviewed):
        return (now := _read_count(fresh)) is not None and now.measured <= count.ceiling
    if isinstance(reviewed, dict) and isinstance(fresh, dict):
        return reviewed.keys() == fresh.keys() and all(still_hold(reviewed[key], fresh[key]) for key in fresh)
    if isinstance(reviewed, list) and isinstance(fresh, list):
        return len(reviewed) == len(fresh) and all(map(still_hold, reviewed, fresh))
    return jsontext.same(reviewed, fresh)


def _read_count(value: object) -> Count | None:
    """What only looks like a count is a plain value, and so exact."""
    if not isinstance(value, dict) or COUNT not in value:
        return None
    try:
        return _parse_count(value)
    except ValueError:
        return None


def _parse_count(value: dict[str, Any]) -> Count:
    measured = value.get(COUNT)
    if type(measured) is not int or not 0 <= measured <= MAX_COUNT or value.keys() - {COUNT, AT_MOST}:
        raise ValueError(
            f'A count is {{"{COUNT}": N}}, where N is a whole number from 0 to 10^18. '
            f'Only "{AT_MOST}" may stand beside it.'
        )
    # A tenth more, rounded up. So one more is always within it, except where there was nothing to lose.
    limit = measured + (measured + 9) // 10
    ceiling = value.get(AT_MOST, limit)
    if type(ceiling) is not int or not measured <= ceiling <= limit:
        raise ValueError(
            f'"{AT_MOST}" for a count of {measured} must be a whole number from {measured} to {limit}.'
        )
    return Count(measured, ceiling)
