"""Bad input gets a 4xx that names the cause, and stores nothing."""

import gzip
import socket

import httpx
import pytest

from tests.approvals.checks import LOW, detail, nothing_stored
from tests.support.cast import ok, refusal

MEBIBYTE = 1024 * 1024
NOT_JSON = {
    b'{"tool": "a",}': "line 1",
    b'{"tool": "a"} {}': "Extra data",
    b"tool=a": "line 1",
    b'{"tool": "a", "tool": "b"}': '"tool" appears twice',
    rb'{"tool": "a", "arguments": {"x": [{"k": 1, "\u006b": 2}]}}': '"k" appears twice',
    b'{"tool": "a", "arguments": {"x": NaN}}': "NaN",
    b'{"tool": "a", "arguments": {"x": -Infinity}}': "Infinity",
    rb'{"tool": "a", "arguments": {"x": "\ud800"}}': "surrogate",
    rb'{"tool": "a", "context": {"\udc00": 1}}': "surrogate",
    b'{"tool": "\xe9"}': "UTF-8",
    '{"tool": "a"}'.encode("utf-16"): "UTF-8",
    b'{"tool": "a", "facts": {"x": %s}}' % (b"9" * 5000): "too large",
    b'{"tool": "a", "facts": {"x": %se0}}' % (b"9" * 5000): "too large",
    b'{"tool": "a", "facts": {"x": 1e99999999999999999999}}': "too large",
}
WRONG = {
    "tool": [None, "", " \n", 5, ["Bash"], "x" * 201, "a\0"],
    "arguments": [None, [], "ls", 5],
    "context": [[], "x"],
    "facts": [[], True],
    "reason": [5, {}, "a\0"],
    "environment": ["", " ", 5, "a\0"],
    "run": ["", "a b", "a/b", "é", "a\n", "x" * 201, 7],
    "on_behalf_of": [5, "a\0"],
    "risk": ["severe", "HIGH", 2, [], ""],
    "timeout_seconds": [0, -1, 1.5, "60", True],
    "attempt": ["short", "x" * 201, 12345678],
    "attachments": [
        {},
        "x",
        [None],
        [{"name": "a"}],
        [{"name": "a", "url": "https://example.com", "size": 1}],
        *(
            [{"name": "a", "url": url}]
            for url in (
                "javascript:alert(1)",
                "file:///a",
                "//example.com",
                "https://",
                "https://[",
                "http://a@b",
            )
        ),
    ],
    "status": ["approved"],
    "proceed": [True],
}


def assert_refused(response, *, naming, code="invalid", status=400):
    assert refusal(response) == (status, code), response.content
    assert naming in detail(response)


def test_a_body_that_is_not_plain_json_is_400(agent):
    with nothing_stored():
        for body, cause in NOT_JSON.items():
            assert_refused(agent.post("/requests", raw=body), naming=cause)
        for body in (b"[]", b"null", b'"Bash"', b"5"):
            assert_refused(agent.post("/requests", raw=body), naming="JSON object")
        assert_refused(agent.post("/requests"), naming="tool")


def test_a_wrong_or_unknown_field_is_named(agent):
    with nothing_stored():
        for name, values in WRONG.items():
            for value in values:
                assert_refused(agent.post("/requests", {"tool": "Bash", name: value}), naming=name)


def test_the_other_bodies_are_as_strict(agent, supervisor):
    pending, approved, used = agent.ask(), agent.ask(LOW), agent.ask(LOW, attempt="attempt-1")
    with nothing_stored():
        for attempt in (None, "short", 12345678):
            assert_refused(agent.redeem(approved, attempt=attempt), naming="attempt")
        for cost in (1.5, "-1", "1e3", "NaN", "1,50", "", "9" * 13):
            assert_refused(agent.act(used, "outcome", status="failed", cost=cost), naming="cost")
        assert_refused(agent.act(used, "outcome", status="done"), naming="status")
        for revision in (None, "1", True, 1.5):
            assert_refused(supervisor.approve(pending, revision=revision), naming="revision")
        assert_refused(supervisor.decide(pending, "APPROVE"), naming="decision")
        assert_refused(supervisor.reject(pending, allow_retry="false"), naming="allow_retry")
        assert_refused(supervisor.reject(pending, reason="a\0"), naming="reason")
        assert_refused(supervisor.edit(pending, "ls"), naming="arguments")
        assert_refused(supervisor.approve(pending, standing={"max_uses": 0}), naming="standing.max_uses")
        assert_refused(supervisor.post("/agents/deploy-bot/runs/r1/steer", {"text": " "}), naming="text")
        for action in ("cancel", "escalate", "extend", "allow-retry"):
            assert_refused(supervisor.act(pending, action, minutes=5), naming="minutes")


