"""Using the account pages as a browser does."""

import base64
import json
import re
import time
from html import unescape

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.contrib.auth import get_user
from django.http import HttpRequest
from django.test import Client
from django.urls import reverse

from tests.support.cast import PASSWORD
from tests.support.database import logged


def try_password(name, password=PASSWORD, *, browser=None, **options):
    credentials = {"login": name, "password": password}
    return (browser or Client()).post(reverse("account_login"), credentials, **options)


def sign_in(person):
    """A browser in which this person has just typed their password."""
    return try_password(person.name).client


def who(browser):
    """The name of whoever is signed in, if anyone."""
    request = HttpRequest()
    request.session = browser.session
    return get_user(request).get_username() or None


def press(browser, url_name, *args, **fields):
    """Send a form, and return the page that it leads to."""
    return browser.post(reverse(url_name, args=args), fields, follow=True)


def text(page):
    return unescape(page.content.decode())


def secret_on(page):
    return re.search(r'<pre id="secret">(.*?)</pre>', text(page), re.DOTALL)[1]


def code_for(secret):
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(time.time()).decode()


def add_app(browser):
    """Set up an authenticator app. Returns its secret and the recovery codes."""
    secret = secret_on(browser.get(reverse("mfa_activate_totp")))
    return secret, secret_on(press(browser, "mfa_activate_totp", code=code_for(secret))).split()


def recorded(type):
    """The actor and data of each entry of this type."""
    headers = [json.loads(entry.header) for entry in logged(type=type)]
    return [{"actor": header["actor"], **header["data"]} for header in headers]
