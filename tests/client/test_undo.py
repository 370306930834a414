"""Which calls a copy lets through, and what `sayso-client undo` makes of it."""

import json
import os
import shutil
import sqlite3
import stat
import time
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import pytest
from sayso_client import SaysoError
from sayso_client._cli.undo import undo as run_undo
from sayso_client._undo import store

from risk.paths.reach import CREDENTIAL_FILES


@pytest.fixture
def shop(workspace):
    workspace.commit("data/a.csv", "src/app.py")
    workspace.write("data/deep/new.csv", "notes.txt", "dist/app.js", "results/run.csv")
    workspace.write(".gitignore", text="dist\nresults\n")
    return workspace


@pytest.fixture
def undo(shop, monkeypatch, capsys):
    monkeypatch.chdir(shop.path)

    def run(word=None, *, fails=False):
        arguments = Namespace(id=word, list=word == "--list")
        if fails:
            with pytest.raises(SaysoError) as refusal:
                run_undo(arguments)
            return refusal.value.message
        assert run_undo(arguments) == 0
        return capsys.readouterr().out

    return run


def allow_and_run(shop, command):
    assert shop.judge(command).handling == "allow"
    shop.run(command)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf data",
        "rm -r data/* results; rm notes.txt",
        "cd data && rm -rf deep/ && ls",
        "rm -r inside/",
        "find . -name '*.csv' -delete",
        "truncate -s 0 data/link && : > notes.txt",
        "rm -rf data && mkdir -p data/x && echo new > data/x/y && touch z && sed -i s/e/o/ notes.txt",
        "rm notes.txt; mkdir -p new/deep",
        "sed -i d data/link",
        "rmdir data/empty",
        "echo replaced > notes.txt",
        "cp src/app.py notes.txt",
        "mv src/app.py notes.txt",
        "sort -o notes.txt src/app.py",
        "uniq src/app.py notes.txt",
        "tar cf notes.txt src",
        "git log --output=notes.txt",
        "sed -n 'w notes.txt' src/app.py",
    ],
)
def test_undo_brings_back_bytes_modes_links_empty_folders_and_absence(shop, undo, command):
    (shop / "data/empty").mkdir(mode=0o710)
    (shop / "data/link").symlink_to("a.csv")
    (shop / "data/dangling").symlink_to("./nowhere//")
    (shop / "inside").symlink_to("results")
    (shop / os.fsdecode(b"data/odd \xff\n")).write_bytes(bytes(range(256)) * 5000 + b"\r\n")
    (shop / "data/a.csv").chmod(0o600)
    (shop / "data/deep/new.csv").chmod(0o755)
    before = shop.snapshot()
    allow_and_run(shop, f"{command} || true" if "inside" in command else command)
    assert shop.snapshot() != before
    assert "Undid" in undo()
    assert shop.snapshot() == before


@pytest.mark.parametrize(
    "command",
    [
        "cp -r new/. data",
        "cp -rT new data",
        "cp -a new/* data/",
        "cp -r new/deep data",
        "mv new/deep/*.csv data/deep",
        "cd new && cp --parents deep/new.csv ../data",
        "cd new && cp -r . ../data",
    ],
)
def test_files_that_a_copied_folder_replaces_come_back_and_no_others(shop, undo, command):
    shop.write("new/deep/new.csv", text="theirs")
    allow_and_run(shop, command)
    assert (shop / "data/deep/new.csv").read_text() == "theirs"
    shop.write("data/a.csv", text="later")
    undo()
    assert [(shop / name).read_text() for name in ("data/deep/new.csv", "data/a.csv")] == ["text\n", "later"]


@pytest.mark.parametrize("command", ["rm out", "rm -rf out", "unlink out", "rm -r o*"])
def test_deleting_a_link_out_of_the_workspace_takes_only_the_link(shop, undo, tmp_path, command):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/file").write_text("theirs")
    (shop / "out").symlink_to(tmp_path / "other")
    allow_and_run(shop, command)
    assert not (shop / "out").is_symlink()
    undo()
    assert (shop / "out").readlink() == tmp_path / "other"
    assert (shop / "out/file").read_text() == "theirs"


@pytest.mark.parametrize("command", ["gunzip -f *.gz", "gzip -df *", "gunzip -rf ."])
def test_unpacking_by_a_wildcard_saves_only_what_it_replaces(shop, command):
    shop.write("notes.txt.gz", "other.txt")
    assert shop.judge(command).handling == "allow"
    saved = {entry.name for entry in store.read(store.list_ids()[0]).entries}
    assert "notes.txt" in saved
    assert "other.txt" not in saved


