"""From a policy file's bytes to its text."""

import json

from policy.loading.problems import refuse

MAX_BYTES = 1024 * 1024


def decode_policy(data: bytes) -> str:
    """The text, with no byte order mark and with plain line ends. Raises PolicyError."""
    encoding = json.detect_encoding(data)  # YAML tells its encodings apart as JSON does.
    try:
        return clean_text(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, errors="replace").count("\n") + 1
        byte = error.object[error.start]
        message = f"The file is not {error.encoding.upper()} (byte 0x{byte:02X}). Save it as UTF-8."
        raise refuse(line, message) from None


def clean_text(text: str) -> str:
    if len(text) > MAX_BYTES:
        raise refuse(None, "The policy is larger than 1 MiB.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
