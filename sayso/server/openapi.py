"""Describes Sayso's credentials, problems and typed dictionaries to drf-spectacular."""

import re
import threading
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints, is_typeddict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent, resolve_type_hint

from approvals.api.serializers.outputs import RequestObject
from approvals.api.serializers.questions import QuestionObject
from sayso.server.problems import CONTENT_TYPE

PROBLEM = {
    "type": "object",
    "description": "RFC 9457. A 409 about a status also carries the `request` or the `question`.",
    "required": ["status", "code", "detail"],
}
PROBLEM_FIELDS = {
    "type": {"type": "string"},
    "title": {"type": "string"},
    "status": {"type": "integer"},
    "code": {"type": "string", "description": "Stable, for programs."},
    "detail": {"type": "string", "description": "What happened and what to do."},
}

_generating = threading.Lock()


@require_safe
def describe_api(request: HttpRequest) -> HttpResponse:
    # Anyone may ask, and generating is slow and not safe in two threads.
    with _generating:
        return JsonResponse(_generate())


@cache
def _generate() -> Any:
    return SchemaGenerator().get_schema(public=True)


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """For the views that serve several paths: `agents_runs_stop`."""
        return "_".join(re.findall(r"/([a-z]+)", self.path.removeprefix("/api/v1")))

    def _get_response_for_code(self, serializer: Any, status_code: str, *args: Any, **kwargs: Any) -> Any:
        if not is_typeddict(serializer):
            return super()._get_response_for_code(serializer, status_code, *args, **kwargs)  # type: ignore[no-untyped-call]
        content = {"application/json": {"schema": self._describe(serializer)}}
        return {"description": _name(serializer), "content": content}

    def _get_response_bodies(self, *args: Any, **kwargs: Any) -> Any:
        declared = self.get_response_serializers()
        if is_typeddict(declared):
            responses = {"200": self._get_response_for_code(declared, "200")}
        else:
            responses = super()._get_response_bodies(*args, **kwargs)
        properties = {
            **PROBLEM_FIELDS,
            "request": self._describe(RequestObject),
            "question": self._describe(QuestionObject),
        }
        problem = {CONTENT_TYPE: {"schema": self._refer("Problem", PROBLEM | {"properties": properties})}}
        return responses | {
            "4XX": {"description": "Refused. `code` says why.", "content": problem},
            "503": {"description": "The database cannot be used. Try again.", "content": problem},
        }

    def _describe(self, hint: Any) -> Any:
        """drf-spectacular alone would name no inner object, and write null as only OpenAPI 3.0 reads it."""
        if is_typeddict(hint):
            properties = {name: self._describe(inner) for name, inner in get_type_hints(hint).items()}
            required = [name for name in properties if name in hint.__required_keys__]
            return self._refer(
                _name(hint), {"type": "object", "properties": properties, "required": required}
            )
        if get_origin(hint) in (Union, UnionType):
            return {"oneOf": [self._describe(inner) for inner in get_args(hint)]}
        if get_origin(hint) is list:
            return {"type": "array", "items": self._describe(get_args(hint)[0])}
        return {"type": "null"} if hint is NoneType else resolve_type_hint(hint)

    def _refer(self, name: str, schema: Any) -> Any:
        component = ResolvedComponent(name=name, type=ResolvedComponent.SCHEMA, schema=schema, object=name)
        self.registry.register_on_missing(component)
        return component.ref


def _name(typed_dict: type) -> str:
    return typed_dict.__name__.removesuffix("Object")


class StrictSerializerExtension(OpenApiSerializerExtension):
    target_class = "approvals.api.serializers.fields.StrictSerializer"
    match_subclasses = True

    def map_serializer(self, auto_schema: AutoSchema, direction: Any) -> Any:
        schema = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        return schema | {"additionalProperties": False, "description": ""}


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "accounts.authentication.BearerAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: AutoSchema) -> Any:
        description = "An agent's key (`sayso_agent_…`) or a personal token (`sayso_user_…`)."
        return {"type": "http", "scheme": "bearer", "description": description}


class SessionScheme(OpenApiAuthenticationExtension):
    target_class = "accounts.authentication.BrowserAuthentication"
    name = "browser"

    def get_security_definition(self, auto_schema: AutoSchema) -> Any:
        description = "A signed-in browser. Writes also need the `X-CSRFToken` header."
        return {"type": "apiKey", "in": "cookie", "name": "sayso_session", "description": description}
