from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from accounts.models import Role
from accounts.permissions import PersonRequest, for_people
from approvals.actions.organisation import set_media_origins
from approvals.models import MediaOrigin
from audit.errors import Refusal


class OriginsForm(forms.Form):
    origins = forms.CharField(
        label=_("Origins"),
        help_text=_("One to a line, such as https://media.example.com, with no path."),
        required=False,
        max_length=2000,  # They go into a response header, and proxies limit those.
        widget=forms.Textarea({"rows": 5, "class": "mono", "spellcheck": "false"}),
    )


@for_people(Role.ADMIN)
def edit_origins(request: PersonRequest) -> HttpResponse:
    listed = "\n".join(MediaOrigin.objects.values_list("origin", flat=True))
    form = OriginsForm(request.POST if request.method == "POST" else None, initial={"origins": listed})
    if form.is_valid():
        try:
            set_media_origins(form.cleaned_data["origins"].replace(",", " ").split(), actor=request.user)
        except Refusal as refusal:
            form.add_error("origins", str(refusal))
        else:
            messages.success(request, _("The origins are saved."))
            return redirect("media_origins")
    return render(request, "policy/media.html", {"form": form})
