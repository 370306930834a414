from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

from core import jsontext
from core.db.compression import CompressedField
from core.db.lookups import IContains


class JSONTextField(CompressedField):
    """JSON kept as text. PostgreSQL's own JSON type reorders keys and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else jsontext.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)


JSONTextField.register_lookup(IContains)


class JSONValue(Protocol):
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self: ...


Value = TypeVar("Value", bound=JSONValue)


class DataclassField(JSONTextField, Generic[Value]):
    """A frozen dataclass, kept as JSON text. Migrations see the plain JSON, so they do not depend on the class.

    Members that have their default are left out, so `from_json` must supply them, and a default cannot change.
    """

    def __init__(self, value_type: type[Value]) -> None:
        super().__init__(default=value_type)
        self.value_type = value_type
        self._defaults = value_type().to_json()

    if TYPE_CHECKING:

        def __get__(self, instance: Any, owner: Any) -> Value: ...  # type: ignore[override]

        def __set__(self, instance: Any, value: Value) -> None: ...  # type: ignore[override]

    def clone(self) -> Any:
        return JSONTextField(default=dict)

    def from_db_value(self, value: str | None, *_: object) -> Value | None:
        return None if value is None else self.value_type.from_json(jsontext.loads(value))

    def get_prep_value(self, value: Value) -> str:
        members = value.to_json().items()
        return jsontext.dumps({name: each for name, each in members if each != self._defaults.get(name)})
