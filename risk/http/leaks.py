"""Tokens in a URL, which even a GET hands to the server."""

import re
from urllib.parse import unquote

from core.tokens import find_base64, holds_issued_token, looks_random
from risk.http.urls import Address

LONGEST_ID = 31

_LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
_SECRET_PARAMETER = re.compile(r"(token|secret|passw(or)?d|(api|access|private)[_-]?key)$")
_NAMING_PARAMETER = re.compile(
    r"(^|[_.-])(uuid|sha\d*|ref|rev|commit|hash|digest|checksum|etag|version|cursor|after|before|list)$"
    r"|page|next|continu|trace"
)
_ID_PARAMETER = re.compile(r"(^|[_.-])ids?$")
_DOCUMENT_ID = re.compile(r"/(d|folders)/[\w-]+")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{24,}")


def carries_token(url: str, address: Address) -> bool:
    """A commit, a UUID, a digest and a page's cursor are random too, but they only name something."""
    if holds_issued_token(unquote(url.partition("#")[0].partition("?")[0])):
        return True
    is_local = _LOOPBACK.fullmatch(address.host) is not None
    if any(_is_token(key, value, is_local=is_local) for key, value in address.query):
        return True
    path = _DOCUMENT_ID.sub("", address.path)
    return not is_local and (_is_random(address.host) or _is_longer_than_an_id(path))


def _is_token(key: str, value: str, *, is_local: bool) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key[-60:]).lower()
    text = f"{key}={value}"
    if _NAMING_PARAMETER.search(name):
        return not value.startswith("eyJ") and holds_issued_token(text)  # a cursor is often encoded JSON
    if _ID_PARAMETER.search(name):
        return holds_issued_token(text) or (not is_local and _is_longer_than_an_id(value))
    if is_local or holds_issued_token(text):
        return holds_issued_token(text)
    is_named = _SECRET_PARAMETER.search(name) is not None and len(value) >= 8 and "$" not in value
    return is_named or _is_random(text) or any(find_base64(text))


def _is_longer_than_an_id(text: str) -> bool:
    return any(end - start > LONGEST_ID for start, end in find_base64(text))


def _is_random(text: str) -> bool:
    return any(map(looks_random, _LONG_WORD.findall(text)))
