from hashlib import sha256

import pytest
from django.apps import apps
from django.urls import reverse
from django.utils import timezone

from accounts.actions.keys import issue_key
from accounts.models import Key
from core.errors import NotPermitted
from tests.accounts.support import press, recorded, secret_on, sign_in, text
from tests.support.cast import Caller, refusal


def works(secret):
    return Caller(secret).get("/requests").status_code == 200


@pytest.mark.parametrize("kind", ["agent", "user"])
def test_a_secret_is_shown_once_and_kept_nowhere(console, agent, kind):
    form = ("settings_key_add", agent.model.pk) if kind == "agent" else ("settings_tokens",)
    page = press(console, *form, name="laptop", scopes="decide")
    secret = secret_on(page)
    assert secret.startswith(f"sayso_{kind}_")
    assert works(secret)
    assert page["Cache-Control"] == "no-store"
    assert Key.objects.get(name="laptop").digest == sha256(secret.encode()).hexdigest()
    stored = [list(model.objects.values()) for model in apps.get_models()]
    assert secret[-30:] not in str([stored, dict(console.session), console.cookies])
    assert "messages" not in page.cookies
    assert secret not in text(console.get(page.context["back"]))


def test_the_page_offers_the_scopes_that_a_person_can_use_and_an_end(reviewer, clock):
    browser = sign_in(reviewer)
    assert "Tick at least one" in text(press(browser, "settings_tokens", days=30))
    assert "not one of the available" in text(press(browser, "settings_tokens", scopes="agents"))
    secret = secret_on(press(browser, "settings_tokens", scopes="decide", days=30))
    assert reviewer.model.keys.latest("pk").scopes == ["decide"]
    assert works(secret)
    clock(days=30)
    assert not works(secret)


def test_both_keys_work_until_the_overlap_ends(clock, console, agent):
    new = secret_on(press(console, "settings_key_rotate", agent.model.keys.get().pk, overlap_hours=1))
    clock(minutes=59)
    assert (works(agent.secret), works(new)) == (True, True)
    clock(minutes=1)
    assert (works(agent.secret), works(new)) == (False, True)


def test_a_key_is_rotated_once_and_its_overlap_can_be_cut_short(console, agent):
    pk = agent.model.keys.get().pk
    assert press(console, "settings_key_rotate", pk, overlap_hours=99999).status_code == 400
    press(console, "settings_key_rotate", pk, overlap_hours=24)
    assert press(console, "settings_key_rotate", pk, overlap_hours=168).status_code == 409
    press(console, "settings_key_revoke", pk)
    assert refusal(agent.get("/requests")) == (401, "unauthenticated")
    assert [entry["key"] for entry in recorded("key.revoked")] == [pk, pk]


def test_a_person_revokes_their_own_token_and_no_other_key(reviewer, outsider, agent):
    browser = sign_in(reviewer)
    for key in Key.objects.all():
        press(browser, "settings_key_revoke", key.pk)
    assert [works(caller.secret) for caller in (reviewer, outsider, agent)] == [False, True, True]


def test_an_admin_can_revoke_somebodys_token_but_never_get_one(console, admin, reviewer):
    pk = reviewer.model.keys.get().pk
    assert press(console, "settings_key_rotate", pk, overlap_hours=1).status_code == 404
    with pytest.raises(NotPermitted):
        issue_key(reviewer.model, actor=admin.model)
    press(console, "settings_key_revoke", pk)
    assert not works(reviewer.secret)


def test_a_token_does_not_open_the_pages(admin, client):
    page = client.get(reverse("settings_tokens"), headers={"Authorization": f"Bearer {admin.secret}"})
    assert page.url.startswith(reverse("account_login"))


def test_last_use_is_kept_to_the_minute(clock, agent):
    first = timezone.now()
    for seconds, expected in ((0, 0), (30, 0), (31, 61)):
        clock(seconds=seconds)
        agent.get("/requests")
        assert (Key.objects.get().last_used_at - first).total_seconds() == pytest.approx(expected)


def test_unknown_keys_are_rate_limited_without_shutting_out_known_ones(clock, agent, settings):
    settings.MAX_UNKNOWN_KEYS_PER_MINUTE = 3
    answers = [Caller(secret).get("/requests") for secret in ("sayso_agent_0", "", "ü", agent.secret[:-1])]
    assert [answer.status_code for answer in answers] == [401, 401, 401, 429]
    assert 0 < int(answers[-1]["Retry-After"]) <= 60
    assert works(agent.secret)
    clock(seconds=60)
    assert Caller("sayso_agent_0").get("/requests").status_code == 401
