"""An entry as an event of the Open Cybersecurity Schema Framework, https://schema.ocsf.io/1.3.0/."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, NamedTuple

from audit.entries import parse_time
from audit.merkle import leaf_hash

VERSION = "1.3.0"
PRODUCT = "Sayso"

Event = dict[str, Any]


class EventClass(NamedTuple):
    uid: int
    name: str
    activities: Mapping[int, str]


OTHER = 99
CATEGORIES = {3: "Identity & Access Management", 6: "Application Activity"}
ACCOUNT_CHANGE = EventClass(
    3001,
    "Account Change",
    {
        1: "Create",
        3: "Password Change",
        4: "Password Reset",
        10: "MFA Factor Enable",
        11: "MFA Factor Disable",
    },
)
AUTHENTICATION = EventClass(3002, "Authentication", {1: "Logon", 2: "Logoff"})
API_ACTIVITY = EventClass(6003, "API Activity", {1: "Create", 2: "Read", 3: "Update", 4: "Delete"})

_ABOUT_PEOPLE = {
    "user.signed_in": (AUTHENTICATION, 1),
    "user.sign_in_failed": (AUTHENTICATION, 1),
    "user.signed_out": (AUTHENTICATION, 2),
    "user.identity_confirmed": (AUTHENTICATION, OTHER),
    "user.created": (ACCOUNT_CHANGE, 1),
    "user.changed": (ACCOUNT_CHANGE, OTHER),
    "user.linked": (ACCOUNT_CHANGE, OTHER),
    "user.password_changed": (ACCOUNT_CHANGE, 3),
    "user.password_reset_sent": (ACCOUNT_CHANGE, 4),
    "user.second_factor_added": (ACCOUNT_CHANGE, 10),
    "user.second_factor_removed": (ACCOUNT_CHANGE, 11),
}
# By the second half of a type. Any other changes something that exists, which is an update.
_API_ACTIVITIES = {
    **dict.fromkeys(["created", "submitted", "granted", "started", "sent", "opened"], 1),
    **dict.fromkeys(["exported", "backed_up", "revealed"], 2),
    **dict.fromkeys(["removed", "revoked", "erased", "withdrawn", "lifted", "ended", "closed"], 4),
}
_FAILURES = (
    *("user.sign_in_failed", "request.rejected", "request.denied", "request.expired"),
    *("request.cancelled", "request.redeem_refused"),
)
_SEVERITIES = {1: "Informational", 2: "Low", 3: "Medium", 4: "High", 5: "Critical"}
_SEVERITY_OF_RISK = {"medium": 3, "high": 4, "forbidden": 5}
_SEVERITY_OF_TYPE = {"user.sign_in_failed": 2, "stop.started": 3, "log.clock_set_back": 4, "log.restored": 4}
_RESOURCES = ("request", "agent", "tool", "run", "environment", "team")


def to_event(entry: Mapping[str, Any], names: Mapping[str, str]) -> Event:
    """`entry` is as the API gives it. `names` has today's name for the person whom it is about."""
    type, tags, data = entry["type"], entry["tags"], entry["data"]
    kind, activity = _ABOUT_PEOPLE.get(type) or (API_ACTIVITY, _API_ACTIVITIES.get(type.partition(".")[2], 3))
    severity = _SEVERITY_OF_TYPE.get(type) or _SEVERITY_OF_RISK.get(tags.get("risk"), 1)
    failed = type in _FAILURES or data.get("status") == "failed"
    event: Event = {
        "category_uid": kind.uid // 1000,
        "category_name": CATEGORIES[kind.uid // 1000],
        "class_uid": kind.uid,
        "class_name": kind.name,
        "activity_id": activity,
        "activity_name": kind.activities.get(activity, type),
        "type_uid": kind.uid * 100 + activity,
        "time": int(parse_time(entry["time"]).timestamp() * 1000),
        "severity_id": severity,
        "severity": _SEVERITIES[severity],
        "status_id": 2 if failed else 1,
        "status": "Failure" if failed else "Success",
        "message": f"{type} by {entry['actor_name']}",
        "actor": _describe_actor(entry["actor"], entry["actor_name"]),
        "metadata": _describe_source(entry),
        "unmapped": {name: entry[name] for name in ("tags", "data", "payload") if entry[name]},
        "raw_data": entry["header"],
    }
    if detail := next((data[name] for name in ("decision", "cause", "code") if data.get(name)), None):
        event["status_detail"] = str(detail)
    if address := _find_address(entry["payload"] or {}):
        event["src_endpoint"] = {"ip": address}
    if kind is API_ACTIVITY:
        event.setdefault("src_endpoint", {"name": entry["actor_name"]})
        event["api"] = {"operation": type, "service": {"name": PRODUCT}}
        event["resources"] = [{"type": name, "name": tags[name]} for name in _RESOURCES if name in tags]
    elif person := person_in(entry):
        event["user"] = {"uid": person, "name": names[person]}
    else:
        event["user"] = {"name": (entry["payload"] or {}).get("name") or "unknown", "type_id": 0}
    if kind is AUTHENTICATION:
        event["service"] = {"name": PRODUCT}
    return event


def person_in(entry: Mapping[str, Any]) -> str | None:
    return f"user:{id}" if (id := entry["data"].get("user")) else None


def _describe_actor(actor: str, name: str) -> Event:
    match actor.partition(":")[0]:
        case "user":
            return {"user": {"uid": actor, "name": name, "type_id": 1, "type": "User"}}
        case "agent":
            return {"user": {"uid": actor, "name": name, "type_id": OTHER, "type": "Agent"}}
        case _:
            return {"app_name": PRODUCT}


def _describe_source(entry: Mapping[str, Any]) -> Event:
    metadata = {
        "version": VERSION,
        "product": {"name": PRODUCT, "vendor_name": PRODUCT},
        "log_name": "audit",
        "uid": leaf_hash(entry["header"].encode()).hex(),
        "sequence": entry["seq"],
        "event_code": entry["type"],
        "original_time": entry["time"],
    }
    return metadata | ({"correlation_uid": request} if (request := entry["tags"].get("request")) else {})


def _find_address(payload: Mapping[str, Any]) -> str | None:
    with suppress(ValueError):
        return str(ip_address(str(payload.get("address"))))
    return None
