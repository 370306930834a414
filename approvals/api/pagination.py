"""Lists, newest first.

A cursor names the last row shown. DRF's counts rows among equal times, and skips some when a list shrinks.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError as InvalidValue
from django.db.models import Model, Q, QuerySet
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from core.db.sizes import count_fitting, size_of

Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 50
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def paginate(
    rows: QuerySet[Row],
    request: Request,
    query: Mapping[str, Any],
    present: Callable[[Sequence[Row]], list[Any]],
) -> Response:
    limit = query.get("limit", PAGE_SIZE)
    if "cursor" in query:
        rows = _after(rows, query["cursor"])
    rows = rows.order_by("-created_at", "-pk")
    found = list(rows.values_list("created_at", "pk", size_of(rows.model))[: limit + 1])
    page = found[: count_fitting(size for _, _, size in found[:limit])]
    link = _link_after(page[-1][0], page[-1][1], request) if len(found) > len(page) else None
    results = present(list(rows.filter(pk__in=[pk for _, pk, _ in page])))
    return Response({"results": results, "next": link})


def _after(rows: QuerySet[Row], cursor: str) -> QuerySet[Row]:
    try:
        ticks, pk = cursor.split("_")
        moment = _EPOCH + int(ticks) * _TICK
        return rows.filter(Q(created_at__lt=moment) | Q(pk__lt=pk), created_at__lte=moment)
    except (ValueError, OverflowError, InvalidValue):
        raise ValidationError({"cursor": ["Not a cursor. Follow a page's `next` as it is."]}) from None


def _link_after(created_at: datetime, pk: object, request: Request) -> str:
    # Behind a proxy that ends TLS, the request's own scheme would send the caller's key in clear.
    is_public = request.get_host() == urlsplit(settings.BASE_URL).netloc
    url = settings.BASE_URL + request.get_full_path() if is_public else request.build_absolute_uri()
    return replace_query_param(url, "cursor", f"{(created_at - _EPOCH) // _TICK}_{pk}")
