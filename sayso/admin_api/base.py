"""What the admins' routes share."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypedDict

from django.http import HttpResponse
from rest_framework import serializers

from accounts.models import Key, Team, User
from approvals.api.serializers.fields import StrictCharField, StrictSerializer
from audit.entries import format_time
from core.errors import NotFound, Refusal
from core.visible_text import one_line

MAX_LISTED = 200


class ChangeSerializer(StrictSerializer):
    """The body of a PATCH. A field that is left out stays as it is, and null clears one."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        changes = super().to_internal_value(data) | {name: None for name in data if data[name] is None}
        if not changes:
            raise Refusal(f"Say what to change: {', '.join(self.fields)}.")
        return changes


class KeyObject(TypedDict):
    id: int
    name: str
    hint: str
    scopes: list[str]
    created_at: str
    last_used_at: str | None
    ends_at: str | None


def names_field(max_length: int, **options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=StrictCharField(max_length=max_length), max_length=MAX_LISTED, required=False, **options
    )


def present_keys(keys: Iterable[Key]) -> list[KeyObject]:
    """Those that still work."""
    return [
        KeyObject(
            id=key.pk,
            name=key.name,
            hint=key.hint,
            scopes=key.scopes,
            created_at=format_time(key.created_at),
            last_used_at=present_time(key.last_used_at),
            ends_at=present_time(key.ends_at),
        )
        for key in keys
        if not key.has_ended
    ]


def present_time(moment: datetime | None) -> str | None:
    return format_time(moment) if moment else None


def no_content() -> HttpResponse:
    return HttpResponse(status=204)


def find_person(name: str, error: type[Refusal] = NotFound) -> User:
    if not (person := name.isprintable() and User.objects.named(name)):
        raise error(f"There is no person called “{one_line(name, 150)}”.")
    return person


def find_team(name: str, error: type[Refusal] = NotFound) -> Team:
    if not (team := name.isprintable() and Team.objects.filter(name=name.strip().lower()).first()):
        raise error(f"There is no team called “{one_line(name, 64)}”. POST /teams adds one.")
    return team


def ensure_teams_exist(names: Iterable[str | None]) -> None:
    """As on the pages. The actions would add a misspelt team, and calls would wait for nobody."""
    for name in names:
        if name is not None:
            find_team(name, Refusal)
