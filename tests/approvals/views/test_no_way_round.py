"""Walks every route there is, so that one added later is covered without anybody remembering to."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from core import jsontext
from tests.support.database import history

pytestmark = pytest.mark.sqlite_only

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


@pytest.fixture(autouse=True)
def _previewed(monkeypatch):
    """The digest of an edit's preview is no secret, so it must not be what stops anybody here."""
    monkeypatch.setattr("approvals.views.edit._digest_preview", lambda revised, would_count: "")


def every_path(request, patterns=None, prefix="/"):
    samples = {"uuid": request["id"], "agent": request["agent"]}
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = re.sub(r"\(\?P<\w+>[^)]*\)", "1", str(pattern.pattern)).strip("^$")
        route = re.sub(r"<(?:(\w+):)?\w+>", lambda match: samples.get(match[1], "1"), route)
        if isinstance(pattern, URLResolver):
            yield from every_path(request, pattern.url_patterns, prefix + route)
        else:
            yield prefix + route


def attempts(request):
    """What would approve it on each route that can: the API's decision and batch, and the pages' forms."""
    decision = {"decision": "approve", "confirm": "CONFIRM"}
    yield "application/json", jsontext.dumps(decision | {"revision": 1})
    yield "application/json", jsontext.dumps(decision | {"requests": [{"id": request["id"], "revision": 1}]})
    form = f"action=approve&decision=approve&revision=1&approve={request['id']}:1&step=send&value-0=rm+b.txt"
    yield "application/x-www-form-urlencoded", form


def walk(client_for, request, methods=METHODS):
    for path in every_path(request):
        for content_type, body in attempts(request):
            for method in methods if content_type != "application/json" else {"POST"} & set(methods):
                response = client_for().generic(
                    method, path, body, content_type, QUERY_STRING=body * (method != "POST")
                )
                assert response.status_code < 500, (method, path)


def keep_signed_in(person):
    """The walk passes through signing out."""
    client = person.signed_in()

    def client_for():
        if "_auth_user_id" not in client.session:
            client.force_login(person.model)
        return client

    return client_for


@pytest.mark.parametrize(
    "who", ["agent key", "stranger", "auditor", "auditor token", "outsider", "outsider token", "admin"]
)
@pytest.mark.exhaustive
def test_nobody_else_can_approve_by_any_route(who, agent, reviewer, auditor, outsider, admin):
    request = agent.ask()
    callers = {"agent": agent, "auditor": auditor, "outsider": outsider, "admin": admin}
    name, _, credential = who.partition(" ")
    if name == "stranger":
        client = Client()
        walk(lambda: client, request)
    elif credential:
        client = Client(headers={"Authorization": f"Bearer {callers[name].secret}"})
        walk(lambda: client, request)
    else:
        walk(keep_signed_in(callers[name]), request)
    assert history(request) == ["submitted"]
    assert agent.redeem(request).status_code == 409


@pytest.mark.exhaustive
def test_the_walk_finds_every_way_that_a_reviewer_has(agent, reviewer):
    client, ways = reviewer.signed_in(), set()
    template = {"id": "0" * 8 + "-0000" * 3 + "-" + "0" * 12, "agent": agent.name}
    for path in [path for path in every_path(template) if re.search("requests|batch", path)]:
        for index in range(3):
            request = agent.ask({"command": f"rm {len(path)}-{len(ways)}.txt"})
            content_type, body = list(attempts(request))[index]
            client.generic("POST", path.replace(template["id"], request["id"]), body, content_type)
            if agent.read(request)["status"] == "approved":
                ways.add(path.replace(template["id"], "ID"))
    assert ways == {
        "/api/v1/requests/ID/decisions",
        "/api/v1/decisions/batch",
        "/requests/ID/act/",
        "/requests/ID/edit/",
        "/batch/",
    }


@pytest.mark.exhaustive
def test_following_links_decides_nothing(agent, supervisor):
    request = agent.ask()
    walk(keep_signed_in(supervisor), request, methods=("GET", "HEAD"))
    assert history(request) == ["submitted"]


@pytest.mark.exhaustive
def test_another_site_cannot_decide_with_a_reviewers_cookie(agent, reviewer):
    request, client = agent.ask(), Client(enforce_csrf_checks=True)
    client.force_login(reviewer.model)
    walk(lambda: client, request, methods=("POST",))
    assert history(request) == ["submitted"]
