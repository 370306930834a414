"""Against OCSF's own export of its schema (schema.ocsf.io, Apache-2.0), as `ocsf-json-schema` ships it."""

from functools import cache

import pytest
from jsonschema import Draft202012Validator
from ocsf_json_schema import OcsfJsonSchemaEmbedded, get_ocsf_schema

from accounts.events import Event as AccountEvent
from approvals.events import Event as ApprovalEvent
from audit.events import Event as LogEvent
from compliance import ocsf
from compliance.actions.erasure import erase_request
from notifications.events import Event as NotificationEvent
from tests.support.cast import ok
from tests.support.database import logged
from tests.support.entries import append

pytestmark = pytest.mark.sqlite_only

TYPES = {
    *AccountEvent,
    *ApprovalEvent,
    *LogEvent,
    *NotificationEvent,
    "log.backed_up",
    "log.moved",
    "to.come",
}


@cache
def read_class(uid):
    schema = get_ocsf_schema(version=ocsf.VERSION)
    name = (json_schemas := OcsfJsonSchemaEmbedded(schema)).lookup_class_name_from_uid(uid)
    return schema["classes"][name], Draft202012Validator(json_schemas.get_class_schema(name, []))


def read_valid_events(auditor):
    events, query = [], "after=-1&limit=100&format=ocsf"
    while (page := ok(auditor.get(f"/audit/entries?{query}")))["results"]:
        events, query = events + page["results"], page["next"].partition("?")[2]
    for event in events:
        definition, validator = read_class(event["class_uid"])
        validator.validate(event)
        # JSON Schema cannot say that a number's name must be its caption, unless the number means "other".
        for name, attribute in definition["attributes"].items():
            if attribute.get("sibling") in event and event[name] != ocsf.OTHER:
                assert event[attribute["sibling"]] == attribute["enum"][str(event[name])]["caption"]
    assert [event["raw_data"] for event in events] == [entry.header for entry in logged()]
    return events


def test_real_history_is_valid_and_says_who_decided_what(story, auditor, reviewer):
    erase_request(story["edited"]["id"], actor=None, reason="Asked to")
    events = read_valid_events(auditor)
    about = [each for each in events if each["metadata"].get("correlation_uid") == story["rejected"]["id"]]
    assert [(each["api"]["operation"], each["actor"]["user"]["name"], each["status"]) for each in about] == [
        ("request.submitted", "deploy-bot", "Success"),
        ("request.decided", "reviewer", "Success"),
        ("request.rejected", "reviewer", "Failure"),
    ]
    assert (about[0]["severity"], about[1]["status_detail"]) == ("Medium", "reject")
    assert about[0]["unmapped"]["payload"]["arguments"] == {"command": "rm rejected.txt"}
    assert not read_class(6003)[1].is_valid(about[0] | {"unknown": 1})


def test_every_type_is_valid_with_or_without_its_details(auditor):
    person = auditor.model
    for type in sorted(TYPES):
        append(type=type, payload={})
        details = {
            "data": {"user": person.pk},
            "payload": {"address": "2001:db8::1"},
            "tags": {"team": "ops"},
        }
        append(type=type, actor=person.actor, **details)
    latest = {event["metadata"]["event_code"]: event for event in read_valid_events(auditor)}
    assert latest.keys() == TYPES
    failed = latest["user.sign_in_failed"]
    assert (failed["type_uid"], failed["status"], failed["user"]["name"]) == (300201, "Failure", "auditor")
    assert failed["src_endpoint"] == {"ip": "2001:db8::1"}
