from collections.abc import Iterable
from typing import Any

from django import forms
from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import Agent, User
from audit.filters import Filter
from compliance.actions.erasure import MAX_REASON_LENGTH
from compliance.search import BadTerm, build_filter
from risk import Risk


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


def _text(label: Any, placeholder: Any = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, widget=widget)


def _choice(label: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.Select)


class SearchForm(forms.Form):
    since = _text(_("From"), _("e.g. 7 days ago"))
    until = _text(_("To"), _("e.g. March 2026"))
    person = _choice(_("Person"))
    agent = _choice(_("Agent"))
    tool = _text(_("Tool"))
    risk = _choice(_("Risk"))
    type = _choice(_("Type"))
    request = _text(_("Request"), _("Its id or address"))
    run = _text(_("Run"))
    environment = _text(_("Environment"))
    team = _text(_("Team"))

    filter: Filter

    def offer_choices(self) -> None:
        self._offer("person", User.objects.values_list("username", flat=True))
        self._offer("agent", Agent.objects.values_list("name", flat=True))
        self._offer("risk", Risk)
        self._offer("type", _list_types())

    def clean(self) -> None:
        try:
            self.filter = build_filter(self.cleaned_data, zone=timezone.get_current_timezone())
        except BadTerm as error:
            self.add_error(error.field, error.problem)

    def _offer(self, name: str, values: Iterable[str]) -> None:
        # What the address asks for is shown even if it is not on the list, or the form would belie the results.
        values = dict.fromkeys(filter(None, [*values, self.data.get(name)]))
        self.fields[name].widget.choices = [("", _("Any")), *((value, value) for value in values)]


class ErasureForm(forms.Form):
    reason = forms.CharField(
        label=_("Reason"),
        max_length=MAX_REASON_LENGTH,
        help_text=_("It stays in the log for good, so do not quote the content."),
        widget=forms.Textarea({"rows": 3}),
    )
