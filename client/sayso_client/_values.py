"""Turns Python arguments into JSON values for the reviewer, and a reviewer's edit back again."""

import os
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from . import _json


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
    if hasattr(value, "__dataclass_fields__"):
        from dataclasses import fields  # Slow to import, and the hook never gets here.

        return {field.name: to_json(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "model_dump"):
        return to_json(value.model_dump(mode="json", by_alias=True))
    if _is_uuid(value):
        return str(value)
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
    if isinstance(like, Mapping) and isinstance(value, dict):
        keys = {_name_key(key): key for key in like}
        return {keys.get(name, name): from_json(value[name], like=like.get(keys.get(name))) for name in value}
    if isinstance(like, list | tuple | set | frozenset) and isinstance(value, list):
        members = _restore_members(value, list(like))
        return kind(*members) if hasattr(like, "_fields") else kind(members)
    if hasattr(like, "__dataclass_fields__"):
        return kind(**{name: from_json(value[name], like=getattr(like, name, None)) for name in value})
    if hasattr(like, "model_validate"):
        return kind.model_validate(value)
    return value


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
