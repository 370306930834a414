from django.urls import reverse

from accounts.authentication import authenticated_recently
from tests.support.cast import PASSWORD


def test_a_password_confirms_who_somebody_is(reviewer):
    browser = reviewer.signed_in()
    page = browser.get(reverse("confirm_identity") + "?next=/welcome/", follow=True)
    assert not authenticated_recently(page.wsgi_request)
    done = browser.post(page.redirect_chain[-1][0], {"password": PASSWORD})
    assert done.url == "/welcome/"
    assert authenticated_recently(done.wsgi_request)
