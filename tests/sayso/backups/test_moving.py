import pytest

from tests.support.cast import ok, refusal
from tests.support.installs import dump_rows, redeem
from tests.support.server import Server

pytestmark = pytest.mark.postgresql_only


def complaint(server, *command):
    done = server.run(*command, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def test_every_row_moves_and_only_the_new_database_goes_on(sample, tmp_path, postgresql):
    old, new = sample.unpack(tmp_path), Server(tmp_path, env={"DATABASE_URL": postgresql.add_database()})
    file = tmp_path / "data" / "sayso.sqlite3"
    assert "move-to-postgresql" in complaint(new, "serve", "--port=0")
    with old:
        assert "Stop Sayso" in complaint(new, "move-to-postgresql")

    before = dump_rows(old)
    new.run("move-to-postgresql")
    after = dump_rows(new)
    assert [key for key, fields in before.items() if after.get(key) != fields] == [("audit.head", 1)]
    assert after["audit.head", 1]["origin"] == before["audit.head", 1]["origin"]

    with new:
        agent, person = sample.callers(new)
        assert refusal(redeem(agent, sample.requests["exact"])) == (409, "already_redeemed")
        assert ok(redeem(agent, sample.requests["approved"]))["proceed"] is True
        ok(person.act(sample.requests["pending"], "decisions", decision="approve", revision=1))
    (tmp_path / "earlier").write_bytes(sample.expected["checkpoint"].encode())
    assert "extends the checkpoint" in new.run("audit", "verify", "--checkpoint=earlier").stdout

    # In the old file, the approval that was just used still looks unused.
    assert "has moved to PostgreSQL" in complaint(old, "migrate")
    assert "already been moved" in complaint(new, "move-to-postgresql")
    file.with_suffix(".sqlite3.moved").rename(file)
    assert "older copy" in complaint(old, "migrate")
    another = Server(tmp_path, env={"DATABASE_URL": postgresql.add_database()})
    assert "does not extend the checkpoint" in complaint(another, "move-to-postgresql")
    assert file.exists()
