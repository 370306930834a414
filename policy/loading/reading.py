"""From YAML to plain data that remembers its lines."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import yaml

from policy.loading.problems import PolicyError, Problem, refuse

Path = tuple[str | int, ...]

MAX_VALUES = 100_000
MAX_DEPTH = 64
TAG = "tag:yaml.org,2002:"
PLAIN_TAGS = {
    TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp", "value", "map", "seq")
}
JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,4})?")
NO_BREAK_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+", re.MULTILINE)
HINTS = (
    ("'\\t'", "Indent with spaces, not tabs."),
    ("'`'", "Remove the Markdown fence (```) around the policy."),
    ("alias", "A value that starts with * needs quotes around it."),
    ("tag", "A value that starts with ! needs quotes around it."),
    (
        "mapping values are not allowed",
        "Check the indentation, and put quotes around a value with ': ' in it.",
    ),
    ("single document", "Remove the --- line: a policy is one document."),
    ("escape", "Inside double quotes a backslash must be doubled."),
)


@dataclass(slots=True)
class Reading:
    """Scalars stay as they were typed, so `no` and `1.10` are not turned into something else.

    The exceptions are the arguments and facts of an example, which are read as JSON would be.
    """

    data: Any = None
    lines: dict[Path, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    count: int = 0

    def find_line(self, path: Path) -> int | None:
        """The line of the value at this path, or of the nearest thing that holds it."""
        folded = tuple(fold_key(part) if isinstance(part, str) else part for part in path)
        prefixes = (folded[:length] for length in range(len(folded), -1, -1))
        return next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None)


def fold_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def read_yaml(text: str) -> Reading:
    # Text pasted from a web page has no-break spaces, which YAML takes for letters.
    text = NO_BREAK_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _explain(error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise refuse(line, f"The character U+{error.character:04X} cannot stand in a policy.") from None
    except (RecursionError, ValueError, OverflowError):
        raise refuse(None, "This is not valid YAML: it is nested too deeply or has a bad escape.") from None
    if root is None:
        raise refuse(None, "The policy is empty. The shortest one is `version: 1`.")
    reading = Reading()
    reading.data = _convert(root, (), reading)
    if reading.problems:
        raise PolicyError(reading.problems)
    return reading


def _explain(error: yaml.MarkedYAMLError) -> PolicyError:
    cause = ", ".join(part for part in (error.context, error.problem) if part)
    hint = next((f" {hint}" for sign, hint in HINTS if sign in cause), "")
    line = error.problem_mark.line + 1 if error.problem_mark else None
    if error.context_mark and error.context_mark.line + 1 != line:
        cause += f" (in what starts on line {error.context_mark.line + 1})"
    return refuse(line, f"This is not valid YAML: {cause}.{hint}")


def _convert(node: yaml.Node, path: Path, reading: Reading) -> Any:
    line = node.start_mark.line + 1
    _count(reading, line, len(path), 1 + (len(node.value) // 50 if isinstance(node.value, str) else 0))
    reading.lines.setdefault(path, line)
    if node.tag not in PLAIN_TAGS:
        reading.problems.append(Problem(line, "A value that starts with ! or << needs quotes around it."))
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*path, index), reading) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        return _convert_mapping(node, path, reading, len(path))
    return _convert_scalar(node, path, reading)


def _count(reading: Reading, line: int, depth: int, values: int) -> None:
    reading.count += values
    if reading.count > MAX_VALUES or depth > MAX_DEPTH:
        raise refuse(line, "The policy is too large or too deep once its aliases are expanded.")


def _convert_mapping(node: yaml.Node, path: Path, reading: Reading, depth: int) -> dict[str, Any]:
    _count(reading, node.start_mark.line + 1, depth, 1)
    own: dict[str, Any] = {}
    seen: dict[str, int] = {}
    merges: list[yaml.Node] = []
    for key, value in node.value:
        line = key.start_mark.line + 1
        if key.tag == TAG + "merge":
            merges += value.value if isinstance(value, yaml.SequenceNode) else [value]
        elif not isinstance(key, yaml.ScalarNode):
            reading.problems.append(Problem(line, "A value that starts with { needs quotes around it."))
        elif (name := key.value if _keeps_case(path) else fold_key(key.value)) in seen:
            reading.problems.append(
                Problem(line, f"{key.value!r} is given twice; first on line {seen[name]}.")
            )
        else:
            seen[name] = reading.lines[*path, fold_key(key.value)] = line
            own[key.value] = _convert(value, (*path, fold_key(key.value)), reading)
    for merged in merges:
        if not isinstance(merged, yaml.MappingNode):
            raise refuse(merged.start_mark.line + 1, "Only keys and values can be merged with <<.")
        spell = str if _keeps_case(path) else fold_key
        taken = set(map(spell, own))
        inherited = _convert_mapping(merged, path, reading, depth + 1)
        own |= {key: value for key, value in inherited.items() if spell(key) not in taken}
    return own


def _convert_scalar(node: Any, path: Path, reading: Reading) -> Any:
    text: str = node.value
    if re.search("[\0\ud800-\udfff]", text) and not _is_json(path):
        reading.problems.append(
            Problem(node.start_mark.line + 1, "This text has an escape that is no character.")
        )
    if node.tag == TAG + "null":
        return None
    if _is_json(path) and node.style is None:
        if number := JSON_NUMBER.fullmatch(text):
            return Decimal(text) if number[2] or number[3] else int(text)
        return {"true": True, "false": False}.get(text.lower(), text)
    return text


def _keeps_case(path: Path) -> bool:
    """A program's `-f` is not its `-F`."""
    return _is_json(path) or path[:1] == ("programs",)


def _is_json(path: Path) -> bool:
    return path[2:3] == ("examples",) and path[4:5] in (("arguments",), ("facts",))
