import json
import socket
import time
from decimal import Decimal

import httpx
import pytest

from tests.client.support.inbox import PROGRAM
from tests.client.support.stubs import serve

TOKEN = "made-up-upstream-token"
WIPE = {"query": 'mutation { volumeDelete(volumeId: "production") }'}


def answer(seen):
    if seen.path.endswith("/moved"):
        return 302, {"Location": "/v2/elsewhere"}, b""
    if "/pages" in seen.path:
        here = f"http://{seen.headers['host']}"
        links = f'<{here}/v2/pages?page=2>; rel="next"; title="<a>", <?page=9>; rel="last", </v2-docs>; rel="help"'
        return 200, {"Link": links, "Content-Location": f"{here}/v2/pages/1"}, b"first page"
    if seen.path.endswith("/echo"):
        quoted = seen.headers["authorization"]
        return 401, {"X-Got": quoted, "Set-Cookie": "session=1"}, f"bad token {quoted}".encode()
    return (
        None
        if seen.path.endswith("/broken")
        else (200, {"Content-Type": "application/json"}, b'{"data": {}}')
    )


@pytest.fixture
def upstream():
    with serve(answer) as stub:
        yield stub


@pytest.fixture
def open_gateway(upstream, environment, launch):
    clients = []

    def start(*options, **variables):
        command = ["http", "--upstream", f"{upstream.url}/v2", "--port", "0", *options]
        variables = environment | {"TOKEN": f"Bearer {TOKEN}"} | variables
        process = launch(PROGRAM, *command, "--header-from-env", "Authorization=TOKEN", env=variables)
        clients.append(httpx.Client(base_url=process.stderr.readline().split()[-1], timeout=60, verify=False))
        return clients[-1]

    yield start
    for client in clients:
        client.close()


def test_a_query_passes_and_a_mutation_waits_for_its_approval(open_gateway, upstream, inbox, background):
    gateway = open_gateway()
    headers = {"Authorization": "mine"}
    assert gateway.post("/graphql", json={"query": "{ volumes { id } }"}, headers=headers).json() == {
        "data": {}
    }
    (query,) = upstream.seen
    assert (query.path, query.headers["authorization"]) == ("/v2/graphql", f"Bearer {TOKEN}")

    running = background(lambda: gateway.post("/graphql", json=WIPE))
    request = inbox.pending()
    assert request["arguments"] == {"method": "POST", "url": f"{upstream.url}/v2/graphql", "body": WIPE}
    assert len(upstream.seen) == 1
    inbox.approve(request)
    assert running.result().headers["Sayso-Request"] == request["id"]
    assert json.loads(upstream.seen[1].body) == WIPE
    assert inbox.outcomes() == ["succeeded", "succeeded"]
    assert TOKEN not in str(inbox.requests())
    assert inbox.key not in str(upstream.seen)


def test_a_rejected_mutation_never_reaches_the_upstream(open_gateway, upstream, inbox, background):
    gateway = open_gateway()
    running = background(lambda: gateway.post("/graphql", json=WIPE))
    inbox.reject("That is production.")
    for refusal in (running.result(), gateway.post("/graphql", json=WIPE)):
        assert (refusal.status_code, "That is production." in refusal.json()["detail"]) == (403, True)
    assert upstream.seen == []


def test_a_repeat_goes_on_with_the_same_request_and_runs_it_once(open_gateway, upstream, inbox):
    gateway = open_gateway("--wait", "0")
    first, second = (gateway.delete("/volumes/7") for _ in range(2))
    assert (first.status_code, first.json()["request"]) == (503, second.json()["request"])
    inbox.approve()
    assert upstream.seen == []
    assert [gateway.delete("/volumes/7").status_code for _ in range(2)] == [200, 503]
    assert len(upstream.seen) == 1


