"""A machine that enrols by the device flow, in this process."""

from urllib.parse import urlencode

from django.test import Client

from accounts.api import GRANT_TYPE
from accounts.models import Agent
from tests.accounts.support import press, sign_in
from tests.support.cast import Bot, ok


def post_form(route, *, address="127.0.0.1", **fields):
    form = urlencode({"client_id": "sayso-client", **fields}, doseq=True)
    return Client().post(
        f"/api/v1/enrolment/{route}", form, "application/x-www-form-urlencoded", REMOTE_ADDR=address
    )


class Login:
    def __init__(self, machine="laptop", **fields):
        self.started = ok(post_form("device-code", machine=machine, **fields))
        self.code = self.started["user_code"]

    def answer(self, browser, button="confirm"):
        return press(browser, "enrol", user_code=self.code, **{button: ""})

    def poll(self):
        return post_form("token", grant_type=GRANT_TYPE, device_code=self.started["device_code"])


class Laptop(Bot):
    """The personal agent that this person gets by confirming a login. Enrolment must be on."""

    def __init__(self, owner, machine="laptop", **fields):
        login = Login(machine, **fields)
        login.answer(sign_in(owner))
        given = ok(login.poll())
        self.name, self.secret = given["agent"], given["access_token"]
        self.model = Agent.objects.get(name=self.name)
