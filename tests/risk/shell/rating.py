"""What the shell tests ask of a command."""

from pathlib import Path

from risk import Risk
from risk.findings import worst
from risk.shell import assess_shell

CASE_FILES = sorted(Path(__file__).with_name("cases").glob("*.txt"))
_BY_INITIAL = {risk[0].upper(): risk for risk in Risk}


def risk_of(command, cwd=None):
    return worst(step.risk for step in assess_shell(command, cwd=cwd))


def findings_of(command, cwd=None):
    return [finding for step in assess_shell(command, cwd=cwd) for finding in step.findings]


def codes_of(command, cwd=None):
    return {finding.code for finding in findings_of(command, cwd)}


def read_cases(path):
    """Each command with the lowest and highest risk that fits it."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line and line[0] != "#"]
    return [(line[3:].replace("⏎", "\n"), _BY_INITIAL[line[0]], _BY_INITIAL[line[1]]) for line in lines]


CASES = [case for path in CASE_FILES for case in read_cases(path)]
