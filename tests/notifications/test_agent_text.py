"""An agent's words leave without their secrets, and stay text."""

import re

import pytest
from django.apps import apps

from audit.models import Entry, Payload
from compliance.actions.erasure import erase_request
from core.masking import Masker
from notifications import escaping
from notifications.models import Kind
from notifications.topics import Topic
from tests.support.cast import ok
from tests.support.receivers import text_of

TOKEN = "ghp_" + "k3Jd8sLq0Zx7Vb2Nm5Tg" * 2


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"Reads {TOKEN}.txt now", "Reads ••• now"),
        ("Uses AKIA" + "ABCDEFGHIJKLMNOP here", "Uses ••• here"),
        ("postgres://app:hunter2@db/shop", "postgres://app:•••@db/shop"),
        ("postgres://app:hunt…", "postgres://app:•••…"),
        ("The password is hunter2 and the key is missing", "The password is ••• and the key is missing"),
        ("PGPASSWORD=hunter2 psql", "PGPASSWORD=••• psql"),
        ("GET /x?api_key=hunter2&page=2", "GET /x?api_key=•••&page=2"),
        ("login --password 'two words' now", "login --password '•••' now"),
        ("Authorization: Bearer hunter2", "Authorization: Bearer •••"),
        ('{"client_secret": "hunter2"}', '{"client_secret": "•••"}'),
        ("ALTER ROLE a PASSWORD 'hunt…", "ALTER ROLE a PASSWORD '•••"),
        ("CREATE USER a IDENTIFIED BY 'hunter2'", "CREATE USER a IDENTIFIED BY '•••'"),
        ("mysql -u root -phunter2 shop", "mysql -u root -p••• shop"),
        ("curl -u me:hunter2 host", "curl -u me:••• host"),
        ("POST /services/T01/B02/x9Kq2LmZ7pRt4VwY8sNb3HcD", "POST /services/T01/B02/•••"),
        ("run-9f86d081884c7d659a2feaa0c55ad015", "run-•••"),
    ],
)
def test_what_looks_like_a_secret_is_masked(text, masked):
    assert Masker()(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Deletes data/imports/2026-01-15/customers_backup_v2.csv and everything inside it.",
        "The mutation deleteProductionDatabaseCluster deletes something.",
        "Reads ~/.ssh/id_rsa, which usually holds credentials.",
        "Sets password and token, which may decide who can do what.",
        "mcp__github__create_or_update_file",
        "3f2c1a9e-7b4d-4e0a-9c6f-2d8b5a1e7c30",
        "GET https://api.example.com:8443/v1/tasks-list",
    ],
)
def test_ordinary_words_are_left(text):
    assert Masker({"path": text, "max_tokens": 5, "author": "Deletes"})(text) == text


@pytest.mark.parametrize(
    "arguments",
    [
        {"password": "Plumtree"},
        {"headers": [{"X-Api-Key": "Plumtree"}]},
        {"credentials": {"value": "Plumtree"}},
        {"command": "DB_PASS=Plumtree ./load"},
        {"argv": ["load", "--token", "Plumtree"]},
    ],
)
def test_a_secret_of_the_call_is_masked_wherever_and_however_it_is_quoted(arguments):
    assert Masker(arguments)("İ: PLUMTREE, a/plum… and …tree/b, plums") == "İ: •••, a/•••… and …•••/b, plums"


def test_a_secret_reaches_the_tool_and_nobody_else(smtp, listen, work, clock, caplog, agent, reviewer):
    receivers = [listen(Kind.CHAT, 500), listen(Kind.WEBHOOK, 500, topics=[Topic.REVIEW])]
    arguments = {"command": f"PASSWORD=plumtree rm {TOKEN} plumtree"}
    requests = [
        agent.ask(arguments, run="plumtree", environment="plumtree"),
        agent.ask(
            {"token": "plumtree"},
            tool="plumtree",
            reason="unverified words",
            context=dict.fromkeys(["user_asked", "model_said"], "unverified"),
        ),
    ]
    assert "plumtree" in str(requests[0]["findings"])
    work()
    ok(reviewer.reject(requests[1]))
    clock(seconds=5)
    work()

    sent = [post.body.decode() for receiver in receivers for post in receiver.posts]
    sent += [m["Subject"] + text_of(m) + text_of(m, "html") for m in smtp.messages]
    assert len(sent) == 5
    assert not re.search(f"plumtree|{TOKEN[4:14]}|unverified", "".join(sent) + caplog.text)
    ok(reviewer.approve(requests[0]))
    assert ok(agent.redeem(agent.read(requests[0])))["arguments"] == arguments


