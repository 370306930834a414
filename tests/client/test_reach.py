"""What a reviewer is told that a deletion, an overwrite or a git command touches."""

import json
import os
import shutil

import pytest

from core.counts import still_hold
from policy import builtin_policy
from risk import Call
from tests.client.support.workspace import Workspace

BUILTIN = "version: 1"


@pytest.fixture
def shop(workspace):
    workspace.commit("data/a.csv", "data/b.csv", "data/deep/c.csv", "src/app.py", "app/[id]/page.tsx")
    workspace.write("data/a.csv", "data/new.csv", "data/.hidden", "notes.txt", text="x" * 1000)
    return workspace


def test_deletions_and_overwrites_are_counted(shop):
    shop.write(".env", text="A=1\n" * 100)
    sentences = {
        "rm -r data": "Deletes 5 files (3.0 kB) in data, of which 2 are untracked and 1 has uncommitted changes.",
        "rm -r src data/deep src/app.py": "Deletes 2 files (20 bytes) in src and data/deep, all of them committed.",
        "cd data && rm ../notes.txt": "Deletes notes.txt (1.0 kB), which is untracked.",
        "rm data/[^a]*.csv": "Deletes 2 files (1.0 kB) matching data/[^a]*.csv, of which 1 is untracked.",
        "rm 'app/[id]/page.tsx'": "Deletes app/[id]/page.tsx (10 bytes), which is committed.",
        "find . -name .hidden -delete": "Deletes up to 1 file (1.0 kB) matching **/.hidden, which is untracked.",
        "rm -rf missing": "There are no files to delete at missing.",
        "cat > .env <<'EOF'\nPORT=8080\nEOF": "Overwrites .env (400 bytes), which is untracked.",
        "cp notes.txt data/a.csv": "Overwrites data/a.csv (1.0 kB), which has uncommitted changes.",
        "cp /tmp/b.csv data/": "Overwrites data/b.csv (10 bytes), which is committed.",
        "echo x >> notes.txt; echo x > new.txt": "",
    }
    assert {command: shop.tell(command, policy=BUILTIN) for command in sentences} == sentences
    assert "the history of 1 git repository" in shop.tell("rm -rf .")
    assert "other steps, which may change it" in shop.tell("mv src data && rm -r data")


def test_mail_and_chat_get_the_counts_and_only_what_is_known_to_be_a_path(shop):
    shop.git("branch", "topic")
    sentences = {
        "rm notes.txt": "Deletes notes.txt (1.0 kB), which is untracked.",
        "rm --password notes.txt": "The call touches 1 file (1.0 kB).",
        "git reset --hard": "Loses the uncommitted changes in 1 file.",
        "git branch -D topic": "`git branch` loses 0 commits.",
        "git push origin topic": "`git push` sends 1 commit.",
    }
    assert {each: shop.judge(each, policy=BUILTIN).findings[0].outside for each in sentences} == sentences


def test_what_cannot_be_measured_is_said_and_lowers_nothing(shop, monkeypatch):
    commands = [
        "rm -r $DIR",
        "rm data/f{1..3}",
        "find data -mtime +3 -delete",
        "git --work-tree=x reset --hard",
    ]
    for command in [*commands, "git push --mirror", "git reset --hard nowhere", "git branch -D nothing"]:
        verdict, unseen = shop.judge(command), builtin_policy().judge(Call("Bash", {"command": command}))
        assert (verdict.handling, verdict.risk) == ("review", unseen.risk)
        assert "was not measured" in shop.tell(command, "unmeasured")
    monkeypatch.setenv("PATH", str(shop / "no-git-here"))
    assert "Git could not say" in shop.tell("rm -r data")
    monkeypatch.setattr("sayso_client._looks.MAX_SECONDS", 1e-9)
    assert shop.judge("rm -r data").handling == "review"
    assert "was not measured" in shop.tell("rm -r data", "unmeasured")


@pytest.mark.parametrize(
    "answer", [{}, {"files": "many"}, {"files": 1, "bytes": None}, {"refs": [1], "id": 7}]
)
def test_answers_of_the_wrong_shape_change_nothing(shop, answer, monkeypatch):
    monkeypatch.setattr("sayso_client._looks.Looks._measure", lambda *_: answer)
    for command in ("rm -r data", "git push", "git clean -f", "git reset --hard"):
        assert shop.judge(command).handling == "review"
        assert "cannot be read" in shop.tell(command, "unmeasured")


def test_growth_voids_an_approval_and_shrinking_or_a_timestamp_does_not(shop):
    shop.write(*(f"data/many/{number}" for number in range(30)))
    shop.judge("rm -r data", policy=BUILTIN)
    reviewed = shop.looks.answers
    os.utime(shop / "data/b.csv", (1, 1))
    assert still_hold(reviewed, shop.looks.measure_again())
    shop.write("data/one-more")
    assert not still_hold(reviewed, shop.looks.measure_again())
    shutil.rmtree(shop / "data/many")
    assert still_hold(reviewed, shop.looks.measure_again())
    shop.write("data/b.csv", text="edited")
    assert not still_hold(reviewed, shop.looks.measure_again())
    shutil.rmtree(shop / "data")
    assert still_hold(reviewed, shop.looks.measure_again())


