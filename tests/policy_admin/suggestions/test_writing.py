import pytest

from core.errors import Refusal
from policy import BUILTIN_TEXT, load_policy, ready_policies
from policy_admin.suggestions.writing import add_rules

NEW = {"comment": "Why", "name": "new", "match": {"command": ["a: b", 'it\'s "c"']}, "handling": "allow"}
OLD = "{name: old, match: {tool: a}, handling: deny}"


@pytest.mark.parametrize(
    "text",
    [
        BUILTIN_TEXT,
        *(pytest.param(ready.text, id=ready.name) for ready in ready_policies()),
        "version: 1 # no line end",
        "---\n  version: 1\n...\n",
        "rules:\nversion: 1\n",
        "rules: # none yet\n# the format\nversion: 1\n",
        f"Rules:\n- {OLD} # kept\n\n# the format\nversion: 1\n",
        f"rules: &all\n    -\n      {OLD}\n",
        f"rules:\n\xa0\xa0- {OLD}\n",
        "rules:\n  - match: {}\n    message: |\n      é 🙂\n      # text\n\n# end\n",
        f"rules: [{OLD}]\n",
        f"rules: [\n  {OLD}, # kept\n]\n",
        '{"version": 1}',
        f'{{"rules": [{OLD}], "version": 1}}',
    ],
)
def test_a_rule_goes_last_and_nothing_else_changes(text):
    changed = add_rules(text, [NEW])

    *own, added = load_policy(changed).rules
    assert [rule.name for rule in own] == [rule.name for rule in load_policy(text).rules]
    assert added.match.command.patterns == ("a: b", 'it\'s "c"')
    remaining = iter(changed)
    assert all(character in remaining for character in text)


def test_a_comment_stays_with_the_key_below_it():
    assert add_rules(f"rules:\n- {OLD}\n# the format\nversion: 1\n", [NEW]).endswith(
        "# the format\nversion: 1\n"
    )


@pytest.mark.parametrize("empty", ["[]", "null"])
def test_an_empty_list_is_filled(empty):
    changed = add_rules(f"rules: {empty} # none yet\nversion: 1\n", [NEW])

    assert changed.startswith("rules: # none yet\n  # Why\n  - name: new\n")


def test_a_layout_in_which_the_policy_would_read_differently_is_refused():
    with pytest.raises(Refusal, match="cannot tell where"):
        add_rules(f"<<: {{rules: [{OLD}]}}\n", [NEW])
