"""Describes Sayso's credentials, problems and typed dictionaries to drf-spectacular."""

import re
from typing import Any, is_typeddict

from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent, resolve_type_hint

from sayso.problems import CONTENT_TYPE

PROBLEM = {
    "type": "object",
    "description": "RFC 9457. A 409 about a request's status also carries the `request`.",
    "required": ["status", "code", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "code": {"type": "string", "description": "Stable, for programs."},
        "detail": {"type": "string", "description": "What happened and what to do."},
    },
}


class Schema(AutoSchema):
    def get_operation_id(self) -> str:
        """For the views that serve several paths: `agents_runs_stop`."""
        return "_".join(re.findall(r"/([a-z]+)", self.path.removeprefix("/api/v1")))

    def _get_response_for_code(self, serializer: Any, status_code: str, *args: Any, **kwargs: Any) -> Any:
        if not is_typeddict(serializer):
            return super()._get_response_for_code(serializer, status_code, *args, **kwargs)
        name = serializer.__name__.removesuffix("Object")
        schema = self._refer(name, resolve_type_hint(serializer))
        return {"description": name, "content": {"application/json": {"schema": schema}}}

    def _get_response_bodies(self, *args: Any, **kwargs: Any) -> Any:
        declared = self.get_response_serializers()
        if is_typeddict(declared):
            responses = {"200": self._get_response_for_code(declared, "200")}
        else:
            responses = super()._get_response_bodies(*args, **kwargs)
        problem = {CONTENT_TYPE: {"schema": self._refer("Problem", PROBLEM)}}
        return responses | {
            "4XX": {"description": "Refused. `code` says why.", "content": problem},
            "503": {"description": "The database cannot be used. Try again.", "content": problem},
        }

    def _refer(self, name: str, schema: Any) -> Any:
        component = ResolvedComponent(name=name, type=ResolvedComponent.SCHEMA, schema=schema, object=name)
        self.registry.register_on_missing(component)
        return component.ref


class StrictBodies(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = "approvals.api.fields.Strict"
    match_subclasses = True

    def map_serializer(self, auto_schema: AutoSchema, direction: Any) -> Any:
        schema = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        return schema | {"additionalProperties": False, "description": ""}


class Bearer(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "accounts.authentication.BearerAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: AutoSchema) -> Any:
        description = "An agent's key (`sayso_agent_…`) or a personal token (`sayso_user_…`)."
        return {"type": "http", "scheme": "bearer", "description": description}


class Browser(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "accounts.authentication.BrowserAuthentication"
    name = "browser"

    def get_security_definition(self, auto_schema: AutoSchema) -> Any:
        description = "A signed-in browser. Writes also need the `X-CSRFToken` header."
        return {"type": "apiKey", "in": "cookie", "name": "sayso_session", "description": description}
