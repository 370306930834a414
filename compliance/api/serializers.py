"""What the auditors' routes accept and return."""

from typing import Any, NotRequired, TypedDict

from rest_framework import serializers

from approvals.api.serializers.fields import StrictCharField, StrictChoiceField, StrictSerializer
from approvals.api.serializers.inputs import MAX_WAIT_SECONDS
from compliance.actions.erasure import MAX_REASON_LENGTH
from compliance.search import CHOICES

DATE_HELP = "A date or a time as people write them; UTC unless it says otherwise."


def _term(help_text: str) -> StrictCharField:
    return StrictCharField(required=False, help_text=help_text)


class FilterQuerySerializer(StrictSerializer):
    since = _term(DATE_HELP)
    until = _term(f"{DATE_HELP} A day, a month or a year counts to its end.")
    person = _term("The user name of whoever acted.")
    agent = _term("An agent's name.")
    tool = _term("A tool's exact name.")
    risk = StrictChoiceField(CHOICES["risk"], required=False)
    type = _term("An entry's type, such as `request.decided`.")
    request = _term("A request's id.")
    run = _term("A run's name.")
    environment = _term("An environment's name.")
    team = _term("A team's name.")


class RequestFilterSerializer(FilterQuerySerializer):
    q = _term("Words and quoted phrases, or parts of them, that the call must all hold.")
    approved_by = _term("A user name. Uses of their standing approvals count, unless `how` is `person`.")
    how = StrictChoiceField(CHOICES["how"], required=False, help_text="How it was approved.")
    status = StrictChoiceField(CHOICES["status"], required=False)


class EntriesQuerySerializer(FilterQuerySerializer):
    limit = serializers.IntegerField(min_value=1, max_value=100, default=50)
    cursor = serializers.IntegerField(min_value=0, max_value=10**18, required=False)
    after = serializers.IntegerField(
        min_value=-1,
        max_value=10**18,
        required=False,
        help_text="The last entry read, or -1. Takes no filter.",
    )
    hash = _term("That entry's hash, from `place`, so that a log which was restored or replaced is noticed.")
    origin = _term("The log's origin, from `place`.")
    wait = serializers.DecimalField(
        max_digits=None,
        decimal_places=None,
        min_value=0,
        max_value=MAX_WAIT_SECONDS,
        coerce_to_string=False,
        required=False,
        help_text="Seconds to wait for an entry after `after`.",
    )
    format = StrictChoiceField(["sayso", "ocsf"], required=False, help_text="Needs `after`.")


class FlagField(StrictChoiceField):
    def __init__(self, help_text: str) -> None:
        super().__init__(["true", "false", "1", "0"], required=False, help_text=help_text)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(data) in ("true", "1")


class ExportQuerySerializer(RequestFilterSerializer):
    without_content = FlagField("Leave every payload out.")
    with_sensitive = FlagField("Add the values that policies call sensitive.")
    allow_altered = FlagField("Finish the zip even if it will not verify.")


class ErasureSerializer(StrictSerializer):
    reason = StrictCharField(
        max_length=MAX_REASON_LENGTH, help_text="It stays in the log, so do not quote the content."
    )


class EntryObject(TypedDict):
    seq: int
    time: str
    type: str
    actor: str
    actor_name: str
    tags: dict[str, str]
    data: dict[str, Any]
    payload: dict[str, Any] | None
    header: str


class OcsfEvent(TypedDict):
    class_uid: int
    metadata: dict[str, Any]


class PlaceObject(TypedDict):
    after: int
    hash: str
    origin: str


class EntryPage(TypedDict):
    results: list[EntryObject | OcsfEvent]
    next: str | None
    place: NotRequired[PlaceObject]
    restored: NotRequired[bool]


class Erased(TypedDict):
    erased: int
