from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import Agent, User
from approvals.models import Status
from audit.filters import Filter
from compliance.actions.erasure import MAX_REASON_LENGTH
from compliance.approvers import How
from compliance.search import BadTerm, build_filter, ensure_logged
from risk import Risk

HOW_LABELS: dict[str, Any] = {
    How.PERSON: _("in person"),
    How.STAND_IN: _("as a stand-in"),
    How.SLACK: _("in Slack"),
    How.STANDING_APPROVAL: _("by a standing approval"),
    How.POLICY: _("by policy"),
    How.COPY: _("as a copy was saved"),
    How.TERMINAL: _("left to the terminal"),
    How.OBSERVED: _("let through by observe mode"),
}
PRESETS = [
    (_("Today"), "today", ""),
    (_("Past 7 days"), "7 days ago", ""),
    (_("Past 30 days"), "30 days ago", ""),
    (_("Last month"), "last month", "last month"),
    (_("Last quarter"), "last quarter", "last quarter"),
    (_("This year"), "this year", ""),
]


def _list_types() -> list[str]:
    """Hops along the index from each type to the next, where DISTINCT would read every entry."""
    sql = (
        "SELECT type FROM (WITH RECURSIVE types(type) AS (SELECT min(type) FROM audit_entry UNION ALL "
        "SELECT (SELECT min(type) FROM audit_entry WHERE type > types.type) FROM types WHERE type IS NOT NULL) "
        "SELECT type FROM types) AS found WHERE type IS NOT NULL"
    )
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return [type for (type,) in cursor.fetchall()]


def _text(label: Any, placeholder: Any = "", help_text: Any = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, widget=widget, help_text=help_text)


def _choice(label: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.Select)


class PickedDateInput(forms.TextInput):
    """Takes a date in words, or from the calendar beside it."""

    template_name = "compliance/audit/date_input.html"


def _date(label: Any, placeholder: Any) -> forms.CharField:
    widget = PickedDateInput({"placeholder": placeholder, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, widget=widget)


class FilterForm(forms.Form):
    since = _date(_("From"), _("e.g. last week"))
    until = _date(_("To"), _("e.g. 4 March"))

    filter: Filter

    def clean(self) -> None:
        try:
            self.filter = build_filter(self.cleaned_data, zone=timezone.get_current_timezone())
            ensure_logged(self.filter)
        except BadTerm as error:
            self.add_error(error.field, error.problem)


class SearchForm(FilterForm):
    """The filters that requests and entries share."""

    person = _choice(_("Person"))
    agent = _choice(_("Agent"))
    tool = _text(_("Tool"))
    risk = _choice(_("Risk"))
    type = _choice(_("Type of entry"))
    request = _text(_("Request"), _("Its id or address"))
    run = _text(_("Run"))
    environment = _text(_("Environment"))
    team = _text(_("Team"))

    main: tuple[str, ...]
    """The fields that are always in view."""

    def offer_choices(self) -> None:
        people = list(User.objects.values_list("username", flat=True))
        for name in self.fields.keys() & {"person", "approved_by"}:
            self._offer(name, people)
        self._offer("agent", Agent.objects.values_list("name", flat=True))
        self._offer("risk", Risk)
        self._offer("type", _list_types())

    def _offer(self, name: str, values: Iterable[str], labels: Mapping[str, Any] = {}) -> None:
        # What the address asks for is shown even if it is not on the list, or the form would belie the results.
        values = dict.fromkeys(filter(None, [*values, self.data.get(name)]))
        self.fields[name].widget.choices = [
            ("", _("Any")),
            *((each, labels.get(each, each)) for each in values),
        ]


class EntrySearchForm(SearchForm):
    main = ("since", "until", "person", "agent", "risk", "type")


class RequestSearchForm(SearchForm):
    q = _text(
        _("Text"),
        _("Words or parts of them, such as refund 4711"),
        _(
            "Reads the agent, tool, title, arguments, reason, impact, run, environment and whom it acts for. "
            "It does not read facts such as the folder, context, attachments, findings, comments or the outcome."
        ),
    )
    approved_by = _choice(_("Approved by"))
    how = _choice(_("How approved"))
    status = _choice(_("Status"))
    before = forms.UUIDField(required=False, widget=forms.HiddenInput)

    main = ("q", "since", "until", "approved_by", "how", "agent", "status")

    def offer_choices(self) -> None:
        super().offer_choices()
        self._offer("how", HOW_LABELS, HOW_LABELS)
        self._offer("status", Status.values, dict(Status.choices))


class ErasureSearchForm(FilterForm):
    q = _text(_("Text"), _("A name, an address or an order's number"))
    agent = _text(_("Agent"))
    request = _text(_("Request"), _("Its id or address"))

    field_order = ["q"]

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError(_("Say what to search for."))
        super().clean()


class ErasureForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=MAX_REASON_LENGTH,
        help_text=_("It stays in the log for good, so do not quote the content."),
        widget=forms.Textarea({"rows": 3}),
    )
