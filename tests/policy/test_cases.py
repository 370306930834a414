import json
from pathlib import Path

import pytest

from policy import Call, Risk, builtin_policy

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    "path", [CASES / "risk.jsonl", *sorted(CASES.glob("tools-*.jsonl"))], ids=lambda p: p.stem
)
def test_every_call_falls_in_its_range_and_a_held_one_says_why(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    misses = []
    for case in cases:
        verdict = builtin_policy().judge(Call(case["tool"], case["arguments"]))
        codes = [finding.code for finding in verdict.findings]
        in_range = Risk(case["min"]).rank <= verdict.risk.rank <= Risk(case["max"]).rank
        if not in_range or "policy-failed" in codes or (verdict.risk is not Risk.LOW and not codes):
            misses.append((case, verdict.risk, codes))
    assert cases
    assert misses == []
