"""Finds the secrets in a text, and says which of them can be hidden from a reviewer.

Hiding must not change what a call seems to do. So such a secret is one literal word: it has no character that a
shell, SQL or a URL gives a meaning, and it is no path, variable or name. Only `command_passwords` knows of places
where it may hold more. Any other is doubtful, and `whole_secrets` finds its end. Patterns run on RE2, in linear time.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import re2

from core.command_passwords import MENTIONS, find_passwords
from core.tokens import LONG_PREFIXES, SHORT_PREFIXES, find_base64, looks_random
from core.whole_secrets import MAX_LENGTH, cut_before_code, is_one_value, read_value

MIN_LENGTH = 4

_PASSWORD = r"pass(?:word|wd|phrase|code)?|pwd"
_NAMED_KEY = r"(?:api|access|private|secret|signing|license|account|encryption|master)[_-]?key"
LABELS = rf"{_PASSWORD}|secret|token|credentials?|authorization|auth|cookie|signature|sig|dsn|{_NAMED_KEY}"


def list_labelled_shapes(labels: str, value: str) -> list[str]:
    """The ways to say that a value is a secret. Python's `re` reads these too."""
    return [
        rf"""(?i)(?:{labels})\\?["']?[ \t]{{0,8}}[=:][ \t]{{0,8}}(?:(?:bearer|basic|token) )?{value}""",
        rf"(?i)(?:^|\W)--?[\w-]{{0,30}}(?:{labels})[ \t]{{1,8}}{value}",
        rf"(?i)(?:^|\s)(?:set|put|--name) [\w/.:-]{{0,100}}(?:{labels}) (?:--value |--body )?{value}",
        rf"(?:^|\s)(?:-u|--user)[ =]?['\"]?[^\s:]{{1,100}}:{value}",
        rf"\b(?:mysql|mariadb)\w{{0,10}} (?:[^\n|;]{{0,200}}?\s)??-p{value}",
        rf"\b(?:sshpass|login|mongosh|mongo) (?:[^\n|;]{{0,200}}?\s)??-p ?{value}",
        rf"\bredis-cli (?:[^\n|;]{{0,200}}?\s)??-a {value}",
    ]


_PLAIN = r"[\pL\pN_.+/=~%@!#^*?:-]|\$[$%^+=.~:]"
_WORD = rf"(?P<value>(?:[\pL\pN_.+/~%!#^]|\$\$)(?:{_PLAIN})*)"
_START = _WORD.removesuffix(")") + r"""|[^\s'"-])"""
"""A word, or else the first character of a value that is none."""
_VALUE = rf"""(?P<quote>\\?["'])?{_START}"""
_LABELLED = [
    *list_labelled_shapes(rf"{LABELS}|[_?&/-]key", _VALUE),
    rf"""(?i)\b(?:password|secret|identified (?:with \w{{1,40}} )?by)\s{{1,8}}e?(?P<quote>['"]){_START}""",
    rf"(?i)\b(?:pass(?:word|phrase|code)|secret|token|key) is `?{_VALUE}",
    rf"(?i)\bbearer {_WORD}",
    r"://[^\s:/?#@\\]*:(?P<value>(?:[\pL\pN_.+=~%@!^*:-]|\$\$)+)@",
]
_URL_USER = r"""://[^\s:/?#@\\\["']*:"""
_IN_URLS = [
    rf"""{_URL_USER}(?P<value>(?:[^\s@"]|"\w)+(?:@[^\s/?#@"']*)*)@""",
    # A space does not end a URL that has quotes of its own, or is the whole text.
    rf"""(?:^|['"])(?:[\w-]+=)?[\w+:]+{_URL_USER}(?P<value>[^\n@"']+(?:@[^\s/?#@"']*)*)@""",
]
_PORT = re.compile(r"(?:\d*|port|\$\w+|\$?\{\w+\})(?:[/?#]|['\\]\W)|(?:\d+|port|\$[A-Z_]+|\$?\{\w+\})\W? ")
_COOKIES = r"""(?i)cookie\\?["']?[ :]+\\?["']?(?:[\w.-]+=[\w.+/=%~:-]*(?:; ?)?)+"""
_COOKIE = re.compile(r"=([\w.+/=%~:-]+)")
_PRIVATE_KEY = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----(?:[\w+/=\s:,.]|\\[rn]|-\w)+"
_KEY_LINE = re.compile(r"\\[rn]|([A-Za-z0-9+/]+=*)")

