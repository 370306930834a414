import stat
from importlib import import_module

import pytest
from click.testing import CliRunner

from accounts.models import Agent, User
from approvals.actions.runs import stop
from sayso.cli import main
from tests.accounts.support import add_app, recorded, sign_in, try_password, who
from tests.support.cast import PASSWORD, Caller
from tests.support.server import Server


@pytest.fixture
def sayso(db, monkeypatch):
    """Runs a command in this process, where Django is ready already."""
    monkeypatch.setattr("sayso.cli.accounts.prepare", lambda: None)
    monkeypatch.setattr(import_module("sayso.cli.enrolment"), "prepare", lambda: None)
    return lambda line, *more, input=None: CliRunner().invoke(
        main, [*line.split(), *more], input=input, catch_exceptions=False
    )


def works(done):
    """Whether the command printed a working key, alone."""
    [secret] = done.stdout.splitlines()
    return Caller(secret).get("/requests").status_code == 200


def test_a_command_says_when_it_finds_an_empty_install(db):
    def add(name):
        return CliRunner().invoke(main, ["agent", "add", name], catch_exceptions=False)

    first, second = add("first"), add("second")
    assert works(first)
    assert "has recorded nothing yet" in first.stderr
    assert second.stderr == ""


def test_a_token_is_limited_to_what_it_is_for(sayso, admin, reviewer):
    assert not works(sayso("user token admin --scope agents --scope policies --days 7"))
    token = admin.model.keys.latest("pk")
    assert (token.scopes, (token.ends_at - token.created_at).days) == (["policies", "agents"], 7)
    assert "an admin's scopes" in sayso("user token admin").stderr
    assert "lacks the role for agents" in sayso("user token reviewer --scope agents").stderr
    assert [sayso(f"user token admin {bad}").stdout for bad in ("--scope all", "--days 0")] == ["", ""]


def test_enrolment_is_turned_on_and_off(sayso):
    assert "--policy" in sayso("enrolment on").stderr
    assert sayso("enrolment on --policy nope --team new").exit_code == 1
    sayso("enrolment on --policy default --team security")
    assert "the policy default and the team security" in sayso("enrolment show").stdout
    sayso("enrolment off")
    assert sayso("enrolment show").stdout == "Enrolment is off.\n"


def test_a_deactivated_person_is_not_taken_for_a_missing_one(sayso, reviewer):
    sayso("user change reviewer --deactivate")
    refused = sayso("user token reviewer")
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "`sayso user change reviewer --activate`" in refused.stderr


def test_a_command_prepares_an_empty_folder_that_only_its_owner_can_read(tmp_path):
    key = Server(tmp_path).add_agent("bot")
    folder = tmp_path / "data"
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir() if path.is_file()}
    assert {"secret.key", "audit.key", "sayso.sqlite3"} <= modes.keys()
    assert "sayso.sqlite3-wal" not in modes  # So a copy of the database file alone is whole.
    assert (set(modes.values()), stat.S_IMODE(folder.stat().st_mode)) == ({0o600}, 0o700)
    assert key.startswith("sayso_agent_")
    assert not any(key.encode() in (folder / name).read_bytes() for name in modes)


def test_user_add_makes_a_person_and_new_teams(sayso):
    line = "user add lead --role reviewer --role admin --team ops --team Finance --email l@example.com"
    assert sayso(line, "--password-stdin", input=f"{PASSWORD}\n").stdout == ""
    assert sayso("user list").stdout == "lead\tl@example.com\treviewer,admin\tfinance,ops\tactive\n"
    assert who(try_password("lead").client) == "lead"
    assert works(sayso("user token LEAD"))


def test_agent_add_prints_only_the_key(sayso, reviewer):
    line = "agent add bot --owner reviewer --team ops --environment staging --environment production"
    assert works(sayso(line, "--trust-on-behalf-of"))
    assert sayso("agent list").stdout == "bot\treviewer\tops\tstaging,production\tactive\n"
    assert Agent.objects.get().trust_on_behalf_of


