"""Calls generated from the OpenAPI description: none may end in a 500 or get an answer off the schema."""

import re

import hypothesis
import pytest
import schemathesis
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.test import Client
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.approvals.checks import FORBIDDEN, LOW
from tests.support.cast import ok
from tests.support.routes import EVERY

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
AGENTS_ONLY = {
    "ask_question",
    "cancel_question",
    "submit_request",
    "redeem_request",
    "report_outcome",
    "check_run",
    "acknowledge_instruction",
}
SHARED = {"list_questions", "get_question", "list_requests", "get_request", "cancel_request"}
FOR_ADMINS = re.compile(
    r"/api/v1/requests/erase(/preview)?|"
    r"/api/v1/(agents(/{name}(/keys.*|/rotate)?)?|(enrolment|people|invitations|teams).*)"
)
# A made-up destination would be looked up in the DNS.
NOT_GENERATED = re.compile(r"/api/v1/(audit|destinations|policies).*")


@pytest.mark.sqlite_only
def test_the_description_is_valid_public_and_whole(db, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "openapi.yaml")
    response = Client().get("/api/v1/openapi.json")
    paths = response.json()["paths"]
    for method, route in EVERY:
        assert method.lower() in paths[re.sub(r"<\w+:(\w+)>", r"{\1}", f"/api/v1/{route}")]
    assert b'"nullable"' not in response.content


@pytest.fixture
def scene(agent, supervisor):
    """Gives a generated call something real to act on, so that it gets past the 404."""
    ok(supervisor.approve(agent.ask({"command": "npm install"}), standing={}))
    ok(supervisor.reject(agent.ask({"command": "rm draft.txt"}, run="r1"))), agent.ask(FORBIDDEN)
    instruction = ok(supervisor.post("/agents/deploy-bot/runs/r1/steer", {"text": "Slow down."}))
    ids = {
        "acknowledge_instruction": lambda: instruction["id"],
        "revoke_standing_approval": lambda: ok(supervisor.get("/standing-approvals"))["results"][0]["id"],
        "report_outcome": lambda: agent.ask(LOW, attempt="attempt-1")["id"],
        "redeem_request": lambda: agent.ask({}, tool="get_x")["id"],
        "reveal_values": lambda: agent.ask({"password": "plum-tree-4711"}, tool="change_x")["id"],
        "cancel_request": lambda: agent.ask(LOW)["id"],
        **dict.fromkeys(
            ["get_question", "answer_question", "cancel_question"],
            lambda: ok(agent.post("/questions", {"text": "Which one?"}))["id"],
        ),
    }
    return lambda name: ids.get(name, lambda: agent.ask({"command": f"rm {name}"}, run="r1")["id"])()


def fuzz(operation, caller, real, *, examples):
    """Returns the statuses that came back."""
    statuses = set()

    @hypothesis.seed(8)
    @hypothesis.settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(data=hypothesis.strategies.data())
    def run(mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if mode.is_positive or case.body:
            case.path_parameters |= {name: real[name] for name in real.keys() & case.path_parameters.keys()}
        if mode.is_positive and isinstance(case.body, dict):
            case.body |= {name: real[name] for name in real.keys() & case.body.keys()}
        response = case.call(headers={"Authorization": f"Bearer {caller.secret}", "Host": "localhost"})
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)

    for mode in schemathesis.GenerationMode:
        if mode.is_positive or operation.body or operation.query:
            run(mode)
    return statuses


def read_operations():
    description = Client().get("/api/v1/openapi.json").json()
    # The guard of the route is tested elsewhere, and a generated credential would only replace ours.
    for methods in description["paths"].values():
        for definition in methods.values():
            definition.pop("security", None)
    schema = schemathesis.openapi.from_dict(description)
    schema.app = get_wsgi_application()
    found = (each.ok() for each in schema.get_all_operations())
    return {
        each.definition.raw["operationId"]: each for each in found if not NOT_GENERATED.fullmatch(each.path)
    }


@pytest.mark.sqlite_only
@pytest.mark.exhaustive
def test_generated_calls_of_an_admins_get_documented_answers(admin, agent, reviewer):
    for operation in read_operations().values():
        if FOR_ADMINS.fullmatch(operation.path):
            real = {"name": "reviewer" if "/people/" in operation.path else "deploy-bot"}
            assert not {401, 403} >= fuzz(operation, admin, real if "{" in operation.path else {}, examples=5)


@pytest.mark.parametrize("who", ["agent", "supervisor"])
@pytest.mark.exhaustive
def test_generated_calls_get_documented_answers(request, scene, who):
    caller, operations = request.getfixturevalue(who), read_operations()
    own = SHARED | (AGENTS_ONLY if who == "agent" else operations.keys() - AGENTS_ONLY)

    never_succeeded = set()
    for name in sorted(operations, key=lambda name: ("stop" in name, name)):
        if FOR_ADMINS.fullmatch(operations[name].path) or name not in own:
            continue
        real = {"name": "deploy-bot", "revision": 1}
        real |= {"id": scene(name)} if "{id}" in operations[name].path else {}
        real |= {"tool": "get_x"} if name == "redeem_request" else {}
        if not {200, 201, 204} & fuzz(operations[name], caller, real, examples=25 if who == "agent" else 10):
            never_succeeded.add(name)
    # They take an admin and a settled request, a team that exists, and a request that waits for an owner.
    assert never_succeeded <= {"erase_request", "hand_over_request", "take_over_request", "go_away"}
