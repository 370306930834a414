"""A person names their stand-in."""

from datetime import UTC, datetime
from typing import Any, TypedDict

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from accounts.permissions import ensure_confirmed
from approvals.actions.absences import end_absence, start_absence
from approvals.api.serializers.fields import OPTIONAL, StrictCharField, StrictSerializer
from approvals.api.views.base import PersonView
from approvals.cover import list_covered
from approvals.models import Absence
from audit.entries import format_time
from core.errors import Refusal


class InstantField(serializers.DateTimeField):
    """DRF's own would take a time with no offset to be the server's."""

    def to_internal_value(self, data: Any) -> datetime:
        try:
            if (instant := datetime.fromisoformat(data)).tzinfo:
                return instant.astimezone(UTC)
        except (TypeError, ValueError, OverflowError):
            pass
        raise serializers.ValidationError(
            "Expected a time with its offset, such as 2027-03-01T09:00:00+01:00."
        )


class AwaySerializer(StrictSerializer):
    stand_in = StrictCharField(max_length=150, help_text="Their user name.")
    ends_at = InstantField(help_text="Without one, the cover lasts until you end it.", **OPTIONAL)


class AwayState(TypedDict):
    stand_in: str | None
    ends_at: str | None
    stands_in_for: list[str]


class AwayView(PersonView):
    @extend_schema(operation_id="get_away", responses=AwayState)
    def get(self, request: Request) -> Response:
        """Who stands in for you, and for whom you stand in."""
        return Response(_present(self.person))

    @extend_schema(operation_id="go_away", request=AwaySerializer, responses=AwayState)
    def put(self, request: Request) -> Response:
        """Name a stand-in, in place of any earlier one."""
        ensure_confirmed(request)
        body = AwaySerializer.read(request.data)
        if not (stand_in := User.objects.filter(username__iexact=body["stand_in"]).first()):
            raise Refusal("stand_in: Nobody has that user name.")
        start_absence(actor=self.person, stand_in=stand_in, ends_at=body.get("ends_at"))
        return Response(_present(self.person))

    @extend_schema(operation_id="come_back", responses={204: None})
    def delete(self, request: Request) -> Response:
        """End the cover, if there is any."""
        end_absence(actor=self.person)
        return Response(status=204)


def _present(person: User) -> AwayState:
    covered = sorted(absence.person.username for absence in list_covered(person))
    absence = Absence.objects.filter(person=person).select_related("stand_in").first()
    if absence is None or not absence.is_running(timezone.now()):
        return AwayState(stand_in=None, ends_at=None, stands_in_for=covered)
    ends_at = format_time(absence.ends_at) if absence.ends_at else None
    return AwayState(stand_in=absence.stand_in.username, ends_at=ends_at, stands_in_for=covered)
