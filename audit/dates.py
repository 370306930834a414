"""Reads dates as people type them. Each names a stretch of time: a year, a month, a day or a moment."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from audit.errors import Refusal

EXAMPLES = "2026-03-04, 4 March 2026, 2026-03-04 14:30, March 2026, Q1 2026, yesterday or 7 days ago"
YEARS = range(1970, 9000)

_AGO = re.compile(r"(\d{1,5}) ?(m|min|minute|h|hour|d|day|w|week)s?(?: ago)?")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_CLOCK = re.compile(
    r"(?:^|,? at |,? |(?<=\d)t)(\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?(?: ?[ap]m)?) ?(z|utc|gmt|[+-]\d\d:?\d\d)?$"
)
_QUARTER = re.compile(r"q([1-4]) (\d{4})|(\d{4}) ?q([1-4])")
_CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p")
_DAY_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%B %Y", "%b %Y")


class Stretch(NamedTuple):
    start: datetime
    end: datetime
    """The first moment after it, so that “until 4 March” includes that day."""


def read_date(text: str, *, zone: tzinfo, now: datetime) -> Stretch:
    """`zone` applies unless the text gives its own. Raises Refusal if the text has no meaning, or two."""
    try:
        readings = sorted(set(_read(" ".join(text.lower().split()), zone, now)))
    except (ValueError, OverflowError):
        readings = []
    if not readings or readings[0].start.year not in YEARS:
        raise Refusal(f"{text[:80]!r} is not a date that Sayso can read. Write it like {EXAMPLES}.")
    if len(readings) > 1:
        first, second = (reading.start.astimezone(zone) for reading in readings[:2])
        if first.date() == second.date():
            choices = f"the clocks changed then. Write {first.isoformat()} or {second.isoformat()}"
        else:
            choices = (
                f"it could be {first.day} {first:%B %Y} or {second.day} {second:%B %Y}. Write one of those"
            )
        raise Refusal(f"{text!r} is ambiguous: {choices}.")
    return readings[0]


def _read(text: str, zone: tzinfo, now: datetime) -> Iterator[Stretch]:
    today = now.astimezone(zone).date()
    if text == "now":
        yield _moment(now)
    elif ago := _AGO.fullmatch(text):
        yield _moment(now - timedelta(**{_UNITS[ago[2][0]]: int(ago[1])}))
    elif clock := _CLOCK.search(text):
        for day in _days(text[: clock.start()] or "today", today):
            for at in _parse(clock[1].replace(" ", ""), _CLOCK_FORMATS):
                local = datetime.combine(day, at.time(), _zone(clock[2]) if clock[2] else zone)
                yield from (_moment(local.replace(fold=fold)) for fold in (0, 1))
    else:
        spans = [(day, day + timedelta(days=1)) for day in _days(text, today)] or _months(_words(text))
        for span in spans:
            yield Stretch(*(datetime.combine(day, time(), zone).astimezone(UTC) for day in span))


def _days(text: str, today: date) -> list[date]:
    named = {"today": today, "yesterday": today - timedelta(days=1)}
    if text in named:
        return [named[text]]
    if re.fullmatch(r"\d{8}", text):
        return [date.fromisoformat(text)]
    # A full stop between the numbers puts the day first wherever it is used.
    formats = ("%d %m %Y",) if re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}", text) else _DAY_FORMATS
    return [each.date() for each in _parse(_words(text), formats)]


def _months(text: str) -> list[tuple[date, date]]:
    if quarter := _QUARTER.fullmatch(text):
        starts, count = [date(int(quarter[2] or quarter[3]), 3 * int(quarter[1] or quarter[4]) - 2, 1)], 3
    elif re.fullmatch(r"\d{4}", text):
        starts, count = [date(int(text), 1, 1)], 12
    else:
        starts, count = [each.date() for each in _parse(text, _MONTH_FORMATS)], 1
    return [(start, (start + timedelta(days=31 * count)).replace(day=1)) for start in starts]


def _words(text: str) -> str:
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|[-/.,]", " ", text)
    return " ".join(re.sub(r"\bsept\b", "sep", text).split())


def _parse(text: str, formats: Iterable[str]) -> Iterator[datetime]:
    for each in formats:
        try:
            yield datetime.strptime(text, each).replace(tzinfo=UTC)
        except ValueError:
            continue


def _zone(text: str) -> tzinfo | None:
    return UTC if text.isalpha() else datetime.strptime(text, "%z").tzinfo


def _moment(moment: datetime) -> Stretch:
    return Stretch(moment.astimezone(UTC), moment.astimezone(UTC))
