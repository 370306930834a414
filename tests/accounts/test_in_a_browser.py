"""What only a real browser shows: passkeys, the content policy, the websocket and accessibility."""

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from accounts.actions.invitations import invite
from accounts.models import Role
from tests.accounts import provider
from tests.accounts.support import code_for, recorded
from tests.support.browser import DESKTOP, PHONE, assert_accessible
from tests.support.cast import PASSWORD

pytestmark = pytest.mark.sqlite_only

OPENS_SOCKET = """() => new Promise((resolve) => {
    const socket = new WebSocket(`ws://${location.host}/live/`);
    socket.onmessage = () => resolve(true);
    socket.onclose = () => resolve(false);
})"""


def click(page, name):
    page.locator("main").get_by_role("button", name=name).or_(
        page.locator("main").get_by_role("link", name=name)
    ).first.click()


def arrives_at(page, heading):
    """Checks the page wide and light, then narrow and dark."""
    expect(page.get_by_role("heading", level=1)).to_contain_text(heading)
    page.wait_for_load_state()
    for viewport, scheme in ((PHONE, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(viewport)
        page.emulate_media(color_scheme=scheme)
        assert_accessible(page)


def type_password(page, name):
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Sign in")


def sign_out(page):
    page.locator(".menu summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def plug_in_authenticator(page):
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(["hasResidentKey", "hasUserVerification", "isUserVerified"], True)
    options = {"protocol": "ctap2", "transport": "internal", **abilities}
    devtools.send("WebAuthn.addVirtualAuthenticator", {"options": options})


def test_an_admin_invites_somebody_and_rotates_a_key(visit, admin, reviewer, agent):
    invite("waiting@example.com", roles=[Role.AUDITOR], actor=admin.model)
    page = visit(admin, reverse("settings_people"))
    arrives_at(page, "People")
    click(page, "Invite somebody")
    arrives_at(page, "Confirm who you are")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Confirm")
    arrives_at(page, "Invite somebody")
    page.get_by_label("E-mail address").fill("new@example.com")
    click(page, "Invite")
    arrives_at(page, "An invitation for new@example.com")
    arrives_at(visit(None, page.locator("#secret").inner_text()), "Make your account")

    for path, heading in [
        (reverse("settings_person", args=[reviewer.model.pk]), "reviewer"),
        (reverse("settings_teams"), "Teams"),
        (reverse("settings_tokens"), "Your tokens"),
        (reverse("settings_password"), "Change your password"),
        (reverse("account_logout"), "Sign out"),
        (reverse("settings_agent_add"), "Add an agent"),
        (reverse("settings_agents"), "Agents and keys"),
    ]:
        page.goto(path)
        arrives_at(page, heading)

    click(page, "deploy-bot")
    arrives_at(page, "deploy-bot")
    click(page, "Rotate")
    assert_accessible(page)
    click(page, "Make the new key")
    arrives_at(page, "A key for deploy-bot")
    key = page.inner_text("#secret")
    page.reload()
    expect(page.locator("#secret")).to_have_text(key)
    click(page, "Done")
    arrives_at(page, "deploy-bot")
    expect(page.locator("tbody tr")).to_have_count(2)
    assert "sayso_agent_" not in str([page.context.cookies(), page.evaluate("JSON.stringify(localStorage)")])


class TestWithEveryWayIn:
    @pytest.fixture
    def server_env(self, server_env, issuer):
        mail = {"SAYSO_EMAIL_URL": "smtp://127.0.0.1:1", "SAYSO_EMAIL_FROM": "sayso@example.com"}
        return server_env | provider.variables(issuer) | mail | {"SAYSO_REQUIRE_SECOND_FACTOR": "true"}

    def test_a_passkey_is_required_added_and_used_in_every_way(self, visit, server, reviewer):
        host = server.url.replace("127.0.0.1", "localhost")
        page = visit(None, f"{host}/")
        plug_in_authenticator(page)
        arrives_at(page, "Sign in")
        type_password(page, "reviewer")
        arrives_at(page, "Your account")
        assert not page.evaluate(OPENS_SOCKET)
        click(page, "Add a passkey")
        arrives_at(page, "Add a passkey")
        page.get_by_label("Name").fill("Laptop")
        page.keyboard.press("Enter")
        arrives_at(page, "Recovery codes")
        assert page.evaluate(OPENS_SOCKET)

        sign_out(page)
        page.goto(host + reverse("settings_tokens"))
        click(page, "Use a passkey")
        expect(page.get_by_role("heading", name="Your tokens")).to_be_visible()

        sign_out(page)
        page.goto(host + reverse("settings_security"))
        type_password(page, "reviewer")
        arrives_at(page, "One more step")
        click(page, "Use a passkey")
        arrives_at(page, "Your account")

        page.goto(f"{host}{reverse('confirm_identity')}?next={reverse('settings_tokens')}")
        click(page, "Use a passkey")
        expect(page.get_by_role("heading", name="Your tokens")).to_be_visible()
        methods = [
            entry["methods"] for entry in recorded("user.signed_in") + recorded("user.identity_confirmed")
        ]
        assert methods == [["password"], ["webauthn"], ["password", "webauthn"], ["webauthn"]]

    def test_somebody_arrives_through_the_provider_and_sets_up_an_app(self, visit, issuer):
        provider.describe(issuer, "sso-user", groups=["engineering"])
        page = visit(None, reverse("password_forgotten"))
        # The provider's page asks the internet for its styles.
        page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
        arrives_at(page, "Reset your password")
        click(page, "Back to sign-in")
        click(page, "Continue with Example ID")
        answer_provider(page)
        expect(page.get_by_role("alert")).to_contain_text("needs a second factor")

        page.goto(f"{reverse('confirm_identity')}?next={reverse('mfa_activate_totp')}")
        arrives_at(page, "Confirm who you are")
        click(page, "Confirm with Example ID")
        answer_provider(page)
        arrives_at(page, "Set up an authenticator app")
        page.get_by_label("The code").fill(code_for(page.locator("#secret").inner_text()))
        click(page, "Turn it on")
        expect(page.get_by_role("heading", name="Recovery codes")).to_be_visible()

        page.goto(reverse("mfa_add_webauthn"))
        expect(page.get_by_text("Passkeys need a host name")).to_be_visible()

        # A passkey is a second factor for this person, and no way round the provider.
        page.context.add_cookies([cookie | {"domain": "localhost"} for cookie in page.context.cookies()])
        page.unroute_all()
        plug_in_authenticator(page)
        page.goto(page.url.replace("127.0.0.1", "localhost"))
        click(page, "Add the passkey")
        expect(page.get_by_text("Your passkey is added")).to_be_visible()
        sign_out(page)
        click(page, "Use a passkey")
        expect(page.get_by_role("alert")).to_have_text("Your account signs in with Example ID.")


def answer_provider(page):
    page.locator("input[name=sub]").fill("sso-user")
    page.keyboard.press("Enter")
