"""The client's side of looking: what it reads, and its bounds."""

import os

import pytest
from sayso_client import _looks
from sayso_client._looks import Looks, file


def read(path):
    looks = Looks()
    looks.answer({"file": [str(path)]})
    return looks.answers["file"][str(path)]


def test_only_regular_text_files_are_read(tmp_path):
    (tmp_path / "a.sh").write_bytes(b"\xef\xbb\xbfls\n")
    (tmp_path / "binary").write_bytes(b"\x7fELF\0")
    (tmp_path / "large.sh").write_text("#" * 200_000)
    os.mkfifo(tmp_path / "fifo")
    assert read(tmp_path / "a.sh") == {"text": "ls\n"}
    assert read(tmp_path / "none.sh") == read(tmp_path / "a.sh" / "below") == {"missing": True}
    for name in ("binary", "large.sh", "fifo", ".", "nul\0"):
        assert "error" in read(tmp_path / name)


@pytest.mark.parametrize("name", [".env", ".ssh/work", "prod.pem", ".config/sayso/key", "secrets.sh"])
def test_a_credential_is_not_sent_by_its_name_or_through_a_link(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("TOKEN=hunter2")
    (tmp_path / "run.sh").symlink_to(tmp_path / name)
    assert read(tmp_path / name) == read(tmp_path / "run.sh") == {"error": "it may hold credentials"}


@pytest.mark.parametrize(("path", "is_kept_back"), [("/dev/fd/3", True), ("/dev/shm/shop/run.sh", False)])
def test_a_device_is_kept_back_but_not_a_script_in_shared_memory(path, is_kept_back):
    assert bool(file.CREDENTIALS.search(path)) is is_kept_back


def test_looking_ends_after_so_many_rounds_and_so_much_text(tmp_path):
    paths = [tmp_path / f"{number}.sh" for number in range(6)]
    for path in paths:
        path.write_text("#" * 90_000)
    looks = Looks()
    looks.answer({"file": list(map(str, paths))})
    assert ["text" in each for each in looks.answers["file"].values()] == [True] * 4 + [False] * 2
    assert looks.measure_again() == looks.answers
    for number in range(_looks.MAX_ROUNDS):
        assert looks.can_go_on
        looks.answer({"file": [str(tmp_path / str(number))]})
    assert not looks.can_go_on


@pytest.mark.parametrize("text", ["# Live\nexport API_TOKEN=x\nPORT=1\n", "-----BEGIN EC PRIVATE KEY-----\n"])
def test_a_credential_is_not_sent_under_a_scripts_name(tmp_path, text):
    (tmp_path / "setup.sh").write_text(text)
    assert read(tmp_path / "setup.sh") == {"error": "it may hold credentials"}
