import pytest

from accounts.actions.people import add_person, change_person
from accounts.models import User
from approvals.judging import find_requester
from core.errors import Refusal
from tests.accounts.support import try_password, who
from tests.support.cast import PASSWORD

NAMES = ["Émile", "emile", "Straße", "ΟΔΥΣΣΕΥΣ", "İpek", "Ǆemal", "Мария", "a_b", "axb"]


@pytest.fixture
def people(db):
    User.objects.bulk_create(User(username=name) for name in NAMES)


def found(**condition):
    return set(User.objects.filter(**condition).values_list("username", flat=True))


def test_names_match_exactly_when_python_folds_them_alike(people):
    for text in {
        spell(name) for name in [*NAMES, "", "%"] for spell in (str, str.upper, str.lower, str.title)
    }:
        alike = {name for name in NAMES if name.casefold() == text.casefold()}
        assert found(username__iexact=text) == alike, text


def test_a_search_ignores_the_case_of_any_letter(people):
    assert found(username__icontains="éMI") == {"Émile"}
    assert found(username__icontains="МАР") == {"Мария"}  # noqa: RUF001
    assert found(username__icontains="é%") == set()


def test_an_agent_can_name_a_person_in_any_case(agent):
    User.objects.create(username="Émile", is_reviewer=True)
    agent.model.trust_on_behalf_of = True
    assert find_requester(agent.model, "éMILE") == find_requester(agent.model, "Émile")
    assert find_requester(agent.model, "éMILE").roles == ("reviewer",)


@pytest.mark.parametrize(("name", "email"), [("émile", ""), ("STRASSE", ""), ("other", "post@ÉCOLE.example")])
def test_a_name_or_address_that_differs_only_in_case_is_taken(people, name, email):
    add_person("head", roles=[], email="post@école.example", actor=None)
    with pytest.raises(Refusal, match="Somebody already has"):
        add_person(name, roles=[], email=email, actor=None)
    assert User.objects.count() == len(NAMES) + 1


@pytest.mark.sqlite_only
def test_stored_names_that_differ_only_in_case_each_sign_in_and_can_be_changed(db):
    for name in ("Émile", "émile"):
        person = User(username=name)
        person.set_password(PASSWORD)
        person.save()
    assert [who(try_password(name).client) for name in ("Émile", "émile")] == ["Émile", "émile"]
    assert not change_person(person, active=False, actor=None).is_active
