from pathlib import Path

import pytest

from policy import Handling, builtin_policy, load_policy
from risk import Call, Risk

UPDATE = {"query": "UPDATE a SET n = 1 WHERE id = 2"}
PRODUCTION = [
    "prod",
    "prod_eu",
    "eu-prod",
    "prd",
    "prod1",
    "live",
    "PROD",
    "euProd",
    "us.production.2",
    "Live EU",
]


@pytest.mark.parametrize("environment", PRODUCTION)
def test_a_name_with_a_word_for_production_is_production(environment):
    assert builtin_policy().judge(Call("sql", UPDATE, environment=environment)).risk is Risk.HIGH
    operations = load_policy(Path("policy/ready/operations.yaml").read_text())
    dropping = Call("sql", {"query": "DROP TABLE a"}, environment=environment, reason="It is unused.")
    assert operations.judge(dropping).handling is Handling.DENY


@pytest.mark.parametrize(
    "environment", ["staging", "preprod", "pre-prod", "non_prod", "products", "delivery"]
)
def test_other_names_are_not(environment):
    assert builtin_policy().judge(Call("sql", UPDATE, environment=environment)).risk is Risk.MEDIUM


def test_a_policys_own_list_stands_in_for_the_words():
    policy = load_policy("production: [main]\nrules: [{match: {production: false}, handling: allow}]")
    verdicts = [policy.judge(Call("sql", UPDATE, environment=name)) for name in ("main", "live")]
    assert [(each.risk, each.handling) for each in verdicts] == [("high", "review"), ("medium", "allow")]
