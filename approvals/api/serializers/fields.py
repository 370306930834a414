"""Fields that take JSON as it is. DRF's own are made for forms, and would accept 5 as a string."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

from django.core.validators import RegexValidator
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.counts import check_counts
from core.visible_text import one_line

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses fields that it does not know, and takes null for an optional field as leaving it out."""

    default_error_messages = {"invalid": "Expected a JSON object.", "null": "Expected a JSON object."}

    @classmethod
    def read(cls, data: object) -> dict[str, Any]:
        # Building a serializer's fields costs more than using them, and validation keeps no state.
        if "_shared" not in cls.__dict__:
            cls._shared = cls()
        return dict(cls._shared.run_validation(data))

    _shared: ClassVar["StrictSerializer"]

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            known = ", ".join(self.fields) or "none"
            message = f"Unknown field. The known ones are: {known}."
            raise serializers.ValidationError({one_line(name, 100): [message] for name in unknown[:5]})
        return {name: value for name, value in super().to_internal_value(data).items() if value is not None}


class QuerySerializer(StrictSerializer):
    """A query string. An empty value is the same as none."""

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if repeated := [name for name, values in data.lists() if len(values) > 1]:
            raise serializers.ValidationError({one_line(repeated[0], 100): ["Give it only once."]})
        return super().to_internal_value(data)


class StrictCharField(serializers.CharField):
    default_error_messages = {"invalid": "Expected a string."}

    def __init__(self, *, pattern: str = "", hint: str = "", **options: Any) -> None:
        super().__init__(trim_whitespace=False, **options)
        if pattern:
            self.validators.append(RegexValidator(rf"^{pattern}\Z", hint))

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


def optional_text_field(help_text: str, max_length: int | None = None) -> StrictCharField:
    return StrictCharField(allow_blank=True, max_length=max_length, help_text=help_text, **OPTIONAL)


class StrictIntegerField(serializers.IntegerField):
    default_error_messages = {"invalid": "Expected a whole number."}

    def to_internal_value(self, data: Any) -> int:
        if isinstance(data, Decimal) and data.adjusted() < 30 and data == data.to_integral_value():
            return int(data)
        if type(data) is not int:
            self.fail("invalid")
        return data


class StrictBooleanField(serializers.BooleanField):
    default_error_messages = {"invalid": "Expected true or false."}

    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


class StrictChoiceField(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str) or data not in self.choices:
            raise serializers.ValidationError(f"Expected one of: {', '.join(self.choices)}.")
        return data


class StrictUUIDField(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


@extend_schema_field({"type": "object", "additionalProperties": True})
class JSONObjectField(serializers.Field):  # type: ignore[type-arg]
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected a JSON object.")
        return data


class FactsField(JSONObjectField):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        facts = super().to_internal_value(data)
        try:
            check_counts(list(facts.values()))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None
        return facts
