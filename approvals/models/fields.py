from typing import TYPE_CHECKING, Any

from django.db import models

from audit import jsontext

if TYPE_CHECKING:
    Field = models.Field[Any, Any]
else:
    Field = models.Field


class JSONTextField(Field):
    """JSON kept as text. PostgreSQL's own JSON type reorders keys and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else jsontext.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)
