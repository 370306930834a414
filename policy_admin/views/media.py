from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from accounts.forms.handling import post_data, refusals_as_form_errors
from accounts.models import Role
from accounts.permissions import PersonRequest, person_required
from approvals.actions.policies import set_media_origins
from approvals.models import MediaOrigin
from policy_admin.forms import OriginsForm


@person_required(Role.ADMIN)
def edit_origins(request: PersonRequest) -> HttpResponse:
    form = OriginsForm(post_data(request))
    form.show(MediaOrigin.objects.all())
    if form.is_valid():
        with refusals_as_form_errors(form):
            origins = form.cleaned_data["origins"].replace(",", " ").split()
            set_media_origins(origins, check=form.ensure_fresh, actor=request.user)
            messages.success(request, _("The origins are saved."))
            return redirect("media_origins")
    return render(request, "policy_admin/media.html", {"form": form})
