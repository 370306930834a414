"""Tools that take a shell command, SQL, GraphQL or an HTTP request."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any
from urllib.parse import urlencode

from risk import windows
from risk.graphql import assess_graphql
from risk.http import assess_request
from risk.shell import assess_argv, assess_shell
from risk.sql import assess_sql
from risk.steps import Assessment, Language, Source, Step
from risk.tools.arguments import FOLDERS, URLS, WORKING_FOLDERS, Arguments
from risk.tools.shapes import Kind

COMMANDS = ("command", "cmd", "commands", "script", "command_line", "argv")
STATEMENTS = ("query", "sql", "statement", "statements", "queries", "sql_query")
BODIES = ("body", "json", "data", "payload")
SHELL_NAMES = ("shell", "executable")
SHELLS = re.compile(r"(/usr/local|/usr|/opt/homebrew)?(/bin/)?(ba|da|z)?sh")
URL_IN_TEXT = re.compile(r"\b(?:https?|file)://[^\s<>\"']+", re.IGNORECASE)
MAX_VARIANTS = 4


def assess_shell_tool(arguments: Arguments) -> Assessment:
    arguments.enter_folder((*WORKING_FOLDERS, *FOLDERS))
    if arguments.is_set(("env", "env_vars", "stdin", "input")):
        arguments.doubt("The command is given variables or input that can change what it does.")
    for _, shell in arguments.find(SHELL_NAMES):
        if not isinstance(shell, bool) and not SHELLS.fullmatch(str(shell)):
            arguments.doubt("The command is run by something other than a POSIX shell.")
    found = arguments.find_main(COMMANDS)
    return _join([part for key, value in found for part in _assess_command(arguments, key, value)])


def _assess_command(arguments: Arguments, key: str, value: Any) -> list[Assessment]:
    words = [text for _, text in arguments.read_texts([(key, value)], many=True)]
    given = [found for found in arguments.find(("args", "arguments")) if found[1]]
    extra = [text for _, text in arguments.read_texts(given, many=True)]
    if not words:
        return []
    if isinstance(value, str) or key == "commands":
        text = "\n".join(words) + (f" {shlex.join(extra)}" if extra else "")
        steps = assess_shell(text, cwd=arguments.cwd)
        if any(windows.SHELL.fullmatch(str(shell)[-80:]) for _, shell in arguments.find(SHELL_NAMES)):
            steps += windows.find_dangers(text, cwd=arguments.cwd)
    else:
        text, steps = shlex.join(words + extra), assess_argv(words + extra, cwd=arguments.cwd)
    return [Assessment(tuple(steps), Source(Language.SHELL, text, key))]


def assess_sql_tool(arguments: Arguments) -> Assessment:
    found = arguments.find_main(STATEMENTS)
    return _join(
        [
            Assessment(
                tuple(assess_sql(text, dialect=arguments.shape.dialect)), Source(Language.SQL, text, key)
            )
            for each in found
            for key, text in arguments.read_texts([each], many=each[0] in ("statements", "queries"))
        ]
    )


def assess_graphql_tool(arguments: Arguments) -> Assessment:
    texts = arguments.read_texts(arguments.find_main(("query", "mutation", "document")))
    return _join(
        [Assessment(tuple(assess_graphql(text)), Source(Language.GRAPHQL, text, key)) for key, text in texts]
    )


def assess_http_tool(arguments: Arguments) -> Assessment:
    bodies = arguments.find_one(BODIES, required=False) or [("body", None)]
    given = arguments.find_one(("method", "http_method"), required=arguments.shape.kind is Kind.HTTP)
    methods = [text for _, text in arguments.read_texts(given)]
    if implied := re.search(r"_(post|put|patch|delete)$", arguments.tool.lower()):
        methods.insert(0, implied[1])
    methods = methods or ["POST" if bodies[0][1] else "GET"]
    headers = _read_headers(arguments)
    urls = _find_urls(arguments)
    parts = [assess_request(method, url) for url in urls[MAX_VARIANTS:] for method in methods[:MAX_VARIANTS]]
    for url, method, (key, body) in product(
        urls[:MAX_VARIANTS], methods[:MAX_VARIANTS], bodies[:MAX_VARIANTS]
    ):
        part = assess_request(method, url, body, headers)
        if part.source and part.source.argument == "body":
            part = replace(part, source=replace(part.source, argument=key))
        parts.append(part)
    return _join(parts)


def _find_urls(arguments: Arguments) -> list[str]:
    # Gemini CLI's web_fetch takes its URLs inside a prompt.
    prompts = [] if arguments.find(URLS) else arguments.find(("prompt",))
    if urls := [url for _, text in arguments.read_texts(prompts) for url in URL_IN_TEXT.findall(text)]:
        return urls
    found = arguments.find_main(URLS)
    urls = [url for each in found for _, url in arguments.read_texts([each], many=each[0] == "urls")]
    if len(urls) > MAX_VARIANTS and arguments.find((*BODIES, "headers", "params", "query", "query_params")):
        arguments.doubt("The same request goes to too many URLs to follow.")
        return urls
    for _, value in arguments.find(("params", "query", "query_params"))[:MAX_VARIANTS]:
        query = urlencode(value, doseq=True, errors="replace") if isinstance(value, Mapping) else str(value)
        urls = [f"{url.partition('#')[0]}{'&' if '?' in url else '?'}{query}" for url in urls]
    return urls


def _read_headers(arguments: Arguments) -> dict[str, object]:
    headers: dict[str, object] = {}
    for _, value in arguments.find(("headers",)):
        if isinstance(value, Mapping):
            headers |= value
        elif "method" in str(value).lower():
            arguments.doubt("The headers are not an object, and may override the method.")
    return headers


def _join(parts: Sequence[Assessment]) -> Assessment:
    """Spans mean something only if there is one source."""
    if len(parts) == 1:
        return parts[0]
    steps: list[Step] = [replace(step, span=None) for part in parts for step in part.steps]
    return Assessment(tuple(steps))
