import pytest
from django.utils import timezone

from accounts.actions.enrolment import open_enrolment
from accounts.actions.observation import start_observing
from accounts.models import Agent, Enrolment
from approvals.actions.cancel_all import void_all_open
from approvals.models import Cause
from audit import log
from core.errors import Refusal
from tests.accounts.support import press, sign_in, text
from tests.approvals.deciding import assert_verifies
from tests.support.cast import Person
from tests.support.enrolment import Laptop


def enrol(observe_days=None):
    open_enrolment(policy="default", team=None, observe_days=observe_days, actor=None)


def ends():
    return list(Agent.objects.order_by("pk").values_list("observed_until", flat=True))


def test_a_trial_has_one_end_which_enrolling_again_does_not_move(admin, clock, tmp_path):
    ada, browser = Person("ada"), sign_in(admin)
    press(browser, "settings_enrolment", enabled="on", policy="default", observe_days="14")
    assert "A trial is running" in text(browser.get("/settings/enrolment/"))
    first = Laptop(ada, "a")
    clock(days=13)
    enrol()
    Laptop(ada, "b")
    assert ends() == [Enrolment.current().observed_until] * 2
    assert first.ask()["cause"] == "observed"
    clock(days=1)
    assert [each.ask()["status"] for each in (first, Laptop(ada, "c"))] == ["pending"] * 2
    assert_verifies(tmp_path)


def test_moving_the_end_moves_it_for_the_machines_in_the_trial_alone(db, tmp_path):
    ada = Person("ada")
    enrol()
    Laptop(ada, "before")
    enrol(14)
    Laptop(ada, "during")
    own_end = start_observing(Laptop(ada, "apart").model, days=3, actor=None).observed_until
    for days in (-1, 91):
        with pytest.raises(Refusal, match="1 to 90"):
            enrol(days)
    enrol(30)
    assert ends() == [None, Enrolment.current().observed_until, own_end]
    enrol(0)
    assert ends() == [None, None, own_end]
    assert_verifies(tmp_path)


def test_a_restore_or_a_clock_that_goes_back_ends_the_trial(db, tmp_path):
    enrol(14)
    with log.transaction():
        void_all_open(Cause.CLOCK, timezone.now())
    assert Laptop(Person("ada")).ask()["status"] == "pending"
    assert_verifies(tmp_path)
