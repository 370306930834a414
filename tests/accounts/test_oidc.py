import time
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions.agents import add_agent
from accounts.actions.enrolment import open_enrolment
from accounts.actions.people import add_person, change_person, set_password
from accounts.authentication import authenticated_recently
from accounts.models import User
from accounts.oidc import exchange
from accounts.oidc.config import Grant
from accounts.oidc.exchange import read_identity
from compliance.verification.live import verify_live
from tests.accounts.provider import arrive, authorise, configure
from tests.accounts.support import add_app, code_for, press, recorded, sign_in, text, try_password, who
from tests.support.cast import PASSWORD, Bot, Caller, Person
from tests.support.enrolment import Login
from tests.support.processes import free_port


@pytest.fixture(autouse=True)
def configured(db, settings, issuer):
    settings.OIDC = configure(issuer)


@pytest.fixture
def proved(monkeypatch):
    """Sets when the provider says it last checked who this is, which a test cannot ask it to say."""

    def set_age(seconds):
        claim = {"auth_time": None if seconds is None else time.time() - seconds}
        monkeypatch.setattr(exchange, "read_identity", lambda token, info: read_identity(token | claim, info))

    return set_age


def access(name="sso-user"):
    person = User.objects.get(username=name)
    return person.roles, person.team_names


def asked_for(browser):
    return parse_qs(urlsplit(browser.get(reverse("oidc_start"), headers={"Host": "localhost:1"}).url).query)


def test_groups_give_a_new_person_roles_and_teams(issuer):
    page = arrive(issuer, groups=["engineering", "accounting", "unmapped"])
    assert (who(page.client), page.wsgi_request.path) == ("sso-user", "/settings/tokens/")
    [created] = recorded("user.created")
    assert (created["roles"], created["teams"]) == access() == (["reviewer"], ["finance", "ops"])
    assert len(recorded("user.linked")) == 1
    assert recorded("user.signed_in")[0]["methods"] == ["oidc"]


def test_the_request_uses_pkce_and_the_base_url(settings):
    asked = asked_for(Client())
    assert asked["redirect_uri"] == [f"{settings.BASE_URL}/accounts/oidc/callback/"]
    assert asked["code_challenge_method"] == ["S256"]
    assert "prompt" not in asked


@pytest.mark.parametrize(
    "groups", [[], ["unmapped"], ["accounting"], None, {"engineering": 1}, [["engineering"]]]
)
def test_somebody_whom_no_group_gives_a_role_gets_no_account(issuer, groups):
    assert "None of your groups" in text(arrive(issuer, groups=groups))
    assert not User.objects.exists()


def test_each_sign_in_follows_the_groups_and_leaves_other_teams_alone(issuer):
    arrive(issuer)
    change_person(User.objects.get(), teams=["ops", "by-hand"], actor=None)
    for _ in range(2):
        arrive(issuer, groups=["Sayso Admins", "accounting"])
    assert access() == (["admin"], ["by-hand", "finance"])
    assert len(recorded("user.changed")) == 2


def test_losing_every_group_takes_the_roles_away(issuer):
    arrive(issuer)
    assert who(arrive(issuer, groups=[]).client) is None
    [change] = recorded("user.changed")
    assert (change["roles"], change["teams"]) == access() == ([], [])
    assert len(recorded("user.sign_in_failed")) == 1


def test_losing_every_group_ends_personal_agents_and_enrols_no_more(issuer):
    browser = arrive(issuer).client
    open_enrolment(policy="default", team=None, actor=None)
    laptop = Caller(add_agent("laptop", owner=User.objects.get(), personal=True, actor=None)[1])
    arrive(issuer, groups=[])
    assert laptop.get("/requests").status_code == 401
    assert "no longer has access" in text(Login().answer(browser))


def test_a_group_can_let_developers_in_without_a_role(issuer, settings, use_policy, agent):
    settings.OIDC = replace(settings.OIDC, groups={"developers": Grant(sign_in=True)})
    use_policy("version: 1\ntiers: {medium: {role: owner}}")
    browser = arrive(issuer, groups=["developers"]).client
    laptop = Caller(add_agent("laptop", owner=User.objects.get(), personal=True, actor=None)[1])
    own = laptop.post("/requests", {"tool": "Bash", "arguments": {"command": "rm a"}}).json()
    assert (access(), own["requirements"]["seats"][0]["role"]) == (([], []), "owner")
    assert [browser.get(f"/requests/{each['id']}/").status_code for each in (own, agent.ask())] == [200, 404]
    assert who(arrive(issuer, groups=["developers"]).client) == "sso-user"
    assert who(arrive(issuer, groups=[]).client) is None
    assert laptop.get("/requests").status_code == 401
    assert not verify_live().problem


