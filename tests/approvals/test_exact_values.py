import pytest

from audit.verification import verify_log
from core import jsontext
from tests.approvals.checks import entry, row
from tests.support.cast import ok, refusal
from tests.support.database import payload_of

TEXT = (
    r'{"z":9007199254740993,"a":[null,false,[0.1000000000000000000000000000000001]],"price":1.10,'
    r'"big":-340282366920938463463374607431768211457,"lines":"a\r\nb","nul\u0000":"\u0000","😀":"é","":{}}'
)


def test_values_and_the_order_of_keys_survive_the_whole_way(agent, reviewer):
    exact = jsontext.loads(TEXT)
    request = agent.ask(exact, tool="adjust", facts=exact, context=exact)
    answers = [reviewer.get("/requests"), reviewer.approve(request), agent.redeem(request)]
    for answer in answers:
        for name in ("arguments", "facts", "context"):
            assert f'"{name}":{TEXT}' in answer.content.decode()
    for kept in (row(request).arguments, payload_of(entry(request, "redeemed"))["arguments"]):
        assert jsontext.dumps(kept) == TEXT
    verify_log()


def test_an_edit_leaves_the_other_values_as_they_were(agent, reviewer):
    exact = jsontext.loads(TEXT)
    edited = ok(reviewer.edit(agent.ask(exact | {"to": "a"}, tool="adjust"), exact | {"to": "b"}))
    assert jsontext.dumps(ok(agent.redeem(edited))["arguments"]) == TEXT[:-1] + ',"to":"b"}'
    assert edited["message"].count("changed from") == 1


@pytest.mark.parametrize(
    ("tool", "name"),
    [
        ("Bash", "command"),
        ("sql", "query"),
        ("Write", "file_path"),
        ("http_request", "url"),
        ("adjust", "a\0"),
    ],
)
def test_nul_is_kept_wherever_assessment_quotes_it(agent, supervisor, tool, name):
    arguments = {name: "rm -rf a\0b; DROP TABLE c\0d"}
    request = agent.ask(arguments, tool=tool, facts={"cwd": "/srv/\0"})
    edited = ok(supervisor.edit(request, {name: "rm \0"}, confirm="CONFIRM"))
    assert (request["arguments"], edited["arguments"]) == (arguments, {name: "rm \0"})


def test_a_neighbouring_64_bit_id_is_another_call(agent):
    request = agent.ask({"id": 9007199254740993}, tool="get_row")
    assert refusal(agent.redeem(request, arguments={"id": 9007199254740992})) == (409, "arguments_differ")


@pytest.mark.parametrize("number", ["1e999999999", "-1E-999999999", "9" * 4000, "9" * 3990 + "e0"], ids=len)
def test_any_number_that_is_accepted_can_be_read_back_and_redeemed(agent, use_policy, number):
    use_policy(
        "version: 1\nrules: [{name: r, match: {tool: get_x}, when: 'has(arguments.m)', handling: deny}]"
    )
    request = ok(agent.post("/requests", raw=f'{{"tool": "get_x", "arguments": {{"n": {number}}}}}'.encode()))
    assert agent.read(request)["arguments"] == {"n": jsontext.loads(number)}
    assert agent.redeem(request).status_code == (200 if request["status"] == "approved" else 409)


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        ("1", "1.0", True),
        ("100", "1e2", True),
        ("0", "-0.0", True),
        ('{"a":1,"b":2}', '{ "b": 2, "a": 1 }', True),
        (r'"\u00e9"', '"é"', True),
        ("true", "1", False),
        ("false", "0", False),
        ("null", '""', False),
        ('"1"', "1", False),
        ("10", "1", False),
        ("[1,2]", "[2,1]", False),
        ("[]", "{}", False),
        (r'"e\u0301"', '"é"', False),
        ("9007199254740993", "9007199254740992.0", False),
        ("0.1", "0.10000000000000000000000000000000000001", False),
    ],
)
def test_values_are_compared_as_json(left, right, same):
    assert jsontext.same(jsontext.parse(left), jsontext.parse(right)) is same
