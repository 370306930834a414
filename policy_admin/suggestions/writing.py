"""Adds rules to the end of a policy's text, and leaves every other character as it is."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from core import jsontext
from core.errors import Refusal
from policy import PolicyError
from policy.loading.reading import NO_BREAK_SPACES, fold_key, read_yaml

Entry = Mapping[str, Any]
"""A rule as a policy file has it. A `comment` is written above it."""

PLAIN = re.compile(r"(?!(?:true|false|null)$)[a-z][a-z_]*(?:-[a-z0-9]+)*", re.IGNORECASE)
CANNOT_ADD = "Sayso cannot tell where to add rules to this policy. Write its rules as an ordinary list."


def add_rules(text: str, rules: Sequence[Entry]) -> str:
    """Raises Refusal unless the result reads as the same policy with these rules after its own."""
    if not rules:
        return text
    changed = _insert(text if text.endswith("\n") else f"{text}\n", rules)
    try:
        before, after = _read(text), _read(changed)
    except PolicyError as error:
        raise Refusal(f"{CANNOT_ADD} {error}") from None
    before["rules"] = [*(before.get("rules") or ()), *map(_without_comment, rules)]
    if before != after:
        raise Refusal(CANNOT_ADD)
    return changed


def write_rules(rules: Sequence[Entry]) -> str:
    return "\n".join(map(_write_rule, rules))


def _read(text: str) -> dict[str, Any]:
    return {fold_key(key): value for key, value in read_yaml(text).data.items()}


def _insert(text: str, rules: Sequence[Entry]) -> str:
    root = yaml.compose(_respace(text), Loader=yaml.SafeLoader)
    if root is None:
        raise Refusal(CANNOT_ADD)
    listed = next((value for key, value in root.value if fold_key(key.value) == "rules"), None)
    in_brackets = ", ".join(_write_value(_without_comment(rule)) for rule in rules)
    margin = root.start_mark.column
    if listed is None:
        if _is_flow(root):
            return _extend_flow(text, root, f"rules: [{in_brackets}]")
        return _extend_block(text, root, _indent("\nrules:\n" + _indent(write_rules(rules), 2), margin))
    if listed.value and isinstance(listed, yaml.SequenceNode):
        if listed.flow_style:
            return _extend_flow(text, listed, in_brackets)
        tokens = yaml.scan(_respace(text))
        dashes = (each.start_mark for each in tokens if isinstance(each, yaml.BlockEntryToken))
        margin = next(dash.column for dash in dashes if dash.index >= listed.start_mark.index)
        return _extend_block(text, listed, _indent("\n" + write_rules(rules), margin))
    # It is blank, `null` or `[]`.
    before, after = text[: listed.start_mark.index], text[listed.end_mark.index :]
    if _is_flow(root):
        return f"{before} [{in_brackets}]{after}"
    comment, _, rest = after.partition("\n")
    return f"{before.rstrip(' ')}{comment}\n{_indent(write_rules(rules), margin + 2)}{rest}"


def _respace(text: str) -> str:
    """As the policy's reader sees it. Every character keeps its position."""
    return NO_BREAK_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)


def _extend_flow(text: str, node: yaml.Node, items: str) -> str:
    end = node.end_mark.index - 1
    *_, last = (token for token in yaml.scan(_respace(text)) if token.end_mark.index <= end)
    needs_comma = not isinstance(last, yaml.FlowEntryToken | yaml.FlowMappingStartToken)
    return f"{text[: last.end_mark.index]}{',' * needs_comma} {items}{text[last.end_mark.index :]}"


def _extend_block(text: str, node: yaml.Node, lines: str) -> str:
    """After the node's last line, so that a comment on the next key stays with that key."""
    tokens = (each for each in yaml.scan(_respace(text)) if each.start_mark.index < node.end_mark.index)
    end = max(each.end_mark.index for each in tokens if each.end_mark.index > each.start_mark.index)
    end = text.index("\n", end - 1) + 1
    return text[:end] + lines + text[end:]


def _indent(lines: str, spaces: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * spaces, lines)


def _without_comment(rule: Entry) -> Entry:
    return {key: value for key, value in rule.items() if key != "comment"}


def _write_rule(rule: Entry) -> str:
    lines = []
    for key, value in _without_comment(rule).items():
        if key == "match":
            lines += ["match:", *(f"  {name}: {_write_value(each)}" for name, each in value.items())]
        elif key == "examples":
            lines += ["examples:", *(f"  - {_write_value(each)}" for each in value)]
        else:
            lines.append(f"{key}: {_write_value(value)}")
    comment = f"# {' '.join(rule['comment'].split())}\n" if "comment" in rule else ""
    return comment + "- " + "\n  ".join(lines) + "\n"


def _write_value(value: Any) -> str:
    """Not by PyYAML, which leaves `1e3` and `tRue` bare. An example would read them as a number and a flag."""
    if isinstance(value, Mapping):
        return (
            "{" + ", ".join(f"{_write_value(key)}: {_write_value(each)}" for key, each in value.items()) + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_write_value, value)) + "]"
    if isinstance(value, str) and PLAIN.fullmatch(value):
        return value
    if isinstance(value, str) and '"' in value and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return jsontext.dumps(value)
