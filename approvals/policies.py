"""Loaded policies. Every call looks its agent's up, so every process sees a new version at once."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from accounts.models import DEFAULT_POLICY
from accounts.policy_names import ensure_policy_exists
from approvals.models import PolicyVersion
from core.db import rows
from core.errors import NotFound
from policy import Policy, builtin_policy, load_policy

LOADED_POLICIES = 256


class ActivePolicy(NamedTuple):
    name: str
    number: int
    policy: Policy


def active_policy(name: str) -> ActivePolicy:
    """Raises NotFound for an unknown name. No other policy ever stands in for it."""
    sql = "SELECT number, digest FROM approvals_policyversion WHERE name = %s ORDER BY number DESC LIMIT 1"
    for number, digest in rows.query(sql, name):
        return ActivePolicy(name, number, _load(digest))
    if name == DEFAULT_POLICY:
        return _builtin()
    ensure_policy_exists(name, NotFound)
    return active_policy(name)  # It has just been made.


def list_stored_names(**kwargs: Any) -> list[str]:
    """Answers `accounts.policy_names.names_wanted`."""
    return list(PolicyVersion.objects.order_by("name").values_list("name", flat=True).distinct())


@cache
def _builtin() -> ActivePolicy:
    return ActivePolicy(DEFAULT_POLICY, 0, builtin_policy())


@lru_cache(maxsize=LOADED_POLICIES)
def _load(digest: str) -> Policy:
    return load_policy(PolicyVersion.objects.filter(digest=digest)[0].text, check=False)