def test_another_media_type_is_415(agent):
    for media_type in ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x"):
        response = agent.post("/requests", {"tool": "Bash"}, headers={"Content-Type": media_type})
        assert_refused(response, naming="application/json", status=415, code="unsupported_media_type")


@pytest.mark.parametrize("path", ["/requests/7", "/requests/%00", "/nothing", "/requests//"])
def test_an_unknown_address_is_a_404_problem(agent, path):
    assert refusal(agent.get(path)) == (404, "not_found")


def padded(size):
    shell = b'{"tool": "get_x", "context": {"pad": "%s"}}'
    return shell % (b"x" * (size - len(shell) + 2))


def send_raw(server, agent, target, *headers, method=b"GET", body=b""):
    """Bytes that no HTTP client would agree to send. Returns the status."""
    lines = [b"%s /api/v1%s HTTP/1.1" % (method, target), b"Host: localhost", b"Connection: close", *headers]
    lines += [b"Authorization: Bearer " + agent.secret.encode(), b"", body]
    with (
        socket.create_connection(("127.0.0.1", server.port), timeout=60) as link,
        link.makefile("rb") as answer,
    ):
        link.sendall(b"\r\n".join(lines))
        return int(answer.readline().split()[1])


def test_a_real_server_takes_odd_bodies_and_headers_in_its_stride(server, agent):
    """One test, because starting a server costs more than all of this."""
    call = b'{"tool": "get_x"}'
    assert agent.post("/requests", raw=padded(MEBIBYTE)).status_code == 201
    assert agent.post("/requests/", raw=iter([call[:5], call[5:]])).status_code == 201
    assert agent.post("/requests", raw=b"\xef\xbb\xbf" + call).status_code == 201
    for parameter in ("charset=UTF-8", "charset=hex", "charset=utf-16", "a*=nonsense''%41"):
        headers = {"Content-Type": f"Application/JSON; {parameter}", "Accept": "text/html"}
        assert agent.post("/requests", raw=call, headers=headers).status_code == 201
        assert agent.call("GET", "/requests?status=denied", headers=headers).status_code == 200
    keyed = {"Idempotency-Key": 'clé "1"'.encode()}
    assert [agent.post("/requests", raw=call, headers=keyed).status_code for _ in range(2)] == [201, 200]

    with nothing_stored():
        for body in (padded(MEBIBYTE + 1), padded(20 * MEBIBYTE), iter([b" " * 65536] * 17)):
            assert_refused(
                agent.post("/requests", raw=body), naming="1,048,576", status=413, code="too_large"
            )
        for body in (b"[" * 500_000, b'{"a":' * 200_000, gzip.compress(call)):
            assert refusal(agent.post("/requests", raw=body)) == (400, "invalid")
        for key in ("", "k" * 1001):
            response = agent.post("/requests", raw=call, headers={"Idempotency-Key": key})
            assert_refused(response, naming="Idempotency-Key")
        assert refusal(agent.get("/requests?" + "a&" * 2000)) == (400, "invalid")
        assert refusal(agent.call("GET", "/requests", headers={"Host": "a b"})) == (400, "unknown_host")
        assert refusal(agent.call("DELETE", "/requests")) == (405, "method_not_allowed")
        assert (
            refusal(httpx.post(f"{server.url}/api/v1/requests", content=call, verify=False, timeout=60))[0]
            == 401
        )

        post = {"method": b"POST", "body": call}
        assert send_raw(server, agent, b"/requests", b"Content-Length: %d" % len(call), **post) == 415
        assert send_raw(server, agent, b"/requests", b"Content-Length: 99999999999", **post) == 413
        assert send_raw(server, agent, b"/requests", b"Content-Length: -1", **post) == 400
        assert send_raw(server, agent, b"/requests", b"Transfer-Encoding: chunked", **post) == 400
        assert send_raw(server, agent, b"/requests?status=\xff\xfe") == 400
        assert send_raw(server, agent, b"/requests/%ff%fe") == 404

    secret = "ghp_" + "a1B2" * 9
    request = agent.ask({"token": secret}, tool="get_x")
    agent.redeem(request, arguments={"token": secret, "more": 1}), agent.submit({"token": secret}, junk=1)
    assert ok(agent.redeem(request))["arguments"] == {"token": secret}
    assert secret not in server.output
    assert "Traceback" not in server.output
