"""Finds requests by their text, through pg_trgm or FTS5. An index only narrows: a match is a substring."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F, Func, IntegerField, Q, Value
from django.db.models.lookups import GreaterThan

from approvals.models import ApprovalRequest, SearchText
from approvals.models.requests import RequestQuerySet
from audit import log
from core import jsontext
from core.db import rows
from core.db.compression import expand_in_sql
from core.folding import fold
from core.placeholders import PLACEHOLDER

# With this many matches, a list fills its page sooner by reading requests in its own order.
COMMON = 2000
PAGES_MERGED_AT_ONCE = 500

_TERM = re.compile(r'["“„]([^"“”]+)["“”]|(\S+)')
# The index comes first in the join, so that reading it stops at the limit.
_MATCHES = (
    "SELECT request_id FROM approvals_trigrams CROSS JOIN approvals_searchtext AS found "
    "ON found.id = approvals_trigrams.rowid WHERE approvals_trigrams MATCH %s"
)
_STARTING = "SELECT DISTINCT doc FROM approvals_trigram_list WHERE term >= %s AND term <= %s LIMIT %s"
_LAST_CHARACTER = chr(sys.maxunicode)
_MERGE = "INSERT INTO approvals_trigrams (approvals_trigrams, rank) VALUES ('merge', %s)"


def search_requests(
    requests: RequestQuerySet, text: str, *, indexed: bool = True, also_in: Sequence[str] = ()
) -> RequestQuerySet:
    """The request with this id, or those that hold every word and every quoted phrase.

    Verification covers the folded text, and not SQLite's index of it. So evidence is not searched `indexed`.
    `also_in` names further columns to read, which no index covers.
    """
    terms = list(dict.fromkeys(phrase or word for phrase, word in _TERM.findall(text)))
    if (id := _read_id(text)) and (named := requests.filter(pk=id)).exists():
        return named
    if not all(map(fold, terms)):
        return requests.none()
    if indexed and not also_in:
        found = _look_up([fold(term) for term in terms])
        if len(found) < COMMON:
            return requests.filter(pk__in=found)
    return requests.filter(
        *(_holds("search_text__text", fold(term)) | _is_in(also_in, term) for term in terms)
    )


def index_request(approval: ApprovalRequest) -> None:
    if approval.is_edited or approval.erased_at:
        SearchText.objects.filter(request=approval).update(text=build_text(approval))
    else:
        rows.insert(SearchText(request_id=approval.pk, text=build_text(approval)))


def build_text(approval: ApprovalRequest) -> str:
    """From the stored columns alone. Verification builds it again, so a change here needs a migration."""
    texts = [
        *(approval.agent.name, approval.tool, approval.run, approval.environment),
        *(approval.reason, approval.impact, approval.on_behalf_of, approval.card.text),
        *_spell_out(approval.arguments),
        *_spell_out(approval.original_arguments or {}),
    ]
    return "\n".join(
        dict.fromkeys(
            filter(None, (fold(line) for text in texts for line in PLACEHOLDER.sub("\n", text).split("\n")))
        )
    )


def scrub_index() -> None:
    """FTS5 only marks what is deleted, until it merges all its segments. Writers get a turn between the steps."""
    pages = -PAGES_MERGED_AT_ONCE  # A negative number starts a merge of everything.
    while connection.vendor == "sqlite":
        with log.transaction():
            before = connection.connection.total_changes
            rows.query(_MERGE, pages)
            if connection.connection.total_changes - before < 2:
                return
        pages = PAGES_MERGED_AT_ONCE


def _read_id(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None


def _look_up(terms: list[str]) -> list[Any]:
    """The ids of requests that hold all these folded terms, up to `COMMON` of them."""
    texts = SearchText.objects.filter(*(_holds("text", term) for term in terms))
    if connection.vendor == "sqlite":
        if (few := _narrow_by_short_term(terms)) is not None:
            texts = texts.filter(pk__in=few)
        elif trigrams := {term[start : start + 3] for term in terms for start in range(len(term) - 2)}:
            query = " ".join('"' + each.replace('"', '""') + '"' for each in sorted(trigrams))
            sql = _MATCHES + f" AND instr({expand_in_sql('found.text')}, %s)" * len(terms) + " LIMIT %s"
            return [id for (id,) in rows.query(sql, query, *terms, COMMON)]
    return list(texts.values_list("request", flat=True)[:COMMON])


def _narrow_by_short_term(terms: list[str]) -> list[int] | None:
    """A term of one or two characters is no trigram, but starts one. If such a term is rare, the texts that hold it."""
    for term in terms:
        if len(term) < 3:
            found = rows.query(_STARTING, term, term + _LAST_CHARACTER * 2, COMMON)
            if len(found) < COMMON:
                return [id for (id,) in found]
    return None


def _holds(column: str, folded: str) -> Q:
    if connection.vendor == "sqlite":  # Its LIKE ignores case, so "q" would find the padding of Chinese.
        return Q(
            GreaterThan(Func(F(column), Value(folded), function="instr", output_field=IntegerField()), 0)
        )
    return Q.create([(f"{column}__contains", folded)])


def _is_in(columns: Sequence[str], term: str) -> Q:
    spellings = {term, jsontext.dumps(term)[1:-1]}  # In JSON, a backslash or a quote is escaped.
    return Q.create([(f"{name}__icontains", each) for name in columns for each in spellings], Q.OR)


def _spell_out(value: Any, label: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        yield label
        for name, member in value.items():
            yield from _spell_out(member, f"{name}: ")
    elif isinstance(value, list) and any(isinstance(member, dict | list) for member in value):
        yield label
        for member in value:
            yield from _spell_out(member)
    else:
        members = value if isinstance(value, list) else [] if value == {} else [value]
        yield label + " ".join(each if isinstance(each, str) else jsontext.dumps(each) for each in members)
