from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from accounts.forms.handling import flash_result, post_data, refusals_as_form_errors
from accounts.models import Role, User
from accounts.permissions import PersonRequest, person_required
from accounts.views.confirm import reauthentication_required, reauthentication_required_to_post
from core.errors import Refusal
from notifications.encryption import SlackTokens
from notifications.errors import Undelivered
from notifications.forms import SlackTokensForm
from notifications.models import Destination, Kind, SlackAccount, SlackWorkspace
from notifications.slack import actions, api
from notifications.slack.links import Link


@person_required(Role.ADMIN)
@reauthentication_required_to_post
def edit_workspace(request: PersonRequest) -> HttpResponse:
    form = SlackTokensForm(post_data(request))
    if form.is_valid():
        with refusals_as_form_errors(form):
            connected = actions.connect_workspace(SlackTokens(**form.cleaned_data), actor=request.user)
            messages.success(
                request, _("Both tokens work. Connected to %(name)s.") % {"name": connected.name}
            )
            return redirect("slack")
    manifest = api.MANIFEST.read_text()
    query = urlencode({"new_app": 1, "manifest_json": " ".join(manifest.split())})
    context = {
        "form": form,
        "workspace": SlackWorkspace.objects.first(),
        "channels": Destination.objects.filter(kind=Kind.SLACK).order_by("name", "pk"),
        "accounts": SlackAccount.objects.select_related("person").order_by("person__username"),
        "manifest": manifest,
        "create_url": f"https://api.slack.com/apps?{query}",
    }
    return render(request, "notifications/slack.html", context)


@person_required(Role.ADMIN)
@require_POST
def check_tokens(request: PersonRequest) -> HttpResponse:
    workspace = get_object_or_404(SlackWorkspace)
    try:
        actions.check_tokens(SlackTokens.decrypt(workspace.sealed_tokens))
    except (Refusal, Undelivered) as error:
        messages.error(request, str(error))
    else:
        messages.success(request, _("Both tokens work."))
    return redirect("slack")


@person_required(Role.ADMIN)
@require_POST
def disconnect(request: PersonRequest) -> HttpResponse:
    with flash_result(request, _("Slack is disconnected.")):
        actions.disconnect_workspace(actor=request.user)
    return redirect("slack")


@person_required()
@reauthentication_required
def link_account(request: PersonRequest, token: str) -> HttpResponse:
    if request.method != "POST":
        context = {"link": Link.read(token), "workspace": get_object_or_404(SlackWorkspace)}
        return render(request, "notifications/slack_link.html", context)
    with flash_result(request, _("Linked. You can now decide in Slack.")):
        actions.link_account(token, actor=request.user)
    return redirect("notification_preferences")


@person_required()
@require_POST
def unlink_account(request: PersonRequest, pk: int | None = None) -> HttpResponse:
    person = request.user if pk is None else get_object_or_404(User, pk=pk)
    actions.unlink_account(person, actor=request.user)
    messages.success(request, _("Unlinked."))
    return redirect("notification_preferences" if pk is None else "slack")
