"""Points Sayso at scratch state before Django reads its settings. pyproject.toml loads this first."""

import gc
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import free_port
from tests.support.server import Server

SERVICE_FIXTURES = {"server_env", "browser", "postgresql", "redis_server"}
# The folders whose tests take longest. Started last, one would leave the other cores idle at the end.
STARTED_FIRST = ("tests/faults/", "tests/releases/", "tests/sayso/", "tests/client/")


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgresql"],
        default="sqlite",
        help="postgresql runs only the tests that use the database, with Redis for those that start a server.",
    )
    parser.addoption(
        "--quick",
        action="store_true",
        help="Leave out long sweeps, and tests that need a server, a browser or any other process.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    gc.set_threshold(50_000)  # Most objects here are imported, and last.
    for name in [name for name in os.environ if name.startswith(("SAYSO_", "DATABASE_URL", "REDIS_URL"))]:
        del os.environ[name]
    folder = Path(tempfile.mkdtemp(prefix="sayso-tests-"))
    early_config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    os.environ["SAYSO_DATA_DIR"] = str(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "sayso.settings"
    # Playwright's event loop shares the tests' thread, but never runs while they query.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    if early_config.known_args_namespace.database == "postgresql":
        os.environ["DATABASE_URL"] = f"postgresql://sayso@127.0.0.1:{free_port()}/sayso"


def pytest_configure(config):
    Server.may_fork = not config.option.quick  # There, a Popen is what skips the test.
    config.addinivalue_line("markers", "postgresql_only: belongs to the run with --database=postgresql")
    config.addinivalue_line("markers", "exhaustive: a sweep of many cases, which --quick leaves out")
    config.addinivalue_line("markers", "sqlite_only: needs no second run with --database=postgresql")


def pytest_ignore_collect(collection_path, config):
    """These never use the database. The client's tests need a server, and its frameworks take long to import."""
    left_out = ["client", "policy", "risk"] if config.option.database == "postgresql" else []
    if config.option.quick:
        left_out.append("client")
    return collection_path in [config.rootpath / "tests" / name for name in left_out] or None


def pytest_collection_modifyitems(config, items):
    def belongs(item):
        is_sweep = item.get_closest_marker("exhaustive") or item.get_closest_marker("hypothesis")
        if config.option.quick and (is_sweep or SERVICE_FIXTURES.intersection(item.fixturenames)):
            return False
        if config.option.database == "sqlite":
            return not item.get_closest_marker("postgresql_only")
        uses_database = "db" in item.fixturenames or item.get_closest_marker("postgresql_only")
        return uses_database and not item.get_closest_marker("sqlite_only")

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = sorted(filter(belongs, items), key=lambda item: not item.nodeid.startswith(STARTED_FIRST))
    gc.freeze()  # Or each full collection walks every framework that the tests have imported.


@pytest.fixture(scope="session", autouse=True)
def no_processes_if_quick(pytestconfig):
    """Catches the tests that start a process by themselves, or through a fixture of their own."""
    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.option.quick:
            patch.setattr(subprocess.Popen, "__init__", lambda *_, **__: pytest.skip("It starts a process."))
        yield
