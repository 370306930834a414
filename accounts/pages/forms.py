"""What several pages' forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from accounts.models import Role, Team
from core.errors import Refusal

ROLE_WORDS = {
    Role.REVIEWER: (_("Reviewer"), _("Decides their teams' requests")),
    Role.SUPERVISOR: (_("Supervisor"), _("Approves high risks, and stops and steers agents")),
    Role.AUDITOR: (_("Auditor"), _("Reads and exports everything, and decides nothing")),
    Role.ADMIN: (_("Admin"), _("Manages people, agents, policy and notifications")),
}


def password_field(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1000, widget=widget, **options)


class NewPasswordForm(forms.Form):
    password1 = password_field(
        _("New password"),
        "new-password",
        help_text=_("At least 8 characters."),
        validators=[validate_password],
    )
    password2 = password_field(_("Password again"), "new-password")

    def clean_password2(self) -> None:
        again = self.cleaned_data["password2"]
        if self.cleaned_data.get("password1", again) != again:
            raise forms.ValidationError(_("The two passwords differ."))


def team_choices() -> list[tuple[str, str]]:
    return [(team.name, team.name) for team in Team.objects.all()]


def _role_choices() -> list[tuple[str, str]]:
    label = '<span class="role">{} <span class="muted small">{}</span></span>'
    return [(role.value, format_html(label, *words)) for role, words in ROLE_WORDS.items()]


class AccessForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), max_length=254)
    roles = forms.TypedMultipleChoiceField(
        label=_("Roles"), choices=_role_choices, coerce=Role, widget=forms.CheckboxSelectMultiple
    )
    teams = forms.MultipleChoiceField(
        label=_("Teams"), choices=team_choices, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not Team.objects.exists():
            self.fields["teams"].help_text = _("There are no teams yet. Add them under Teams.")


def posted(request: HttpRequest) -> Any:
    """A form's data. `request.POST or None` would take a form with nothing ticked for one not yet sent."""
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal above the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


@contextmanager
def telling(request: HttpRequest, success: str) -> Iterator[None]:
    """Say on the next page how the block went."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, success)
