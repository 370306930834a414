"""Keeps the secrets in a script on this machine, without hiding what the script does."""

import re

# To Sayso this is a variable whose value it does not know, so a command that uses it is not rated lower.
BLANK = "${WITHHELD}"

_LABEL = r"(?:SECRET|PASS(?:WORD|WD|PHRASE)?|_PWD|CREDENTIALS?|TOKEN|KEY(?:_BASE)?|DSN)"
# Nothing in it ends a word, a string or a command.
_WORD = r"[\w.+/=~%@!#^*?:,-]"
_IS_SET = rf"""(?:{_LABEL}|(?i:\bexport[ \t]\w{{0,80}}{_LABEL}))[ \t]?[:?]?=(?!=)"""
_QUOTED = re.compile(rf"""((?i:{_LABEL})[ \t]{{0,40}}[:?]?=[ \t]?(["'])){_WORD}{{4,}}+(?=\2)""")
_BARE = re.compile(rf"({_IS_SET})(?!\.{{0,2}}/\w+/|~){_WORD}{{4,4000}}+(?![^\s;&|)\"'])")
# In a shell, the word after `TOKEN= ` is a command.
_SPACED = re.compile(rf"(?m)({_LABEL}[ \t]{{1,40}}[:?]?=[ \t]{{1,40}}){_WORD}{{4,}}+(?=\r?$)")
_IN_ADDRESS = re.compile(r"(://[\w.%-]{0,100}:)[\w.+=~%!^*:,-]++(?=@)")
# A value with spaces or a shell's own marks cannot be taken out, since it could as well be commands.
_INTRICATE = re.compile(
    rf"""(?m)^[ \t]*+(?:(?:export|readonly|local|declare -\w+)[ \t]++)?\w{{0,80}}{_LABEL}="""
    rf"""(?!["']{re.escape(BLANK)})(?:'[^'\n]{{4,}}+'|"[^"$`\n]{{4,}}+")"""
)
_SECRET_SETTING = re.compile(r"^[\w ]*(SECRET|PASS|CREDENTIAL|TOKEN|KEY|DSN)|://[^/@\s]+@", re.IGNORECASE)
_PYTHON = re.compile(r"#!.*\b(python|uv)")


def blank_secrets(text: str, path: str) -> str | None:
    """The text without the values of secret settings, or None if it must not be sent at all."""
    if "PRIVATE KEY-----" in text or _is_secret_settings(text):
        return None
    is_python = path.endswith(".py") or _PYTHON.match(text)  # There, a bare word is a name.
    for pattern in (_IN_ADDRESS, _QUOTED) if is_python else (_IN_ADDRESS, _QUOTED, _BARE, _SPACED):
        text = pattern.sub(lambda found: found[1] + BLANK, text)
    return None if _INTRICATE.search(text) else text


def _is_secret_settings(text: str) -> bool:
    """A file of settings that a script would `source`, whatever it is called."""
    lines = [line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")]
    is_settings = all(re.match(r"(export\s+)?\w+\s*[:?]?=", line) for line in lines)
    return is_settings and any(map(_SECRET_SETTING.search, lines))
