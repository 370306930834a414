import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from policy import Handling, PolicyError, builtin_policy, load_policy
from risk import Call, Risk
from risk.findings import worst
from risk.sql import assess_sql
from risk.vocabulary import load_words

CASES = Path(__file__).parents[1] / "risk" / "cases"
EXAMPLE = (Path(__file__).parent / "example-policy.yaml").read_text()
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def read_arguments(name):
    return [
        json.loads(line)["arguments"]
        for line in (CASES / f"tools-{name}.jsonl").read_text("utf-8").splitlines()
    ]


STATEMENTS = [arguments["query"] for arguments in read_arguments("sql")]
DOCUMENTS = [arguments["body"]["query"] for arguments in read_arguments("graphql")]
URLS = [arguments["url"] for arguments in read_arguments("http")]
TOOLS = [min(names) for names in load_words("tools").values()] + [
    "sql",
    "http_request",
    "send_email",
    "render_clip",
]
KEYS = [
    "command",
    "query",
    "sql",
    "url",
    "method",
    "body",
    "headers",
    "params",
    "path",
    "cwd",
    "to",
    "scene",
    "seconds",
]


@st.composite
def mangled(draw, texts):
    first, second = draw(st.sampled_from(texts)), draw(st.sampled_from(texts))
    junk = draw(st.text(st.sampled_from("'\"`\\$#;()[]{}/*-.:%\n\0\ud800é "), max_size=3))
    return first[: draw(st.integers(0, len(first)))] + junk + second[draw(st.integers(0, len(second))) :]


texts = st.text() | mangled(STATEMENTS) | mangled(DOCUMENTS) | mangled(URLS)
keys = st.sampled_from(KEYS) | st.text(max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.decimals(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=4,
)


def assert_judged(verdict):
    assert verdict.steps
    assert "policy-failed" not in [finding.code for finding in verdict.findings]
    assert verdict.handling is not Handling.DENY or verdict.findings


def test_any_call_is_judged_without_a_fault():
    policy = load_policy(EXAMPLE)

    @seeded
    @given(st.sampled_from(TOOLS) | st.text(), st.dictionaries(keys, texts | values, max_size=5), values)
    def check(tool, arguments, cwd):
        assert_judged(policy.judge(Call(tool, arguments, {"cwd": cwd})))

    check()


@seeded
@given(mangled(STATEMENTS))
def test_any_sql_is_judged_without_a_fault(text):
    assert_judged(builtin_policy().judge(Call("sql", {"query": text})))


@seeded
@given(st.sampled_from(["GET", "POST", "DELETE", ""]), mangled(URLS), mangled(DOCUMENTS) | values)
def test_any_request_is_judged_without_a_fault(method, url, body):
    assert_judged(builtin_policy().judge(Call("http_request", {"method": method, "url": url, "body": body})))


def rate(text):
    return worst(step.risk for step in assess_sql(text))


@seeded
@given(st.sampled_from(STATEMENTS), st.sampled_from(STATEMENTS))
def test_adding_a_statement_never_lowers_the_risk(first, second):
    both = rate(f"{first}\n;\n{second}")
    assert both.rank >= rate(first).rank
    # After an unclosed quote the second is no longer a statement, but the text is held.
    assert both.rank >= rate(second).rank or (first.count("'") % 2 and both is not Risk.LOW)


@settings(seeded, max_examples=100)
@given(mangled([EXAMPLE]) | st.binary(max_size=20))
def test_any_file_is_loaded_or_refused_with_a_cause(text):
    with suppress(PolicyError):
        assert load_policy(text).judge(Call("delete_backup")).handling is Handling.DENY
