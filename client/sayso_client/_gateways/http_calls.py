"""Between an HTTP request and the `{method, url, body, headers}` that a reviewer sees.

What goes upstream is rebuilt from the approved values, so it holds only what the reviewer was shown.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import httpx

from .. import _json

METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")


class Unfit(Exception):
    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def describe_call(
    upstream: str, method: str, target: str, headers: Mapping[str, str], body: bytes
) -> dict[str, Any]:
    path, mark, query = target.partition("?")
    if not path.startswith("/"):
        raise Unfit(400, "Ask for a path. The gateway is not a general proxy.")
    url = (upstream if path == "/" else upstream.rstrip("/") + path) + mark + query
    _check_target(upstream, method, url)
    return {"method": method, "url": url, "body": _read_body(headers, body)}


def rebuild_call(upstream: str, approved: dict[str, Any], headers: Mapping[str, str]) -> httpx.Request:
    method, url, body = approved.get("method"), approved.get("url"), approved.get("body")
    unknown = approved.keys() - {"method", "url", "body", "headers"}
    if not isinstance(method, str) or not isinstance(url, str) or unknown:
        raise Unfit(400, "A call is a `method`, a `url`, a `body` and `headers`, and nothing else.")
    _check_target(upstream, method, url)
    if body is None or isinstance(body, str):
        return httpx.Request(method, url, headers=headers, content=body)
    if not _is_json(headers):
        headers = {**headers, "content-type": "application/json"}
    return httpx.Request(method, url, headers=headers, content=_json.dumps(body))


def _check_target(upstream: str, method: str, url: str) -> None:
    if method not in METHODS:
        raise Unfit(405, f"The gateway forwards only {', '.join(METHODS)}.")
    rest = url.removeprefix(upstream.rstrip("/"))
    if rest == url or not re.fullmatch(r"([/?][!-\"$-~]*)?", rest):
        raise Unfit(400, f"The address must lie under {upstream}, in plain ASCII and without a fragment.")
    if {".", ".."} & set(re.split(r"[/\\;]", unquote(unquote(rest.partition("?")[0])))):
        raise Unfit(400, "The path may not have `.` or `..` in it.")


def _read_body(headers: Mapping[str, str], body: bytes) -> Any:
    if not body:
        return None
    charsets = re.findall(r"charset\s*=\s*\"?([^\s;\"]*)", headers.get("content-type", "").lower())
    try:
        text = body.decode()
    except UnicodeDecodeError:
        text = None
    if text is None or "content-encoding" in headers or set(charsets) - {"utf-8", "utf8", "us-ascii"}:
        raise Unfit(415, "A reviewer must be able to read the body. Send it as uncompressed UTF-8.")
    if not _is_json(headers):
        return text
    try:
        value = _json.loads(text)
    except ValueError as error:
        raise Unfit(400, f"The body is not valid JSON: {error}.") from None
    return value if isinstance(value, dict | list) else text


def _is_json(headers: Mapping[str, str]) -> bool:
    return headers.get("content-type", "").partition(";")[0].strip().lower().endswith(("/json", "+json"))