def test_agent_rotate_ends_the_other_keys(sayso, agent):
    assert works(sayso("agent rotate deploy-bot"))
    assert agent.get("/requests").status_code == 200
    assert works(sayso("agent rotate deploy-bot --overlap-hours 0"))
    assert agent.get("/requests").status_code == 401


def test_user_change_leaves_what_is_not_given(sayso, reviewer):
    sayso("user change reviewer --role admin --deactivate")
    assert sayso("user list").stdout == "reviewer\treviewer@example.com\tadmin\tops\tdeactivated\n"
    sayso("user change reviewer --activate --email r@example.com --team", "")
    assert sayso("user list").stdout == "reviewer\tr@example.com\tadmin\t-\tactive\n"


def test_the_only_admin_has_a_way_back_in(sayso, admin):
    add_app(sign_in(admin))
    sayso("user reset-second-factors admin")
    sayso("user password admin --password-stdin", input="a brand new phrase\n")
    assert who(try_password("admin", "a brand new phrase").client) == "admin"
    assert recorded("user.password_changed")[0]["actor"] == "system"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("user add ADMIN --role reviewer", "already has that user name"),
        ("user add new --role reviewer --email nonsense", "valid email"),
        ("user add new --role reviewer --team a/b", "A team's name"),
        ("user add new --role reviewer --team a\udcffb", "A team's name"),
        ("user add a\udcffb --role reviewer", "A user name"),
        ("user add new --role reviewer --password-stdin", "too short"),
        ("user add new --role root", "is not one of"),
        ("user change admin --deactivate", "last admin"),
        ("user change admin", "Say what to change"),
        ("user token nobody", "no person called"),
        ("agent add me", "reserved"),
        ("agent add bot --owner nobody", "no person called"),
        ("agent rotate nobody", "no agent called"),
    ],
    ids=ascii,
)
def test_a_mistake_is_a_sentence_and_changes_nothing(sayso, admin, line, words):
    done = sayso(line)
    assert words in done.stderr
    assert (done.exit_code > 0, done.stdout) == (True, "")
    assert (User.objects.filter(is_active=True).count(), Agent.objects.count()) == (1, 0)


def test_changing_an_agent_leaves_what_is_not_given(sayso, reviewer):
    sayso("agent add bot --owner reviewer --team ops --environment staging --trust-on-behalf-of")
    assert sayso("agent change BOT --team finance").exit_code == 0
    assert sayso("agent list").stdout == "bot\treviewer\tfinance\tstaging\tactive\n"
    assert Agent.objects.get().trust_on_behalf_of
    sayso("agent change bot --no-trust-on-behalf-of", "--owner", "", "--team", "", "--environment", "")
    assert sayso("agent list").stdout == "bot\t-\t-\t-\tactive\n"
    assert not Agent.objects.get().trust_on_behalf_of
    assert "Say what to change" in sayso("agent change bot").stderr


def test_observe_mode_is_started_shown_and_ended(sayso):
    added = sayso("agent add bot --observe-days 14")
    assert works(added)
    assert "go ahead without review" in added.stderr
    sayso("agent change bot --team ops")
    assert f"\tobserved until {Agent.objects.get().observed_until:%Y-%m-%d}" in sayso("agent list").stdout
    sayso("agent change bot --observe-days 0")
    assert sayso("agent list").stdout.endswith("\tactive\n")
    assert len(recorded("observation.started")) == len(recorded("observation.ended")) == 1


@pytest.mark.parametrize("line", ["agent add new", "agent change deploy-bot --team other"])
def test_too_long_a_trial_changes_nothing(sayso, agent, line):
    done = sayso(f"{line} --observe-days 91")
    assert (done.exit_code, "1 to 90 days" in done.stderr) == (1, True)
    assert sayso("agent list").stdout == "deploy-bot\t-\tops\t-\tactive\n"


def test_the_list_of_agents_shows_a_stop(sayso, agent, supervisor):
    def state():
        return sayso("agent list").stdout.strip().rpartition("\t")[2]

    stop(Agent.objects.get(), "one-run", actor=User.objects.get())
    assert state() == "active"
    stop(Agent.objects.get(), actor=User.objects.get())
    assert state() == "stopped"
    stop(None, actor=User.objects.get())
    assert state() == "stopped with all agents, stopped"
