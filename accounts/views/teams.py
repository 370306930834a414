from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.actions.teams import add_team, remove_team
from accounts.forms.handling import flash_result, post_data, refusals_as_form_errors
from accounts.forms.people import TeamForm
from accounts.models import Role, Team
from accounts.permissions import PersonRequest, person_required


@person_required(Role.ADMIN)
def teams(request: PersonRequest) -> HttpResponse:
    form = TeamForm(post_data(request))
    if form.is_valid():
        with refusals_as_form_errors(form):
            team = add_team(form.cleaned_data["name"], actor=request.user)
            messages.success(
                request, _("The %s team is added. Put people in it from their own pages.") % team
            )
            return redirect("settings_teams")
    context = {"teams": Team.objects.prefetch_related("members", "agents"), "form": form}
    return render(request, "accounts/teams.html", context)


@person_required(Role.ADMIN)
@require_POST
def remove(request: PersonRequest, team_id: int) -> HttpResponse:
    team = get_object_or_404(Team, pk=team_id)
    with flash_result(request, _("The %s team is removed.") % team):
        remove_team(team, actor=request.user)
    return redirect("settings_teams")
