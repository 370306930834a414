"""Makes DRF speak exact JSON, and nothing else."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.exceptions import ParseError, UnsupportedMediaType
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from core import jsontext

JSON = "application/json"


class ExactJSONParser(BaseParser):
    media_type = JSON

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return jsontext.parse(stream.read(), max_depth=settings.MAX_JSON_DEPTH)
        except jsontext.InvalidJSON as error:
            raise ParseError(f"The body is not acceptable JSON. {error}") from None


class ExactJSONRenderer(BaseRenderer):
    media_type = JSON
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return jsontext.dumps(data).encode()


class JSONContentNegotiation(BaseContentNegotiation):
    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        if request.content_type.partition(";")[0].strip().lower() != JSON:
            raise UnsupportedMediaType("", f"Send the body with the header Content-Type: {JSON}.")
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return next(iter(renderers)), JSON