def test_losing_every_group_ends_deciding_as_an_owner(issuer, use_policy):
    arrive(issuer)
    use_policy("tiers: {medium: {role: owner}}")
    bot = Bot(owner=SimpleNamespace(model=User.objects.get()))
    waiting = bot.ask()
    arrive(issuer, groups=[])
    assert [each["requirements"]["role"] for each in (waiting, bot.read(waiting), bot.ask())] == [
        "owner",
        "reviewer",
        "reviewer",
    ]
    assert verify_live().problem == ""


def test_groups_cannot_remove_the_last_admin(issuer):
    arrive(issuer, groups=["Sayso Admins", "engineering"])
    assert "You stay one until there is another" in text(arrive(issuer, groups=[]))
    assert access() == (["admin"], [])
    Person("successor", "admin")
    arrive(issuer)
    assert access() == (["reviewer"], ["ops"])


def test_a_verified_address_links_the_local_account_and_ends_its_password(issuer, auditor):
    assert who(arrive(issuer, email="Auditor@example.com").client) == "auditor"
    assert access("auditor") == (["reviewer"], ["ops"])
    assert who(try_password("auditor").client) is None


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "admin@example.com", "email_verified": False},
        {"email": "admin@example.com", "email_verified": "false"},
        {"email": "admin@example.com", "email_verified": None},
        {"preferred_username": "ADMIN"},
    ],
)
def test_a_likeness_does_not_take_over_a_local_account(issuer, admin, claims):
    page = arrive(issuer, **claims)
    assert "cannot tell that it is yours" in text(page)
    assert (who(page.client), User.objects.count(), who(sign_in(admin))) == (None, 1, "admin")


def test_an_address_that_only_looks_the_same_links_nothing(issuer, supervisor):
    assert who(arrive(issuer, email="\u017fupervisor@example.com").client) != "supervisor"


def test_a_second_subject_with_the_same_address_does_not_get_the_account(issuer):
    arrive(issuer)
    assert who(arrive(issuer, "another", email="sso-user@example.com").client) is None


def test_the_same_subject_at_another_issuer_is_another_person(issuer, settings):
    arrive(issuer)
    settings.OIDC = configure(other := issuer.replace("127.0.0.1", "localhost"))
    assert (
        who(arrive(other, preferred_username="stranger", email="stranger@example.com").client) == "stranger"
    )


def test_an_unverified_address_is_not_kept_unless_the_provider_is_trusted(issuer, settings):
    arrive(issuer, "one", email_verified=False)
    settings.OIDC = configure(issuer, TRUST_EMAIL="true")
    arrive(issuer, "two", email_verified=None)
    assert [person.email for person in User.objects.all()] == ["", "two@example.com"]


def test_changing_name_or_address_at_the_provider_changes_nothing_here(issuer):
    arrive(issuer)
    arrive(issuer, preferred_username="renamed", email="elsewhere@example.com")
    assert list(User.objects.values_list("username", "email")) == [("sso-user", "sso-user@example.com")]


@pytest.mark.parametrize("name", ["two words", "a\x00b", "x" * 200, 7.5, ["a"]], ids=range(5))
def test_a_name_that_cannot_be_used_is_explained(issuer, name):
    assert "notice error" in text(arrive(issuer, preferred_username=name))
    assert not User.objects.exists()


def test_the_provider_cannot_let_a_deactivated_person_in(issuer):
    arrive(issuer)
    change_person(User.objects.get(), active=False, actor=None)
    page = arrive(issuer)
    assert "deactivated" in text(page)
    assert who(page.client) is None


def test_there_is_no_reset_by_mail_round_the_provider(issuer, mail_server):
    browser = arrive(issuer).client
    press(Client(), "password_forgotten", email="sso-user@example.com")
    assert not mail_server
    assert browser.get(reverse("settings_password")).status_code == 404


def test_a_password_from_the_command_line_is_the_way_in_when_the_provider_is_down(issuer, settings):
    arrive(issuer)
    set_password(User.objects.get(), PASSWORD)
    assert who(try_password("sso-user").client) == "sso-user"


def test_a_provider_that_is_down_is_explained(settings):
    settings.OIDC = configure(f"http://127.0.0.1:{free_port()}")
    assert "Signing in with Example ID failed" in text(Client().get(reverse("oidc_start"), follow=True))


def test_a_token_from_another_issuer_is_refused(issuer, settings):
    settings.OIDC = configure(f"{issuer}/")
    assert "failed" in text(arrive(issuer))
    assert not User.objects.exists()