def test_our_tables_hold_no_content_and_no_address(listen, work, caplog, agent):
    hook = listen(Kind.WEBHOOK, 500, url="http://127.0.0.1:{port}/hush", topics=[Topic.REVIEW])
    channel = listen(Kind.CHAT, 500, url="json://127.0.0.1:{port}/hush")
    agent.ask({"command": "rm payroll"}, run="payroll")
    work()
    assert b"payroll" in hook.posts[0].body
    assert b"payroll" in channel.posts[0].body
    rows = [list(model.objects.values()) for model in apps.get_app_config("notifications").get_models()]
    assert "payroll" not in str(rows) + caplog.text
    everything = str([rows, list(Entry.objects.values()), list(Payload.objects.values())]) + caplog.text
    assert "/hush" not in everything
    assert hook.secret not in everything


def test_a_retry_after_an_erasure_quotes_nothing(listen, work, clock, agent, reviewer):
    hook = listen(Kind.WEBHOOK, 500)
    request = ok(reviewer.reject(agent.ask({"command": "rm payroll"})))
    work()
    erase_request(request["id"], actor=None, reason="Personal data")
    clock(seconds=5)
    work()
    assert [b"payroll" in post.body for post in hook.posts] == [True, False]


HOSTILE = "<b>@here</b> <!channel> [go](https://evil.example/a) *x* `y` _z_ =?utf-8?q?hi?= \u202e"


def test_an_agents_text_is_no_header_markup_link_or_mention(smtp, listen, work, agent, reviewer):
    channel = listen(Kind.CHAT)
    agent.ask({"command": f"rm 'a\nBcc: x@evil.example\n{HOSTILE}'"}, environment=HOSTILE[:-1])
    work()
    agent.ask({}, tool=HOSTILE[-25:-1])
    work()

    assert "= ?utf-8?q?hi?=" in smtp.messages[-1]["Subject"]
    for mail in smtp.messages:
        assert "Bcc" not in mail
        assert not re.search(r"<b>|://evil|\u202e|^Bcc", text_of(mail, "html"), re.MULTILINE)
    assert len(channel.posts) == 2
    for post in channel.posts:
        assert not re.search(r"[<>@\[\]*`_\u202e]|evil\.example", post.json["title"] + post.json["message"])


@pytest.mark.parametrize("link", ["https://a.b.example", "www.b.example", "a.b.example:8443/login"])
def test_mail_programs_find_no_link(link):
    assert not re.search(r"\.|://", escaping.escape_for_mail(f"GET {link} now"))


def test_names_stay_readable():
    assert escaping.escape_for_chat("send_email v1.2") == "send_email v1.2"
    assert escaping.escape_for_mail("Deletes data/notes.txt & <more>.") == "Deletes data/notes.txt & <more>."


def test_an_operand_that_masking_cannot_know_for_a_secret_stays_in_sayso(smtp, listen, work, agent, reviewer):
    receivers = [listen(Kind.CHAT), listen(Kind.WEBHOOK, topics=[Topic.REVIEW])]
    request = agent.ask({"command": "consul kv put app/db plumtree"})
    assert "plumtree" in str(request["findings"])
    work()
    sent = [post.body.decode() for receiver in receivers for post in receiver.posts] + list(
        map(text_of, smtp.messages)
    )
    assert [("consul kv put" in text, "plumtree" in text) for text in sent] == [(True, False)] * 3
