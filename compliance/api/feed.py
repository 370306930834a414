"""`GET /audit/entries?after=`: the log as a feed."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from approvals.live.long_polls import ask_to_wait
from compliance import ocsf
from compliance.api.entries import present_entries
from compliance.feed import Place, read_after
from compliance.search import name_actors
from core.errors import Refusal

FIELDS = ("after", "hash", "origin", "wait", "format")


def is_feed(query: dict[str, Any]) -> bool:
    if "after" not in query and (named := query.keys() & FIELDS):
        raise Refusal(f"`{min(named)}` needs `after`. Give after=-1 to read from the first entry.")
    if "after" in query and (named := query.keys() - {*FIELDS, "limit"}):
        raise Refusal(f"`after` gives every later entry, so it cannot go with `{min(named)}`.")
    return "after" in query


def answer_feed(request: Request, query: dict[str, Any]) -> Response:
    place = Place(query["after"], query.get("hash", ""), query.get("origin", ""))
    stretch = read_after(place, limit=query["limit"])
    results: list[Any] = present_entries(stretch.entries)
    end = stretch._replace(entries=stretch.entries[: len(results)]).end
    if query.get("format") == "ocsf":
        names = name_actors(filter(None, map(ocsf.person_in, results)))
        results = [ocsf.to_event(entry, names) for entry in results]
    url = request.build_absolute_uri()
    for name, value in end._asdict().items():
        url = replace_query_param(url, name, value)
    restored = stretch.start.after < place.after
    response = Response({"results": results, "next": url, "place": end._asdict(), "restored": restored})
    if not results and (seconds := float(query.get("wait", 0))):
        ask_to_wait(response, seconds=seconds, seconds_left=seconds)
    return response
