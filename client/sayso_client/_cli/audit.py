"""`sayso-client audit follow`: writes the audit log as JSON lines, and misses none if it is killed."""

import argparse
import os
import stat
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from .. import _json
from .._errors import ApiError, SaysoError, Unavailable
from .._session import Session
from .terminal import show_plainly
from .tokens import open_session

_WAIT_SECONDS = 25
_PAGE_SIZE = 100
_RETRY_SECONDS = 1


class Place(NamedTuple):
    after: int
    hash: str = ""
    origin: str = ""


class Page(NamedTuple):
    events: list[Any]
    end: Place
    restored: bool


def follow(arguments: argparse.Namespace) -> int:
    session, file = open_session("an auditor's", scope="audit"), Path(arguments.place)
    place, was_writing = _read_place(file) or (Place(arguments.after), False)
    _keep_place(file, place, writing=was_writing)
    start = b"\n" if was_writing else b""  # Or half a line would spoil the first whole one.
    while True:
        page = _fetch(session, place, arguments, file)
        if page.restored:
            _say(
                f"The log was restored from a backup, and no longer has entry {place.after} as it was read. "
                "Going on from the end of that backup, so some entry numbers will come again."
            )
        if page.events:
            _keep_place(file, place, writing=True)
            _write(start + "".join(f"{_json.dumps(event)}\n" for event in page.events).encode())
            start = b""
        if page.end != place:
            _keep_place(file, place := page.end, writing=bool(start))
        if arguments.once and not page.events:
            return 0


def _fetch(session: Session, place: Place, arguments: argparse.Namespace, file: Path) -> Page:
    wait, is_away = 0 if arguments.once else _WAIT_SECONDS, False
    query = {name: value for name, value in place._asdict().items() if value != ""}
    query |= {"limit": _PAGE_SIZE, "format": arguments.format}
    while True:
        path = f"/audit/entries?{urlencode(query | {'wait': 0 if is_away else wait})}"
        try:
            page = session.run(session.api.call("GET", path, read=_read_page, wait_seconds=wait))
        except Unavailable as error:
            if arguments.once:
                raise
            if not is_away:
                _say(f"{error} Trying again until it answers.")
            is_away = True
            time.sleep(_RETRY_SECONDS)
        except ApiError as error:
            if error.code == "log_replaced":
                raise SaysoError(f"{error} To do that, delete {file}.") from None
            raise
        else:
            if is_away:
                _say("Sayso answers again.")
            return page


def _read_page(data: Any) -> Page:
    return Page(list(data["results"]), Place(**data["place"]), bool(data["restored"]))


def _write(lines: bytes) -> None:
    sys.stdout.buffer.write(lines)
    sys.stdout.buffer.flush()
    if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fsync(sys.stdout.fileno())


def _read_place(file: Path) -> tuple[Place, bool] | None:
    try:
        saved = _json.loads(file.read_bytes())
        return Place(int(saved["after"]), saved["hash"], saved["origin"]), bool(saved["writing"])
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError):
        raise SaysoError(
            f"{file} does not hold a place in the log. Name another file with --place."
        ) from None


def _keep_place(file: Path, place: Place, *, writing: bool) -> None:
    try:
        with (draft := file.with_name(f"{file.name}.new")).open("w") as stream:
            stream.write(_json.dumps({**place._asdict(), "writing": writing}))
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    except OSError as error:
        raise SaysoError(f"The place cannot be kept in {file}: {error.strerror}.") from None


def _say(message: str) -> None:
    print(f"sayso-client: {show_plainly(message)}", file=sys.stderr)
