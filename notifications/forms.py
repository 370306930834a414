from typing import Any, NamedTuple

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.forms.optimistic_lock import OptimisticLockForm
from accounts.models import Team, User
from approvals.eligibility import may_be_asked
from notifications import topics
from notifications.actions import Choices
from notifications.audience import topics_open_to
from notifications.models import Destination, Kind, LowestRisk
from notifications.topics import Topic

EXPLAINED = {
    Topic.REVIEW: _("A request needs review, an agent has a question, or an approval lapses unused"),
    Topic.ESCALATED: _("A request is escalated"),
    Topic.EXPIRING: _("A request is about to expire"),
    Topic.EXPIRED: _("A request expired unanswered"),
    Topic.SETTLED: _("A held request is approved, rejected, expired or cancelled"),
    Topic.QUESTION_ASKED: _("An agent asks a question"),
    Topic.QUESTION_SETTLED: _("A question is answered, expires or is cancelled"),
    Topic.RAN: _("A call ran without review, under a “notify” rule"),
    Topic.STOPPED: _("An agent or a run is stopped"),
    Topic.OBSERVATION: _("An agent's observe mode starts, is about to end or ends"),
    Topic.VERIFICATION_FAILED: _("The audit log fails verification"),
    Topic.CHECKPOINT: _("A signed audit checkpoint is due"),
}


class Wording(NamedTuple):
    purpose: Any
    label: Any
    help_text: Any
    ticked: list[Topic]


KINDS = {
    Kind.SLACK: Wording(
        _("Requests and questions with buttons, through Sayso's own Slack app."),
        _("Channel"),
        _("Its name, such as #support, or its link. Type /invite @Sayso in the channel first."),
        [*topics.ASKS, Topic.STOPPED],
    ),
    Kind.CHAT: Wording(
        _("Slack, Teams, Discord, Telegram, ntfy, PagerDuty and many more."),
        _("Service URL"),
        _(
            "Paste the incoming webhook URL of Slack, Teams or Discord, or any Apprise URL: "
            "ntfy://TOPIC, tgram://BOT_TOKEN/CHAT_ID, pagerduty://INTEGRATION_KEY@API_KEY. "
            "It is encrypted and never shown again."
        ),
        [*topics.ASKS, Topic.STOPPED, Topic.OBSERVATION],
    ),
    Kind.WEBHOOK: Wording(
        _("Wakes a paused workflow when its request is settled."),
        _("URL"),
        _("Sayso posts signed JSON here. The URL is encrypted and never shown again."),
        [Topic.SETTLED, Topic.QUESTION_SETTLED],
    ),
    Kind.EMAIL: Wording(
        _("For a list or an archive, such as compliance's."),
        _("E-mail address"),
        _("People with an account already get their own e-mail."),
        [Topic.VERIFICATION_FAILED, Topic.CHECKPOINT],
    ),
}


def _topics_field(label: Any, offered: list[Topic], **options: Any) -> forms.MultipleChoiceField:
    # A program chooses questions apart, and hears of a lapse when the request is settled.
    explained = EXPLAINED | ({Topic.REVIEW: _("A call needs review")} if Topic.SETTLED in offered else {})
    choices = [(topic.value, explained[topic]) for topic in offered]
    return forms.MultipleChoiceField(
        label=label, choices=choices, widget=forms.CheckboxSelectMultiple, **options
    )


def _risk_field() -> forms.ChoiceField:
    return forms.ChoiceField(label=_("Which calls"), choices=LowestRisk.choices)


class DestinationForm(OptimisticLockForm):
    name = forms.CharField(label=_("Name"), max_length=100)
    url = forms.CharField(
        max_length=2000, widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"})
    )
    topics = forms.MultipleChoiceField()
    lowest_risk = _risk_field()
    teams = forms.MultipleChoiceField(
        label=_("Only for these teams"),
        help_text=_("With none ticked, it hears about every team."),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    person = forms.ModelChoiceField(
        User.objects.all(),
        label=_("Belongs to"),
        help_text=_("A person's destination, such as their phone, hears only what concerns them."),
        empty_label=_("Nobody: it is shared"),
        required=False,
    )

    def __init__(self, kind: Kind, data: Any, destination: Destination | None = None) -> None:
        wording = KINDS[kind]
        super().__init__(data, initial={"topics": wording.ticked})
        url = self.fields["url"]
        url.label, url.help_text, url.required = wording.label, wording.help_text, destination is None
        if destination:
            url.help_text = _("Leave this empty to keep it (%(hint)s).") % {"hint": destination.hint}
        offered = topics.FOR_PROGRAMS if kind == Kind.WEBHOOK else topics.FOR_PEOPLE
        self.fields["topics"] = _topics_field(
            _("Send when"), offered, error_messages={"required": _("Tick at least one.")}
        )
        if kind != Kind.CHAT:
            del self.fields["person"]
        # A team that is gone stays on offer. Dropping it unasked could widen the destination to every team.
        names = {*Team.objects.values_list("name", flat=True), *(destination.teams if destination else ())}
        teams: Any = self.fields["teams"]
        teams.choices = [(name, name) for name in sorted(names)]
        if not names:
            del self.fields["teams"]
        if destination:
            self.show(destination)

    def describe(self, subject: Destination) -> dict[str, Any]:
        described = {name: getattr(subject, name) for name in ("name", "topics", "teams", "lowest_risk")}
        return described | {"person": subject.person_id}

    def choices(self) -> Choices:
        data = self.cleaned_data
        return Choices(
            name=data["name"],
            topics=data["topics"],
            teams=data.get("teams", ()),
            lowest_risk=data["lowest_risk"],
            person=data.get("person"),
        )


class PreferencesForm(OptimisticLockForm):
    def __init__(self, person: User, mailbox: Destination, data: Any) -> None:
        super().__init__(data)
        self.fields["topics"] = _topics_field(_("E-mail me when"), topics_open_to(person), required=False)
        self.fields["lowest_risk"] = _risk_field()
        if not may_be_asked(person):
            self.fields["lowest_risk"].widget = forms.HiddenInput()
        self.show(mailbox)

    def describe(self, subject: Destination) -> dict[str, Any]:
        return {"topics": subject.topics, "lowest_risk": subject.lowest_risk}


def _token_field(label: Any, prefix: str, help_text: Any) -> forms.RegexField:
    return forms.RegexField(
        rf"^{prefix}[!-~]+$",
        label=label,
        help_text=help_text,
        max_length=500,
        strip=True,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        error_messages={"invalid": _("This is not that kind of token. Check how it starts.")},
    )


class SlackTokensForm(forms.Form):
    bot = _token_field(_("Bot token"), "xoxb-", _("Under OAuth & Permissions. It starts with xoxb-."))
    app = _token_field(_("App-level token"), "xapp-", _("Under Basic Information. It starts with xapp-."))
