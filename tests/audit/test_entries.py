from datetime import UTC, datetime
from hashlib import sha256

import pytest

from audit.entries import Header, payload_hash

HEADER = Header(
    seq=41,
    prev="ab",
    time=datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC),
    type="request.approved",
    actor="user:12",
    payload="cd",
    tags={"tool": "löschen", "agent": "bot"},
    data={"revision": 1},
)
TEXT = (
    '{"actor":"user:12","data":{"revision":1},"payload":"cd","prev":"ab","seq":41,'
    '"tags":{"agent":"bot","tool":"l\\u00f6schen"},"time":"2026-03-04T05:06:07.000000Z",'
    '"type":"request.approved","v":1}'
)


def test_header_is_ascii_json_with_sorted_keys_and_no_spaces():
    assert HEADER.encode() == TEXT
    assert Header.decode(TEXT) == HEADER


def test_payload_is_hashed_as_salt_then_utf8():
    assert payload_hash(b"salt", "é") == sha256(b"salt\xc3\xa9").hexdigest()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"v":1', '"v":2'),
        ('"v":1', '"v":1,"w":1'),
        ('"seq":41', '"seq": 41'),
        ('"seq":41', '"seq":41.0'),
        ('"seq":41', '"seq":40,"seq":41'),
        ('"bot"', "7"),
        ("\\u00f6", "ö"),
        (".000000Z", "Z"),
        ('{"revision":1}', "[]"),
        (TEXT, "[]"),
        (TEXT, "[" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_header_spelled_any_other_way_is_refused(old, new):
    with pytest.raises(ValueError, match="not a well-formed"):
        Header.decode(TEXT.replace(old, new))
