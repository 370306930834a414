"""Every entry in risk/programs is well formed, and its examples are rated as they say."""

import re
from collections import Counter
from pathlib import Path

import pytest
import yaml

from risk import Risk
from risk.programs import families, find_program, programs
from risk.programs.effects import EFFECTS
from risk.programs.entries import Role, Trait, read_entry
from risk.shell.readers import READERS
from tests.risk.shell.rating import risk_of


def entries_under(entry):
    yield entry
    for _, variant in entry.instead:
        yield variant
    for _, data in entry.commands:
        yield from entries_under(read_entry(data, entry.inheritance))


def misrated(data):
    examples = [line.split(": ", 1) for line in data["examples"].splitlines()]
    assert examples
    return [(command, risk_of(command)) for expected, command in examples if risk_of(command) != expected]


@pytest.mark.parametrize("family", families())
def test_examples_are_rated_as_they_say(family):
    assert [wrong for data in families()[family].values() for wrong in misrated(data)] == []


def test_the_example_in_the_docs_is_a_sound_entry(monkeypatch):
    page = (Path(__file__).parents[3] / "docs/risk.md").read_text(encoding="utf-8")
    entries = yaml.load(page.split("```yaml")[1].split("```")[0], yaml.BaseLoader)
    monkeypatch.setitem(programs(), "shipit", entries["shipit"])
    assert misrated(entries["shipit"]) == []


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


def test_no_harmless_subcommand_skips_words_since_those_could_be_a_verb():
    for name in programs():
        for entry in entries_under(find_program(name)):
            skipping = [data for pattern, data in entry.commands if r"\n)*?" in pattern.pattern]
            assert all(read_entry(data).does.risk is not Risk.LOW for data in skipping), name


def test_the_reference_names_every_effect_role_and_trait():
    text = Path("docs/risk.md").read_text(encoding="utf-8")
    for heading, names in (("Effects", EFFECTS), ("Roles", Role), ("Traits", Trait)):
        table = text.partition(f"### {heading}\n")[2].partition("\n#")[0]
        cells = " ".join(re.findall(r"^\|([^|]*)", table, re.MULTILINE))
        assert set(re.findall(r"`(\w+)`", cells)) == set(names)