# The detectors whose patterns match a whole token and nothing else, so not an account's id or a label.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
_OWN_TOKENS = (
    rf"(?:{LONG_PREFIXES})[\w-]{{16}}",
    rf"(?:{SHORT_PREFIXES})[A-Za-z0-9]{{20}}",
    r"eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]{8}",
)

_SECRET_NAME = re.compile(rf"(?:{LABELS}|[_-]key)s?(?:[_-]?(?:value|confirmation))?$|^(?:pin|otp)$", re.I)
_SAYS_PASSWORD = re.compile(
    r"(?i:pass(?:word|wd|phrase|code)|(?<![a-z])pass(?![a-z])|[a-z_]pwd|identified|^pin$|^otp$)"
    r"|^pwd|^://|(?:^|\s)(?:-[pau]|--user)(?![a-z]{2}[\w-]* )"
)
_NOT_SECRET = re.compile(
    r"(?:page|next|continuation|sync|idempotency|cache|partition|sort|row|object|s3|public|primary|foreign)"
    r"[_-]?(?:token|key)",
    re.I,
)
_NO_VALUE = re.compile(
    r"true|false|null|none|nil|undefined|str(?:ing)?|bool(?:ean)?|required|optional|redacted|[\W_x]+",
    re.I,
)
_CODE = re.compile(r"[a-z_.]*(?:pass|pwd|secret)[a-z_.]*|[a-z_]+(?:\.[a-z_]+)+", re.I)
_NAME = re.compile(r"(?:(?:[A-Z]?[a-z]+|[A-Z]+)\d{0,4}|\d{1,4})")
_HOST_AFTER = re.compile(r"@[\w-]+[.:]")
_SCHEME = re.compile(r"(?:bearer|basic|token) ", re.I)
_MAY_RUN = re.compile(r"""['"`\\\n\r]|\$[({]|^\$\w+$|[<>]\(""")
_PASSPHRASE = re.compile(r"\S+|\w+(?: \w+)+")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Found(NamedTuple):
    start: int
    end: int
    is_token: bool
    """Known by its own shape. Otherwise only a label says that it is a secret, and the agent wrote the label."""
    is_doubtful: bool = False
    """Some of it may be code, so a reviewer has to see it."""


def find_secrets(
    text: str, name: str = "", *, may_be_code: bool = False, acted_on: Collection[str] = ()
) -> list[Found]:
    """In order, and apart. `name` is the key that the text is the value of.

    In what `may_be_code` in another language than the shell's, quotes are not trusted. A doubtful secret ends
    before any word that is `acted_on`.
    """
    found = list(_find_by_name(text, name[-60:])) if name else []
    if len(text) > MIN_LENGTH and _compile_all().search(text := without_surrogates(text)):
        exact = [*_find_tokens(text), *_find_private_keys(text), *_find_in_commands(text, may_be_code)]
        ended = {each.start for each in exact if not each.is_doubtful}
        found += [*exact, *_find_labelled(text), *_find_in_urls(text)]
        found = [each for each in found if not (each.is_doubtful and each.start in ended)]
    return _choose_longest(text, found, acted_on) if found else found


def _choose_longest(text: str, found: list[Found], acted_on: Collection[str]) -> list[Found]:
    cut = (
        each._replace(end=each.start + len(cut_before_code(text[each.start : each.end], acted_on)))
        if each.is_doubtful
        else each
        for each in found
    )
    kept: list[Found] = []
    for each in sorted(cut, key=lambda each: (each.start, -each.end, not each.is_token, each.is_doubtful)):
        is_stub = each.is_doubtful and each.end - each.start < MIN_LENGTH
        if not is_stub and (not kept or each.start >= kept[-1].end):
            kept.append(each)
    return kept


