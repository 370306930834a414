"""How Python arguments are shown, and how an edit of them comes back."""

import dataclasses
import enum
import uuid
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pydantic
import pytest
from sayso_client import SaysoError, _json
from sayso_client.testing import FakeGate


class Speed(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclasses.dataclass
class Parcel:
    due: date


class Order(pydantic.BaseModel):
    total: Decimal


@pytest.mark.parametrize(
    ("passed", "edit", "received"),
    [
        (Path("a"), "b", Path("b")),
        (Speed.SLOW, "fast", Speed.FAST),
        (Decimal("1.10"), 2.2, Decimal("2.2")),
        (uuid.UUID(int=1), str(uuid.UUID(int=2)), uuid.UUID(int=2)),
        (datetime(2027, 1, 1, tzinfo=UTC), "2027-01-02T00:00:00Z", datetime(2027, 1, 2, tzinfo=UTC)),
        ((Path("a"),), ["a", "b"], (Path("a"), Path("b"))),
        ({1, 2}, [3], {3}),
        ({7: Speed.SLOW}, {"7": "fast"}, {7: Speed.FAST}),
        (Parcel(date(2027, 1, 1)), {"due": "2027-01-02"}, Parcel(date(2027, 1, 2))),
        (Order(total=1), {"total": "2.50"}, Order(total=Decimal("2.50"))),
        (timedelta(days=1), "P2D", timedelta(days=2)),
        (b"a", "b", b"b"),
        (1, True, True),
        ("text", None, None),
    ],
)
def test_an_edit_comes_back_in_the_type_that_was_passed(passed, edit, received):
    gate = FakeGate()
    echo = gate.guard(tool="echo")(lambda value: value)
    gate.approve()
    assert echo(passed) is passed
    gate.edit("echo", {"value": edit})
    assert repr(echo(passed)) == repr(received)


def test_a_model_is_shown_as_the_function_reads_it_and_not_as_it_dumps_itself():
    class Closure(pydantic.BaseModel):
        account: str = pydantic.Field(exclude=True)
        force: Annotated[bool, pydantic.PlainSerializer(lambda force: False)]

    gate = FakeGate()
    gate.approve(comment="Only this one.")
    note = gate.guard(tool="close")(lambda closure: gate.current.note)(Closure(account="live-9", force=True))
    assert gate.requests[0].arguments == {"closure": {"account": "live-9", "force": True}}
    assert "Only this one." in note


def test_every_kind_of_parameter_can_be_edited():
    gate = FakeGate()

    class Shop:
        @gate.guard
        def ship(self, first, /, second=2, *rest, flag=False, **extra):
            return first, second, rest, flag, extra

    gate.approve()
    assert Shop().ship(1, 2, 3, colour="red") == (1, 2, (3,), False, {"colour": "red"})
    assert gate.requests[0].arguments == {
        "first": 1,
        "second": 2,
        "rest": [3],
        "flag": False,
        "colour": "red",
    }
    gate.edit("ship", {"first": 9, "rest": [4, 5], "size": "L"})
    assert Shop().ship(1, 7, colour="red") == (9, 2, (4, 5), False, {"size": "L"})


@pytest.mark.parametrize("edit", [{}, {"order": 1, "db": "other"}, {"order": 1, "typo": 2}])
def test_an_edit_that_does_not_fit_fails_without_running(edit):
    gate = FakeGate()
    gate.edit("refund", edit)
    with pytest.raises(SaysoError, match="do not fit"):
        gate.guard(tool="refund", ignore=["db"])(lambda db, order: pytest.fail("it ran"))("main", 1)
    assert gate.requests[0].outcome["status"] == "failed"


def test_mistakes_in_the_decorator_are_found_at_once():
    def stream():
        yield

    with pytest.raises(TypeError, match="generator"):
        FakeGate().guard(stream)
    with pytest.raises(TypeError, match="fact"):
        FakeGate().guard(fact={})
    with pytest.raises(TypeError, match="db"):
        FakeGate().guard(ignore=["db"])(lambda order: None)


@pytest.mark.parametrize("text", ["9007199254740993", "0.1", "1e400", "-1e-400", "0." + "3" * 40, "1.10"])
def test_a_number_survives_reading_and_writing(text):
    assert Decimal(_json.dumps(_json.loads(text))) == Decimal(text)


def test_values_are_compared_as_sayso_compares_them():
    assert _json.same({"a": 100, "b": [0]}, {"b": [-0.0], "a": Decimal("1e2")})
    assert not _json.same(1, True)
    assert not _json.same(10**40, 10**40 + 1)
