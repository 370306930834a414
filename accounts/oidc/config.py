"""The provider's settings. This is read before Django's models exist."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

ROLES = ("reviewer", "supervisor", "auditor", "admin")
TEAM_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
MAX_ISSUER_LENGTH = 200
EXAMPLE = '{"engineering": {"roles": ["reviewer"], "teams": ["ops"]}}'


@dataclass(frozen=True)
class Grant:
    roles: frozenset[str] = frozenset()
    teams: frozenset[str] = frozenset()
    sign_in: bool = False
    """Lets them in without a role."""

    @property
    def admits(self) -> bool:
        return self.sign_in or bool(self.roles)


@dataclass(frozen=True)
class Provider:
    name: str
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: tuple[str, ...]
    groups_claim: str
    groups: Mapping[str, Grant]
    trust_email: bool
    checks_second_factor: bool

    def grant_for(self, groups: Iterable[str]) -> Grant:
        grants = [self.groups[name] for name in groups if name in self.groups]
        return Grant(
            roles=frozenset(role for grant in grants for role in grant.roles),
            teams=frozenset(team for grant in grants for team in grant.teams),
            sign_in=any(grant.sign_in for grant in grants),
        )

    @property
    def teams(self) -> frozenset[str]:
        """The teams whose members the provider decides. Admins decide the others."""
        return self.grant_for(self.groups).teams


def read_provider(text: Callable[..., str], flag: Callable[[str], bool]) -> Provider | None:
    required = [f"SAYSO_OIDC_{name}" for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET", "GROUPS")]
    issuer, client_id, client_secret, groups = given = [text(name) for name in required]
    if not any(given):
        return None
    if missing := [name for name, value in zip(required, given, strict=True) if not value]:
        raise ImproperlyConfigured(f"OpenID Connect also needs {' and '.join(missing)}.")
    scopes = text("SAYSO_OIDC_SCOPES", "profile email").replace(",", " ").split()
    return Provider(
        name=text("SAYSO_OIDC_NAME", "single sign-on"),
        issuer=_check_issuer(issuer),
        client_id=client_id,
        client_secret=client_secret,
        scopes=tuple(dict.fromkeys(["openid", *scopes])),
        groups_claim=text("SAYSO_OIDC_GROUPS_CLAIM", "groups"),
        groups=_read_groups(groups),
        trust_email=flag("SAYSO_OIDC_TRUST_EMAIL"),
        checks_second_factor=flag("SAYSO_OIDC_CHECKS_SECOND_FACTOR"),
    )


def _check_issuer(issuer: str) -> str:
    # It is TLS that vouches for the ID token, which comes straight from the provider (OpenID Connect Core 3.1.3.7).
    try:
        parts = urlsplit(issuer)
        on_this_machine = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        sound = parts.hostname and (parts.scheme == "https" or on_this_machine)
    except ValueError:
        sound = False
    if not sound or "/.well-known/" in issuer or len(issuer) > MAX_ISSUER_LENGTH:
        raise ImproperlyConfigured(
            "SAYSO_OIDC_ISSUER must be the provider's https:// issuer address, without /.well-known/."
        )
    return issuer


def _read_groups(text: str) -> dict[str, Grant]:
    try:
        groups = json.loads(text)
    except ValueError:
        groups = None
    if not isinstance(groups, dict):
        raise ImproperlyConfigured(f"SAYSO_OIDC_GROUPS must be JSON such as {EXAMPLE}.")
    grants = {name: _read_grant(name, given) for name, given in groups.items()}
    if not any(grant.admits for grant in grants.values()):
        raise ImproperlyConfigured("SAYSO_OIDC_GROUPS gives no group a role, so nobody could sign in.")
    return grants


def _read_grant(group: str, given: Any) -> Grant:
    where = f"SAYSO_OIDC_GROUPS, group {group!r}"
    if not (
        isinstance(given, dict)
        and given.keys() <= {"roles", "teams", "sign_in"}
        and all(isinstance(given.get(key, []), list) for key in ("roles", "teams"))
    ):
        raise ImproperlyConfigured(f"{where}: give lists of roles and teams, as in {EXAMPLE}.")
    roles, teams = given.get("roles", []), given.get("teams", [])
    for role in roles:
        if role not in ROLES:
            raise ImproperlyConfigured(f"{where}: {role!r} is not one of {', '.join(ROLES)}.")
    for team in teams:
        if not (isinstance(team, str) and TEAM_NAME.fullmatch(team)):
            raise ImproperlyConfigured(f"{where}: {team!r} is not a team's name. Use a-z, 0-9 and . - _.")
    if given.get("sign_in", True) is not True:
        raise ImproperlyConfigured(f"{where}: sign_in can only be true. To keep a group out, leave it out.")
    return Grant(frozenset(roles), frozenset(teams), "sign_in" in given)