def test_a_call_whose_caller_has_gone_does_not_run(open_gateway, upstream, inbox):
    gateway = open_gateway()
    with socket.create_connection(("127.0.0.1", gateway.base_url.port)) as caller:
        caller.sendall(b"DELETE /volumes/7 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        request = inbox.pending()
    gateway.get("/volumes")
    inbox.approve(request)
    time.sleep(0.5)
    assert [seen.method for seen in upstream.seen] == ["GET"]
    assert inbox.statuses() == ["approved", "redeemed"]


def test_an_edit_is_sent_exactly_but_cannot_leave_the_upstream(open_gateway, upstream, inbox, background):
    gateway = open_gateway()
    running = background(lambda: gateway.put("/prices/7", json={"price": 1}))
    inbox.edit(inbox.pending()["arguments"] | {"body": {"price": Decimal("0.1000000000000000000001")}})
    assert "0.1000000000000000000001" in running.result().headers["Sayso-Edited"]
    assert upstream.seen[0].body == b'{"price": 0.1000000000000000000001}'

    running = background(lambda: gateway.put("/prices/8", json={"price": 1}))
    inbox.edit(inbox.pending()["arguments"] | {"url": f"{upstream.url}/v2-admin"})
    assert (running.result().status_code, len(upstream.seen)) == (403, 1)
    assert inbox.outcomes() == ["succeeded", "failed"]


def test_what_comes_back_holds_no_credential_and_no_redirect_is_followed(open_gateway, upstream):
    gateway = open_gateway()
    echo = gateway.get("/echo")
    assert (echo.status_code, echo.text, echo.cookies) == (401, "bad token Bearer [redacted]", {})
    assert TOKEN not in str(echo.headers)
    assert gateway.get("/moved").status_code == 302
    assert gateway.get("/broken").json()["code"] == "upstream_failed"
    assert len(upstream.seen) == 3


def test_what_cannot_be_shown_faithfully_is_not_submitted(open_gateway, upstream, inbox):
    gateway, as_json = open_gateway(), {"Content-Type": "application/json"}
    answers = [
        gateway.post("/graphql", content='{"query": "{ a }", "query": "mutation { b }"}', headers=as_json),
        gateway.get("/%2e%2e/admin"),
        gateway.post("/upload", content=b"\xff\xfe"),
        gateway.post("/upload", content="+AGE-", headers={"Content-Type": "text/plain; charset=utf-7"}),
        gateway.post("/upload", content=b"a" * (2**20 + 1)),
        gateway.request("TRACE", "/"),
        gateway.get("/volumes", headers={"Origin": "https://example.com"}),
        gateway.get("/volumes", headers={"Host": "example.com"}),
    ]
    assert [answer.status_code for answer in answers] == [400, 400, 415, 415, 413, 405, 403, 403]
    assert (upstream.seen, inbox.requests()) == ([], [])


def test_a_header_is_shown_and_forwarded_or_refused(open_gateway, upstream, inbox, background):
    options = ["--pass-header", "Stripe-Account", "--pass-header", "X-HTTP-Method-Override"]
    gateway = open_gateway(*options, "--header-from-env", "X-Tenant=TENANT", TENANT="ours")
    for name in ("Stripe-Context", "X-Original-URL", "X-Dry-Run", "Range", "X-Tenant"):
        refusal = gateway.delete("/volumes/7", headers={name: "other"})
        assert (refusal.status_code, name.lower() in refusal.json()["detail"]) == (400, True)
    assert (upstream.seen, inbox.requests()) == ([], [])

    meant = {
        "stripe-account": "acct_1",
        "stripe-version": "2026-01-01",
        "if-unmodified-since": "Tue, 01 Dec 2026 00:00:00 GMT",
        "x-http-method-override": "DELETE",
    }
    sent = [*meant.items(), ("If-Match", '"a"'), ("If-Match", '"b"'), ("X-Stainless-Package-Version", "1")]
    running = background(lambda: gateway.get("/volumes/7", headers=sent))
    shown = inbox.pending()["arguments"]
    assert shown["headers"] == meant | {"if-match": '"a", "b"'}
    approved = shown["headers"] | {"stripe-account": "acct_2"}
    inbox.edit(shown | {"headers": approved})
    assert running.result().status_code == 200
    assert approved.items() <= upstream.seen[0].headers.items()
    assert "x-stainless-package-version" not in upstream.seen[0].headers

    for name in ("Host", "Authorization", "X-Tenant", "X-Original-URL"):
        running = background(lambda name=name: gateway.delete(f"/volumes/{name}"))
        inbox.edit(inbox.pending()["arguments"] | {"headers": {name: "other"}})
        assert (running.result().status_code, len(upstream.seen)) == (403, 1)


def test_links_lead_back_through_the_gateway_and_head_keeps_its_length(open_gateway, upstream):
    gateway = open_gateway()
    here = str(gateway.base_url).rstrip("/")
    page = gateway.get("/pages")
    assert page.headers["Link"] == (
        f'<{here}/pages?page=2>; rel="next"; title="<a>", <{here}/pages?page=9>; rel="last", '
        f'<{upstream.url}/v2-docs>; rel="help"'
    )
    assert page.headers["Content-Location"] == f"{here}/pages/1"
    assert gateway.get("/moved", follow_redirects=True).url == f"{here}/elsewhere"
    assert (upstream.seen[-1].path, upstream.seen[-1].headers["authorization"]) == (
        "/v2/elsewhere",
        f"Bearer {TOKEN}",
    )
    assert gateway.head("/pages").headers.get_list("Content-Length") == [str(len(page.content))]


def test_a_persons_words_come_back_in_headers(open_gateway, inbox, background):
    gateway = open_gateway("--run", "tidy")
    running = background(lambda: gateway.delete("/volumes/7"))
    request = inbox.pending()
    inbox.steer("tidy", "Leave volume 8.\nIt is Zoë's.")
    inbox.approve(request, reason="Only this one.")
    assert json.loads(running.result().headers["Sayso-Comment"]) == "Only this one."
    instruction = running.result().headers["Sayso-Instruction"]
    identifier, text = instruction.split(" ", 1)
    assert json.loads(text).endswith("Leave volume 8.\nIt is Zoë's.")

    assert gateway.get("/volumes").headers["Sayso-Instruction"] == instruction
    for headers in ({"Sayso-Acknowledge": identifier}, {}):
        assert "Sayso-Instruction" not in gateway.get("/volumes", headers=headers).headers

    running = background(lambda: gateway.put("/notes/1", content="short"))
    inbox.edit(inbox.pending()["arguments"] | {"body": "\x7f" + " " * 5000})
    assert (running.result().status_code, "\\u007f" in running.result().headers["Sayso-Edited"]) == (
        200,
        True,
    )


def test_callers_can_be_made_to_authenticate(open_gateway, upstream):
    gateway = open_gateway("--token-from-env", "DOOR", DOOR="open-sesame")
    assert gateway.get("/volumes").status_code == 401
    assert gateway.get("/volumes", headers={"Authorization": "Bearer open-sesame"}).status_code == 200
    assert "open-sesame" not in str(upstream.seen)


def test_nothing_passes_while_sayso_is_down(open_gateway, upstream, dead_url):
    refusal = open_gateway(SAYSO_URL=dead_url).get("/volumes")
    assert (refusal.status_code, refusal.json()["code"], upstream.seen) == (403, "unavailable", [])


def test_it_does_not_listen_beyond_loopback_without_a_token(home, dead_url, launch):
    # With no Sayso key either, it could not start even if this check were broken.
    process = launch(PROGRAM, "http", "--upstream", dead_url, "--port", "0", "--host", "0.0.0.0", env=home)
    assert "--token-from-env" in process.communicate()[1]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--header-from-env", "Authorization=UNSET"], "UNSET"),
        (["--header-from-env", "Authorization=SAYSO_API_KEY"], "must never"),
    ],
)
def test_unsafe_options_stop_the_start(options, complaint, home, dead_url, launch):
    environment = home | {"SAYSO_API_KEY": "key", "SAYSO_URL": dead_url}
    process = launch(PROGRAM, "http", "--upstream", dead_url, "--port", "0", *options, env=environment)
    assert complaint in process.stderr.readline()
    assert process.wait() == 1


