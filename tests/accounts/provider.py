"""A person's side of the identity provider."""

import json

import httpx
from django.test import Client

from accounts.oidc.config import read_provider

GROUPS = {
    "Sayso Admins": {"roles": ["admin"]},
    "engineering": {"roles": ["reviewer"], "teams": ["ops"]},
    "accounting": {"teams": ["finance"]},
}


def variables(issuer, **more):
    given = {"ISSUER": issuer, "CLIENT_ID": "sayso", "CLIENT_SECRET": "s3cret", "GROUPS": json.dumps(GROUPS)}
    return {f"SAYSO_OIDC_{name}": value for name, value in (given | {"NAME": "Example ID"} | more).items()}


def configure(issuer, **more):
    given = variables(issuer, **more)
    return read_provider(lambda name, default="": given.get(name, default), lambda name: name in given)


def describe(issuer, subject, **claims):
    usual = {"preferred_username": subject, "email": f"{subject}@example.com", "email_verified": True}
    httpx.put(f"{issuer}/users/{subject}", json=usual | claims, verify=False, timeout=60).raise_for_status()


def authorise(browser, **form):
    """Go to the provider and answer its form. Returns the address that it sends the browser back to."""
    there = browser.get("/accounts/oidc/?next=/settings/tokens/").url
    return httpx.post(there, data=form, verify=False, timeout=60).headers["Location"]


def arrive(issuer, subject="sso-user", *, browser=None, groups=("engineering",), **claims):
    """Sign in, or confirm, through the provider. Returns the page that this ends on."""
    browser = browser or Client()
    describe(issuer, subject, groups=groups, **claims)
    return browser.get(authorise(browser, sub=subject), follow=True)
