"""Reduces text to the form in which a search compares it, so that neither database has to know any language."""

import re
from unicodedata import ucd_3_2_0  # Stored text must fold the same way under a later Python.

_IGNORED = re.compile(
    "[\0\xad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ud800-\udfff\ufe00-\ufe0f\ufeff\ufffe\uffff]"
)
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]")


def fold(text: str) -> str:
    """One line without case, accents or invisible characters. A part of a text folds to a part of the result.

    A trigram index cannot find fewer than three characters, and a Chinese word has one or two. So each such
    character is put between capitals, which nothing else folds to.
    """
    text = text.casefold() if text.isascii() else ucd_3_2_0.normalize("NFKD", text).casefold()
    text = " ".join(_IGNORED.sub("", text).split())
    return text if text.isascii() else _CJK.sub(r"Q\g<0>Q", ucd_3_2_0.normalize("NFC", text))
