"""What the API's views share."""

from typing import Any, cast

from django.http import HttpRequest, HttpResponseBase
from rest_framework.exceptions import APIException
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.authentication import authenticated_recently
from accounts.models import Agent, Key, User
from accounts.permissions import Access, IsAgent, IsPerson
from accounts.scopes import Scope
from approvals.actions.transitions import find_request
from approvals.api.serializers.fields import StrictSerializer
from approvals.eligibility import Via
from approvals.models import Channel, RequestKind


class CallerView(APIView):
    kind = RequestKind.CALL
    """What the `id` in its route names."""

    access = Access((Scope.DECIDE,))
    """What a person needs. Every view that is not about requests and runs names its own."""

    @property
    def caller(self) -> User | Agent:
        return cast(User | Agent, self.request.user)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        """DRF's view, request and response refer to each other, and would keep the call until a garbage collection."""
        response: Any = super().dispatch(request, *args, **kwargs)
        if isinstance(response, Response):
            rendered: Any = response.render()
            for links in (rendered.renderer_context, self.request.parser_context or {}, vars(self)):
                links.clear()
        return cast(HttpResponseBase, response)

    def read_body(self, body: type[StrictSerializer]) -> dict[str, Any]:
        """For a route under one request. If that is not the caller's to see, a bad body is 404 too."""
        try:
            return body.read(self.request.data)
        except APIException:
            find_request(self.kwargs["id"], self.caller, kind=self.kind)
            raise


class AgentView(CallerView):
    permission_classes = [IsAgent]

    @property
    def agent(self) -> Agent:
        return cast(Agent, self.request.user)


class PersonView(CallerView):
    permission_classes = [IsPerson]

    @property
    def person(self) -> User:
        return cast(User, self.request.user)

    @property
    def via(self) -> Via:
        if isinstance(self.request.auth, Key):
            return Via(Channel.TOKEN)
        return Via(Channel.BROWSER, authenticated_recently(self.request._request))


class SharedView(CallerView):
    permission_classes = [IsAgent | IsPerson]
