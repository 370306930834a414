"""Writes, as TypeScript, the part of the OpenAPI description that the TypeScript client uses."""

import json
import sys
from pathlib import Path

WIRE_TYPES = Path(__file__).parents[2] / "client-typescript" / "src" / "wire.ts"
OPERATIONS = (
    "submit_request",
    "get_request",
    "redeem_request",
    "report_outcome",
    "cancel_request",
    "check_run",
    "acknowledge_instruction",
    "ask_question",
    "get_question",
    "cancel_question",
)
HEADER = "// Generated from Sayso's OpenAPI description by scripts/make-wire-types. Do not edit."


def write_types(description):
    found = {
        operation["operationId"]: (method.upper(), path, operation)
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    }
    used, routes, bodies = [], [], []
    for name in OPERATIONS:
        method, path, operation = found[name]
        body = operation.get("requestBody")
        routes.append(f"  {name}: {json.dumps([method, path])},")
        bodies.append(f"  {name}: {_write_type(_find_schema(body), used) if body else 'never'};")
        _write_type(_find_schema(operation["responses"]["200"]), used)
    schemas = description["components"]["schemas"]
    interfaces = {
        name: _write_interface(name, schemas[name], used) for name in used
    }  # `used` grows meanwhile.
    blocks = [
        HEADER,
        "\n".join(["export const ROUTES = {", *routes, "} as const;"]),
        "\n".join(["export interface Bodies {", *bodies, "}"]),
        *(interfaces[name] for name in sorted(interfaces)),
    ]
    return "\n\n".join(blocks) + "\n"


def _find_schema(message):
    return message["content"]["application/json"]["schema"]


def _write_interface(name, schema, used):
    lines = [
        f"  {field}: {_write_type(member, used)};"
        if field in schema.get("required", ())
        else f"  {field}?: {_write_type(member, used)} | undefined;"
        for field, member in schema["properties"].items()
    ]
    return "\n".join([f"export interface {name} {{", *lines, "}"])


def _write_type(schema, used):
    match schema:
        case {"$ref": reference}:
            if (name := reference.rpartition("/")[2]) not in used:
                used.append(name)
            return name
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"oneOf": choices}:
            return " | ".join(_write_type(choice, used) for choice in choices)
        case {"type": [*kinds]}:
            return " | ".join(_write_type(schema | {"type": kind}, used) for kind in kinds)
        case {"type": "array", "items": items}:
            return f"Array<{_write_type(items, used)}>"
        case {"type": "object", "additionalProperties": values} if values in ({}, True):
            return "Record<string, unknown>"
        case {"type": "integer" | "number"}:
            return "number"
        case {"type": "string" | "boolean" | "null" as kind}:
            return kind
    raise ValueError(f"There is no TypeScript yet for {schema}.")


if __name__ == "__main__":
    WIRE_TYPES.write_text(write_types(json.load(sys.stdin)))
