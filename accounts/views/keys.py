"""Agents' keys and people's tokens."""

from datetime import timedelta

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.actions.keys import issue_key, revoke_key, rotate_key
from accounts.forms.handling import flash_result, post_data
from accounts.forms.keys import KeyForm, RotationForm, TokenForm
from accounts.models import Agent, Key, Role, User
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required, reauthentication_required_to_post
from core.errors import Refusal


def show_once(request: PersonRequest, secret: str, holder: Agent | User) -> HttpResponse:
    """Answer the form itself. To survive a redirect, the secret would have to be in the session."""
    context = {
        "secret": secret,
        "agent": holder if isinstance(holder, Agent) else None,
        "back": _page_of(holder, request.user),
        "base_url": settings.BASE_URL,
    }
    return render(request, "accounts/key.html", context)


@person_required()
@reauthentication_required_to_post
def tokens(request: PersonRequest) -> HttpResponse:
    person, form = request.user, TokenForm(post_data(request), request.user)
    if form.is_valid():
        return show_once(request, issue_key(person, **form.cleaned_data, actor=person), person)
    return render(request, "accounts/tokens.html", {"keys": person.keys.all(), "form": form})


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required
def add(request: PersonRequest, agent_id: int) -> HttpResponse:
    agent, form = get_object_or_404(Agent, pk=agent_id), KeyForm(request.POST)
    if not form.is_valid():
        raise Refusal(_("A key's name is plain text of at most 100 characters."))
    return show_once(request, issue_key(agent, **form.cleaned_data, actor=request.user), agent)


@person_required(Role.ADMIN)
@require_POST
@reauthentication_required
def rotate(request: PersonRequest, key_id: int) -> HttpResponse:
    key, form = get_object_or_404(Key, pk=key_id, user=None), RotationForm(request.POST)
    if not form.is_valid():
        raise Refusal(_("Choose when the old key stops working."))
    overlap = timedelta(hours=form.cleaned_data["overlap_hours"])
    return show_once(request, rotate_key(key, overlap=overlap, actor=request.user), key.holder)


@person_required()
@require_POST
def revoke(request: PersonRequest, key_id: int) -> HttpResponse:
    person = request.user
    key = get_object_or_404(Key.objects.all() if person.is_admin else person.keys.all(), pk=key_id)
    with flash_result(request, _("%s is revoked.") % (key.name or key)):
        revoke_key(key, actor=person)
    return redirect(_page_of(key.holder, person))


def _page_of(holder: Agent | User, viewer: User) -> str:
    if isinstance(holder, Agent):
        return reverse("settings_agent", args=[holder.pk])
    return reverse("settings_tokens") if holder == viewer else reverse("settings_person", args=[holder.pk])
