"""The active policy. Every call looks it up, so every process sees a new version at once."""

from functools import cache, lru_cache
from typing import NamedTuple

from approvals.models import PolicyVersion
from policy import Policy, builtin_policy, load_policy


class ActivePolicy(NamedTuple):
    number: int
    policy: Policy


def active_policy() -> ActivePolicy:
    latest = PolicyVersion.objects.values_list("number", "digest").first()
    return ActivePolicy(latest[0], _load(latest[1])) if latest else _builtin()


@cache
def _builtin() -> ActivePolicy:
    return ActivePolicy(0, builtin_policy())


@lru_cache(maxsize=4)
def _load(digest: str) -> Policy:
    return load_policy(PolicyVersion.objects.filter(digest=digest)[0].text)