def without_surrogates(text: str) -> str:
    """Of the same length. RE2 reads only UTF-8, and rating can decode an escape into half a character."""
    return _SURROGATE.sub("?", text)


def _find_tokens(text: str) -> Iterator[Found]:
    for match in _compile(_token_pattern()).finditer(text):
        start, end = match.span(match.re.groupindex["value"])
        start += text[start:end].rfind("/") + 1  # A webhook's address stays, but for its last part.
        end = start + len(text[start:end].partition("\\")[0])
        if not text.startswith("sk-", start) or re.search("[A-Za-z0-9]{16}", text[start:end]):
            yield Found(start, end, True)


def _find_private_keys(text: str) -> Iterator[Found]:
    """Only lines of random base64, since a command could stand between the two markers."""
    for block in _compile(_PRIVATE_KEY).finditer(text):
        run = None
        for line in _KEY_LINE.finditer(text, *block.span()):
            if not line[1]:
                continue
            is_key = looks_random(line[1]) or line[1].startswith("AAAA") or line[1].endswith("=")
            if is_key and run and not re.sub(r"\\[rn]|\s", "", text[run.end : line.start()]):
                run = run._replace(end=line.end())
                continue
            if run:
                yield run
            run = Found(*line.span(), True) if is_key and len(line[1]) >= 16 else None
        if run:
            yield run


def _find_labelled(text: str) -> Iterator[Found]:
    for pattern in _LABELLED:
        for match in _compile(pattern).finditer(text):
            start, end = match.span(match.re.groupindex["value"])
            label = text[match.start() : start]
            if not label.startswith("://") and (host := _HOST_AFTER.search(text, start, end)):
                end = host.start()
            is_quoted = label.endswith(("'", '"'))
            value = text[start:end] if is_quoted or label.startswith("://") else text[start:end].rstrip(".:?")
            if _NOT_SECRET.search(text, max(0, match.start() - 14), start):
                continue
            if not text.startswith(("(", "["), end) and _is_secret(value, label, is_quoted=is_quoted):
                yield Found(start, start + len(value), False)
            is_listed = text.startswith((",", ";", ")", "|"), end) and not is_quoted
            if not label.startswith("://") and not (is_listed and _is_identifier(value)):
                yield from _find_whole(text, start, label)
    for header in _compile(_COOKIES).finditer(text):
        yield from _find_cookies(text, *header.span())


def _find_whole(text: str, start: int, label: str) -> Iterator[Found]:
    """The value after this label, if it is more than a word."""
    quote = next((each for each in ("\\'", '\\"', "'", '"') if label.endswith(each)), "")
    value, is_quoted = read_value(text, start, quote)
    is_more = not _is_word(value) or _HOST_AFTER.search(value)
    if is_more and _is_secret(value, label, is_quoted=is_quoted):
        yield Found(start, start + len(value), False, True)


def _find_in_urls(text: str) -> Iterator[Found]:
    for match in (match for pattern in _IN_URLS for match in _compile(pattern).finditer(text)):
        start, end = match.span(match.re.groupindex["value"])
        value = text[start:end]
        is_password = len(value) <= MAX_LENGTH and not _PORT.match(value) and is_one_value(value)
        if is_password and _is_secret(value, "://", is_quoted=True):
            yield Found(start, end, False, True)


def _find_in_commands(text: str, may_be_code: bool) -> Iterator[Found]:
    for start, end, variable, is_certain in find_passwords(text):
        if end is None:
            if not variable:  # An assignment has a label, and is found by that.
                yield from _find_whole(text, start, f"password={text[start - 1]}")
            continue
        is_inert = is_certain and not may_be_code
        is_doubtful = not is_inert and not _is_word(text[start:end])
        for each in _find_by_name(text[start:end], variable[-60:] or "password", is_inert=is_inert):
            if not is_doubtful or is_one_value(text[start:end], text[start - 1]):
                yield Found(start + each.start, start + each.end, False, is_doubtful or each.is_doubtful)


