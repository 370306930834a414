"""People, invitations and teams."""

from typing import Any, TypedDict

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import mail
from accounts.actions.invitations import invite, withdraw_invitation
from accounts.actions.keys import revoke_key
from accounts.actions.people import add_person, change_person
from accounts.actions.teams import add_team, remove_team
from accounts.models import Invitation, Key, Role, Team, User
from accounts.permissions import Access
from accounts.scopes import Scope
from approvals.api.pagination import paginate
from approvals.api.serializers.fields import (
    StrictBooleanField,
    StrictCharField,
    StrictChoiceField,
    StrictSerializer,
    optional_text_field,
)
from approvals.api.serializers.inputs import EmptySerializer, PageQuerySerializer
from approvals.api.views.base import PersonView
from audit import log
from audit.entries import format_time
from core.errors import NotFound, NotPermitted
from sayso.admin_api.base import (
    MAX_LISTED,
    ChangeSerializer,
    KeyObject,
    ensure_teams_exist,
    find_person,
    find_team,
    names_field,
    no_content,
    present_keys,
)


class RolesField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        choice = StrictChoiceField([role.value for role in Role])
        super().__init__(child=choice, max_length=MAX_LISTED, **options)

    def to_internal_value(self, data: Any) -> list[Role]:
        given = super().to_internal_value(data)
        return [role for role in Role if role in given]


class NewPersonSerializer(StrictSerializer):
    name = StrictCharField(max_length=150)
    email = optional_text_field("The identity provider and a password reset find them by it.", 254)
    roles = RolesField(default=list)
    teams = names_field(64, allow_null=True)


class PersonChangeSerializer(ChangeSerializer):
    email = StrictCharField(max_length=254, allow_blank=True, required=False)
    roles = RolesField(required=False)
    teams = names_field(64)
    active = StrictBooleanField(required=False)


class NewInvitationSerializer(StrictSerializer):
    email = StrictCharField(max_length=254)
    roles = RolesField(default=list)
    teams = names_field(64, allow_null=True)


class NewTeamSerializer(StrictSerializer):
    name = StrictCharField(max_length=64)


class PersonObject(TypedDict):
    name: str
    email: str
    roles: list[str]
    teams: list[str]
    active: bool
    created_at: str
    tokens: list[KeyObject]


class PersonPage(TypedDict):
    results: list[PersonObject]
    next: str | None


class InvitationObject(TypedDict):
    id: int
    email: str
    roles: list[str]
    teams: list[str]
    expires_at: str


class InvitationWithLink(InvitationObject):
    link: str
    mailed: bool


class InvitationPage(TypedDict):
    results: list[InvitationObject]
    next: str | None


class TeamObject(TypedDict):
    name: str
    members: list[str]


class TeamPage(TypedDict):
    results: list[TeamObject]
    next: str | None


class PeopleView(PersonView):
    access = Access((Scope.PEOPLE,), (Role.ADMIN,))

    def ensure_no_way_up(self, body: dict[str, Any], person: User | None = None) -> None:
        """An admin's account can make any token, so a token neither makes an admin nor takes one over."""
        if not isinstance(self.request.auth, Key):
            return
        is_admin = person is not None and person.is_admin
        if Role.ADMIN in body.get("roles", ()) and not is_admin:
            raise NotPermitted("A token cannot make an admin. Use the People page.")
        if person and is_admin and body.get("email", person.email) != person.email:
            raise NotPermitted("A token cannot change an admin's address. Use the People page.")
        if person and is_admin and body.get("active") and not person.is_active:
            raise NotPermitted("A token cannot reactivate an admin. Use the People page.")
        if person and person == self.person:
            teams = {find_team(name).name for name in body.get("teams", ())}
            if set(body.get("roles", ())) - set(person.roles) or teams - set(person.team_names):
                raise NotPermitted("A token cannot give its holder a role or a team. Use the People page.")


class PersonListView(PeopleView):
    @extend_schema(operation_id="list_people", parameters=[PageQuerySerializer], responses=PersonPage)
    def get(self, request: Request) -> Response:
        """Everyone, newest first."""
        people = User.objects.prefetch_related("teams", "keys")
        query = PageQuerySerializer.read(request.query_params)
        return paginate(people, request, query, lambda page: [_present_person(each) for each in page])

    @extend_schema(operation_id="add_person", request=NewPersonSerializer, responses={201: PersonObject})
    def post(self, request: Request) -> Response:
        """Add an account that has no password."""
        body = NewPersonSerializer.read(request.data)
        ensure_teams_exist(body.get("teams", ()))
        self.ensure_no_way_up(body)
        return Response(_present_person(add_person(**body, actor=self.person)), status=201)


