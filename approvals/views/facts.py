"""Lays facts out for reading. A count reads as a number and its ceiling, however deep it lies."""

from django.utils.translation import gettext as _

from approvals.views.values import Value, show_values
from core.counts import Count, Facts, replace_counts
from risk.looks import without_answers


def show_facts(facts: Facts) -> list[Value]:
    """Without the answers to looks, which the findings and the scripts say in words."""
    return show_values(replace_counts(without_answers(facts), _describe_count))


def _describe_count(count: Count) -> str:
    if count.ceiling == count.measured:
        return _("%(count)s (may not grow)") % {"count": f"{count.measured:,}"}
    numbers = {"count": f"{count.measured:,}", "ceiling": f"{count.ceiling:,}"}
    return _("%(count)s (up to %(ceiling)s)") % numbers
