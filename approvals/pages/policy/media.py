from collections.abc import Iterable

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from accounts.models import Role
from accounts.pages.editing import EditForm
from accounts.pages.forms import posted, refusals_on
from accounts.permissions import PersonRequest, for_people
from approvals.actions.organisation import set_media_origins
from approvals.models import MediaOrigin


class OriginsForm(EditForm):
    origins = forms.CharField(
        label=_("Origins"),
        help_text=_("One to a line, such as https://media.example.com, with no path."),
        required=False,
        max_length=2000,  # They go into a response header, and proxies limit those.
        widget=forms.Textarea({"rows": 5, "class": "mono", "spellcheck": "false"}),
    )

    def describe(self, subject: Iterable[MediaOrigin]) -> dict[str, str]:
        return {"origins": "\n".join(sorted(each.origin for each in subject))}


@for_people(Role.ADMIN)
def edit_origins(request: PersonRequest) -> HttpResponse:
    form = OriginsForm(posted(request))
    form.show(MediaOrigin.objects.all())
    if form.is_valid():
        with refusals_on(form):
            origins = form.cleaned_data["origins"].replace(",", " ").split()
            set_media_origins(origins, check=form.ensure_fresh, actor=request.user)
            messages.success(request, _("The origins are saved."))
            return redirect("media_origins")
    return render(request, "policy/media.html", {"form": form})
