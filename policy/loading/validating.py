"""Checking a file against the schema, and saying what is wrong in the author's terms."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from policy.loading.problems import PolicyError, Problem, suggest
from policy.loading.reading import Path, Reading
from policy.loading.schema import Document, MatchSection, RuleSection
from risk.findings import shorten

MAX_PROBLEMS = 50


def validate_document(reading: Reading) -> Document:
    try:
        return Document.model_validate(reading.data)
    except ValidationError as error:
        details = error.errors()[:MAX_PROBLEMS]
        raise PolicyError(
            Problem(reading.find_line(each["loc"]), _explain(each)) for each in details
        ) from None


def _explain(error: ErrorDetails) -> str:
    path, kind = error["loc"], error["type"]
    if kind == "extra_forbidden":
        return _explain_unknown_key(str(path[-1]), path[:-1])
    if kind == "missing":
        return f"{_describe(path[:-1])} needs {path[-1]!r}."
    if kind == "value_error":
        return f"{_describe(path)} {shorten(str(error['ctx']['error']), 400)}"
    if kind == "tuple_type":
        return f"{_describe(path)} must be a list: start each entry with a dash."
    if kind in ("model_type", "dict_type"):
        return f"{_describe(path)} must be keys with values, each written `key: value`."
    return f"{_describe(path)}: {error['msg']}."


def _explain_unknown_key(key: str, path: Path) -> str:
    section = _find_section(path)
    start = f"{_describe(path)} has an unknown key {shorten(key)!r}."
    if section is RuleSection and key in MatchSection.model_fields:
        return f"{start} It belongs under 'match'."
    if section is MatchSection and key in RuleSection.model_fields:
        return f"{start} It belongs beside 'match', not under it."
    if "timeout" in key and key.startswith("on_"):
        return f"{start} A timeout always denies."
    return f"{start} {suggest(shorten(key), section.model_fields)}"


def _describe(path: Path) -> str:
    if not path:
        return "The policy"
    if isinstance(path[-1], int) and path[-2] in ("rules", "examples", "budgets"):
        return f"{str(path[-2]).capitalize()[:-1]} {path[-1] + 1}"
    return repr(shorten(next(part for part in reversed(path) if isinstance(part, str))))


def _find_section(path: Path) -> type[BaseModel]:
    section: type[BaseModel] = Document
    for index, part in enumerate(path):
        if isinstance(part, str) and path[:index] != ("tools",):
            annotation: Any = section.model_fields[part].annotation
            section = next(
                each for each in (*get_args(annotation), annotation) if hasattr(each, "model_fields")
            )
    return section
