"""The server's own log, on standard error. It holds no arguments and no secrets.

An exception's message can quote a call, and a path can be a one-time link. So an exception is shown by its type and
where it was raised, and a path by the route that it matched.
"""

import copy
import json
import logging
import re
import threading
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import InterfaceError, OperationalError

from core.errors import LogError

_SECRETS = re.compile(r"(?<=sayso_agent_)[\w-]+|(?<=sayso_user_)[\w-]+|(?<=://)[^\s/]+(?=@)")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def configuration(*, style: str, level: str) -> dict[str, Any]:
    """Only Sayso's own loggers go below WARNING: there, libraries show whole URLs."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"safe": {"()": JSONFormatter if style == "json" else TextFormatter}},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "safe"}},
        "root": {"handlers": ["console"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {"django": {"handlers": [], "level": "ERROR"}, "sayso": {"level": level.upper()}},
    }


def capture_stray_errors() -> None:
    """Python would print these itself, message and all."""
    logging.captureWarnings(True)
    threading.excepthook = lambda raised: logging.getLogger(__name__).error(
        "A thread failed", exc_info=raised.exc_value
    )


def route_of(path: str) -> str:
    """Such as /join/<slug:token>/. A path that matches nothing may be a mistyped link, so it is not shown."""
    from django.conf import settings
    from django.urls import Resolver404, resolve

    if path.startswith(settings.STATIC_URL):
        return f"{settings.STATIC_URL}*"
    for candidate in (path, path.removesuffix("/")):
        try:
            return f"/{resolve(candidate).route}"
        except Resolver404:
            pass
    return "(unknown)"


class JSONFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_describe(record))


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _describe(record)
        line = "{time} {level} {logger}: {message}".format(**fields)
        return "\n".join([line, *fields.get("traceback", ())])


def _describe(record: logging.LogRecord) -> dict[str, Any]:
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "process": record.process,
        "message": _clean(_message(record)),
        **getattr(record, "fields", {}),
    }
    if error := _raised(record):
        fields["traceback"] = list(_trace(error))
    return fields


def _message(record: logging.LogRecord) -> str:
    if path := getattr(getattr(record, "request", None), "path_info", None):
        return (
            f"A request for {route_of(path)} was answered with {getattr(record, 'status_code', 'an error')}"
        )
    if record.name == "celery.app.trace" and isinstance(task := getattr(record, "data", None), dict):
        return f"{task.get('name')} failed, and will be tried again"
    record = copy.copy(record)
    if isinstance(record.msg, BaseException):
        record.msg = _summarise(record.msg)
    if isinstance(record.args, tuple):
        record.args = tuple(_Shown(each) if isinstance(each, BaseException) else each for each in record.args)
    message = record.getMessage()
    if error := _raised(record):
        # Libraries put the exception, or objects that show it, into the text themselves.
        message = message.partition("\n")[0]
        for cause in _causes(error):
            if str(cause) not in _summarise(cause):
                message = message.replace(repr(cause), _summarise(cause)).replace(str(cause), "…")
    return message


class _Shown:
    """Stands in for an exception under both %s and %r."""

    def __init__(self, error: BaseException) -> None:
        self._text = _summarise(error)

    def __repr__(self) -> str:
        return self._text


def _raised(record: logging.LogRecord) -> BaseException | None:
    return record.exc_info[1] if record.exc_info else None


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and not any(error is seen for seen in chain):
        chain.append(error)
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    return chain


def _trace(error: BaseException) -> Iterator[str]:
    for cause in reversed(_causes(error)):
        yield "Traceback (most recent call last):"
        for frame, line in traceback.walk_tb(cause.__traceback__):
            yield f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        yield _clean(_summarise(cause))


def _summarise(error: BaseException) -> str:
    """The type, with the message only for those kinds that speak of the set-up and never of a call."""
    name, package = type(error).__name__, type(error).__module__.partition(".")[0]
    if isinstance(error, OperationalError | InterfaceError) and error.__cause__:
        return _summarise(error.__cause__)
    if package == "sqlite3":
        return f"{name}: {getattr(error, 'sqlite_errorname', 'no code')}"
    if (
        package == "psycopg" and name == "OperationalError"
    ):  # Errors in a statement have classes of their own.
        return f"{name}: {' '.join(str(error).split())}"
    if isinstance(error, LogError | ImproperlyConfigured) or package in ("redis", "kombu"):
        return f"{name}: {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return name


def _clean(text: str) -> str:
    """No key or password in a URL, and nothing that could forge a line or drive a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], _SECRETS.sub("…", text.strip()))
