"""What the API's views share."""

from typing import cast

from rest_framework.views import APIView

from accounts.authentication import authenticated_recently
from accounts.models import Agent, Key, User
from accounts.permissions import IsAgent, IsPerson
from approvals.eligibility import Via
from approvals.models import Channel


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
