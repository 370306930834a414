"""The systems that Sayso claims to install on, and what it says on any other."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
STATED = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
VERSIONS = list(STATED.filter(f"3.{minor}" for minor in range(30)))


def test_every_pin_has_a_wheel_for_the_newest_stated_python_on_an_intel_mac():
    """Libraries reach new Pythons last and leave Intel Macs first."""
    target = ["--python-platform", "x86_64-apple-darwin", "--python-version", VERSIONS[-1]]
    command = [UV, "pip", "compile", *target, "--only-binary", ":all:", "--constraint", "constraints.txt"]
    done = subprocess.run([*command, "pyproject.toml"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("minor", [10, 11, 14, 15])
def test_setup_takes_only_a_stated_python_and_says_how_to_get_one(minor, tmp_path):
    for name in ("scripts/setup", "pyproject.toml", "client/pyproject.toml", "constraints.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    # It answers for its version, and does nothing else.
    python = tmp_path / "python"
    posing = f"import sys; sys.version_info = (3, {minor}, 0); $2"
    python.write_text(f'#!/bin/sh\n[ "$1" = -c ] && exec "{sys.executable}" -c "{posing}"\n')
    python.chmod(0o755)
    env = {"PATH": "/usr/bin:/bin", "PYTHON": str(python)}
    errors = subprocess.run([tmp_path / "scripts/setup"], env=env, capture_output=True, text=True).stderr
    if f"3.{minor}" in VERSIONS:
        assert errors == "Making a Python environment in .venv\n"
    else:
        assert f"needs Python {VERSIONS[0]} to {VERSIONS[-1]}" in errors
        assert f"uv python install {VERSIONS[-1]}" in errors
