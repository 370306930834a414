"""allauth's sign-in pages, with Sayso's words and ways in."""

from typing import Any

from allauth.account import views
from allauth.mfa.base.views import AuthenticateView
from django.conf import settings
from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest
from django.utils.translation import gettext as _

from accounts.forms.sign_in import SignInForm
from accounts.second_factors import kinds_of
from accounts.views.passkeys import record_if_refused


class SignInView(views.LoginView):  # type: ignore[misc]
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {**super().get_context_data(**kwargs), "can_reset": settings.EMAIL_ENABLED}


class SecondFactorView(AuthenticateView):  # type: ignore[misc]
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        response = super().dispatch(request, *args, **kwargs)
        # With no factor left, allauth sends the browser to the sign-in page, which would send it back here.
        if hasattr(self, "stage") and not kinds_of(self.stage.login.user):
            messages.info(request, _("Your second factors have been reset. Sign in again."))
            return self.stage.abort()
        return response

    def form_invalid(self, form: Form) -> Any:
        record_if_refused(form, self.stage.login.user, self.request)
        return super().form_invalid(form)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context, kinds = super().get_context_data(**kwargs), kinds_of(self.stage.login.user)
        options = context["js_data"]["request_options"] if "webauthn" in kinds else None
        return {**context, "has_app": "totp" in kinds, "passkey_options": options}
