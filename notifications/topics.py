"""The things that people and programs can be told."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Topic(models.TextChoices):
    """The values are also the `type` of a webhook."""

    REVIEW = "request.needs_review", _("Needs review")
    ESCALATED = "request.escalated", _("Escalated")
    EXPIRING = "request.expiring", _("About to expire")
    EXPIRED = "request.expired", _("Expired unanswered")
    SETTLED = "request.settled", _("Settled")
    LAPSED = "request.lapsed", _("Approval lapsed")
    QUESTION_ASKED = "question.asked", _("Question asked")
    QUESTION_SETTLED = "question.settled", _("Question settled")
    RAN = "request.ran", _("Ran without review")
    STOPPED = "stop.started", _("Stopped")
    OBSERVATION = "agent.observation", _("Observe mode")
    VERIFICATION_FAILED = "audit.verification_failed", _("Audit verification failed")
    CHECKPOINT = "audit.checkpoint", _("Audit checkpoint")
    CHANGED = "request.changed", _("Slack message updated")
    TEST = "test", _("Test")


# Those that ask for a decision, the least urgent first.
ASKS = (Topic.REVIEW, Topic.ESCALATED, Topic.EXPIRING)

# People hear of a question as of any request. A program that was written for calls must not be sent one.
ABOUT_QUESTIONS = (Topic.QUESTION_ASKED, Topic.QUESTION_SETTLED)

FOR_PROGRAMS: list[Topic] = [
    topic for topic in Topic if topic not in (Topic.TEST, Topic.LAPSED, Topic.CHANGED)
]
FOR_PEOPLE: list[Topic] = [topic for topic in FOR_PROGRAMS if topic not in (Topic.SETTLED, *ABOUT_QUESTIONS)]
# Whoever was asked and then reminded gains little from a third message.
MAILED_BY_DEFAULT: list[Topic] = [topic for topic in FOR_PEOPLE if topic != Topic.EXPIRED]
"""Verification expects these of a mailbox that has no entry, so changing them needs a migration of those rows."""


def chosen_as(topic: Topic) -> Topic:
    """What a destination ticks to hear of this. Whoever is asked to approve also hears if that came to nothing."""
    return Topic.REVIEW if topic == Topic.LAPSED else topic


def digested_with(topic: str) -> tuple[str, ...]:
    """The topics that may share a message with this one. Empty if it always travels alone."""
    if topic in ASKS:
        return ASKS
    return (topic,) if topic in (Topic.RAN, Topic.EXPIRED, Topic.LAPSED) else ()
