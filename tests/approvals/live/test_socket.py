import json

import pytest
from django.conf import settings
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from accounts.actions.people import change_person, set_password
from approvals.actions.absences import start_absence
from approvals.live.broadcast import choose_pause_milliseconds
from tests.support.cast import Bot, Person, ok


def open_socket(server, client=None, *, origin="", query="", headers=None):
    cookie = client.cookies[settings.SESSION_COOKIE_NAME] if client else None
    headers = {"Cookie": f"{cookie.key}={cookie.value}"} if cookie else headers
    address = f"ws://127.0.0.1:{server.port}/live{query}"
    return connect(
        address, origin=server.url if origin == "" else origin, additional_headers=headers, proxy=None
    )


def next_rows(socket):
    """The tabs that each row of the next message belongs in."""
    return {row["id"]: sorted(row["tabs"]) for row in json.loads(socket.recv(timeout=60))["rows"]}


def heard_until(socket, request):
    """Every id that the socket carries, up to and including this request's."""
    heard = set()
    while request["id"] not in heard:
        heard.update(next_rows(socket))
    return heard


def test_a_socket_needs_a_person_and_our_own_origin(server, agent, reviewer):
    client = reviewer.signed_in()
    for options in (
        {},
        {"headers": {"Authorization": f"Bearer {agent.secret}"}},
        {"client": client, "origin": None},
        {"client": client, "origin": "null"},
        {"client": client, "origin": "https://other.example"},
        {"client": client, "origin": f"http://127.0.0.1:{server.port + 1}"},
    ):
        with pytest.raises(InvalidStatus, match="403"), open_socket(server, **options):
            pass


def test_a_socket_carries_only_what_its_person_may_see(server, agent, reviewer, outsider):
    anyones = Bot("shared-bot")
    with (
        open_socket(server, reviewer.signed_in()) as ours,
        open_socket(server, outsider.signed_in(), query="?agent=deploy-bot") as theirs,
    ):
        for socket in (ours, theirs):
            socket.recv(timeout=60)
        theirs.send('{"decision": "approve"}')
        agent.ask({"command": "ls"})
        private = agent.ask()
        assert heard_until(ours, private) == {private["id"]}
        shared = anyones.ask()
        assert list(next_rows(theirs)) == [shared["id"]]

        change_person(reviewer.model, teams=[], actor=None)
        hidden, shared = agent.ask(), anyones.ask()
        assert hidden["id"] not in heard_until(ours, shared)


def test_a_socket_ends_when_its_person_loses_access(server, admin):
    endings = {
        "deactivated": lambda person, client: change_person(person.model, active=False, actor=None),
        "demoted": lambda person, client: change_person(person.model, roles=["admin"], actor=None),
        "signed-out": lambda person, client: client.logout(),
        "new-password": lambda person, client: set_password(person.model, "another long password"),
    }
    for name, end in endings.items():
        person = Person(name, "reviewer")
        client = person.signed_in()
        with open_socket(server, client) as socket:
            socket.recv(timeout=60)
            end(person, client)
            with pytest.raises(ConnectionClosed, match="4403"):
                socket.recv(timeout=60)


def test_a_team_hears_when_an_edit_takes_a_request_from_it(server, agent, reviewer, supervisor, use_policy):
    use_policy("version: 1\nrules: [{name: money, match: {command: 'rm ledger*'}, team: finance}]")
    with open_socket(server, reviewer.signed_in()) as socket:
        socket.recv(timeout=60)
        request = agent.ask()
        heard_until(socket, request)
        ok(supervisor.edit(request, {"command": "rm ledger.csv"}))
        assert next_rows(socket) == {}


def test_a_row_says_which_of_this_persons_tabs_it_is_in(server, agent, reviewer, supervisor, use_policy):
    use_policy("version: 1\nrules: [{name: two, match: {tool: Bash}, approvals: 2}]")
    with open_socket(server, reviewer.signed_in()) as socket:
        socket.recv(timeout=60)
        request = agent.ask()
        assert next_rows(socket) == {request["id"]: ["mine", "open"]}
        for action, tabs in (
            (lambda: reviewer.act(request, "escalate"), ["escalated", "mine", "open"]),
            (lambda: reviewer.approve(request), ["escalated", "open"]),
            (lambda: supervisor.approve(request), []),
        ):
            ok(action())
            assert next_rows(socket) == {request["id"]: tabs}

        rejected = ok(reviewer.reject(agent.ask({"command": "rm b.txt"})))
        heard_until(socket, agent.ask())
        assert agent.ask(rejected["arguments"])["cause"] == "repeat"
        assert next_rows(socket) == {rejected["id"]: []}  # So that its open page shows the new count.


def test_an_owners_request_goes_to_the_owner_and_the_stand_in_alone(server, agent, reviewer, use_rule):
    use_rule("role: owner")
    dev, friend = Person("dev"), Person("friend")
    laptop = Bot("laptop", owner=dev, team="ops", personal=True)
    start_absence(actor=dev.model, stand_in=friend.model)
    with (
        open_socket(server, dev.signed_in()) as owners,
        open_socket(server, friend.signed_in()) as stand_ins,
        open_socket(server, reviewer.signed_in(), query="?agent=laptop") as others,
    ):
        for socket in (owners, stand_ins, others):
            socket.recv(timeout=60)
        private, shared = laptop.ask(), agent.ask()
        assert heard_until(owners, private) == heard_until(stand_ins, private) == {private["id"]}
        assert heard_until(others, shared) == {shared["id"]}


def test_pages_fetch_less_often_when_many_are_open_and_many_requests_are_pending():
    assert choose_pause_milliseconds(pages=1, pending=5000) == 0
    assert 1000 <= choose_pause_milliseconds(pages=11, pending=0) <= 3000
    assert 5000 <= choose_pause_milliseconds(pages=11, pending=5000) <= 15_000
