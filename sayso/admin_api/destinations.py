"""Where notifications go. The page's own form checks each change."""

from typing import Any, NotRequired, TypedDict

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import Role
from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.api.pagination import paginate
from approvals.api.serializers.fields import (
    OPTIONAL,
    StrictBooleanField,
    StrictCharField,
    StrictChoiceField,
    StrictSerializer,
)
from approvals.api.serializers.inputs import EmptySerializer, PageQuerySerializer
from approvals.api.views.base import PersonView
from audit.entries import format_time
from core.errors import Conflict, NotFound, Refusal
from notifications import actions
from notifications.forms import KINDS, DestinationForm
from notifications.models import Destination, Kind, LowestRisk
from sayso.admin_api.base import ChangeSerializer, ensure_teams_exist, find_person, names_field, no_content


class NewDestinationSerializer(StrictSerializer):
    kind = StrictChoiceField([kind.value for kind in KINDS])
    name = StrictCharField(max_length=100)
    url = StrictCharField(max_length=2000, help_text="Or an e-mail address. It is never shown again.")
    topics = names_field(64, allow_null=True, help_text="By default, those that the page ticks.")
    teams = names_field(64, allow_null=True, help_text="Empty means every team.")
    lowest_risk = StrictChoiceField(LowestRisk.values, **OPTIONAL)
    person = StrictCharField(max_length=150, help_text="The user name of whose chat it is.", **OPTIONAL)


class DestinationChangeSerializer(ChangeSerializer):
    name = StrictCharField(max_length=100, required=False)
    url = StrictCharField(max_length=2000, required=False)
    topics = names_field(64)
    teams = names_field(64)
    lowest_risk = StrictChoiceField(LowestRisk.values, required=False)
    person = StrictCharField(max_length=150, help_text="Null makes it shared.", **OPTIONAL)
    active = StrictBooleanField(required=False)


class DestinationObject(TypedDict):
    id: int
    kind: str
    name: str
    hint: str
    topics: list[str]
    teams: list[str]
    lowest_risk: str
    person: str | None
    active: bool
    problem: str | None
    created_at: str
    secret: NotRequired[str]


class DestinationPage(TypedDict):
    results: list[DestinationObject]
    next: str | None


class DestinationsView(PersonView):
    access = Access((Scope.DESTINATIONS,), (Role.ADMIN,))


class DestinationListView(DestinationsView):
    @extend_schema(
        operation_id="list_destinations", parameters=[PageQuerySerializer], responses=DestinationPage
    )
    def get(self, request: Request) -> Response:
        """Every destination that an admin added, newest first."""
        found = Destination.objects.filter(kind__in=KINDS).select_related("person")
        query = PageQuerySerializer.read(request.query_params)
        return paginate(found, request, query, lambda page: [_present(each) for each in page])

    @extend_schema(
        operation_id="add_destination", request=NewDestinationSerializer, responses={201: DestinationObject}
    )
    def post(self, request: Request) -> Response:
        """Add a destination. A webhook's signing `secret` cannot be shown again."""
        body = NewDestinationSerializer.read(request.data)
        kind = Kind(body.pop("kind"))
        form = _fill_in(kind, {"topics": KINDS[kind].ticked, "lowest_risk": LowestRisk.LOW}, body)
        added = actions.add_destination(kind, form.cleaned_data["url"], form.choices(), actor=self.person)
        return Response(_present(*added), status=201)


class DestinationDetailView(DestinationsView):
    @extend_schema(operation_id="get_destination", responses=DestinationObject)
    def get(self, request: Request, id: int) -> Response:
        """One destination. `problem` says why its last message failed."""
        return Response(_present(_find(id)))

    @extend_schema(
        operation_id="change_destination", request=DestinationChangeSerializer, responses=DestinationObject
    )
    def patch(self, request: Request, id: int) -> Response:
        """Change what is given, and leave the rest."""
        destination, body = _find(id), DestinationChangeSerializer.read(request.data)
        active, kind, secret = body.pop("active", None), Kind(destination.kind), ""
        before = (describe := DestinationForm(kind, None, destination).describe)(destination)

        def ensure_unchanged(locked: Destination) -> None:
            if describe(locked) != before:
                raise Conflict("Somebody else has just changed this destination. Try again.")

        # First, since only this step can refuse what was sent, and it may wait for a name server.
        if body:
            form = _fill_in(kind, before, body, destination)
            secret = actions.change_destination(
                destination,
                form.choices(),
                url=form.cleaned_data["url"],
                check=ensure_unchanged,
                actor=self.person,
            )
        if active is not None:
            actions.set_active(destination, active=active, actor=self.person)
        return Response(_present(_find(id), secret))

    @extend_schema(operation_id="remove_destination", responses={204: None})
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Remove a destination, and whatever was waiting to be sent to it."""
        actions.remove_destination(_find(id), actor=self.person)
        return no_content()


class RotateSecretView(DestinationsView):
    @extend_schema(operation_id="rotate_signing_secret", request=None, responses=DestinationObject)
    def post(self, request: Request, id: int) -> Response:
        """Give a webhook a new signing `secret`. Both sign for a day."""
        destination = _find(id)
        EmptySerializer.read(request.data)
        return Response(_present(destination, actions.rotate_secret(destination, actor=self.person)))


class SendTestView(DestinationsView):
    @extend_schema(operation_id="test_destination", request=None, responses={204: None})
    def post(self, request: Request, id: int) -> HttpResponse:
        """Queue a test message."""
        destination = _find(id)
        EmptySerializer.read(request.data)
        actions.send_test(destination, actor=self.person)
        return no_content()


def _find(id: int) -> Destination:
    if not (destination := Destination.objects.filter(kind__in=KINDS, pk=id).first()):
        raise NotFound(f"There is no destination with the id {id}.")
    return destination


def _fill_in(
    kind: Kind, defaults: dict[str, Any], body: dict[str, Any], destination: Destination | None = None
) -> DestinationForm:
    ensure_teams_exist(set(body.get("teams", ())) - set(defaults.get("teams", ())))
    if body.get("person") is not None:
        if kind != Kind.CHAT:
            raise Refusal("person: Only a chat destination can belong to a person.")
        body = body | {"person": find_person(body["person"], Refusal).pk}
    form = DestinationForm(kind, defaults | body, destination)
    if not form.is_valid():
        raise ValidationError({name: [str(each) for each in errors] for name, errors in form.errors.items()})
    return form


def _present(destination: Destination, secret: str = "") -> DestinationObject:
    shown = DestinationObject(
        id=destination.pk,
        kind=destination.kind,
        name=destination.name,
        hint=destination.hint,
        topics=destination.topics,
        teams=destination.teams,
        lowest_risk=destination.lowest_risk,
        person=destination.person.username if destination.person else None,
        active=destination.is_active,
        problem=destination.problem or None,
        created_at=format_time(destination.created_at),
    )
    if secret:
        shown["secret"] = secret
    return shown
