"""From a policy file's bytes to its text."""

import codecs

from policy.loading.problems import refuse

MAX_BYTES = 1024 * 1024
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode_policy(data: bytes) -> str:
    """The text, with no byte order mark and with plain line ends. Raises PolicyError."""
    encoding = next((name for mark, name in MARKS if data.startswith(mark)), None)
    if encoding is None:
        encoding = "utf-16-be" if data[:1] == b"\0" else "utf-16-le" if data[1:2] == b"\0" else "utf-8"
    try:
        return clean_text(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
        message = f"The file is not {encoding.upper()} (byte 0x{data[error.start]:02X}). Save it as UTF-8."
        raise refuse(line, message) from None


def clean_text(text: str) -> str:
    if len(text) > MAX_BYTES:
        raise refuse(None, "The policy is larger than 1 MiB.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
