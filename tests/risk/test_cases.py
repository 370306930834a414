import json
from pathlib import Path

import pytest

from policy import builtin_policy
from risk import Call, Risk

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("path", sorted(CASES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_every_call_falls_in_its_range_and_a_held_one_says_why(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    misses = []
    for case in cases:
        verdict = builtin_policy().judge(Call(case["tool"], case["arguments"]))
        codes = [finding.code for finding in verdict.findings]
        in_range = Risk(case["min"]).rank <= verdict.risk.rank <= Risk(case["max"]).rank
        as_expected = verdict.risk == case["misrated"] if "misrated" in case else in_range
        if not as_expected or "policy-failed" in codes or (verdict.risk is not Risk.LOW and not codes):
            misses.append((case, verdict.risk, codes))
    assert cases
    assert misses == []
