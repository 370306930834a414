"""allauth's pages are named one by one, so that those for signing up or changing an address do not exist."""

from allauth.account.views import logout
from allauth.mfa.webauthn.views import login_webauthn
from django.urls import include, path
from django.views.generic import RedirectView

from accounts import api
from accounts.views import (
    agents,
    confirm,
    enrolment,
    join,
    keys,
    oidc,
    passwords,
    people,
    security,
    sign_in,
    teams,
)
from accounts.views.passkeys import takes_passkey

signing_in = [
    path("login/", sign_in.SignInView.as_view(), name="account_login"),
    path("login/second-factor/", takes_passkey(sign_in.SecondFactorView.as_view()), name="mfa_authenticate"),
    path("login/passkey/", takes_passkey(login_webauthn), name="mfa_login_webauthn"),
    path("logout/", logout, name="account_logout"),
    path("confirm/", confirm.confirm_identity, name="confirm_identity"),
    path("oidc/", oidc.start, name="oidc_start"),
    path("oidc/callback/", oidc.callback, name="oidc_callback"),
    path("password/", passwords.forgotten, name="password_forgotten"),
    path("password/<int:person_id>/<slug:token>/", passwords.reset, name="password_reset"),
]

own_account = [
    # allauth comes back to this name after adding a second factor.
    path("", RedirectView.as_view(pattern_name="settings_security"), name="mfa_index"),
    path("security/", security.security, name="settings_security"),
    path("security/password/", passwords.change, name="settings_password"),
    path("security/app/", security.add_app, name="mfa_activate_totp"),
    path("security/passkey/", security.add_passkey, name="mfa_add_webauthn"),
    path("security/factors/<int:factor_id>/remove/", security.remove_factor, name="settings_factor_remove"),
    path("security/recovery-codes/", security.recovery_codes, name="mfa_view_recovery_codes"),
    path("security/recovery-codes/renew/", security.renew_codes, name="settings_codes_renew"),
    path("tokens/", keys.tokens, name="settings_tokens"),
    path("keys/<int:key_id>/revoke/", keys.revoke, name="settings_key_revoke"),
    path("machines/", enrolment.machines, name="settings_machines"),
    path("machines/<int:agent_id>/revoke/", enrolment.revoke, name="settings_machine_revoke"),
]

administration = [
    path("people/", people.people, name="settings_people"),
    path("people/invite/", people.invite, name="settings_invite"),
    path("people/invitations/<int:invitation_id>/withdraw/", people.withdraw, name="settings_withdraw"),
    path("people/<int:person_id>/", people.person, name="settings_person"),
    path("people/<int:person_id>/deactivate/", people.deactivate, name="settings_person_deactivate"),
    path("people/<int:person_id>/reactivate/", people.reactivate, name="settings_person_reactivate"),
    path("people/<int:person_id>/reset-factors/", people.reset_factors, name="settings_person_reset"),
    path("teams/", teams.teams, name="settings_teams"),
    path("teams/<int:team_id>/remove/", teams.remove, name="settings_team_remove"),
    path("agents/", agents.agents, name="settings_agents"),
    path("agents/add/", agents.add, name="settings_agent_add"),
    path("agents/<int:agent_id>/", agents.agent, name="settings_agent"),
    path("agents/<int:agent_id>/deactivate/", agents.deactivate, name="settings_agent_deactivate"),
    path("agents/<int:agent_id>/reactivate/", agents.reactivate, name="settings_agent_reactivate"),
    path("agents/<int:agent_id>/observe/", agents.observe, name="settings_agent_observe"),
    path("agents/<int:agent_id>/enforce/", agents.enforce, name="settings_agent_enforce"),
    path("agents/<int:agent_id>/keys/", keys.add, name="settings_key_add"),
    path("agents/keys/<int:key_id>/rotate/", keys.rotate, name="settings_key_rotate"),
    path("enrolment/", enrolment.configure, name="settings_enrolment"),
]

urlpatterns = [
    path("api/v1/enrolment/device-code", api.DeviceAuthorizationView.as_view()),
    path("api/v1/enrolment/token", api.DeviceTokenView.as_view()),
    path("enrol/", enrolment.enrol, name="enrol"),
    path("join/<slug:token>/", join.join, name="join"),
    path("accounts/", include(signing_in)),
    path("settings/", include(own_account + administration)),
]