def test_a_file_that_is_moved_and_then_replaced_comes_back(shop, undo):
    allow_and_run(shop, "mv notes.txt x && mv src/app.py x")
    undo()
    assert (shop / "notes.txt").read_text() == "text\n"


@pytest.mark.parametrize("pattern", ["-r data/*", "data/*.csv", "-f data/**", "./**/run.csv"])
def test_a_wildcard_is_saved_as_the_most_generous_shell_reads_it(shop, undo, pattern):
    shop.write("data/.hidden.csv", "data/LOUD.CSV", "data/.old/b.csv")
    (shop / "data/deep/link").symlink_to("../../results")
    before = shop.snapshot()
    assert shop.judge(f"rm {pattern}").handling == "allow"
    shop.run(f"shopt -s dotglob globstar nocaseglob\nrm {pattern} || true")
    assert shop.snapshot() != before
    undo()
    assert shop.snapshot() == before


def test_a_wildcard_waits_if_some_shell_would_reach_what_cannot_be_saved(shop, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/x.txt").write_text("theirs")
    (shop / "data/deep/link").symlink_to(tmp_path / "other")
    shop.write("results/.env")
    for command in ("rm -r results/*", "rm ./**/x.txt", "rm data/***/x.txt"):
        assert shop.judge(command).handling == "review", command
    assert "not measured" in shop.tell("rm -r ~+/data", "unmeasured")


def test_what_a_task_deletes_as_routine_is_saved_as_far_as_it_can_be(shop, undo, monkeypatch):
    shop.write("reports/q3.md", "tmp/draft.md", "node_modules/a.js")
    shop.write("Makefile", text="test:\n\tpytest\n\trm -rf reports dist tmp\nlint:\n\trm -rf node_modules\n")
    assert shop.judge("make lint").handling == "allow"
    assert store.list_ids() == []
    shop.write("tmp/.env", "tmp/clone/.git/objects/a")
    assert "Not everything was saved" in shop.tell("make test", "not-saved")
    assert shop.judge("make test").handling == "allow"
    shop.run("rm -rf reports dist tmp")
    undo()
    files = [
        path.name
        for name in ("reports", "dist", "tmp")
        for path in (shop / name).rglob("*")
        if path.is_file()
    ]
    assert files == ["q3.md", "draft.md"]
    monkeypatch.setattr(store, "MAX_BYTES", 7)
    assert shop.judge("make test").handling == "allow"
    assert "puts back part" in shop.tell("rm notes.txt; make test", "saved-copy")


def test_undo_at_the_top_takes_a_call_that_had_a_subfolder_as_its_workspace(shop, undo, monkeypatch):
    allow_and_run(shop, "rm notes.txt")
    monkeypatch.setattr(shop, "path", shop / "data")
    allow_and_run(shop, "rm a.csv")
    assert "rm a.csv" in undo()


def test_undo_goes_back_call_by_call_in_this_workspace_or_by_id(shop, undo, tmp_path, monkeypatch):
    assert "No copies" in undo("--list")
    for name in ("notes.txt", "src/app.py", "data/a.csv"):
        allow_and_run(shop, f"rm {name}")
    oldest = store.list_ids()[-1]
    monkeypatch.chdir(tmp_path)
    assert "nothing to undo in this folder" in undo(fails=True)
    assert "no copy ../x" in undo("../x", fails=True)
    assert "rm notes.txt" in undo(oldest)
    monkeypatch.chdir(shop / "src")
    assert "rm data/a.csv" in undo()
    assert undo("--list").count("(undone)") == 2
    assert "rm src/app.py" in undo()
    undo(fails=True)


def test_later_work_is_saved_before_it_is_replaced_and_a_planted_link_is_not_followed(shop, undo, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/new.csv").write_text("theirs")
    before = shop.snapshot()
    allow_and_run(shop, "rm data/deep/new.csv notes.txt src/app.py data/a.csv")
    (shop / "data/deep").rmdir()
    (shop / "data/deep").symlink_to(tmp_path / "other")
    (shop / "data/a.csv").symlink_to(tmp_path / "other/new.csv")
    shop.write("notes.txt", "src/app.py/inside", text="later")
    later = shop.snapshot()
    told = undo()
    assert shop.snapshot() == before
    assert [path.read_text() for path in (tmp_path / "other").iterdir()] == ["theirs"]
    assert f"sayso-client undo {store.list_ids()[0]}" in told
    undo(store.list_ids()[0])
    assert shop.snapshot() == later


def test_nothing_is_restored_if_later_work_cannot_be_saved_or_the_copy_is_damaged(shop, undo, monkeypatch):
    allow_and_run(shop, "rm notes.txt src/app.py")
    shop.write("notes.txt", text="much later work")
    later = shop.snapshot()
    monkeypatch.setattr(store, "MAX_BYTES", 5)
    assert "Nothing was changed" in undo(fails=True)
    Path(store.find_folder(), f"{store.list_ids()[0]}.data").write_text("")
    assert "damaged" in undo(fails=True)
    assert shop.snapshot() == later


def test_build_output_needs_no_copy_only_if_git_ignores_it_and_its_name_is_well_known(shop):
    assert "dist is build output" in shop.tell("rm -rf dist && npm run build", "undoable")
    assert "nothing there" in shop.tell("rm -rf missing", "undoable")
    assert shop.judge("rm -rf dist/*").handling == "allow"
    assert store.list_ids() == []
    shop.write("build/script.sh")
    shop.git("add", "-f", "dist")
    for name in ("results", "build", "dist"):
        assert shop.tell(f"rm -rf {name}", "undoable") == "Nothing is lost for good: a copy was saved first."


def test_credentials_databases_history_and_settings_always_wait_however_deep(shop):
    names = [
        ".env",
        "a.pem",
        "app.sqlite3",
        "pg/PG_VERSION",
        ".git/HEAD",
        ".claude/settings.json",
        "backups/1.gz",
    ]
    names += [name[2:] for name in CREDENTIAL_FILES if name.startswith("~/.")]
    for name in [*names, ".config/sayso/key"]:
        shop.write(f"dist/deep/{name}")
        assert "it includes dist/deep/" in shop.tell("rm -rf dist", "not-saved"), name
        shutil.rmtree(shop / "dist/deep")
    for folder in ("data", "dist"):
        with closing(sqlite3.connect(shop / folder / "unnamed")) as database:
            database.execute("CREATE TABLE orders (id)")
        assert "is a database" in shop.tell(f"rm -rf {folder}", "not-saved")
    shop.write(".env", "app.db", ".husky/pre-commit", "keys/a.pem")
    for paths in ("data", ".env", "app.db", "keys/*", ".git", ".git/index", ".", ".husky", "../other"):
        assert shop.judge(f"rm -rf {paths}").handling == "review", paths
    assert store.list_ids() == []


def test_no_copy_is_taken_for_a_call_that_would_wait_anyway_or_whose_paths_may_change(shop):
    commands = [
        "rm -r data && git push",
        "mkdir -p data/archive && mv src/*.py data/archive/ && rm -rf data",
        "mv src dist && rm -rf dist",
        "cp -r /tmp/x data; rm data/x/y",
        "make && rm -r data",
        "git switch main && rm -r data",
        "rm -r data & make",
        "rm -r data | make",
        "for n in 1 2; do rm -r data/deep; make; done",
        "trap 'rm -r data' EXIT; make",
        "cd -P data && rm -r deep",
        "shopt -s dotglob; rm -r data/*",
        "GLOBIGNORE=x; rm -r data/*",
        "CDPATH=/srv; cd data && rm -r deep",
        "for f in data/*; do rm $f; done",
        "ls data/*.csv | xargs rm",
        "rm -r $DIR data",
        "rm data/f{1..3}",
        "sudo rm -r data",
        "ssh web1 rm -r data",
        "shred notes.txt",
        "git clean -fd",
    ]
    assert [each for each in commands if shop.judge(each).handling != "review"] == []
    assert shop.judge("rm -r data", environment="production").handling == "review"
    assert shop.judge("rm -r data", policy="version: 1").handling == "review"
    assert shop.judge({"path": "data/a.csv"}, tool="mcp__files__delete_file").handling == "review"
    assert shop.judge("rm -rf node_modules; echo x >> notes.txt; echo x > new.txt").handling == "allow"
    assert store.list_ids() == []


def test_a_deletion_in_a_script_or_a_task_is_saved_like_any_other(shop):
    scripts = {"build": "rm -rf data && tsc", "test": "tsc && rm -rf data"}
    scripts["lint"] = "rm -rf old && mv src old && rm -rf old"
    shop.write("package.json", text=json.dumps({"scripts": scripts}))
    shop.write("Makefile", text="tidy:\n\trm -r data\nbuild:\n\trm -r data\n\ttsc\n")
    shop.write("tidy.sh", text="set -e\nrm -r data\n")
    shop.write("twice.sh", text="tidy() { rm -rf old; }\ntidy\nmv src old\ntidy\n")
    for command in ("npm run build", "make tidy", "bash tidy.sh"):
        assert "a copy was saved" in shop.tell(command, "undoable"), command
    for command in ("npm test", "npm run lint", "make -j build", "bash twice.sh"):
        assert shop.judge(command).handling == "review", command


def test_any_policy_can_ask_for_a_copy(shop, undo):
    policy = "rules: [{match: {finding: undoable}, handling: notify}]"
    edit = {"file_path": "notes.txt", "old_string": "text", "new_string": "x"}
    assert shop.judge(edit, tool="Edit", policy=policy).handling == "notify"
    shop.write("notes.txt", text="x")
    undo()
    assert (shop / "notes.txt").read_text() == "text\n"


def test_a_deletion_waits_if_saving_fails_and_an_edit_does_not(shop, monkeypatch, tmp_path):
    def refusal(command):
        assert shop.judge(command).handling == "review"
        assert shop.judge({"file_path": "notes.txt", "content": "x"}, tool="Write").handling == "allow"
        return shop.tell(command, "not-saved")

    shop.write("data/-r")
    assert "taken for an option" in refusal("cd data && rm *")
    os.mkfifo(shop / "results/pipe")
    assert "a pipe" in refusal("rm -r results")
    shop.write("src/.hidden")
    (tmp_path / "twin").hardlink_to(shop / "src/.hidden")
    assert "hard link" in refusal("truncate -s 0 src/*")
    monkeypatch.setattr(store, "MAX_BYTES", 3)
    assert "that a copy may hold" in refusal("rm -r data")
    monkeypatch.setattr(store, "MAX_BYTES", 1000)
    monkeypatch.setenv("XDG_DATA_HOME", str(shop / "store"))
    assert "inside the workspace" in refusal("rm -r data")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "twin"))
    assert "Not a directory" in refusal("rm -r data")


