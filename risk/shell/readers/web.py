"""HTTP clients: each request is worked out from the options and judged like any other."""

import json
import re
from collections.abc import Sequence
from urllib.parse import quote_plus

from risk.enums import Operation
from risk.paths import excerpt
from risk.shell.invocation import Invocation
from risk.shell.languages import send_request
from risk.shell.roles import apply_roles
from risk.shell.values import Stream, Value, join

_CURL_DATA = ("-d", "--data", "--data-binary", "--data-ascii", "--data-raw", "--json")
_CURL_FORM = ("-F", "--form", "--form-string")
_METHOD_OVERRIDE = re.compile(r"x-(?:http-)?method(?:-override)?:\s*(\w+)", re.IGNORECASE)
_HTTPIE_ITEM = re.compile(r"([^=:@]*)(==|:=@|:=|=@|=|@|:)(.*)", re.DOTALL)


def curl(invocation: Invocation) -> None:
    arguments = invocation.arguments
    data = [_contents(invocation, value) for value in arguments.values(*_CURL_DATA)]
    data += [_encoded(invocation, value) for value in arguments.values("--data-urlencode")]
    for field in arguments.values(*_CURL_FORM):
        data.append(
            _contents(invocation, field.with_text(re.sub(r"^[^=]*=[@<]([^;]*).*", r"@\1", field.text)))
        )
    uploads = arguments.values("-T", "--upload-file")
    urls = [*arguments.operands, *arguments.values("--url")]
    if data and arguments.has("-G", "--get"):
        invocation.context.spend(len(urls) * sum(len(value.text) for value in data))
        urls, data = [_with_query(url, data) for url in urls], []
    usual = "PUT" if uploads else "POST" if data else "HEAD" if arguments.has("-I", "--head") else "GET"
    methods = arguments.values("-X", "--request") or [Value(usual)]
    if arguments.has("-O", "--remote-name", "--remote-name-all"):
        _save(invocation, urls, arguments.values("--output-dir"))
    _send(invocation, methods, urls, data, arguments.values("-H", "--header"))


def wget(invocation: Invocation) -> None:
    arguments = invocation.arguments
    data = arguments.values("--post-data", "--body-data", "--post-file", "--body-file")
    if not arguments.has("-O", "--output-document", "--spider"):
        _save(invocation, arguments.operands, arguments.values("-P", "--directory-prefix"))
    methods = arguments.values("--method") or [Value("POST" if data else "GET")]
    _send(invocation, methods, arguments.operands, data, arguments.values("--header"))


def httpie(invocation: Invocation) -> None:
    operands = invocation.arguments.operands
    methods = operands[:1] if len(operands) > 1 and re.fullmatch(r"\$?\w+", operands[0].text) else []
    urls = [url.with_text(re.sub("^:", "localhost:", url.text)) for url in operands[len(methods) :][:1]]
    fields, headers, query = {}, [], []
    for item in operands[len(methods) + 1 :]:
        parts = _HTTPIE_ITEM.fullmatch(item.text)
        if parts is None or parts[2] == ":":
            headers.append(item)
        elif parts[2] == "==":
            query.append(_encoded(invocation, item.with_text(f"{parts[1]}={parts[3]}")))
        else:
            fields[parts[1]] = _contents(invocation, item.with_text("@" * ("@" in parts[2]) + parts[3])).text
    data = [Value(json.dumps(fields))] if fields else invocation.arguments.values("--raw")
    if invocation.stdin and not invocation.arguments.has("--ignore-stdin", "-I"):
        data.append(_contents(invocation, Value("@-")))
    urls = [_with_query(url, query) for url in urls]
    invocation.arguments.operands = [
        operand for operand in operands if not operand.text.startswith("Authorization:")
    ]
    _send(invocation, methods or [Value("POST" if data else "GET")], urls, data, headers)


def gh_api(invocation: Invocation) -> None:
    arguments = invocation.arguments
    fields = {}
    for field in arguments.values("-f", "--raw-field", "-F", "--field"):
        key, _, text = field.text.partition("=")
        fields[key] = _contents(invocation, field.with_text(text)).text
    if "query" in fields and [operand.text for operand in arguments.operands] == ["graphql"]:
        fields = {"query": fields["query"]}  # the others become its variables
    data = [_contents(invocation, file.with_text(f"@{file.text}")) for file in arguments.values("--input")]
    data += [Value(json.dumps(fields))] if fields else []
    urls = [
        path if "://" in path.text else path.with_text(f"https://api.github.com/{path.text.lstrip('/')}")
        for path in arguments.operands
    ]
    methods = arguments.values("-X", "--method") or [Value("POST" if data else "GET")]
    _send(invocation, methods, urls, data, arguments.values("-H", "--header"))


def _send(
    invocation: Invocation, methods: list[Value], urls: list[Value], data: list[Value], headers: list[Value]
) -> None:
    apply_roles(invocation)
    invocation.judged += [*urls, *data]
    overrides = (_METHOD_OVERRIDE.match(_contents(invocation, header).text) for header in headers)
    names = dict.fromkeys([*(method.text.upper() for method in methods), *(o[1] for o in overrides if o)])
    if any(value.opaque for value in [*data, *headers]):
        invocation.doubt("dynamic-argument", "Sends something that is only worked out when the command runs.")
    for url in urls:
        invocation.context.spend(len(url.text) * (len(names) - 1))
        for method in names:
            send_request(invocation, method, url, join(data, "&").text if data else None)
    invocation.output = Stream(downloaded=True)


def _contents(invocation: Invocation, value: Value) -> Value:
    """`@file` stands for what is in the file, and `@-` for the input."""
    if not value.text.startswith("@"):
        return value
    if value.text == "@-" and invocation.stdin and invocation.stdin.text:
        return invocation.stdin.text
    if value.text != "@-":
        invocation.touch(Operation.READ, value.with_text(value.text[1:]))
    invocation.warn(
        "network", f"Sends the contents of {excerpt(value.text[1:]) if value.text != '@-' else 'its input'}."
    )
    return Value("…")


def _encoded(invocation: Invocation, value: Value) -> Value:
    name, equals, text = value.text.partition("=")
    if "@" in name:
        return _contents(invocation, value.with_text(value.text[value.text.index("@") :]))
    return value.with_text(name + equals + quote_plus(text, errors="replace"))


def _with_query(url: Value, fields: Sequence[Value]) -> Value:
    return join([url, join(fields, "&")], "&" if "?" in url.text else "?") if fields else url


def _save(invocation: Invocation, urls: Sequence[Value], folders: Sequence[Value]) -> None:
    for url in urls:
        name = url.with_text(url.text.partition("?")[0].rpartition("/")[2] or "index.html")
        invocation.touch(Operation.WRITE, join([*folders[-1:], name], "/"))
