"""How large rows are, as the database tells without sending them. A list uses it to load only what fits a page."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from django.db.models import Expression, Func, IntegerField, Model, Value
from django.db.models.functions import Coalesce

MAX_PAGE_BYTES = 4 * 1024 * 1024


class OctetLength(Func):
    function = "OCTET_LENGTH"
    output_field = IntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="LENGTH(CAST(%(expressions)s AS BLOB))", **extra)


def size_of(model: type[Model]) -> Expression:
    """The bytes in all the text columns of a row."""
    text = (field.name for field in model._meta.concrete_fields if field.get_internal_type() == "TextField")
    size: Any = Value(0)
    for name in text:
        size += Coalesce(OctetLength(name), 0)
    return size  # type: ignore[no-any-return]


def count_fitting(sizes: Iterable[int]) -> int:
    """How many of these rows make a page. The first always does, so that paging gets past it."""
    return max(1, bisect_right(list(accumulate(sizes)), MAX_PAGE_BYTES))
