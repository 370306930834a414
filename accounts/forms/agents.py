from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from accounts.forms.optimistic_lock import OptimisticLockForm
from accounts.forms.people import team_choices
from accounts.models import DEFAULT_POLICY, MAX_OBSERVED_DAYS, Agent, User
from accounts.policy_names import list_policy_names


class AgentForm(OptimisticLockForm):
    name = forms.CharField(
        label=_("Name"), max_length=64, help_text=_("Such as deploy-bot. It cannot change.")
    )
    owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True),
        label=_("Owner"),
        required=False,
        empty_label=_("Nobody"),
        help_text=_("May stop and steer it, and does not count as an independent approver."),
    )
    team = forms.ChoiceField(
        label=_("Team"),
        required=False,
        choices=lambda: [("", _("None: any reviewer")), *team_choices()],
        help_text=_("Reviews its calls, unless a rule names another."),
    )
    policy = forms.ChoiceField(
        label=_("Policy"),
        required=False,
        initial=DEFAULT_POLICY,
        choices=lambda: [(name, name) for name in list_policy_names()],
        help_text=_("Decides which of its calls go ahead, wait or are denied."),
    )
    environments = forms.CharField(
        label=_("Environments"),
        required=False,
        max_length=2000,
        help_text=_("Where it may act, with commas between and its default first. Empty means anywhere."),
    )
    trust_on_behalf_of = forms.BooleanField(
        label=_("Let rules rely on whom it says it acts for"), required=False
    )
    observe_days = forms.IntegerField(
        label=_("Days in observe mode"),
        required=False,
        min_value=1,
        max_value=MAX_OBSERVED_DAYS,
        help_text=_("For a trial: its calls are logged and go ahead without review. Empty means none."),
    )

    def __init__(self, data: Any, agent: Agent | None = None) -> None:
        super().__init__(data)
        self._policy = agent.policy if agent else DEFAULT_POLICY
        if agent:
            del self.fields["name"], self.fields["observe_days"]
            owners: Any = self.fields["owner"]
            owners.queryset = User.objects.filter(Q(is_active=True) | Q(pk=agent.owner_id))
            if agent.personal:
                owners.disabled, owners.help_text = True, _("A personal agent's owner cannot change.")
            self.show(agent)

    def describe(self, subject: Agent) -> dict[str, Any]:
        return {
            "owner": subject.owner_id,
            "team": subject.team.name if subject.team else "",
            "policy": subject.policy,
            "environments": ", ".join(subject.environments),
            "trust_on_behalf_of": subject.trust_on_behalf_of,
        }

    def clean_policy(self) -> str:
        return str(self.cleaned_data["policy"] or self._policy)

    def clean_environments(self) -> list[str]:
        return [name for name in self.cleaned_data["environments"].split(",") if name.strip()]


class ObservationForm(forms.Form):
    days = forms.IntegerField(label=_("Days from now"), initial=14, min_value=1, max_value=MAX_OBSERVED_DAYS)
