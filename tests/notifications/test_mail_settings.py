import traceback

import pytest
from django.core.exceptions import ImproperlyConfigured

from sayso import mail_settings
from sayso.mail_settings import MailServer

pytestmark = pytest.mark.sqlite_only


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("", MailServer()),
        ("smtp://relay", MailServer("relay", 25)),
        ("smtp://[::1]:2525/", MailServer("::1", 2525)),
        ("smtp+starttls://relay", MailServer("relay", 587, starttls=True)),
        ("smtps://a%40b:p%2Fw@relay", MailServer("relay", 465, "a@b", "p/w", tls=True)),
        ("smtp://me:pw@relay", MailServer("relay", 587, "me", "pw", starttls=True)),
    ],
)
def test_the_url_names_the_server(monkeypatch, url, expected):
    monkeypatch.setenv("SAYSO_EMAIL_URL", url)
    assert mail_settings.server("SAYSO_EMAIL_URL") == expected


@pytest.mark.parametrize(
    "url",
    [
        "imap://me:hunter2@relay",
        "smtp://me:hunter2/x@relay",
        "smtp://me:hunter2@",
        "smtp://me:hunter2@relay:0",
        "smtp://me:hunter2@relay?tls=true",
        "smtp://hunter2@relay",
        "me:hunter2@relay",
    ],
)
def test_a_bad_url_is_named_without_its_password(monkeypatch, url):
    monkeypatch.setenv("SAYSO_EMAIL_URL", url)
    with pytest.raises(ImproperlyConfigured, match="SAYSO_EMAIL_URL") as caught:
        mail_settings.server("SAYSO_EMAIL_URL")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("value", ["", "Sayso", "a@b, c@d", "a@b\nBcc: c@d"])
def test_a_mail_server_needs_one_sender(monkeypatch, value):
    monkeypatch.setenv("SAYSO_EMAIL_FROM", value)
    with pytest.raises(ImproperlyConfigured, match="SAYSO_EMAIL_FROM"):
        mail_settings.sender("SAYSO_EMAIL_FROM", required=True)


def test_the_sender_may_have_a_name(monkeypatch):
    monkeypatch.setenv("SAYSO_EMAIL_FROM", "Sayso <sayso@example.com>")
    assert mail_settings.sender("SAYSO_EMAIL_FROM", required=True) == "Sayso <sayso@example.com>"
