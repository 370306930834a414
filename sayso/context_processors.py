"""The links at the top of every page."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from approvals.eligibility import has_inbox, may_be_asked


class NavigationLink(NamedTuple):
    label: Any
    url_name: str
    shown_to: Callable[[User], bool]
    also_under: str = ""


MAIN = [
    NavigationLink(_("Inbox"), "inbox", has_inbox, also_under="/requests/"),
    NavigationLink(_("Agents"), "agents", has_inbox),
    NavigationLink(_("Policy"), "policy", lambda person: person.is_admin or person.is_auditor),
    NavigationLink(_("Oversight"), "oversight", lambda person: person.is_supervisor or person.is_auditor),
    NavigationLink(_("Audit"), "audit", lambda person: person.is_auditor),
]

# Gathered under Settings.
SETTINGS = [
    NavigationLink(_("Your account"), "settings_security", lambda person: True),
    NavigationLink(_("Your tokens"), "settings_tokens", lambda person: True),
    NavigationLink(_("Your machines"), "settings_machines", lambda person: True),
    NavigationLink(_("Notifications"), "notification_preferences", lambda person: True),
    NavigationLink(_("Away"), "away", may_be_asked),
    NavigationLink(_("People"), "settings_people", lambda person: person.is_admin),
    NavigationLink(_("Teams"), "settings_teams", lambda person: person.is_admin),
    NavigationLink(_("Agents and keys"), "settings_agents", lambda person: person.is_admin),
    NavigationLink(_("Enrolment"), "settings_enrolment", lambda person: person.is_admin),
    NavigationLink(_("Destinations"), "destinations", lambda person: person.is_admin),
    NavigationLink(_("Slack"), "slack", lambda person: person.is_admin),
    NavigationLink(_("Erasure"), "erasure", lambda person: person.is_admin),
    NavigationLink(_("Media"), "media_origins", lambda person: person.is_admin),
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    person = getattr(request, "user", None)
    if not isinstance(person, User):
        return {}
    return {
        "main_links": _show(MAIN, person, request.path),
        "settings_links": _show(SETTINGS, person, request.path),
    }


def _show(links: list[NavigationLink], person: User, path: str) -> list[dict[str, Any]]:
    shown = []
    for link in links:
        if link.shown_to(person):
            url = reverse(link.url_name)
            under = (url != "/" and path.startswith(url)) or (
                link.also_under and path.startswith(link.also_under)
            )
            shown.append({"label": link.label, "url": url, "current": path == url or bool(under)})
    return shown
