"""Turns Python arguments into JSON values for the reviewer, and a reviewer's edit back again."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from . import _json

_PLAIN = (type(None), str, int, float, Mapping, list, tuple, set, frozenset)


def to_json(value: Any) -> Any:
    """Copies `value`. Raises `TypeError` rather than show a reviewer less than the tool would get."""
    if isinstance(value, Enum):
        return to_json(value.value)
    if value is None or isinstance(value, str | int | float | Decimal):
        return value
    if isinstance(value, Mapping):
        return {_name_key(key): to_json(member) for key, member in _distinct(value).items()}
    if isinstance(value, list | tuple):
        return [to_json(member) for member in value]
    if isinstance(value, set | frozenset):
        return sorted(map(to_json, value), key=_json.canonical)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bytes):
        return value.decode()
    if hasattr(type(value), "get_secret_value"):
        return "**********"
    if getattr(value, "__pydantic_root_model__", False):
        return to_json(value.root)
    if (fields := _list_fields(value)) is not None:
        return {label: to_json(member) for label, (_, member) in fields.items()}
    if _is_uuid(value):
        return str(value)
    if (core := sys.modules.get("pydantic_core")) and not isinstance(value, Iterator):
        # Durations, URLs, addresses and whatever else a validator makes of text.
        with suppress(ValueError):
            return core.to_jsonable_python(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


def from_json(value: Any, *, like: Any) -> Any:
    """Returns `like` itself if it stands for `value`, else `value` in the types of `like`."""
    if _json.same(value, to_json(like)):
        return like
    if value is None:
        return None
    kind = type(like)
    if isinstance(like, Enum | os.PathLike) or _is_uuid(like):
        return kind(value)
    if isinstance(like, Decimal):
        return Decimal(str(value))
    if isinstance(like, date | time):
        return kind.fromisoformat(value)
    if isinstance(like, bytes):
        return str.encode(value)
    if isinstance(like, Mapping) and isinstance(value, dict):
        keys = {_name_key(key): key for key in like}
        return {keys.get(name, name): from_json(value[name], like=like.get(keys.get(name))) for name in value}
    if isinstance(like, list | tuple | set | frozenset) and isinstance(value, list):
        members = _restore_members(value, list(like))
        return kind(*members) if hasattr(like, "_fields") else kind(members)
    if getattr(like, "__pydantic_root_model__", False):
        return kind(from_json(value, like=like.root))
    if (fields := _list_fields(like)) is not None and isinstance(value, dict):
        known = {label: fields.get(label, (label, None)) for label in value}
        given = {name: from_json(value[label], like=old) for label, (name, old) in known.items()}
        return kind.model_validate(given, by_name=True) if hasattr(kind, "model_validate") else kind(**given)
    if isinstance(like, _PLAIN) or not (pydantic := sys.modules.get("pydantic")):
        return value
    return pydantic.TypeAdapter(kind).validate_python(value)


def stands_for(value: Any, actual: Any) -> bool:
    """Whether `actual` is what a person who wrote `value` asked for. It may have defaults besides."""
    if getattr(actual, "__pydantic_root_model__", False):
        return stands_for(value, actual.root)
    fields = _list_fields(actual)
    if isinstance(actual, Mapping):
        fields = {_name_key(key): (key, member) for key, member in actual.items()}
    if fields is not None:
        return isinstance(value, dict) and all(
            label in fields and stands_for(member, fields[label][1]) for label, member in value.items()
        )
    if isinstance(actual, list | tuple) and isinstance(value, list):
        return len(value) == len(actual) and all(map(stands_for, value, actual))
    shown = to_json(actual)
    with suppress(TypeError, ValueError, ArithmeticError):
        return value == _json.dumps(shown) or _json.same(to_json(from_json(value, like=actual)), shown)
    return False


def _list_fields(value: Any) -> dict[str, tuple[str, Any]] | None:
    """Each field's name and value, by its label. A model's own dump may omit or rewrite what the tool reads."""
    kind = type(value)
    if hasattr(kind, "model_fields"):
        aliases = {name: field.serialization_alias for name, field in kind.model_fields.items()}
        fields = {aliases.get(name) or name: (name, member) for name, member in value}
        if len(fields) != len(list(value)):
            raise TypeError(f"two fields of a {kind.__name__} have the same name in JSON")
        return fields
    if hasattr(kind, "__dataclass_fields__"):
        import dataclasses  # Slow to import, and the hook never gets here.

        return {field.name: (field.name, getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(kind, "__fields__"):  # Pydantic 1, which LangChain still takes.
        return {name: (name, member) for name, member in value}
    return None


def _restore_members(values: list[Any], likes: list[Any]) -> list[Any]:
    likes = likes or [None]
    return [from_json(value, like=likes[min(place, len(likes) - 1)]) for place, value in enumerate(values)]


def _name_key(key: object) -> str:
    plain = to_json(key)
    return plain if isinstance(plain, str) else _json.dumps(plain)


def _distinct(mapping: Mapping[Any, Any]) -> Mapping[Any, Any]:
    if len(set(map(_name_key, mapping))) != len(mapping):
        raise TypeError("two keys of a mapping are the same in JSON")
    return mapping


def _is_uuid(value: object) -> bool:
    from uuid import UUID  # Slow to import, and the hook never gets here.

    return isinstance(value, UUID)
