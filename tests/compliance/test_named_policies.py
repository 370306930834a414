from compliance.verification.live import verify_live
from tests.support.cast import Bot, ok
from tests.support.exports import header


def test_an_export_carries_the_version_that_judged_each_call(agent, reviewer, use_policy, export):
    use_policy("# Default\nversion: 1\n")
    use_policy("# Laptops\nversion: 1\n", name="laptops")
    for bot in (agent, Bot("laptop", policy="laptops")):
        ok(bot.redeem(ok(reviewer.approve(bot.ask()))))

    whole, part = export(), export(agent="laptop")

    whole.verify()
    part.verify()
    assert verify_live().sound
    assert [(row["Policy"], row["Policy version"]) for row in whole.rows] == [
        ("default", "1"),
        ("laptops", "1"),
    ]
    policies = [each["data"] for each in map(header, part.related) if each["type"] == "policy.activated"]
    assert policies == [{"policy": 1, "policy_name": "laptops"}]
