import pytest

from tests.support.cast import Person


@pytest.fixture
def colleague(db):
    """A second reviewer on the agent's team."""
    return Person("colleague", "reviewer", teams=["ops"])


@pytest.fixture
def use_rule(use_policy):
    """A policy with one rule, for every call to Bash: `use_rule("approvals: 2")`."""
    return lambda settings: use_policy(
        f"version: 1\nrules:\n  - {{name: the-rule, match: {{tool: Bash}}, {settings}}}"
    )