class PersonDetailView(PeopleView):
    @extend_schema(operation_id="get_person", responses=PersonObject)
    def get(self, request: Request, name: str) -> Response:
        """One person, with the tokens that still work."""
        return Response(_present_person(find_person(name)))

    @extend_schema(operation_id="change_person", request=PersonChangeSerializer, responses=PersonObject)
    def patch(self, request: Request, name: str) -> Response:
        """Change what is given, and leave the rest. Deactivating ends their personal agents."""
        person, body = find_person(name), PersonChangeSerializer.read(request.data)
        ensure_teams_exist(body.get("teams", ()))
        changed = change_person(
            person, **body, check=lambda locked: self.ensure_no_way_up(body, locked), actor=self.person
        )
        return Response(_present_person(changed))


class RevokeTokenView(PeopleView):
    @extend_schema(operation_id="revoke_token", request=None, responses=PersonObject)
    def post(self, request: Request, name: str, id: int) -> Response:
        """End one of their tokens now."""
        person = find_person(name)
        if not (token := person.keys.filter(pk=id).first()):
            raise NotFound(f"{person} has no token with the id {id}.")
        EmptySerializer.read(request.data)
        revoke_key(token, actor=self.person)
        return Response(_present_person(person))


class InvitationListView(PeopleView):
    @extend_schema(
        operation_id="list_invitations", parameters=[PageQuerySerializer], responses=InvitationPage
    )
    def get(self, request: Request) -> Response:
        """Those that nobody has accepted or withdrawn, newest first."""
        sent = Invitation.objects.exclude(invited_by=None).prefetch_related("teams")
        query = PageQuerySerializer.read(request.query_params)
        return paginate(sent, request, query, lambda page: [_present_invitation(each) for each in page])

    @extend_schema(
        operation_id="invite", request=NewInvitationSerializer, responses={201: InvitationWithLink}
    )
    def post(self, request: Request) -> Response:
        """Invite somebody. The `link` cannot be shown again."""
        body = NewInvitationSerializer.read(request.data)
        ensure_teams_exist(body.get("teams", ()))
        self.ensure_no_way_up(body)
        with log.transaction():
            link = invite(**body, actor=self.person)
            invitation = _present_invitation(Invitation.objects.filter(email=body["email"]).latest("pk"))
        mailed = mail.send_invitation(body["email"], link, roles=body["roles"], sender=self.person)
        return Response(InvitationWithLink(**invitation, link=link, mailed=mailed), status=201)


class InvitationDetailView(PeopleView):
    @extend_schema(operation_id="withdraw_invitation", responses={204: None})
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Withdraw an invitation."""
        if not (invitation := Invitation.objects.exclude(invited_by=None).filter(pk=id).first()):
            raise NotFound(f"There is no invitation with the id {id}.")
        withdraw_invitation(invitation, actor=self.person)
        return no_content()


class TeamListView(PeopleView):
    @extend_schema(operation_id="list_teams", responses=TeamPage)
    def get(self, request: Request) -> Response:
        """Every team, by name, in one page."""
        teams = Team.objects.prefetch_related("members")
        return Response(TeamPage(results=[_present_team(team) for team in teams], next=None))

    @extend_schema(operation_id="add_team", request=NewTeamSerializer, responses={201: TeamObject})
    def post(self, request: Request) -> Response:
        """Add a team. Its name cannot change."""
        team = add_team(**NewTeamSerializer.read(request.data), actor=self.person)
        return Response(_present_team(team), status=201)


class TeamDetailView(PeopleView):
    @extend_schema(operation_id="remove_team", responses={204: None})
    def delete(self, request: Request, name: str) -> HttpResponse:
        """Remove a team that nothing uses."""
        remove_team(find_team(name), actor=self.person)
        return no_content()


def _present_person(person: User) -> PersonObject:
    return PersonObject(
        name=person.username,
        email=person.email,
        roles=list(person.roles),
        teams=person.team_names,
        active=person.is_active,
        created_at=format_time(person.created_at),
        tokens=present_keys(person.keys.all()),
    )


def _present_invitation(invitation: Invitation) -> InvitationObject:
    return InvitationObject(
        id=invitation.pk,
        email=invitation.email,
        roles=invitation.roles,
        teams=[team.name for team in invitation.teams.all()],
        expires_at=format_time(invitation.expires_at),
    )


def _present_team(team: Team) -> TeamObject:
    return TeamObject(name=team.name, members=[person.username for person in team.members.all()])
