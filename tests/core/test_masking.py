import base64
import random

import pytest

from core.masking import Masker

KEY = "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        (f"Runs with {KEY} now", "Runs with ••• now"),
        (f"Deletes backups/{KEY}/notes", "Deletes backups/•••/notes"),
        ("postgres://app:plum/tree@db/shop", "postgres://app:•••@db/shop"),
        ("postgres://app:plum@tree@db/shop", "postgres://app:•••@db/shop"),
        ("postgres://app:plum/tr…", "postgres://app:•••…"),
        ("consul kv put app/db_password plumtree", "consul kv put app/db_password •••"),
        ("put-parameter --name /app/key --value plumtree", "put-parameter --name /app/key --value •••"),
    ],
)
def test_a_slash_does_not_hide_a_secret(text, masked):
    assert Masker()(text) == masked


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_random_keys_are_masked_wherever_their_separators_fall(encode):
    randomness, mask = random.Random(1), Masker()
    keys = [encode(randomness.randbytes(30)).decode() for _ in range(1000)]
    assert [key for key in keys if len(mask(key)) > 12] == []


def test_one_part_of_a_key_is_masked():
    assert Masker({"command": f"load {KEY}"})("Writes to K7MDENG.") == "Writes to •••."


@pytest.mark.parametrize(
    "text",
    [
        "src/components/UserProfile/AvatarURL2/useImageLoader",
        "backups/db/2026-01-15T10-30-00Z/eu-west-1/part_0001",
        "uploads/3f2c1a9e-7b4d-4e0a-9c6f-2d8b5a1e7c30/IMG_2041",
        "https://registry.example.com:8443/npm/@scope/package",
    ],
)
def test_paths_are_left(text):
    assert Masker({"path": text})(text) == text