def test_an_answer_works_only_in_the_browser_that_asked(issuer):
    answer = authorise(Client(), sub="sso-user")
    assert "another browser" in text(Client().get(answer, follow=True))


def test_saying_no_at_the_provider_leads_back_to_sign_in(client):
    assert "cancelled" in text(client.get(authorise(client, action="deny"), follow=True))


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["engineering"]}}),
        ("https://example.com/groups", {"https://example.com/groups": "engineering"}),
    ],
)
def test_groups_can_come_from_any_claim(issuer, settings, claim, claims):
    settings.OIDC = configure(issuer, GROUPS_CLAIM=claim)
    arrive(issuer, groups=["Sayso Admins"], **claims)
    assert access() == (["reviewer"], ["ops"])


def test_the_token_and_the_user_info_must_agree():
    with pytest.raises(ValueError, match="different people"):
        read_identity({"sub": "a"}, {"sub": "b"})
    verified_another = {"sub": "a", "email": "a@example.com", "email_verified": True}
    assert not read_identity(verified_another, {"sub": "a", "email": "b@example.com"}).email_verified


class TestConfirming:
    @pytest.mark.parametrize(("age", "recent"), [(5, True), (3600, False), (None, False)])
    def test_a_sign_in_is_only_as_recent_as_the_provider_says(self, issuer, proved, age, recent):
        proved(age)
        assert authenticated_recently(arrive(issuer).wsgi_request) is recent

    @pytest.mark.parametrize("age", [0, None])
    def test_the_provider_is_told_to_ask_again(self, issuer, proved, age):
        proved(3600)
        browser = arrive(issuer).client
        assert "Confirm with Example ID" in text(browser.get(reverse("confirm_identity")))
        proved(age)
        assert authenticated_recently(arrive(issuer, browser=browser).wsgi_request)
        assert recorded("user.identity_confirmed")[0]["methods"] == ["oidc"]
        asked = asked_for(browser)
        assert (asked["prompt"], asked["max_age"]) == (["login"], ["0"])

    @pytest.mark.parametrize(
        ("age", "subject", "words"), [(3600, "sso-user", "did not ask"), (0, "another", "not the account")]
    )
    def test_an_old_session_or_another_person_confirms_nothing(self, issuer, proved, age, subject, words):
        proved(3600)
        browser = arrive(issuer).client
        proved(age)
        page = arrive(issuer, subject, browser=browser)
        assert words in text(page)
        assert (who(browser), authenticated_recently(page.wsgi_request)) == ("sso-user", False)

    def test_somebody_with_nothing_to_confirm_with_is_told_what_to_do(self, client):
        client.force_login(add_person("bare", roles=[], actor=None))
        assert "sayso user password" in text(client.get(reverse("confirm_identity")))


class TestSecondFactors:
    def test_one_added_here_is_asked_for_after_the_provider(self, issuer, proved):
        proved(0)
        secret, _ = add_app(arrive(issuer).client)
        browser = arrive(issuer).client
        assert who(browser) is None
        press(browser, "mfa_authenticate", code=code_for(secret))
        assert who(browser) == "sso-user"

    def test_the_requirement_can_be_left_to_the_provider(self, issuer, settings, reviewer):
        settings.REQUIRE_SECOND_FACTOR = True
        browser = arrive(issuer).client
        assert browser.get("/api/v1/requests").status_code == 403
        settings.OIDC = configure(issuer, CHECKS_SECOND_FACTOR="true")
        assert browser.get("/api/v1/requests").status_code == 200
        assert reviewer.get("/requests").status_code == 403


@pytest.mark.parametrize("sign", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_groups_that_were_too_many_to_send_change_nothing(issuer, sign):
    arrive(issuer)
    httpx.put(f"{issuer}/users/sso-user", json=sign, timeout=60).raise_for_status()
    browser = Client()
    page = browser.get(authorise(browser, sub="sso-user"), follow=True)
    assert "because you are in too many" in text(page)
    assert (who(browser), access(), recorded("user.changed")) == (None, (["reviewer"], ["ops"]), [])


def test_an_address_that_is_verified_later_is_filled_in_once_unless_it_is_anothers(issuer, admin):
    def address_after(**claims):
        assert who(arrive(issuer, **claims).client) == "sso-user"
        return User.objects.get(username="sso-user").email

    assert address_after(email_verified=False) == address_after(email_verified=False) == ""
    assert address_after(email="ADMIN@example.com") == address_after(email="not an address") == ""
    assert address_after() == address_after(email="other@example.com") == "sso-user@example.com"
