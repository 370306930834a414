from pathlib import Path

import pytest
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from approvals.actions.expire import sweep
from audit.models import Verification
from compliance.verification.live import verify_live
from notifications.fanout import fan_out
from tests.support.cast import HIGH, ok, refusal

TOKEN = "a-token-for-prometheus-0123456789"


def fetch(token=TOKEN):
    # Prometheus calls a container by its address, which is no allowed host.
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}", "Host": "10.1.2.3:8000"})


@pytest.fixture
def scrape(db, settings):
    settings.METRICS_TOKEN = TOKEN

    def read():
        families = text_string_to_metric_families(fetch().content.decode())
        return {
            " ".join([s.name, *s.labels.values()]): s.value for family in families for s in family.samples
        }

    return read


def test_metrics_need_their_own_token(settings, admin):
    assert refusal(fetch("")) == (404, "not_found")
    settings.METRICS_TOKEN = TOKEN
    assert {refusal(fetch(token)) for token in ("", "é", TOKEN[:-1], admin.secret)} == {
        (401, "unauthenticated")
    }
    assert fetch().status_code == 200


def test_the_queue_and_the_time_to_decide(scrape, clock, agent, reviewer):
    quick, slow = agent.ask(), agent.ask({"command": "rm other.txt"})
    agent.ask(HIGH)
    agent.ask({"command": "ls"})
    clock(seconds=10)
    assert [scrape()[f"sayso_pending_requests {risk}"] for risk in ("low", "medium", "high")] == [0, 2, 1]
    ok(reviewer.approve(quick))
    assert scrape()["sayso_decision_seconds_count"] == 1
    clock(seconds=90)
    ok(reviewer.reject(slow))

    found = scrape()
    assert [found[f"sayso_decision_seconds_bucket {le}"] for le in ("5.0", "15.0", "120.0", "+Inf")] == [
        0,
        1,
        2,
        2,
    ]
    assert found["sayso_decision_seconds_sum"] == pytest.approx(110)
    assert (found["sayso_pending_requests medium"], found["sayso_oldest_pending_seconds"]) == (0, 100)
    assert found["sayso_log_entries_total request.submitted"] == 4
    assert scrape() == found


def test_lags_grow_until_the_periodic_work_is_done(scrape, clock, settings, agent):
    settings.EMAIL_ENABLED = True
    fan_out()
    agent.ask(timeout_seconds=5)
    clock(seconds=35)
    found = scrape()
    assert (found["sayso_sweep_lag_seconds"], found["sayso_expiries_total timeout"]) == (30, 0)
    assert (found["sayso_delivery_lag_seconds"], found["sayso_pending_requests medium"]) == (35, 0)
    sweep()
    fan_out()
    found = scrape()
    assert (found["sayso_sweep_lag_seconds"], found["sayso_expiries_total timeout"]) == (0, 1)
    assert found["sayso_delivery_lag_seconds"] == 0


def test_the_last_verification(scrape, clock):
    assert scrape()["sayso_last_verification_timestamp_seconds"] == 0
    for sound in (True, False):
        Verification.objects.create(sound=sound)
        assert scrape()["sayso_last_verification_sound"] == sound
    assert scrape()["sayso_last_verification_timestamp_seconds"] == timezone.now().timestamp()
    verify_live()
    assert scrape()["sayso_all_verified_since_timestamp_seconds"] == timezone.now().timestamp()


@pytest.mark.sqlite_only
def test_every_metric_is_documented(scrape):
    Verification.objects.create(sound=True)
    page = (Path(__file__).parents[3] / "docs" / "monitoring.md").read_text()
    assert scrape()
    names = [line.split()[2] for line in fetch().content.decode().splitlines() if line.startswith("# TYPE")]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_observed_calls_count_as_neither_waiting_nor_decided(clock, scrape, observed):
    observed.ask(HIGH, attempt="a single step")
    names = ("sayso_observed_agents", "sayso_pending_requests high", "sayso_decision_seconds_count")
    assert [scrape()[name] for name in names] == [1, 0, 0]
    clock(days=10)
    assert scrape()["sayso_observed_agents"] == 0
