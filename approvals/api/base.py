"""What the API's views share."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from django.conf import settings
from django.db.models import Model, QuerySet
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.authentication import authenticated_recently
from accounts.models import Agent, Key, User
from accounts.permissions import IsAgent, IsPerson
from approvals.eligibility import Via
from approvals.models import Channel

Row = TypeVar("Row", bound=Model)


class AgentView(APIView):
    permission_classes = [IsAgent]

    @property
    def agent(self) -> Agent:
        return cast(Agent, self.request.user)


class PersonView(APIView):
    permission_classes = [IsPerson]

    @property
    def person(self) -> User:
        return cast(User, self.request.user)

    @property
    def via(self) -> Via:
        if isinstance(self.request.auth, Key):
            return Via(Channel.TOKEN)
        return Via(Channel.BROWSER, authenticated_recently(self.request._request))


class SharedView(APIView):
    permission_classes = [IsAgent | IsPerson]

    @property
    def caller(self) -> User | Agent:
        return cast(User | Agent, self.request.user)


class NewestFirst(CursorPagination):
    ordering = ("-created_at", "-pk")
    page_size = 50
    page_size_query_param = "limit"

    def decode_cursor(self, request: Request) -> Cursor | None:
        try:
            cursor = super().decode_cursor(request)
            if cursor and cursor.position is not None:
                moment = datetime.fromisoformat(str(cursor.position))
                if moment.tzinfo is None or not 1970 < moment.year < 9000:
                    raise ValueError
                # PostgreSQL refuses some offsets that Python reads.
                cursor = cursor._replace(position=str(moment.astimezone(UTC)))  # type: ignore[arg-type]
        except (NotFound, ValueError):
            raise ValidationError({"cursor": ["Not a cursor. Follow a page's `next` as it is."]}) from None
        return cursor


def paginate(
    rows: QuerySet[Row], request: Request, present: Callable[[Sequence[Row]], list[Any]]
) -> Response:
    paginator = NewestFirst()
    page = paginator.paginate_queryset(rows, request) or []
    if request.get_host() == urlsplit(settings.BASE_URL).netloc:
        # Behind a proxy that ends TLS, the link would otherwise send the caller's key in clear.
        paginator.base_url = settings.BASE_URL + request.get_full_path()
    return Response({"results": present(page), "next": paginator.get_next_link()})
