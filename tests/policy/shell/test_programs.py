"""Every entry in policy/programs is well formed, and its examples are rated as they say."""

from collections import Counter

import pytest

from policy import Risk
from policy.findings import worst
from policy.programs import families, find_program, programs
from policy.programs.entries import read_entry
from policy.shell import assess_shell
from policy.shell.readers import READERS


def entries_under(entry):
    yield entry
    for _, variant in entry.instead:
        yield variant
    for _, data in entry.commands:
        yield from entries_under(read_entry(data, entry.inheritance))


@pytest.mark.parametrize("family", families())
def test_examples_are_rated_as_they_say(family):
    wrong = []
    for names, data in families()[family].items():
        assert data.get("examples"), f"{names} has no examples"
        for line in data["examples"].splitlines():
            expected, _, command = line.partition(": ")
            steps = assess_shell(command)
            if (risk := worst(step.risk for step in steps)) is not Risk(expected):
                wrong.append((command, risk, [f.message for step in steps for f in step.findings]))
    assert not wrong, "\n".join(map(str, wrong))


def test_every_subcommand_loads_and_names_a_real_reader():
    for name in programs():
        for entry in entries_under(find_program(name)):
            assert entry.reader in (None, *READERS), name


def test_no_program_is_described_twice():
    counts = Counter(name for family in families().values() for key in family for name in key.split())
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize(
    ("data", "complaint"),
    [({"dose": "read"}, "dose"), ({"does": "reed"}, "reed"), ({"operands": "file"}, "file")],
)
def test_a_misspelt_entry_is_refused(data, complaint):
    with pytest.raises(ValueError, match=complaint):
        read_entry(data)
