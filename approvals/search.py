"""What the inbox's search line matches."""

import re
from uuid import UUID

from django.db.models import Q

from accounts.models import Agent
from approvals.models.requests import RequestQuerySet
from core import jsontext

_TEXT_COLUMNS = ("summary", "tool", "run", "environment", "reason")
_TERM = re.compile(r'["“„]([^"“”]+)["“”]|(\S+)')


def search_requests(requests: RequestQuerySet, text: str) -> RequestQuerySet:
    """The request with this id, or those that hold every word and every quoted phrase, in any case."""
    try:
        return requests.filter(pk=UUID(text))
    except ValueError:
        terms = dict.fromkeys(phrase or word for phrase, word in _TERM.findall(text))
        return requests.filter(*map(_holds, terms))


def _holds(term: str) -> Q:
    as_stored = jsontext.dumps(term)[1:-1]  # Arguments are JSON, in which a backslash or a quote is escaped.
    return Q.create(
        [
            ("agent__in", Agent.objects.filter(name__icontains=term)),
            *((f"{name}__icontains", term) for name in _TEXT_COLUMNS),
            *(("arguments__icontains", each) for each in dict.fromkeys([as_stored, term])),
        ],
        Q.OR,
    )
