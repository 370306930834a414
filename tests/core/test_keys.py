import pytest

from audit import log
from core import keys
from core.errors import LogError
from sayso.startup import check_state
from tests.support.entries import append

pytestmark = [pytest.mark.usefixtures("db"), pytest.mark.sqlite_only]


@pytest.fixture
def start_with(settings, tmp_path):
    """Start up as a new process would, with no key file and perhaps a key in the environment."""

    def start(key=""):
        settings.AUDIT_KEY, settings.AUDIT_KEY_PATH = key, tmp_path / "audit.key"
        keys.derive.cache_clear()
        log.start_if_empty()
        check_state()

    yield start
    keys.derive.cache_clear()


def test_empty_log_gets_a_key_that_only_its_owner_can_read(start_with, tmp_path):
    start_with()
    assert (tmp_path / "audit.key").stat().st_mode & 0o777 == 0o600


def test_missing_key_stops_start_up_and_is_not_replaced(start_with, tmp_path):
    append()
    with pytest.raises(LogError, match="its key cannot be read"):
        start_with()
    assert not (tmp_path / "audit.key").exists()


@pytest.mark.parametrize(("key", "message"), [("x" * 64, "not this log's"), ("short", "at least 32")])
def test_wrong_key_stops_start_up(start_with, key, message):
    append()
    with pytest.raises(LogError, match=message):
        start_with(key)


def test_key_can_move_from_its_file_to_the_environment(start_with, settings):
    append()
    before = keys.derive("a purpose")
    start_with(settings.AUDIT_KEY_PATH.read_text().strip())
    assert keys.derive("a purpose") == before != keys.derive("another")
