"""What it means to read or change a table, going by its name and its columns' names."""

import re
from collections.abc import Iterator, Sequence

from risk.enums import Risk
from risk.findings import enumerate_names
from risk.names import find_nouns, names_secret, split_words, words_for
from risk.steps import Finding
from risk.vocabulary import load_words

# Last words that make a column a fact about a secret, such as password_changed_at.
ABOUT = frozenset({"at", "on", "id", "count", "type", "name", "expiry", "expires", "used", "tokens", "date"})
SAYSO_TABLE = re.compile(
    r"^sayso\.|(^|\.)approvals_(approvalrequest|decision|policyversion|standingapproval|cooldown|purchase|stop)$"
)


def known(heading: str) -> frozenset[str]:
    return load_words("sql")[heading]


def check_reading(tables: Sequence[str], columns: Sequence[str]) -> Iterator[Finding]:
    """`columns` are those returned, with * for all of them."""
    secrets = [table for table in tables if _is_listed(table, "secret-tables")]
    secrets += [column for column in columns if _is_secret(column)]
    if {"*", "value", "key", "data"}.intersection(columns):
        secrets += [table for table in tables if names_secret(split_words(table))]
    if secrets:
        message = f"Reads {enumerate_names(list(dict.fromkeys(secrets)))}, which may hold credentials."
        yield Finding("credential-read", Risk.MEDIUM, message)


def check_changing(tables: Sequence[str], columns: Sequence[str] = ()) -> Iterator[Finding]:
    for table in tables:
        name = enumerate_names([table])
        if SAYSO_TABLE.search(table):
            yield Finding("self-approval", Risk.FORBIDDEN, f"Changes {name}, one of Sayso's own tables.")
        elif _is_listed(table, "permission-catalogs"):
            message = f"Changes {name}, where the database keeps who may do what."
            yield Finding("permission-change", Risk.FORBIDDEN, message)
        elif find_nouns(split_words(table)) & words_for("permissions"):
            yield Finding("privilege", Risk.HIGH, f"Changes {name}, which may decide who can do what.")
    if privileged := sorted(words_for("privilege-fields").intersection(columns)):
        message = f"Sets {enumerate_names(privileged)}, which may decide who can do what."
        yield Finding("privilege", Risk.HIGH, message)


def _is_listed(table: str, heading: str) -> bool:
    return table in known(heading) or table.rpartition(".")[2] in known(heading)


def _is_secret(column: str) -> bool:
    words = split_words(column)
    return bool(words) and words[-1] not in ABOUT and words != ["env"] and names_secret(words)
