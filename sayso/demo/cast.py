"""The demo's people, agents and policy."""

import secrets
from importlib.resources import files
from typing import NamedTuple

from accounts.actions.agents import add_agent
from accounts.actions.keys import issue_key
from accounts.actions.people import add_person, hash_password
from accounts.models import Role
from approvals.actions.policies import activate_policy
from policy import ready_policies
from sayso.demo.stories import PARTS

PEOPLE = {
    "demo": (list(Role), "every role: start here"),
    "reviewer": ([Role.REVIEWER], "decides medium-risk calls"),
    "reviewer2": ([Role.REVIEWER], "the second pair of eyes on a transfer or a large refund"),
    "supervisor": ([Role.SUPERVISOR], "decides high-risk calls; stops and steers agents"),
    "auditor": ([Role.AUDITOR], "reads everything, decides nothing"),
    "admin": ([Role.ADMIN], "manages people, agents and the policy"),
}
IN_SUPPORT = ("demo", "reviewer2")


class Cast(NamedTuple):
    password: str
    token: str
    spare_key: str
    keys: dict[str, str]


def make_cast() -> Cast:
    # Random, because the demo can be served to a network.
    password = f"{secrets.token_hex(3)}-{secrets.token_hex(3)}"
    hashed = hash_password(password)
    people = {
        name: add_person(
            name,
            roles=roles,
            teams=["finance", "support"] if name in IN_SUPPORT else ["finance"],
            email=f"{name}@example.com",
            password_hash=hashed,
            actor=None,
        )
        for name, (roles, _) in PEOPLE.items()
    }
    policy = files("sayso.demo").joinpath("policy.yaml").read_text(encoding="utf-8")
    activate_policy(policy, note="The demo's policy", actor=None)
    for ready in ready_policies():
        if any(part.policy == ready.name for part in PARTS):
            activate_policy(ready.text, name=ready.name, note="The ready policy", actor=None)
    keys = {}
    for part in PARTS:
        _, keys[part.agent] = add_agent(
            part.agent, owner=people["admin"], environments=[part.environment], policy=part.policy, actor=None
        )
    _, spare_key = add_agent("my-agent", actor=None)
    return Cast(password, issue_key(people["demo"], name="Demo", actor=None), spare_key, keys)
