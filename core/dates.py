"""Reads dates as people type them. Each names a stretch of time: a year, a month, a day or a moment."""

import re
from calendar import isleap
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple

from dateutil import parser
from dateutil.relativedelta import relativedelta

from core.errors import Refusal

EXAMPLES = "2026-03-04, 4 March 2026, 2026-03-04 14:30, March 2026, Q1 2026, last month or 7 days ago"
YEARS = range(1970, 9000)

_AGO = re.compile(r"(\d{1,5}) ?(m|min|minute|h|hour|d|day|w|week|month|y|year)s?(?: ago)?")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks", "mo": "months", "y": "years"}
_THIS_OR_LAST = re.compile(r"(this|last) (week|month|quarter|year)")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
# Split off here because dateutil lets a second time replace the first, and reads UTC+3 as three hours behind.
_CLOCK = re.compile(
    r"(?:^|,? at |,? |(?<=\d)t)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?[0-5]\d))?)$"
)
_QUARTER = re.compile(r"q([1-4]) (\d{4})|(\d{4}) ?q([1-4])")
# dateutil fills what a text leaves out from a default. Parsing with both of these shows which parts it gave.
_DEFAULTS = (datetime(2000, 1, 1, 0, tzinfo=UTC), datetime(2004, 12, 31, 23, tzinfo=UTC))
_LENGTHS = {
    ("year",): relativedelta(years=1),
    ("year", "month"): relativedelta(months=1),
    ("year", "month", "day"): relativedelta(days=1),
}


class _NoGuessing(parser.parserinfo):
    WEEKDAYS = []  # "Monday 2026" would be the first Monday.
    HMS = []  # The "30m" of "2026-03-04 30m" would be dropped.

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if not century_specified:
            raise ValueError("A year takes four digits.")
        return year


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
        span: dict[str, Any] = {_UNITS.get(ago[2][:2]) or _UNITS[ago[2][0]]: int(ago[1])}
        yield _moment(now - relativedelta(**span))
    elif clock := _CLOCK.search(text):
        at = parser.parse(clock[1].upper())
        for day, length in _read_calendar(text[: clock.start()] or "today", today):
            if length.days == 1:
                local = datetime.combine(day, at.time(), at.tzinfo or zone)
                yield from (_moment(local.replace(fold=fold)) for fold in (0, 1))
    else:
        for day, length in _read_calendar(text, today):
            start = datetime.combine(day, time(), zone)
            yield Stretch(start.astimezone(UTC), (start + length).astimezone(UTC))


def _read_calendar(text: str, today: date) -> Iterator[tuple[date, relativedelta]]:
    """The first day and the length of each day, month, quarter or year that the text could name."""
    words = re.sub(r"[-/., ]+", " ", text)  # Or dateutil takes 2026.03 for a decimal number.
    if text in ("today", "yesterday"):
        yield today - timedelta(days=text == "yesterday"), relativedelta(days=1)
    elif named := _THIS_OR_LAST.fullmatch(text):
        if months := _MONTHS_IN.get(named[2]):
            first = date(today.year, today.month - (today.month - 1) % months, 1)
            length = relativedelta(months=months)
        else:
            first, length = today - timedelta(days=today.weekday()), relativedelta(weeks=1)
        yield first - length if named[1] == "last" else first, length
    elif quarter := _QUARTER.fullmatch(words):
        year, number = int(quarter[2] or quarter[3]), int(quarter[1] or quarter[4])
        yield date(year, 3 * number - 2, 1), relativedelta(months=3)
    else:
        for dayfirst in _list_orders(text):
            one, other = (parser.parse(words, _NoGuessing(dayfirst), default=each) for each in _DEFAULTS)
            given = [
                part
                for part in ("year", "month", "day", "hour")
                if getattr(one, part) == getattr(other, part)
            ]
            if given == ["month", "day"] and re.search("[a-z]{3}", text):
                yield _find_latest(one, today), relativedelta(days=1)
            elif tuple(given) in _LENGTHS:
                yield one.date(), _LENGTHS[tuple(given)]


def _find_latest(day: date, today: date) -> date:
    """A day with no year is the last such day, since a log holds only the past."""
    years = (year for year in range(today.year, 0, -1) if (day.month, day.day) != (2, 29) or isleap(year))
    return next(each for year in years if (each := date(year, day.month, day.day)) <= today)


def _list_orders(text: str) -> list[bool]:
    """Whether the day may come before the month: never after a year, and always between full stops."""
    if re.match(r"\d{4}", text):
        return [False]
    return [True] if re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d{4}", text) else [True, False]


def _moment(moment: datetime) -> Stretch:
    return Stretch(moment.astimezone(UTC), moment.astimezone(UTC))
