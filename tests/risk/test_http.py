import pytest

from policy import builtin_policy
from risk import Call, Language, Risk
from risk.findings import worst
from risk.http import assess_http

GRAPHQL = "https://api.example.com/graphql"


def rate(*request):
    return worst(step.risk for step in assess_http(*request))


def codes(*request):
    return {finding.code for step in assess_http(*request) for finding in step.findings}


def test_a_target_has_one_spelling_and_no_credentials():
    (step,) = assess_http("get", "HTTPS://me:pw@API.example.com:443/v1/a/%2e%2e//b/?token=x#top")
    assert step.targets == ("https://api.example.com/v1/b",)
    assert step.command == "GET https://api.example.com/v1/b"


@pytest.mark.parametrize(
    "body",
    [
        {"query": "mutation { volumeDelete(id: 1) }"},
        [{"query": "{ a }"}, {"query": "mutation { volumeDelete(id: 1) }"}],
        '{"query": "mutation { volumeDelete(id: 1) }", "query": "{ a }"}',
        '{"query": "\\u006dutation { volumeDelete(id: 1) }"}',
        "query=mutation%7BvolumeDelete(id:1)%7D",
        "# tidy\nmutation { look: volumeDelete(id: 1) }",
        {"query": "query A { a } mutation B { volumeDelete(id: 1) }", "operationName": "A"},
        {"query": "mutation { ...A } fragment A on M { ...A volumeDelete(id: 1) }"},
    ],
)
def test_a_mutation_is_found_however_it_is_sent(body):
    assert rate("POST", GRAPHQL, body) is Risk.HIGH


@pytest.mark.parametrize(
    ("method", "url", "body"),
    [
        ("POST", "https://api.example.com/v1/jobs", {"query": "{ a }"}),
        ("PUT", GRAPHQL, {"query": "{ a }"}),
        ("POST", GRAPHQL, {"query": "{ a }", "id": "stored-mutation"}),
        ("POST", GRAPHQL, {"query": "{ a }", "extensions": {"persistedQuery": {"sha256Hash": "x"}}}),
        ("POST", GRAPHQL, [{"query": "{ a }"}, "more"]),
        ("POST", GRAPHQL + "?query={a}", {"query": 7}),
        ("POST", GRAPHQL, {"query": "{ a " * 3000 + "}" * 3000}),
    ],
)
def test_a_query_does_not_excuse_whatever_else_the_request_may_do(method, url, body):
    assert rate(method, url, body) is not Risk.LOW


def test_the_graphql_is_the_source_and_its_operations_know_their_place():
    text = "query A { a }\nmutation B { volumeDelete(id: 1) }"
    call = Call("http_request", {"method": "POST", "url": GRAPHQL, "body": {"query": text}})
    verdict = builtin_policy().judge(call)
    assert (verdict.source.language, verdict.source.text, verdict.source.argument) == (
        Language.GRAPHQL,
        text,
        "body",
    )
    assert text[slice(*verdict.held[0].span)] == "mutation B { volumeDelete(id: 1) }"


def test_a_header_can_override_the_method():
    arguments = {
        "method": "GET",
        "url": "https://example.com/v1/db",
        "headers": {"X-HTTP-Method-Override": "delete"},
    }
    assert builtin_policy().judge(Call("http_request", arguments)).risk is Risk.HIGH


@pytest.mark.parametrize(
    "host",
    [
        "169.254.169.254",
        "0xA9FEA9FE",
        "0251.0376.0251.0376",
        "[::ffff:a9fe:a9fe]",
        "metadata.google.internal.",
    ],
)
def test_the_text_of_a_metadata_address_is_recognised_in_any_spelling(host):
    assert "credential-read" in codes("GET", f"http://{host}/")


@pytest.mark.parametrize("path", ["requests/7/decisions/", "decisions/batch", "requests/7/x/../%64ecisions"])
def test_deciding_a_request_is_forbidden(path):
    assert "self-approval" in codes("POST", f"https://gate.example.com/api/v1/{path}")


def test_submitting_a_request_is_an_ordinary_post():
    assert rate("POST", "https://sayso.example.com/api/v1/requests") is Risk.MEDIUM


@pytest.mark.parametrize(
    "url", ["", "http://[", "http://a:b/", "http://good.example\\@bad.example/", "gopher://a/"]
)
def test_a_url_that_cannot_be_read_as_http_is_held(url):
    assert rate("GET", url) is Risk.MEDIUM
