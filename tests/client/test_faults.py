"""A real server, behind a network that loses and garbles its answers."""

import json
import logging
import uuid

import httpx
import pytest
from sayso_client import Gate, SaysoError, StillPending, Unavailable

from tests.support.processes import eventually


class Network(httpx.HTTPTransport):
    def __init__(self, route, tamper):
        super().__init__()
        self.route, self.tamper, self.sent = route, tamper, []

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        if not request.url.path.endswith(self.route):
            return response
        self.sent.append(json.loads(request.content))
        return self.tamper(response, len(self.sent))


def lose_the_first(response, number):
    if number == 1:
        raise httpx.ReadError("The connection was reset.")
    return response


def rewrite(**fields):
    return lambda response, number: httpx.Response(200, json=response.json() | fields)


def approve_under_key(inbox):
    with pytest.raises(StillPending):
        inbox.gate().authorize("refund", {"amount": 1}, key="k", wait_seconds=0)
    inbox.approve()


def test_a_lost_answer_to_redeem_is_asked_for_again_as_the_same_attempt(inbox):
    approve_under_key(inbox)
    with Network("/redeem", lose_the_first) as network:
        assert inbox.gate(transport=network).authorize("refund", {"amount": 1}, key="k").proceed
    first, second = network.sent
    assert first == second


def test_a_lost_answer_to_submit_makes_no_second_request(inbox):
    with Network("/requests", lose_the_first) as network:
        assert inbox.gate(transport=network).authorize("list_orders").proceed
    assert inbox.statuses() == ["redeemed"]


def test_a_caller_interrupted_before_the_first_answer_still_withdraws(inbox):
    def interrupt(response, number):
        if number == 1:
            raise KeyboardInterrupt
        return response

    with Network("/requests", interrupt) as network, pytest.raises(KeyboardInterrupt):
        inbox.gate(transport=network).authorize("refund")
    assert inbox.statuses() == ["cancelled"]


GARBLED = {
    "html": lambda *_: httpx.Response(200, html="<h1>Sign in to the network</h1>"),
    "empty": lambda *_: httpx.Response(200),
    "bare proceed": lambda *_: httpx.Response(200, json={"proceed": True}),
    "redirect": lambda response, _: httpx.Response(307, headers={"Location": "/"}, content=response.content),
    "5xx": lambda response, _: httpx.Response(502, content=response.content),
    "cut short": lambda response, _: httpx.Response(200, content=response.content[:-1]),
    "proceed as text": rewrite(proceed="true"),
    "proceed while pending": rewrite(status="pending"),
    "another tool": rewrite(tool="drop_everything"),
    "other arguments": rewrite(arguments={"amount": True}),
}
GARBLED_REDEEMS = GARBLED | {
    "another id": rewrite(id=str(uuid.uuid4())),
    "no proceed": rewrite(proceed=False),
}


@pytest.mark.parametrize("fault", GARBLED)
def test_a_garbled_answer_to_submit_denies(inbox, fault):
    with Network("/requests", GARBLED[fault]) as network, pytest.raises(Unavailable):
        inbox.gate(transport=network, retry_seconds=0).authorize("list_orders", {"amount": 1})
    assert len(network.sent) == 1


@pytest.mark.parametrize("fault", GARBLED_REDEEMS)
def test_a_garbled_answer_to_redeem_denies(inbox, fault):
    approve_under_key(inbox)
    with Network("/redeem", GARBLED_REDEEMS[fault]) as network, pytest.raises(Unavailable):
        inbox.gate(transport=network, retry_seconds=0).authorize(
            "refund", {"amount": 1}, key="k", wait_seconds=0
        )
    assert len(network.sent) == 1


def test_a_lost_report_does_not_cost_the_result_or_show_the_key(inbox, caplog):
    caplog.set_level(logging.DEBUG)
    with Network("/outcome", GARBLED["5xx"]) as network:
        assert (
            inbox.gate(transport=network, retry_seconds=0).guard(tool="list_orders")(lambda: "orders")()
            == "orders"
        )
    assert "Could not report the outcome" in caplog.text
    assert inbox.key not in caplog.text


def test_a_waiting_call_outlasts_a_crash_of_the_server(inbox, sayso, background):
    running = background(lambda: inbox.gate(retry_seconds=0).authorize("refund"))
    request = inbox.pending()
    sayso.restart()
    inbox.approve(request)
    assert running.result().id == request["id"]


class ImpatientProxy(httpx.HTTPTransport):
    """Cuts every long poll. Its first answer says that the request's time is already up."""

    cuts = 0

    def handle_request(self, request):
        if request.url.params.get("wait", "0") != "0":
            self.cuts += 1
            return httpx.Response(504)
        response = super().handle_request(request)
        response.read()
        if request.url.path.endswith("/requests"):
            return rewrite(expires_at="2020-01-01T00:00:00Z")(response, 1)
        return response


def test_a_call_outlasts_its_first_deadline_behind_a_proxy_that_cuts_long_polls(inbox, background):
    with ImpatientProxy() as proxy:
        running = background(lambda: inbox.gate(transport=proxy, retry_seconds=0).authorize("refund"))
        eventually(lambda: proxy.cuts > 1 or running.done())
        request = inbox.approve()
        assert running.result().id == request["id"]


def test_a_malformed_key_is_not_quoted(dead_url):
    with pytest.raises(SaysoError) as caught:
        Gate(dead_url, "sayso_agent_se\ncret").authorize("list_orders")
    assert "cret" not in str(caught.value)


def test_a_missing_key_is_an_error_at_the_call_and_not_at_import(monkeypatch, dead_url):
    monkeypatch.delenv("SAYSO_API_KEY", raising=False)
    guarded = Gate(dead_url).guard(lambda: "ran")
    with pytest.raises(SaysoError, match="sayso agent add"):
        guarded()