def test_a_port_in_use_is_named(home, dead_url, launch):
    environment = home | {"SAYSO_API_KEY": "key", "SAYSO_URL": dead_url}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        process = launch(PROGRAM, "http", "--upstream", dead_url, "--port", port, env=environment)
        assert f"port {port}: Address already in use. Choose another" in process.communicate()[1]
    assert process.returncode == 1


def test_an_upstream_that_cannot_be_reached_is_known_not_to_have_acted(open_gateway, dead_url):
    response = open_gateway("--upstream", dead_url).get("/volumes")
    assert (response.status_code, "nothing was sent" in response.text) == (502, True)


def test_a_reviewers_question_reaches_the_caller_who_replies_in_a_header(
    open_gateway, upstream, inbox, background
):
    gateway = open_gateway()
    running = background(lambda: gateway.delete("/volumes/7"))
    inbox.send_back("Is there a copy?")
    told = running.result().json()["detail"]
    assert ("Their question: Is there a copy?" in told, "Sayso-Reason" in told) == (True, True)
    assert upstream.seen == []
    running = background(lambda: gateway.delete("/volumes/7", headers={"Sayso-Reason": "On tape."}))
    assert inbox.approve()["exchanges"][0]["reply"] == "On tape."
    assert running.result().status_code == 200
    assert "sayso-reason" not in upstream.seen[0].headers
