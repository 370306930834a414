"""The file that an export gains when sensitive values are asked for. The offline verifier reads this, so no models."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from core import jsontext

FILE = "sensitive.jsonl"
ASKED = "sensitive"
"""The key in the export's entry that says so."""


def encode_line(request_id: UUID, values: Mapping[str, Any]) -> bytes:
    return (jsontext.dumps({"request": str(request_id), "values": values}) + "\n").encode()
