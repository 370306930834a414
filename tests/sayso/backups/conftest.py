import subprocess
import sys

import pytest

from tests.support.installs import ROOT, Fixtures


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A small install made by today's code, with open and used approvals."""
    folder = tmp_path_factory.mktemp("sample")
    done = subprocess.run(
        [sys.executable, "-m", "tests.releases", folder], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return Fixtures(folder)
