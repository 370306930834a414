"""People and teams."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from accounts.forms.optimistic_lock import OptimisticLockForm
from accounts.forms.passwords import NewPasswordForm
from accounts.models import Role, Team, User
from accounts.oidc.links import is_linked

ROLE_WORDS = {
    Role.REVIEWER: (_("Reviewer"), _("Decides their teams' requests")),
    Role.SUPERVISOR: (_("Supervisor"), _("Approves high risks, and stops and steers agents")),
    Role.AUDITOR: (_("Auditor"), _("Reads and exports everything, and decides nothing")),
    Role.ADMIN: (_("Admin"), _("Manages people, agents, policy and notifications")),
}


def team_choices() -> list[tuple[str, str]]:
    return [(team.name, team.name) for team in Team.objects.all()]


def describe_choice(name: object, meaning: object) -> str:
    return format_html('<span class="role">{} <span class="muted small">{}</span></span>', name, meaning)


def _role_choices() -> list[tuple[str, str]]:
    return [(role.value, describe_choice(*words)) for role, words in ROLE_WORDS.items()]


class AccessForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), max_length=254)
    roles = forms.TypedMultipleChoiceField(
        label=_("Roles"),
        choices=_role_choices,
        coerce=Role,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Somebody who decides only their own agents' calls needs none."),
    )
    teams = forms.MultipleChoiceField(
        label=_("Teams"), choices=team_choices, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not Team.objects.exists():
            self.fields["teams"].help_text = _("There are no teams yet. Add them under Teams.")


class JoinForm(NewPasswordForm):
    username = forms.CharField(
        label=_("User name"), widget=forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    )
    email = forms.EmailField(
        label=_("E-mail address"), required=False, help_text=_("Optional. For notifications.")
    )

    field_order = ["username", "email"]


class PersonForm(AccessForm, OptimisticLockForm):
    def __init__(self, data: Any, person: User, *, viewer: User) -> None:
        super().__init__(data)
        self.show(person)
        email, roles = self.fields["email"], self.fields["roles"]
        email.required = False
        if person == viewer and person.email:
            email.disabled = True
            email.help_text = _(
                "Independence rules match on it, so it takes another admin, or the command line."
            )
        if is_linked(person):
            roles.help_text = _(
                "At their next sign-in, their groups at the provider set their roles, and the teams that groups give."
            )

    def describe(self, subject: User) -> dict[str, Any]:
        return {"email": subject.email, "roles": subject.roles, "teams": subject.team_names}


class TeamForm(forms.Form):
    name = forms.CharField(
        label=_("New team"),
        max_length=64,
        help_text=_("Policies refer to it by this name, so it cannot change."),
    )
