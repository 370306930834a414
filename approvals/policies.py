"""The active policy. Every call looks it up, so every process sees a new version at once."""

from functools import cache, lru_cache
from typing import NamedTuple

from approvals.models import PolicyVersion
from core.db import rows
from policy import Policy, builtin_policy, load_policy


class ActivePolicy(NamedTuple):
    number: int
    policy: Policy


def active_policy() -> ActivePolicy:
    for number, digest in rows.query(
        "SELECT number, digest FROM approvals_policyversion ORDER BY number DESC LIMIT 1"
    ):
        return ActivePolicy(number, _load(digest))
    return _builtin()


@cache
def _builtin() -> ActivePolicy:
    return ActivePolicy(0, builtin_policy())


@lru_cache(maxsize=4)
def _load(digest: str) -> Policy:
    return load_policy(PolicyVersion.objects.filter(digest=digest)[0].text, check=False)
