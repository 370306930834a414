import pytest
from django.core.exceptions import ImproperlyConfigured

from accounts.models import Role
from accounts.oidc import config
from tests.accounts.provider import configure

ISSUER = "https://id.example.com"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"CLIENT_SECRET": ""}, "also needs SAYSO_OIDC_CLIENT_SECRET"),
        ({"ISSUER": "http://id.example.com"}, "SAYSO_OIDC_ISSUER"),
        ({"ISSUER": "https://["}, "SAYSO_OIDC_ISSUER"),
        ({"ISSUER": f"{ISSUER}/.well-known/openid-configuration"}, "without /.well-known/"),
        ({"GROUPS": "admins=admin"}, "must be JSON"),
        ({"GROUPS": '{"a": ["admin"]}'}, "group 'a': give lists"),
        ({"GROUPS": '{"a": {"role": ["admin"]}}'}, "group 'a': give lists"),
        ({"GROUPS": '{"a": {"roles": ["root"]}}'}, "'root' is not one of"),
        ({"GROUPS": '{"a": {"roles": ["admin"], "teams": ["Two Words"]}}'}, "not a team's name"),
        ({"GROUPS": '{"a": {"teams": ["ops"]}}'}, "nobody could sign in"),
    ],
)
def test_a_bad_setting_stops_start_up_and_is_named(given, words):
    with pytest.raises(ImproperlyConfigured, match=words):
        configure(ISSUER, **given)


def test_the_secret_stays_out_of_tracebacks():
    assert "s3cret" not in repr(configure(ISSUER))


def test_groups_can_give_every_role():
    assert tuple(Role) == config.ROLES