def _find_cookies(text: str, start: int, end: int) -> Iterator[Found]:
    for cookie in _COOKIE.finditer(text, start, end):
        if _is_secret(cookie[1], "", is_quoted=True):
            yield Found(*cookie.span(1), False)


def _find_by_name(text: str, name: str, *, is_inert: bool = False) -> Iterator[Found]:
    """A whole value is data, so it may hold more than a word in a command may.

    One that `is_inert` is known not to run, so it is a secret even if it reads like a line of code.
    """
    if not _SECRET_NAME.search(name) or _NOT_SECRET.search(name):
        return
    start = scheme.end() if (scheme := _SCHEME.match(text)) else 0
    value = text[start:]
    if name.lower().endswith("cookie"):
        yield from _find_cookies(text, 0, len(text))
        return
    is_data = _PASSPHRASE.fullmatch(value) and not _MAY_RUN.search(value)
    is_one = len(value) <= MAX_LENGTH and ((is_inert and " " in value) or is_one_value(value, "'"))
    if (is_data or is_one) and _is_secret(value, text[:start] or name, is_quoted=True):
        yield Found(start, len(text), False, not is_data)


def _is_word(value: str) -> bool:
    return bool(_compile(_WORD).fullmatch(value))


def _is_identifier(value: str) -> bool:
    return bool(_CODE.fullmatch(value) or (value.isalpha() and _NO_VALUE.fullmatch(value)))


def _is_secret(value: str, label: str, *, is_quoted: bool) -> bool:
    if len(value) < MIN_LENGTH or _NO_VALUE.fullmatch(value) or _is_path(value) or "⟦" in value:
        return False
    is_name = all(_NAME.fullmatch(part) for part in re.split(r"[-_./:=]+", value) if part)
    if value.isdecimal() and re.search(r"(?:-u|--user)[ =]?\d+:$", label):  # A user's and a group's id.
        return False
    if _SAYS_PASSWORD.search(label):
        if is_quoted or label.startswith("://"):
            return True
        # In `password: text` and `password = other`, a bare word is prose or code.
        is_spaced = label.rstrip() != label and label.rstrip().endswith((":", "=", " is"))
        return not (_CODE.fullmatch(value) or (is_spaced and is_name and not re.search(r"\d", value)))
    # A `token` may be a currency, and a `secret` the name of one.
    is_credential = re.search(rf"(?i){_NAMED_KEY}|client.?secret|(?:bearer|basic) $", label)
    is_odd = re.search(r"\d", value) or looks_random(value) or next(find_base64(value), None)
    return len(value) >= 8 and " " not in value and bool(is_odd) and (bool(is_credential) or not is_name)


def _is_path(value: str) -> bool:
    if value.startswith("/"):
        return "." in value or "//" in value or not next(find_base64(value), None)
    return value.startswith(("./", "~/")) or "../" in value or "/.." in value or "://" in value


@cache
def _token_pattern() -> str:
    patterns = list(_OWN_TOKENS)
    for module, name in _DETECTORS.items():
        for rule in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist:
            # RE2 cannot look ahead or count past 1,000. A token is read to its end in any case.
            pattern = rule.pattern.strip().removesuffix(r"(?!\w)").replace(",1024}", ",}")
            if ".{" not in pattern:  # That one begins with a label.
                patterns.append(f"(?i:{pattern})" if rule.flags & re.I else pattern)
    return rf"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{{2}}|/bot)(?P<value>(?:{'|'.join(patterns)})[\w-]*)"


@cache
def _compile_all() -> Any:
    """Most texts hold no secret, and one pass says so."""
    patterns = (_token_pattern(), _PRIVATE_KEY, _COOKIES, MENTIONS, *_IN_URLS, *_LABELLED)
    return _compile("|".join(f"(?:{re.sub(r'[?]P<[a-z]+>', '?:', each)})" for each in patterns))


@cache
def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.max_mem, options.log_errors = 32 << 20, False
    return re2.compile(pattern, options)