def test_a_link_out_of_the_workspace_is_held_in_any_part_of_the_path(shop, tmp_path):
    (tmp_path / "other" / "sub").mkdir(parents=True)
    (tmp_path / "other" / "file").write_text("theirs")
    (tmp_path / "other" / "back").symlink_to(shop / "src")
    for name, real in {"out": "other", "node_modules": "other", "data/file": "other/file"}.items():
        (shop / name).symlink_to(tmp_path / real)
    (shop / "dangling").symlink_to(tmp_path / "other" / "new")
    (shop / "src" / "up").symlink_to("..")
    deletions = [
        "out/",
        "out/.",
        "o*/",
        "out/sub",
        "o*/file",
        "out/../other",
        "out/back/app.py",
        "node_modules/",
    ]
    shop.write("new/file")
    others = [
        "cp -r new/. data",
        'for each in o*/; do rm -r "$each"; done',
        "echo x > data/file",
        "touch dangling",
        "cp /tmp/file data",
        "cd out && mkdir x",
        "rm -r src/up/../other",
    ]
    for command in [*(f"rm -rf {path}" for path in deletions), *others]:
        assert shop.judge(command).handling == "review", command
        assert "link" in shop.tell(command, "outside-workspace"), command
    assert shop.judge({"file_path": str(shop / "out/file")}, tool="Edit").handling == "review"
    # Deleting a folder deletes the links in it, and not what they lead to.
    assert (
        shop.judge("rm -rf data").handling == shop.judge("find . -name '*.csv' -delete").handling == "allow"
    )


@pytest.mark.parametrize(
    "command",
    [
        "echo x > data/twin",
        "echo x >> data/twin",
        "cp src/app.py data/twin",
        "cp -r new/. data",
        "truncate -s 0 data/tw*",
        "echo x > alias",
        "make test",
    ],
)
def test_a_write_through_a_hard_link_is_held(shop, tmp_path, command):
    shop.write("new/twin", "data/twin")
    shop.write("Makefile", text="test:\n\techo x > data/twin\n")
    (shop / "alias").symlink_to("data/twin")
    assert shop.judge(command).handling == "allow"
    (tmp_path / "theirs").hardlink_to(shop / "data/twin")
    assert shop.judge(command).handling == "review"
    assert "data/twin is a hard link" in shop.tell(command, "hard-link")


def test_no_rule_by_target_allows_editing_a_hard_link_but_one_name_may_be_deleted(shop, tmp_path):
    edit = {"file_path": str(shop / "src/app.py"), "old_string": "a", "new_string": "b"}
    policy = "rules: [{match: {target: '{workspace}/*'}, handling: allow}]"
    assert shop.judge(edit, tool="Edit", policy=policy).handling == "allow"
    (tmp_path / "theirs").hardlink_to(shop / "src/app.py")
    assert shop.judge(edit, tool="Edit", policy=policy).handling == "review"
    assert shop.judge("rm src/app.py").handling == "allow"


def test_a_write_waits_if_there_was_no_time_to_look_for_links(shop, monkeypatch):
    monkeypatch.setattr("sayso_client._looks.MAX_SECONDS", 0)
    assert shop.judge("echo x >> src/app.py").handling == "review"


def test_a_link_inside_the_workspace_is_rated_as_what_it_leads_to(shop):
    shop.write(".env", ".claude/settings.local.json")
    links = {"a": "src/app.py", "b": ".env", "c": ".git/config", "d": ".claude/settings.local.json"}
    for name, real in links.items():
        (shop / name).symlink_to(real)
    assert [shop.judge(f"echo x >> {name}").handling for name in links] == [
        "allow",
        "review",
        "review",
        "deny",
    ]


def test_a_workspace_that_is_itself_reached_through_a_link_is_not_left(shop, tmp_path):
    (tmp_path / "alias").symlink_to(shop.path)
    shop.path = tmp_path / "alias"
    assert shop.judge("rm -r data").handling == "allow"
    assert "2 are untracked" in shop.tell("rm -r data")


def test_what_git_would_lose(shop):
    shop.git("switch", "-c", "topic")
    shop.git("commit", "--allow-empty", "-m", "One")
    shop.git("branch", "same")
    shop.git("commit", "--allow-empty", "-m", "Two")
    shop.write("src/app.py", "build/é.o", "build/b.o")
    shop.write(".git/info/exclude", text="build\n")
    shop.git("add", "src")
    one, two = "Loses the uncommitted changes in 1 file.", "Loses the uncommitted changes in 2 files"
    sentences = {
        "git reset --hard": f"{two}.",
        "git reset --hard main": f"{two} and 1 commit that no other branch or tag holds.",
        "git checkout -- .": one,
        "git checkout data": one,
        "git checkout HEAD -- src": one,
        "git checkout -f main": f"{two}.",
        "git -C src restore .": "There are no uncommitted changes for it to lose.",
        "git restore --staged --worktree src": one,
        "git clean -f": "Deletes 3 files (3.0 kB) that git does not track.",
        "git clean -fdx -e notes.txt": "Deletes 4 files (2.0 kB) that git does not track.",
        "git clean -fX src": "There are no untracked files for it to delete.",
        "git branch -D same": "Every commit of same is also on another branch or tag.",
        "git branch -D same topic": "Loses 2 commits of same and topic that no other branch or tag holds.",
    }
    assert {command: shop.tell(command) for command in sentences} == sentences
    assert {shop.judge(command).handling for command in sentences} == {"review"}


