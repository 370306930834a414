"""Agents and people who speak to the API, in this process or to a running server."""

import secrets
from functools import cache

import httpx
from django.contrib.auth.hashers import make_password
from django.test import Client

from accounts.actions.agents import add_agent
from accounts.actions.keys import issue_key
from accounts.actions.people import add_person
from accounts.models import Role
from accounts.scopes import Scope
from core import jsontext

PASSWORD = "correct horse battery"
MEDIUM = {"command": "rm notes.txt"}
HIGH = {"command": "rm -rf data/imports"}


class Caller:
    """Calls the API with a key. Set `url` to call a running server instead of this process."""

    url = None

    def __init__(self, secret):
        self.secret = secret

    def call(self, method, path, body=None, *, raw=None, headers=None):
        content = raw if raw is not None else b"" if body is None else jsontext.dumps(body).encode()
        headers = {
            "Authorization": f"Bearer {self.secret}",
            "Content-Type": "application/json",
            **(headers or {}),
        }
        if self.url:
            url = f"{self.url}/api/v1{path}"
            return httpx.request(method, url, content=content, headers=headers, timeout=90, verify=False)
        return _client().generic(method, f"/api/v1{path}", content, headers["Content-Type"], headers=headers)

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def read(self, request, query=""):
        return ok(self.get(f"/requests/{request['id']}{query}"))

    def act(self, request, action, **body):
        return self.post(f"/requests/{request['id']}/{action}", body)


class Bot(Caller):
    def __init__(self, name="bot", *, owner=None, **options):
        self.model, secret = add_agent(name, owner=owner and owner.model, actor=None, **options)
        self.name = name
        super().__init__(secret)

    def submit(self, arguments=MEDIUM, *, tool="Bash", key=None, **fields):
        headers = {"Idempotency-Key": key} if key else {}
        return self.post("/requests", {"tool": tool, "arguments": arguments, **fields}, headers=headers)

    def ask(self, *args, **fields):
        """Submit, and return the request."""
        return ok(self.submit(*args, **fields))

    def redeem(self, request, **changes):
        call = {name: request[name] for name in ("tool", "arguments", "facts")}
        return self.act(request, "redeem", **{**call, "attempt": secrets.token_hex(8), **changes})


class Person(Caller):
    def __init__(self, name, *roles, teams=()):
        details = {"teams": teams, "email": f"{name}@example.com", "password_hash": _password_hash()}
        self.model = add_person(name, roles=map(Role, roles), actor=None, **details)
        self.name = name
        super().__init__(issue_key(self.model, scopes=Scope, actor=None))

    def token(self, *scopes, **options):
        """A caller with another token of theirs, limited to these scopes."""
        return Caller(issue_key(self.model, scopes=map(Scope, scopes), actor=None, **options))

    def decide(self, request, decision, **body):
        return self.act(
            request, "decisions", **{"decision": decision, "revision": request["revision"], **body}
        )

    def approve(self, request, **body):
        return self.decide(request, "approve", **body)

    def reject(self, request, **body):
        return self.decide(request, "reject", **body)

    def edit(self, request, arguments, **body):
        return self.decide(request, "edit", arguments=arguments, **body)

    def signed_in(self):
        """A Django test client with this person's session."""
        client = Client()
        client.force_login(self.model)
        return client


def ok(response):
    """The body of a response that must have succeeded."""
    assert response.status_code in (200, 201), response.content
    return jsontext.loads(response.content.decode())


def refusal(response):
    """A problem's status and code."""
    assert response.headers["Content-Type"] == "application/problem+json", response.content
    return response.status_code, jsontext.loads(response.content.decode())["code"]


def _client():
    """A new client on a shared handler: loading the middleware costs more than most calls."""
    client = Client()
    client.handler = _handler()
    return client


@cache
def _handler():
    return Client().handler


@cache
def _password_hash():
    return make_password(PASSWORD)
