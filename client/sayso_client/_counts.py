"""Facts that may drift between the review and the use of an approval."""

from collections.abc import Callable
from typing import Any


class Count(dict[str, int]):
    """A fact that may shrink, or grow by a tenth, without voiding the approval. A count of 0 must stay 0.

    `at_most` lowers that ceiling. Put it anywhere in `facts`; conditions read it as a plain number.
    """

    def __init__(self, count: int, *, at_most: int | None = None) -> None:
        super().__init__({"$count": count} | ({} if at_most is None else {"$at_most": at_most}))


def replace_counts(value: Any, convert: Callable[[int, int], object]) -> Any:
    """`convert` gets each count and its ceiling, from facts as Sayso answers them."""
    if isinstance(value, list):
        return [replace_counts(member, convert) for member in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"$count", "$at_most"} and all(type(each) is int for each in value.values()):
        return convert(value["$count"], value["$at_most"])
    return {name: replace_counts(member, convert) for name, member in value.items()}