def test_a_push_names_the_remote_the_branch_and_the_commits_and_no_password(shop, dead_url):
    shop.git("remote", "add", "origin", dead_url.replace("//", "//dev:hun@ter2@") + "/shop.git?token=hunter3")
    shop.git("commit", "--allow-empty", "-m", "Theirs")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    shop.git("reset", "--soft", "HEAD~")
    shop.git("commit", "--allow-empty", "-m", "Fix the cart")
    origin = f"on origin ({dead_url}/shop.git)"
    sentences = {
        "git push": f"Pushes 1 commit to main {origin}: “Fix the cart”. The remote",
        "git push origin +HEAD": f"Pushes 1 commit to main {origin}: “Fix the cart”. That erases 1 commit there.",
        "git push origin main:topic": f"Pushes 1 commit to topic {origin}, where it is new: “Fix the cart”.",
        "git push --delete origin main": f"Deletes main {origin}, with 2 commits that no other branch there holds.",
    }
    assert {command: shop.tell(command)[: len(start)] for command, start in sentences.items()} == sentences
    shop.judge("git push")
    reviewed = shop.looks.answers
    assert "hun" not in json.dumps(reviewed)
    shop.git("commit", "--amend", "--all", "--no-edit")
    assert not still_hold(reviewed, shop.looks.measure_again())


def test_looking_runs_none_of_the_repositorys_programs(shop, tmp_path, monkeypatch):
    marker, spy = tmp_path / "ran", tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\necho "$0 $*" >> {marker}\nexit 1\n')
    spy.chmod(0o755)
    inner = [Workspace(shop / "data" / name) for name in ("submodule", "nested")]
    for repository in inner:
        repository.commit("a.csv", "b.txt")
    shop.git("add", "data/submodule")
    shop.commit("b.txt")
    shop.git("remote", "add", "origin", f"ext::{spy}")
    keys = ["core.fsmonitor", "core.pager", "pager.status", "diff.external", "diff.x.textconv", "gpg.program"]
    keys += ["filter.a=b.clean", "filter.a=b.smudge", "filter.Long.process", "credential.helper"]
    for repository in (shop, *inner):
        repository.write(".git/info/attributes", text="*.csv filter=a=b diff=x\n*.txt filter=Long\n")
        for key in keys:
            repository.git("config", "--file", ".git/included", key, str(spy))
        repository.git("config", "include.path", "included")
        repository.git("config", "filter.a=b.required", "true")
        for hook in ("post-index-change", "reference-transaction", "pre-push"):
            shutil.copy(spy, repository / ".git/hooks" / hook)
        for path in (*repository.path.rglob("*.csv"), repository / "b.txt"):
            os.utime(path, (1, 1))  # Git must now read it to know whether it changed.
    (shop / "bin").mkdir()
    shutil.copy(spy, shop / "bin/git")
    monkeypatch.setenv("PATH", f"{shop / 'bin'}:bin:{os.defpath}")
    index = (shop / ".git/index").read_bytes()

    commands = [
        "rm -r data b.txt",
        "rm data/nested/*",
        "rm data/submodule/*",
        "git reset --hard main",
        "git push",
    ]
    for command in [*commands, "git checkout main -- .", "git clean -ffdx", "git branch -D main"]:
        assert shop.tell(command), command
        assert "could not" not in shop.tell(command), command
    assert not marker.exists(), marker.read_text()
    assert (shop / ".git/index").read_bytes() == index
    shop.run(f"PATH={os.defpath} git status > /dev/null 2>&1 || true")
    assert marker.exists()


@pytest.mark.parametrize("command", ["cp new/* site", "cp -r new/. site", "cd site && mv ../new/* ."])
def test_a_copy_into_a_folder_overwrites_only_the_names_in_both(workspace, command):
    workspace.write("new/a", "new/b", "site/a", "site/c", "site/d")
    told = workspace.tell(command, policy="version: 1\n")
    assert told.startswith("Overwrites 1 file (5 bytes) in site, which is untracked.")


@pytest.mark.parametrize(
    ("command", "verb"),
    [
        (": > a", "Empties"),
        ("sed -i d a", "Empties"),
        ("cp /dev/null a", "Empties"),
        ("truncate -s 9 a", "Truncates"),
        (": > $f", "Empties"),
    ],
)
def test_a_file_that_stays_is_not_said_to_be_deleted(workspace, command, verb):
    workspace.write("a")
    told = " ".join(each.message for each in workspace.judge(command, policy="version: 1\n").findings)
    assert (verb in told, "delete" in told.lower()) == (True, False)
