"""Makes `iexact` and `icontains` ignore case as `str.casefold` does, on either database.

Django leaves it to the database. SQLite folds only ASCII letters, and what PostgreSQL folds depends on its locale.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.db.backends.signals import connection_created
from django.db.models import CharField, Func, TextField, Value, lookups
from django.db.models.functions import Replace

END_OF_CASED_LETTERS = 0x20000


class IExact(lookups.IExact):
    def as_sql(self, compiler: Any, connection: Any) -> Any:
        if not isinstance(self.rhs, str):
            return super().as_sql(compiler, connection)
        return compiler.compile(_compare_folded(lookups.Exact, self.lhs, self.rhs, connection.vendor))


class IContains(lookups.IContains):
    def as_sql(self, compiler: Any, connection: Any) -> Any:
        # Searches read long texts, and both databases find ASCII several times faster by themselves.
        if not isinstance(self.rhs, str) or self.rhs.isascii():
            return super().as_sql(compiler, connection)
        return compiler.compile(_compare_folded(lookups.Contains, self.lhs, self.rhs, connection.vendor))


def register() -> None:
    for field in (CharField, TextField):
        field.register_lookup(IExact)
        field.register_lookup(IContains)
    connection_created.connect(_add_casefold)


def _add_casefold(connection: Any, **_: object) -> None:
    if connection.vendor == "sqlite":
        connection.connection.create_function(
            "casefold", 1, lambda text: text and text.casefold(), deterministic=True
        )


def _compare_folded(lookup: Callable[[Any, str], Any], column: Any, text: str, vendor: str) -> Any:
    wanted = text.casefold()
    if vendor == "sqlite":
        return lookup(Func(column, function="casefold", output_field=TextField()), wanted)
    # PostgreSQL is told how to fold just those letters that could be part of a match.
    letters, single = set(wanted), {}
    for letter, folded in _foldings().items():
        if folded in letters:
            single[letter] = folded
        elif len(folded) > 1 and not letters.isdisjoint(folded):
            column = Replace(column, Value(letter), Value(folded), output_field=TextField())
    table = Value("".join(single)), Value("".join(single.values()))
    return lookup(Func(column, *table, function="translate", output_field=TextField()), wanted)


@cache
def _foldings() -> dict[str, str]:
    letters = map(chr, range(END_OF_CASED_LETTERS))
    return {letter: letter.casefold() for letter in letters if letter != letter.casefold()}
