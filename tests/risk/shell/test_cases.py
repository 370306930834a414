import pytest

from risk import Risk
from risk.shell import assess_shell
from tests.risk.shell.rating import CASE_FILES, CASES, read_cases, risk_of


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_each_case_falls_in_its_range(path):
    rated = [(command, lowest, risk_of(command), highest) for command, lowest, highest in read_cases(path)]
    assert [case for case in rated if not case[1].rank <= case[2].rank <= case[3].rank] == []


def test_each_held_step_says_why_and_stands_inside_the_text():
    for command, _, _ in CASES:
        for step in assess_shell(command):
            assert 0 <= step.span[0] <= step.span[1] <= len(command), command
            assert step.risk is Risk.LOW or step.risk in [finding.risk for finding in step.findings], command
