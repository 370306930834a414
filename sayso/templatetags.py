"""Filters that every template has."""

from datetime import datetime

from django import template
from django.utils import formats, timezone
from django.utils.html import conditional_escape, format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from approvals.models import ApprovalRequest
from approvals.views.highlight import draw_placeholders, show_text
from approvals.views.values import is_prose
from core import jsontext, visible_text
from policy.cards import Kind, Part

register = template.Library()

RISK_WORDS = {"low": _("Low"), "medium": _("Medium"), "high": _("High"), "forbidden": _("Forbidden")}


@register.filter
def visible(value: object) -> SafeString:
    """For anything an agent wrote: escaped, with hidden characters drawn and its direction contained."""
    text = value if isinstance(value, str) else jsontext.pretty(value)
    return format_html('<bdi class="verbatim" dir="ltr">{}</bdi>', show_text(text))


@register.filter
def placeholders(line: str) -> SafeString:
    """For a line that has no hidden characters left to draw."""
    return draw_placeholders(conditional_escape(line))


@register.filter
def when(moment: datetime | None) -> str:
    """A moment in the viewer's zone, as briefly as is unambiguous."""
    if moment is None:
        return ""
    local, today = timezone.localtime(moment), timezone.localdate()
    pattern = "H:i:s" if local.date() == today else "j M, H:i" if local.year == today.year else "j M Y, H:i"
    full = formats.date_format(local, "j F Y, H:i:s T")
    # UTC is what a browser gets whose zone is unknown, and must not be taken for its own.
    brief = formats.date_format(local, pattern) + (" UTC" if local.tzname() == "UTC" else "")
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', moment.isoformat(timespec="milliseconds"), full, brief
    )


@register.filter
def countdown(deadline: datetime) -> str:
    """The time that is left, which clock.js writes in and keeps up to date."""
    return format_html(
        '<time data-countdown datetime="{}"></time>', deadline.isoformat(timespec="milliseconds")
    )


@register.filter
def risk_word(risk: str) -> str:
    return str(RISK_WORDS.get(risk, ""))


@register.filter
def risk_badge(risk: str) -> str:
    return (
        format_html('<span class="badge risk-{}">{}</span>', risk, RISK_WORDS[risk])
        if risk in RISK_WORDS
        else ""
    )


@register.filter
def request_badge(approval: ApprovalRequest) -> str:
    if approval.is_question:
        return format_html('<span class="badge accent">{}</span>', _("Question"))
    return risk_badge(approval.risk)


@register.filter
def one_line(text: str) -> str:
    return visible_text.one_line(text, 60)


@register.filter
def title_value(part: Part) -> str:
    """The page draws a box around a value, so text needs quotes only where it could be misread."""
    return part.text if part.kind is Kind.TEXT and is_prose(part.text) else str(part)


@register.filter
def strong(value: object) -> SafeString:
    """Emphasis for a word that goes into a translated sentence."""
    return format_html("<strong>{}</strong>", value)
