"""The session engine. It uses Django's table, in such a way that a copy of the table signs nobody in.

A row is named by a hash of the key in the cookie. Its contents, which can hold the secret of an authenticator
app that is being set up, are encrypted for that row alone, so they cannot be moved under another key.
"""

from base64 import urlsafe_b64encode
from collections.abc import Collection
from hashlib import sha256
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.base import SessionBase, UpdateError
from django.contrib.sessions.models import Session
from django.core.signing import JSONSerializer
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User

ROW_ID_LENGTH = 40  # Of Django's column.


class SessionStore(SessionBase):
    def exists(self, session_key: str) -> bool:
        return Session.objects.filter(pk=_row_id(session_key)).exists()

    def load(self) -> dict[str, Any]:
        if row := _unexpired().filter(pk=_row_id(self.session_key)).first():
            return _decrypt(row)
        self._session_key = None  # A browser does not get to choose its key.
        return {}

    def create(self) -> None:
        self._session_key = self._get_new_session_key()  # type: ignore[attr-defined]
        self.save(must_create=True)
        self.modified = True

    def save(self, must_create: bool = False) -> None:
        if self.session_key is None:
            self.create()
            return
        contents = self._get_session(no_load=must_create)  # type: ignore[attr-defined]
        row_id = _row_id(self.session_key)
        columns = {"session_data": _encrypt(row_id, contents), "expire_date": self.get_expiry_date()}
        if must_create:
            Session.objects.create(pk=row_id, **columns)
        elif not Session.objects.filter(pk=row_id).update(**columns):
            raise UpdateError

    def delete(self, session_key: str | None = None) -> None:
        Session.objects.filter(pk=_row_id(session_key or self.session_key)).delete()

    @classmethod
    def clear_expired(cls) -> None:
        Session.objects.filter(expire_date__lte=timezone.now()).delete()


def end_sessions(person: User, *, keep: str | None = None) -> None:
    """Sign a person out everywhere, except in the session with the key `keep`. Their open pages notice."""
    others = _unexpired().exclude(pk=_row_id(keep))
    theirs = [row.pk for row in others.iterator() if _decrypt(row).get(SESSION_KEY) == str(person.pk)]
    Session.objects.filter(pk__in=theirs).delete()


def find_live_sessions(session_keys: Collection[str]) -> set[str]:
    """Those of these keys whose sessions have not ended."""
    keys = {_row_id(key): key for key in session_keys}
    return {keys[row_id] for row_id in _unexpired().filter(pk__in=keys).values_list("pk", flat=True)}


def _unexpired() -> QuerySet[Session]:
    return Session.objects.filter(expire_date__gt=timezone.now())


def _row_id(session_key: str | None) -> str:
    return sha256((session_key or "").encode()).hexdigest()[:ROW_ID_LENGTH]


def _encrypt(row_id: str, contents: dict[str, Any]) -> str:
    return _cipher(row_id).encrypt(JSONSerializer().dumps(contents)).decode()


def _decrypt(row: Session) -> dict[str, Any]:
    try:
        return dict(JSONSerializer().loads(_cipher(row.pk).decrypt(row.session_data)))
    except InvalidToken:  # The secret key has changed, which signs everyone out.
        return {}


def _cipher(row_id: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac(__name__, row_id, algorithm="sha256").digest()))
