from .._errors import SaysoError
from .._session import Session
from .._settings import find_endpoint, find_url


def open_session(whose: str, *, scope: str) -> Session:
    """For a command that needs a person's token, and not an agent's key."""
    url = find_url()
    try:
        token = find_endpoint(url).secret
    except SaysoError:
        token = ""
    if not token.startswith("sayso_user_"):
        raise SaysoError(
            f"Put {whose} personal token in SAYSO_API_KEY, or its file's path in SAYSO_API_KEY_FILE. "
            f"`sayso user token NAME --scope {scope}` makes one."
        )
    return Session(url, token)
