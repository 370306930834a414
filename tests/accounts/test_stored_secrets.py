"""Neither a copy of the database nor a backup holds anything that signs in."""

import io
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.contrib.sessions.models import Session
from django.core import signing
from django.test import Client
from django.urls import reverse

from accounts.models import User
from sayso.backups.archive import write_backup
from tests.accounts.support import add_app, press, secret_on, sign_in, who
from tests.support.installs import Fixtures, manage

COOKIE = settings.SESSION_COOKIE_NAME


def test_a_backup_holds_no_cookie_code_key_or_link(console, reviewer, mail_server):
    browser = sign_in(reviewer)
    secret, codes = add_app(browser)
    being_set_up = secret_on(console.get(reverse("mfa_activate_totp")))
    invitation = secret_on(press(console, "settings_invite", email="new@example.com", roles=["admin"]))
    press(Client(), "password_forgotten", email="reviewer@example.com")
    reset = re.search(r"http\S+", mail_server[-1].body)[0]
    tokens = [link.rstrip("/").rpartition("/")[2] for link in (invitation, reset)]
    cookies = [each.cookies[COOKIE].value for each in (browser, console)]

    write_backup(file := io.BytesIO(), with_keys=True)
    with zipfile.ZipFile(file) as backup:
        stored = "".join(backup.read(name).decode() for name in backup.namelist())
    for each in (secret, being_set_up, reviewer.secret, *tokens, *cookies):
        assert each not in stored
    assert not set(codes) & set(re.findall(r"\w+", stored))


def test_a_stored_session_neither_signs_in_nor_can_be_read(console):
    row, thief = Session.objects.get(), Client()
    thief.cookies[COOKIE] = row.session_key
    assert (who(thief), who(console)) == (None, "admin")
    assert b"_auth_user" not in signing.b64_decode(row.session_data.encode())
    assert row.get_decoded() == {}


def test_a_sessions_contents_are_worthless_under_another_key(console, reviewer):
    admins = Session.objects.get()
    browser = sign_in(reviewer)
    Session.objects.exclude(pk=admins.pk).update(session_data=admins.session_data)
    assert who(browser) is None


def test_a_reset_link_cannot_be_worked_out_from_the_keys_and_the_tables(reviewer, mail_server, client):
    press(client, "password_forgotten", email="reviewer@example.com")
    person = User.objects.get()
    for token in (default_token_generator.make_token(person), Session.objects.get().session_key):
        assert client.get(reverse("password_reset", args=[person.pk, token])).status_code == 404


@pytest.mark.sqlite_only
def test_the_upgrade_ends_the_sessions_that_were_stored_in_the_clear(tmp_path):
    server = Fixtures(Path(__file__).parents[1] / "releases" / "0.1.0").unpack(tmp_path)
    [path] = tmp_path.rglob("sayso.sqlite3")
    with closing(sqlite3.connect(path)) as database:
        with database:
            database.execute("INSERT INTO django_session VALUES ('cookie', 'contents', '2999-01-01')")
        manage(server, "migrate")
        assert not database.execute("SELECT * FROM django_session").fetchall()
