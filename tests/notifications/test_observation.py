from importlib import import_module

from django.apps import apps

from accounts.actions.observation import record_ended_observations, start_observing
from approvals.actions.runs import stop
from compliance.verification.live import verify_live
from notifications import tasks
from notifications.actions import set_preferences
from notifications.fanout import fan_out
from notifications.models import Delivery, Destination, Kind
from notifications.topics import FOR_PROGRAMS, MAILED_BY_DEFAULT, Topic
from tests.support.cast import HIGH, Bot

migration = import_module("notifications.migrations.0002_observe_mode")


def test_start_warning_and_end_are_each_told_once(clock, smtp, work, admin, supervisor, reviewer, outsider):
    work()
    Bot("mine", owner=reviewer, observe_days=30)
    for days in (0, 26, 1, 1, 2):
        clock(days=days)
        record_ended_observations()
        work()
    told = ["mine is in observe mode", "Observe mode ends soon for mine", "Observe mode has ended for mine"]
    assert [smtp.subjects(name) for name in ("admin", "supervisor", "reviewer")] == [told] * 3
    assert smtp.subjects("outsider") == []


def test_observed_calls_ask_nobody(work, listen, observed):
    hook = listen(Kind.WEBHOOK, topics=[topic for topic in FOR_PROGRAMS if topic != Topic.CHECKPOINT])
    observed.ask(attempt="a single step")
    observed.act(observed.ask(HIGH), "cancel")
    work()
    assert hook.posts == []


def test_warning_is_dropped_if_the_trial_is_extended_before_it_leaves(clock, work, listen, observed):
    hook = listen(Kind.WEBHOOK, topics=[Topic.OBSERVATION])
    clock(days=9)
    tasks.check_timers()
    assert Delivery.objects.count() == 1
    start_observing(observed.model, days=30, actor=None)
    work()
    [event] = [each.json["data"] for each in hook.posts]
    assert (event["agent"], event["state"], event["cause"]) == ("trial-bot", "started", None)


def test_upgrade_adds_the_topic_only_to_mailboxes_that_nobody_has_changed(smtp, work, admin, supervisor):
    work()
    set_preferences(supervisor.model, topics=[Topic.REVIEW], lowest_risk="low")
    unchanged = Destination.objects.filter(person=admin.model)
    unchanged.update(topics=[topic for topic in MAILED_BY_DEFAULT if topic != Topic.OBSERVATION])
    migration.add_topic_to_default_mailboxes(apps, None)
    assert unchanged.get().topics == MAILED_BY_DEFAULT
    assert verify_live().problem == ""


def test_upgrade_keeps_whom_a_queued_stop_is_about(listen, agent, supervisor):
    listen(Kind.WEBHOOK, topics=[Topic.STOPPED])
    stop(agent.model, actor=supervisor.model)
    stop(None, actor=supervisor.model)
    fan_out()
    Delivery.objects.update(agent_id=None)
    migration.name_stopped_agents(apps, None)
    assert [each.agent_id for each in Delivery.objects.order_by("seq")] == [agent.model.pk, None]
