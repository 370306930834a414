from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.dates import read_date
from core.errors import Refusal

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 6, 15, 23, 30, tzinfo=UTC)


def read(text):
    return [f"{moment.astimezone(BERLIN):%Y-%m-%d %H:%M}" for moment in read_date(text, zone=BERLIN, now=NOW)]


@pytest.mark.parametrize(
    "text",
    ["2026-03-24", "2026/3/24", "20260324", "24/03/2026", "3/24/2026", "24 March 2026", " Mar 24th,  2026 "],
)
def test_day_runs_from_midnight_to_midnight_in_the_readers_zone(text):
    assert read(text) == ["2026-03-24 00:00", "2026-03-25 00:00"]


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("4.3.2026", "2026-03-04", "2026-03-05"),
        ("03/03/2026", "2026-03-03", "2026-03-04"),
        ("2026-03-04", "2026-03-04", "2026-03-05"),
        ("today", "2026-06-16", "2026-06-17"),
        ("Yesterday", "2026-06-15", "2026-06-16"),
        ("February 2026", "2026-02-01", "2026-03-01"),
        ("2026-12", "2026-12-01", "2027-01-01"),
        ("2026.03", "2026-03-01", "2026-04-01"),
        ("2026 Sept 4th", "2026-09-04", "2026-09-05"),
        ("Q4 2026", "2026-10-01", "2027-01-01"),
        ("2026-Q1", "2026-01-01", "2026-04-01"),
        ("2026", "2026-01-01", "2027-01-01"),
        ("last week", "2026-06-08", "2026-06-15"),
        ("Last month", "2026-05-01", "2026-06-01"),
        ("last quarter", "2026-01-01", "2026-04-01"),
        ("this year", "2026-01-01", "2027-01-01"),
        ("22 December", "2025-12-22", "2025-12-23"),
        ("June 16th", "2026-06-16", "2026-06-17"),
        ("29 Feb", "2024-02-29", "2024-03-01"),
    ],
)
def test_longer_stretch_counts_to_its_end(text, start, end):
    assert read(text) == [f"{start} 00:00", f"{end} 00:00"]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-03-04 14:30", "2026-03-04 14:30"),
        ("2026-03-04T14:30:05.123Z", "2026-03-04 15:30"),
        ("2026-03-04T14:30:00-05:00", "2026-03-04 20:30"),
        ("4 March 2026 at 2:30 pm UTC", "2026-03-04 15:30"),
        ("9:00", "2026-06-16 09:00"),
        ("7 days ago", "2026-06-09 01:30"),
        ("1 month ago", "2026-05-16 01:30"),
        ("2h", "2026-06-15 23:30"),
    ],
)
def test_time_is_a_moment(text, moment):
    assert read(text) == [moment, moment]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("04/03/2026", "4 March 2026 or 3 April 2026"),
        ("04-03-2026 10:00", "4 March 2026 or 3 April 2026"),
        ("2026-10-25 02:30", r"02:30:00\+02:00 or .*02:30:00\+01:00"),
    ],
)
def test_ambiguous_date_is_named_with_both_meanings(text, choices):
    with pytest.raises(Refusal, match=f"is ambiguous: .*{choices}"):
        read(text)


@pytest.mark.parametrize(
    "text", ["", "soon", "2026-02-30", "4/3/26", "March", "0001", "9999", "99999 weeks ago"]
)
def test_unreadable_date_gets_examples(text):
    with pytest.raises(Refusal, match="Write it like 2026-03-04"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04T14:30:00 05:00",  # A plus sign that was not escaped in an address.
        "2026-03-04 14:30 UTC+3",
        "2026-03-04 14:30 EST",
        "2026-03-04 14:30 +01:99",
        "2026-03-04 30m",
        "2026-24-03",
        "March 2026 14:30",
        "Monday 2026",
        "4/3",
    ],
)
def test_date_that_would_need_a_guess_is_refused(text):
    with pytest.raises(Refusal, match="not a date that Sayso can read"):
        read(text)


@given(st.datetimes(datetime(1971, 1, 1), datetime(8000, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_any_rfc_3339_time_is_read_exactly(moment):
    assert read_date(moment.isoformat(), zone=BERLIN, now=NOW).start == moment
