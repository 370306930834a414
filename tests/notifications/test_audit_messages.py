import pytest

from audit.checkpoints import verifier_key
from audit.models import Head, Verification
from notifications.actions import Choices, add_destination
from notifications.fanout import log_size
from notifications.models import Delivery, Kind
from notifications.topics import Topic
from tests.support.receivers import text_of


def test_compliance_gets_a_checkpoint_each_day_even_when_idle(smtp, work, clock, auditor, reviewer):
    choices = Choices(name="Compliance", topics=[Topic.CHECKPOINT])
    add_destination(Kind.EMAIL, "compliance@example.com", choices, actor=None)
    work()
    work()
    assert smtp.recipients() == ["auditor", "compliance"]
    clock(days=1)
    work()
    _, second = smtp.to("compliance")
    [attachment] = second.iter_attachments()
    assert verifier_key().open(attachment.get_content().decode()).size == log_size()


def test_a_webhook_carries_the_exact_checkpoint(listen, work):
    hook = listen(Kind.WEBHOOK, topics=[Topic.CHECKPOINT])
    work()
    assert verifier_key().open(hook.posts[0].json["data"]["checkpoint"]).size == log_size()


def test_the_alarm_goes_out_although_the_log_is_broken(smtp, listen, work, auditor, admin, reviewer):
    channel = listen(Kind.CHAT)
    Head.objects.update(seal="forged")
    Verification.objects.create(sound=False, problem="Entry 3 was altered.")
    work()
    assert smtp.recipients() == ["admin", "auditor"]
    assert "Entry 3 was altered." in text_of(smtp.messages[0])
    assert channel.titles() == ["The audit log failed verification"]
    assert "No checkpoint could be signed" in Delivery.objects.get(topic=Topic.CHECKPOINT).note


@pytest.mark.parametrize(
    ("runs", "alarms"), [([True], 0), ([False, False, False], 1), ([False, True, False], 2)]
)
def test_each_spell_of_failure_raises_one_alarm(listen, work, clock, runs, alarms):
    channel = listen(Kind.CHAT)
    for sound in runs:
        Verification.objects.create(sound=sound)
        work()
    assert len(channel.posts) == alarms


def test_a_new_destination_is_not_alarmed_by_a_failure_that_is_over(listen, work, clock):
    Verification.objects.create(sound=False)
    Verification.objects.create(sound=True)
    clock(hours=1)
    channel = listen(Kind.CHAT)
    work()
    assert not channel.posts