def test_the_store_is_private_protected_and_bounded(shop, monkeypatch):
    def age(copy, days):
        os.utime(folder / f"{copy}.data", (time.time() - days * 86400,) * 2)

    for _ in range(3):
        shop.judge("rm -r data")
    folder, (new, middle, old) = Path(store.find_folder()), store.list_ids()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())} == {0o700, 0o600}
    for path in (folder, "~/.local/share/sayso-client/undo"):
        assert shop.judge(f"rm -r {path}").handling == shop.judge(f"cat {path}/*").handling == "deny"
    assert shop.judge("sayso-client undo").handling == "review"
    age(old, 8)
    age(middle, 2)
    monkeypatch.setattr(store, "MAX_STORE_BYTES", store.prune())
    assert store.list_ids() == [new, middle]
    assert shop.judge("rm -r data").handling == "allow"
    assert store.list_ids()[1:] == [new]
    assert "no room" in shop.tell("rm -r data", "not-saved")


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("echo old > notes.txt.gz", "gzip -f notes.txt"),
        ("echo old > data/deep/new.csv.gz", "gzip -rf data"),
        ("echo old | gzip > notes.txt.gz", "gunzip -f notes.txt.gz"),
        ("echo old | gzip > notes.txt.gz", "gzip -df *.txt.gz"),
        ("echo old | gzip > a.tgz; echo mine > a.tar", "gunzip -kf a.tgz"),
        ("echo old > notes.txt.bak", "sed -i.bak s/e/o/ notes.txt"),
        ("echo old > notes.txt~", "sed --in-place=~ s/e/o/ notes.txt"),
        ("echo old > old_notes.txt", "sed -i'old_*' s/e/o/ notes.txt"),
    ],
)
def test_a_file_whose_name_the_program_works_out_comes_back(shop, undo, before, command):
    shop.run(before)
    was = shop.snapshot()
    allow_and_run(shop, command)
    assert not was.items() <= shop.snapshot().items()
    undo()
    assert was.items() <= shop.snapshot().items()


@pytest.mark.parametrize(
    ("command", "replaced"),
    [("xz -f a", "a.xz"), ("bunzip2 -f a.tbz2", "a.tar"), ("zstd -df a.zst", "a"), ("lz4 -f a b", "b")],
)
def test_other_compressors_get_a_copy_too(shop, undo, command, replaced):
    shop.write(replaced, text="mine")
    assert shop.judge(command).handling == "allow"
    shop.write(replaced, text="theirs")
    undo()
    assert (shop / replaced).read_text() == "mine"
