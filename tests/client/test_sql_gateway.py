"""The SQL gateway between an MCP client and Sayso, on a real PostgreSQL."""

import re
import secrets

import pytest
from mcp import StdioServerParameters
from sayso_client._cli import main

from tests.client.support.inbox import PROGRAM
from tests.client.test_mcp_gateway import connect, read


@pytest.fixture
def shop(shop_server):
    return shop_server.open_shop()


def test_a_reviewer_reads_the_counts_and_the_approval_is_a_ceiling(shop, shop_server, inbox, environment):
    password = secrets.token_hex(8)
    url = shop.url.replace("@", f":{password}@")
    server = StdioServerParameters(
        command=PROGRAM, args=["sql", "--url-from-env", "SHOP"], env=environment | {"SHOP": url}
    )
    with connect(server) as caller:
        assert [tool.name for tool in caller.ask("list_tools").tools] == ["query"]
        assert read(caller.start("query", sql="SELECT count(*) FROM carts")) == (False, '["count"]\n["100"]')
        assert "only argument" in read(caller.start("query", sql="SELECT 1", params=[]))[1]

        call = caller.start("query", sql="DELETE FROM carts WHERE id BETWEEN 11 AND 30")
        assert inbox.pending()["findings"][0]["message"] == (
            "Deletes 20 of 100 rows in carts, and 60 in cart_lines by cascade. "
            f"Counted by the caller in database sayso on 127.0.0.1:{shop_server.port}."
        )
        shop.sql("INSERT INTO cart_lines VALUES (11)")
        inbox.approve()
        assert "deleted 61 rows in cart_lines" in read(call)[1]

        call = caller.start("query", sql="DELETE FROM carts WHERE id > 50")
        edited = inbox.edit({"sql": "DELETE FROM carts WHERE id = 51"})
        assert "from before the edit" in edited["findings"][0]["message"]
        assert inbox.pending()["findings"][0]["message"].startswith("Deletes 1 of 80 rows in carts, and 3 in")
        inbox.approve()
        assert "A person edited" in read(call)[1]

        call = caller.start("query", sql="DELETE FROM carts WHERE id > 60")
        inbox.edit({"sql": "DELETE FROM crats"})
        assert re.search('(?s)"crats" does not exist.*A person edited.*DELETE FROM crats', read(call)[1])
        assert inbox.statuses()[-1] == "cancelled"

        shop.add_trigger("DELETE FROM archive")
        call = caller.start("query", sql="DELETE FROM carts WHERE id = 2")
        assert "may fire the trigger extra on carts" in inbox.pending()["findings"][0]["message"]
        inbox.approve()
        assert (read(call)[0], "Rolled back" in read(call)[1]) == (True, True)
        assert "deleted 7 rows in archive" in inbox.requests()[-1]["outcome"]["summary"]
        call = caller.start("query", sql="DELETE FROM carts WHERE id = 2")
        assert "7 in archive as a rolled-back run showed" in inbox.pending()["findings"][0]["message"]
        inbox.reject()
        assert read(call)[0] is True
    assert (shop.size("carts"), shop.size("archive")) == (79, 7)
    assert inbox.outcomes() == ["succeeded", "succeeded", None, "succeeded", None, "failed", None]
    assert password not in str(inbox.requests())


def test_a_denial_tells_the_model_nothing_that_counting_found(shop, inbox, environment):
    shop.sql("CREATE TABLE approvals_stop AS SELECT generate_series(1, 4321) AS id")
    server = StdioServerParameters(
        command=PROGRAM, args=["sql", "--url-from-env", "SHOP"], env=environment | {"SHOP": shop.url}
    )
    with connect(server) as caller:
        answers = {
            read(caller.start("query", sql=f"DELETE FROM approvals_stop WHERE {condition}"))
            for condition in ("id < 9", "id < 999", "1 / (id - 7) > 0")
        }
    [(failed, text)] = answers
    assert (failed, "forbidden" in text) == (True, True)
    assert "Deletes 8 of 4,321 rows" in str(inbox.requests())


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("", "name of a variable"),
        ("mysql://agent:hunter2@127.0.0.1/shop", "must look like"),
        ("postgresql://agent:hunter2@{dead}/shop", "cannot be reached"),
    ],
)
def test_a_bad_address_stops_the_start_and_keeps_its_password(home, dead_url, monkeypatch, capfd, url, error):
    address = url.format(dead=dead_url.removeprefix("http://"))
    monkeypatch.setattr("os.environ", home | {"SAYSO_API_KEY": "sayso_agent_x", "SHOP": address})
    monkeypatch.setattr("sys.argv", ["sayso-client", "sql", "--url-from-env", "SHOP"])
    status, told = main(), capfd.readouterr().err
    assert (status, error in told, "hunter2" in told) == (1, True, False)
